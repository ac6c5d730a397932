//! Learning curves measured by fitting.

use std::fmt;

use ndarray::{Array2, ArrayRef2, Axis};
use qkernel_linalg::{multiply, submatrix};
use qkernel_runtime::{Control, Short, Threads, check, debug_as_display, with_threads};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::factor::factorise;
use super::{DEFAULT_RIDGE, RidgePath};
use crate::error::{LearnError, Result, finite};
use crate::statistics::{deviation, mean, mean_square, standard_error};
use crate::targets::Targets;
use crate::training::by_rows;

/// The errors that a [`CurveExperiment`] measured.
#[derive(Clone, PartialEq)]
pub struct MeasuredCurve {
    points: Vec<MeasuredPoint>,
    ridge: f64,
    repeats: usize,
}

/// The errors at one number of training rows, over all repeats and outputs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeasuredPoint {
    /// The number of training rows, P.
    pub samples: usize,
    /// The mean squared error on the held-out rows.
    pub test_error: f64,
    /// The standard deviation of that error between repeats.
    pub deviation: f64,
    /// The standard error of its mean, for these M rows: the error bar.
    pub standard_error: f64,
    /// The mean squared error on the training rows.
    pub training_error: f64,
    /// The mean ridge of the fits. It is above the one that was set if the matrix is noisy.
    pub ridge: f64,
}

/// Measures the mean squared error of ridge regression against the number of training rows.
///
/// Each repeat trains on P of the M rows, drawn without replacement, and tests on the other M − P.
/// The ridge is not multiplied by P and the targets are not centred, so this measures what the
/// theory's held-out learning curve predicts. The sizes of a repeat are nested, and share one
/// factorisation.
///
/// ```
/// use ndarray::{Array1, Axis};
/// use qkernel_learn::{CurveExperiment, Kernel, Rbf};
///
/// let t = Array1::linspace(0.0, 6.0, 200);
/// let gram = Rbf::new().gram(&t.view().insert_axis(Axis(1)))?;
/// let curve = CurveExperiment::new(&gram, &t.sin()).ridge(1e-6).at(&[3, 10, 100])?;
/// assert!(curve.points().is_sorted_by(|a, b| a.test_error > b.test_error));
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone)]
pub struct CurveExperiment<'a> {
    gram: &'a ArrayRef2<f64>,
    y: Targets<'a>,
    ridge: f64,
    repeats: usize,
    seed: u64,
    control: Control,
}

impl MeasuredCurve {
    /// A point for each size, in the order in which they were asked for.
    pub fn points(&self) -> &[MeasuredPoint] {
        &self.points
    }
}

impl<'a> CurveExperiment<'a> {
    /// 10 repeats with a ridge of 10⁻³ and seed 0, on a Gram matrix and its rows' targets.
    pub fn new(gram: &'a ArrayRef2<f64>, y: impl Into<Targets<'a>>) -> Self {
        let control = Control::new();
        Self { gram, y: y.into(), ridge: DEFAULT_RIDGE, repeats: 10, seed: 0, control }
    }

    /// Sets the ridge, which must be finite and at least 0.
    pub fn ridge(self, ridge: f64) -> Self {
        Self { ridge, ..self }
    }

    /// Sets how many training sets of each size are drawn. Error bars need at least 2.
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// Sets the seed of the draws.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets how the work reports progress and is stopped.
    pub fn control(self, control: &Control) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// Measures at these numbers of training rows, each at least 1 and less than M.
    pub fn at(&self, sizes: &[usize]) -> Result<MeasuredCurve> {
        let Self { ridge, repeats, .. } = *self;
        check::non_negative("the ridge", ridge)?;
        check::at_least("the number of repeats", repeats, 1)?;
        let (gram, rows) = (by_rows(self.gram)?, self.gram.nrows());
        let y = self.y.clone().for_rows(rows)?;
        for &size in sizes {
            let rule =
                format!("from 1 to {}, so that some of the {rows} rows are held out", rows - 1);
            check::require((1..rows).contains(&size), "a training size", size, rule)?;
        }
        let largest = sizes.iter().copied().max().unwrap_or(0);
        let columns = sizes.len() as f64 * y.ncols() as f64;
        let each = (largest as f64).powi(3) / 10.0 + columns * gram.len() as f64;
        let task = self.control.task("learning curve", repeats as f64);
        let draws = with_threads(each * repeats as f64, |threads| {
            let (outer, inner) = threads.split(repeats);
            let results = repeats as f64 * (64.0 + 24.0 * sizes.len() as f64);
            let (weights, factor) = (16.0 * columns * rows as f64, 8.0 * (largest as f64).powi(2));
            let outer = outer.fitting(results, weights + factor, "the learning curve")?;
            outer.try_map(0..repeats, |repeat| {
                let errors = self.repeat(repeat, &gram, &y, sizes, inner, task.control())?;
                task.advance(1.0)?;
                Ok::<_, LearnError>(errors)
            })
        })?;
        task.finish();
        let points = sizes.iter().enumerate().map(|(index, &samples)| {
            let (train, test, raises): (Vec<_>, Vec<_>, Vec<_>) =
                draws.iter().map(|errors| errors[index]).collect();
            Ok(MeasuredPoint {
                samples,
                test_error: finite("the test error", mean(&test))?,
                deviation: deviation(&test),
                standard_error: standard_error(&test),
                training_error: finite("the training error", mean(&train))?,
                ridge: ridge + mean(&raises),
            })
        });
        Ok(MeasuredCurve { points: points.collect::<Result<_>>()?, ridge, repeats })
    }

    /// The training error, the test error and by how much the ridge was raised, at each size.
    /// A repeat trains on the first rows of its own random order.
    fn repeat(
        &self,
        index: usize,
        gram: &ArrayRef2<f64>,
        y: &ArrayRef2<f64>,
        sizes: &[usize],
        threads: Threads,
        control: &Control,
    ) -> Result<Vec<(f64, f64, f64)>> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(index as u64);
        let mut order: Vec<usize> = (0..y.nrows()).collect();
        order.shuffle(&mut random);
        let (ridge, largest) = (self.ridge, sizes.iter().copied().max().unwrap_or(0));
        let leading = |size: usize| submatrix(gram, &order[..size], &order[..size]);
        control.check()?;
        let shared = factorise(leading(largest), ridge, threads);
        let mut raises = Vec::new();
        let mut weights = Array2::zeros((y.nrows(), sizes.len() * y.ncols()));
        for (&size, mut slots) in sizes.iter().zip(weights.axis_chunks_iter_mut(Axis(1), y.ncols()))
        {
            control.check()?;
            let targets = y.select(Axis(0), &order[..size]);
            let own = shared.is_none().then(|| factorise(leading(size), ridge, threads)).flatten();
            let (solved, raised) = match shared.as_ref().or(own.as_ref()) {
                Some(factor) => (factor.solve(targets), ridge),
                None => RidgePath::new(&leading(size), &targets, false, control)?.solve(ridge),
            };
            raises.push(raised - ridge);
            order.iter().zip(solved.rows()).for_each(|(&row, own)| slots.row_mut(row).assign(&own));
        }
        let mut predictions = Array2::zeros(weights.dim());
        multiply(&mut predictions, gram, &weights, threads);
        let fits = predictions.axis_chunks_iter(Axis(1), y.ncols()).zip(sizes).zip(raises);
        let errors = fits.map(|((fit, &size), raise)| {
            let residuals = (&*fit - y).select(Axis(0), &order);
            let (train, test) = residuals.view().split_at(Axis(0), size);
            (mean_square(&train), mean_square(&test), raise)
        });
        Ok(errors.collect())
    }
}

impl fmt::Debug for CurveExperiment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ridge, repeats, seed, .. } = self;
        write!(f, "CurveExperiment(ridge {}, {repeats} repeats, seed {seed})", Short(*ridge))
    }
}

impl fmt::Display for MeasuredCurve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "measured with ridge {} over {} repeats", Short(self.ridge), self.repeats)?;
        write!(
            f,
            "{:>8} {:>12} {:>12} {:>15}",
            "samples", "test error", "± s.e.", "training error"
        )?;
        self.points.iter().try_for_each(|point| {
            let [test, bar, train] =
                [point.test_error, point.standard_error, point.training_error].map(Short);
            write!(f, "\n{:>8} {test:>12} {bar:>12} {train:>15}", point.samples)?;
            if point.ridge > self.ridge {
                write!(f, "  with the ridge raised to {}", Short(point.ridge))?;
            }
            Ok(())
        })
    }
}

debug_as_display!(MeasuredCurve);
