//! Cross-validating every ridge after one reduction of each fold's matrix to a band.
//!
//! For a few folds that is several times faster than the eigenvectors of a [path](super::path).

use ndarray::{Array2, ArrayRef2, Axis};
use qkernel_data::Split;
use qkernel_linalg::{Band, product_on, submatrix};
use qkernel_runtime::{Control, Threads, with_threads};
use qkernel_spectra::Resolution;

use crate::error::Result;
use crate::statistics::mean_square;
use crate::targets::offsets;
use crate::tune::Trial;

/// With more folds or outputs than these, a path is faster.
const MOST_FOLDS: usize = 10;
const MOST_OUTPUTS: usize = 32;

/// With fewer rows, threads that share a fold mostly wait for each other.
const SHARED_FOLD_ROWS: usize = 1000;

/// A ridge is raised if the matrix has an eigenvalue below minus half of it. A fold's matrix has less
/// of the noise, so it must have none below minus this share.
const NOISE_SHARE: f64 = 0.25;

pub(super) struct Folds<'a> {
    gram: &'a ArrayRef2<f64>,
    y: &'a ArrayRef2<f64>,
    folds: &'a [Split],
    bands: Vec<Band>,
    control: &'a Control,
}

impl<'a> Folds<'a> {
    /// A matrix without a sound diagonal is left to the path, which says what is wrong with it.
    pub(super) fn suit(gram: &ArrayRef2<f64>, y: &ArrayRef2<f64>, folds: &[Split]) -> bool {
        let is_sound =
            gram.diag().iter().all(|&entry| entry >= 0.0) && gram.diag().sum().is_normal();
        is_sound && folds.len() <= MOST_FOLDS && y.ncols() <= MOST_OUTPUTS
    }

    pub(super) fn new(
        gram: &'a ArrayRef2<f64>,
        y: &'a ArrayRef2<f64>,
        folds: &'a [Split],
        control: &'a Control,
    ) -> Result<Self> {
        let task = control.task("cross-validation", folds.len() as f64);
        let bands = on_each(gram, folds, |fold, threads| {
            let band = Band::of(gram, &fold.train, threads, task.control())?;
            task.advance(1.0)?;
            Ok(band)
        })?;
        task.finish();
        Ok(Self { gram, y, folds, bands, control })
    }

    /// The mean squared error on each fold, for each of `ridges`.
    pub(super) fn cross_validate(&self, ridges: &[f64], centre: bool) -> Result<Vec<Trial>> {
        let Self { gram, y, control, .. } = *self;
        let folds: Vec<_> = self.folds.iter().zip(&self.bands).collect();
        let errors = on_each(gram, &folds, |&(Split { train, test }, band), threads| {
            control.check()?;
            let fitted = y.select(Axis(0), train);
            let offsets = offsets(&fitted, centre);
            let weights = band.solve(ridges, &(fitted - &offsets), threads);
            let predictions = product_on(&submatrix(gram, test, train), &weights, threads);
            let truth: Array2<f64> = y.select(Axis(0), test) - offsets;
            let errors = predictions
                .axis_chunks_iter(Axis(1), y.ncols())
                .map(|it| mean_square(&(&it - &truth)));
            Ok(errors
                .map(|error| if error.is_finite() { error } else { f64::INFINITY })
                .collect::<Vec<_>>())
        })?;
        let trial = |(index, &ridge)| {
            Trial::new(ridge, errors.iter().map(|errors: &Vec<f64>| errors[index]).collect())
        };
        Ok(ridges.iter().enumerate().map(trial).collect())
    }

    /// Whether the matrix is clearly free of any noise or rounding that would raise `ridge`.
    pub(super) fn resolve(&self, ridge: f64) -> bool {
        // No eigenvalue exceeds the trace.
        ridge >= Resolution::floor(self.gram.diag().sum())
            && self.bands.iter().all(|band| band.is_definite(NOISE_SHARE * ridge))
    }
}

/// Does `work` for each of the `folds` of `gram`. One thread does a fold most efficiently, so only a
/// last one that would run alone is shared.
fn on_each<T: Sync, R: Send>(
    gram: &ArrayRef2<f64>,
    folds: &[T],
    work: impl Fn(&T, Threads) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    with_threads((gram.nrows() as f64).powi(3), |threads| {
        let across = threads.fitting(0.0, 8.0 * gram.len() as f64, "cross-validation")?;
        let is_odd = folds.len() % across.count() == 1 && gram.nrows() >= SHARED_FOLD_ROWS;
        let (rounds, odd) = folds.split_at(folds.len() - usize::from(is_odd));
        let mut results = across.try_map(rounds, |fold| work(fold, Threads::ONE))?;
        results.extend(odd.first().map(|fold| work(fold, threads)).transpose()?);
        Ok(results)
    })
}
