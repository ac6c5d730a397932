//! Every ridge, and every choice of held-out rows, from one eigendecomposition.
//!
//! With A = (K + λI)⁻¹ and α = Ay, a fit without the rows I misses them by (A_II)⁻¹α_I.

use std::fmt;

use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis, ShapeBuilder, concatenate, s};
use qkernel_data::Split;
use qkernel_linalg::{Cholesky, add_outer_products, multiply, product};
use qkernel_runtime::{Control, Short, Threads, check, debug_as_display, with_threads};
use qkernel_spectra::{Resolution, Solver};

use super::RidgeModel;
use crate::error::{LearnError, Result, ensure_no_overflow, finite};
use crate::model::Basis;
use crate::statistics::mean_square;
use crate::targets::offsets;
use crate::tune::Trial;

/// A row with a smaller share in the null space than this has none but for rounding.
const IN_NULL_SPACE: f64 = 1e-13;

/// Ridge regression on one Gram matrix at any ridge, from [`Ridge::path`](super::Ridge::path).
///
/// After the one factorisation, a ridge costs time in proportion to the size of the matrix.
///
/// ```
/// use ndarray::array;
/// use qkernel_learn::{Kernel, Rbf, Ridge};
///
/// let x = array![[0.0], [0.5], [1.0], [1.5], [2.0]];
/// let gram = Rbf::new().gamma(0.1).gram(&x)?;
/// let path = Ridge::new().path(&gram, &[0.0, 0.25, 1.0, 2.25, 4.0])?;
/// let errors = path.leave_one_out_errors(&[1e-8, 1.0])?;
/// assert!(errors[0] < 0.01 && errors[1] > 1.0);
/// assert!((path.model(1e-8)?.predict(&gram)?[2] - 1.0).abs() < 1e-3);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone)]
pub struct RidgePath {
    values: Array1<f64>,
    /// One in each column.
    vectors: Array2<f64>,
    resolution: Resolution,
    /// The targets less their offsets.
    y: Array2<f64>,
    offsets: Array1<f64>,
    centre: bool,
    /// `y` and a column of ones in the eigenbasis. The ones account for a mean that moves when rows
    /// are held out.
    projections: Array2<f64>,
}

impl RidgePath {
    /// Negative eigenvalues are noise. They are kept, since predictions have the same noise, and
    /// the ridge is raised above them.
    pub(super) fn new(
        gram: &ArrayRef2<f64>,
        y: &ArrayRef2<f64>,
        centre: bool,
        control: &Control,
    ) -> Result<Self> {
        let eigen = Solver::new().control(control).eigendecomposition(gram)?;
        if gram.diag().iter().any(|&entry| entry < 0.0) || gram.diag().sum() == 0.0 {
            // Noise does not do that to a kernel, so beyond rounding this is not one.
            eigen.semidefinite_eigenvalues()?;
        }
        let values = eigen.eigenvalues().clone();
        let resolution = Resolution::of(&values.to_vec());
        let vectors = eigen.eigenvectors().as_standard_layout().into_owned();
        let offsets = offsets(y, centre);
        let y = y - &*offsets;
        let sides = concatenate![Axis(1), y, Array2::ones((y.nrows(), 1))];
        let projections = product(&vectors.t(), &sides);
        ensure_no_overflow("ridge regression", &projections)?;
        Ok(Self { values, vectors, resolution, y, offsets, centre, projections })
    }

    /// The ridge that stands in for `ridge`: a larger one, if that would magnify the noise or the
    /// rounding in the matrix. Every method here uses it, as [`Ridge::fit`](super::Ridge::fit) does.
    pub fn raised(&self, ridge: f64) -> f64 {
        self.resolution.raise(ridge)
    }

    /// The eigenvalues of A. Without a ridge, the null space has 0, as in the pseudoinverse.
    fn inverse(&self, ridge: f64) -> Array1<f64> {
        let (ridge, cutoff) = (self.raised(ridge), self.resolution.cutoff());
        self.values
            .mapv(|value| if ridge > 0.0 || value > cutoff { 1.0 / (value + ridge) } else { 0.0 })
    }

    /// The product of the matrix that has these `eigenvalues` with the targets and the ones.
    fn apply(&self, eigenvalues: &ArrayRef1<f64>) -> Array2<f64> {
        product(&self.vectors, &(&self.projections * &eigenvalues.view().insert_axis(Axis(1))))
    }

    /// The weights at `ridge`, and the ridge that was used for it.
    pub(super) fn solve(&self, ridge: f64) -> (Array2<f64>, f64) {
        (self.apply(&self.inverse(ridge)).slice(s![.., ..-1]).to_owned(), self.raised(ridge))
    }

    /// The model at `ridge`. It predicts from a test-by-train block.
    pub fn model(&self, ridge: f64) -> Result<RidgeModel> {
        check::non_negative("the ridge", ridge)?;
        let (weights, raised) = self.solve(ridge);
        let basis = Basis::precomputed(self.y.nrows());
        RidgeModel::new(basis, weights, self.offsets.clone(), ridge, raised)
    }

    /// For each row and output, what a fit to all the other rows predicts.
    pub fn leave_one_out(&self, ridge: f64) -> Result<Array2<f64>> {
        Ok(&self.y + &self.offsets - self.left_out_residuals(ridge)?)
    }

    /// The mean squared error of [`leave_one_out`](Self::leave_one_out) at each ridge.
    pub fn leave_one_out_errors(&self, ridges: &[f64]) -> Result<Vec<f64>> {
        let error = |&ridge| finite("the error", mean_square(&self.left_out_residuals(ridge)?));
        ridges.iter().map(error).collect()
    }

    fn left_out_residuals(&self, ridge: f64) -> Result<Array2<f64>> {
        check::non_negative("the ridge", ridge)?;
        check::at_least("the number of rows", self.y.nrows(), 2)?;
        // Each row of α over its diagonal entry of A, which is also returned.
        let ratios = |eigenvalues: &Array1<f64>| {
            let diagonal = self.vectors.map_axis(Axis(1), |row| (&row * eigenvalues).dot(&row));
            (self.apply(eigenvalues) / diagonal.view().insert_axis(Axis(1)), diagonal)
        };
        let inverse = self.inverse(ridge);
        let (mut misses, _) = ratios(&inverse);
        if inverse.iter().any(|&value| value == 0.0) {
            // As λ → 0 the null space dominates A, in the rows that have any part in it.
            let (null_misses, shares) = ratios(&inverse.mapv(|value| f64::from(value == 0.0)));
            for (row, _) in shares.indexed_iter().filter(|&(_, &share)| share > IN_NULL_SPACE) {
                misses.row_mut(row).assign(&null_misses.row(row));
            }
        }
        let mut residuals = Array2::zeros(self.y.dim());
        for (row, mut slot) in residuals.outer_iter_mut().enumerate() {
            let misses = misses.slice(s![row..=row, ..]);
            slot.assign(&self.residuals(&[row], &misses, self.centre).row(0));
        }
        ensure_no_overflow("leave-one-out regression", &residuals)?;
        Ok(residuals)
    }

    /// The residuals of the `held` rows, from how far the targets and the ones were missed there,
    /// for a fit that does or does not `centre` its targets.
    fn residuals(&self, held: &[usize], misses: &ArrayRef2<f64>, centre: bool) -> Array2<f64> {
        let (of_targets, of_ones) = misses.view().split_at(Axis(1), self.y.ncols());
        if !centre {
            return &of_targets + &of_ones * &self.offsets;
        }
        // All the centred targets sum to 0, so this is the mean of those that were fitted.
        let fitted = (self.y.nrows() - held.len()) as f64;
        let mean = self.y.select(Axis(0), held).sum_axis(Axis(0)) / -fitted;
        &of_targets - &of_ones * &mean
    }

    /// The mean squared error on each fold, for each of the rising `ridges`. Those that are raised
    /// to the same one count once. A path that was made with centred targets can score fits either way.
    pub(super) fn cross_validate(
        &self,
        folds: &[Split],
        ridges: &[f64],
        centre: bool,
        control: &Control,
    ) -> Result<Vec<Trial>> {
        let mut ridges: Vec<_> = ridges.iter().map(|&asked| (asked, self.raised(asked))).collect();
        ridges.dedup_by_key(|(_, ridge)| *ridge);
        let fits = ridges.len() as f64 * folds.len() as f64;
        let task = control.task("cross-validation", fits);
        let (rows, held) = (self.y.nrows() as f64, (self.y.nrows() / folds.len() + 1) as f64);
        let errors = with_threads(fits * held * held * rows / 2.0, |threads| {
            let threads = threads.fitting(0.0, 8.0 * held * (rows + held), "cross-validation")?;
            let jobs =
                ridges.iter().flat_map(|&(_, ridge)| folds.iter().map(move |fold| (ridge, fold)));
            threads.try_map(jobs, |(ridge, fold)| {
                task.advance(1.0)?;
                Ok::<_, LearnError>(self.held_out_error(ridge, &fold.test, centre))
            })
        })?;
        task.finish();
        let trials = errors.chunks(folds.len()).zip(ridges).map(|(errors, (asked, ridge))| Trial {
            raised: ridge > asked,
            ..Trial::new(ridge, errors.to_vec())
        });
        Ok(trials.collect())
    }

    fn held_out_error(&self, ridge: f64, held: &[usize], centre: bool) -> f64 {
        let roots = self.values.mapv(|value| (value + ridge).sqrt().recip());
        let mut scaled = Vec::with_capacity(held.len() * roots.len());
        for &row in held {
            let row = self.vectors.row(row);
            let [row, roots] = [&*row, &*roots].map(|v| v.as_slice().expect("rows are contiguous"));
            scaled.extend(row.iter().zip(roots).map(|(entry, root)| entry * root));
        }
        let scaled = Array2::from_shape_vec((held.len(), roots.len()), scaled).expect("it is full");
        let mut weights = Array2::zeros((held.len(), self.projections.ncols()));
        let sides = &self.projections * &roots.insert_axis(Axis(1));
        multiply(&mut weights, &scaled, &sides, Threads::ONE);
        // Writing −0 touches the pages. Reading a fresh one first would interrupt every thread.
        let mut held_inverse = Array2::from_elem((held.len(), held.len()).f(), -0.0);
        add_outer_products(&mut held_inverse, &scaled);
        let factor = Cholesky::new(held_inverse, 0.0, Threads::ONE);
        let error =
            factor.map(|factor| mean_square(&self.residuals(held, &factor.solve(weights), centre)));
        error.filter(|error| error.is_finite()).unwrap_or(f64::INFINITY)
    }
}

impl fmt::Display for RidgePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ridge path of {} output(s) on {} rows", self.y.ncols(), self.y.nrows())?;
        match self.raised(0.0) {
            0.0 => Ok(()),
            least => write!(f, "; ridges are raised to {} to outweigh the noise", Short(least)),
        }
    }
}

debug_as_display!(RidgePath);
