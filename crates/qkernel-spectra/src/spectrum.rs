//! A kernel's spectrum, estimated from its Gram matrix.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis};
use qkernel_linalg::Reduction;
use qkernel_runtime::check::require;

use crate::error::Result;
use crate::matrix::{check_targets, checked};
use crate::sample::Diagonalised;
use crate::text::leading;
use crate::{Solver, Target, dimension};

/// The eigenvalues η of K/M, for the Gram matrix K of M samples.
///
/// They estimate those of the kernel's integral operator. With K/M = U diag(η) Uᵀ, labels y have
/// the weights a = Uᵀy/√M, so that Σa² is the mean of y². U is never formed: a spectrum keeps
/// reflectors in its place, and a copy of K for the learning curve. Its clones share both.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::Spectrum;
///
/// let spectrum = Spectrum::of(&array![[1.0, 0.5], [0.5, 1.0]])?;
/// assert!(spectrum.eigenvalues().abs_diff_eq(&array![0.75, 0.25], 1e-15));
/// let target = spectrum.project(&array![3.0, 1.0])?;
/// assert!(target.powers().abs_diff_eq(&array![4.0, 1.0], 1e-14));
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone)]
pub struct Spectrum {
    eigenvalues: Array1<f64>,
    gram: Diagonalised,
    reduction: Arc<Reduction>,
}

impl Spectrum {
    /// The spectrum of `gram`. Eigenvalues that are 0 but for rounding become 0.
    ///
    /// # Errors
    /// If it fails [`check_gram`](crate::check_gram), has an eigenvalue below −10⁻⁷ of the
    /// largest, or the work does not fit in memory. Shot noise or a loose tolerance can leave such
    /// an eigenvalue, which [`Repair::denoise`](crate::Repair::denoise) removes.
    pub fn of(gram: &ArrayRef2<f64>) -> Result<Self> {
        Solver::new().spectrum(gram)
    }

    /// The eigenvalues of K/M, falling. They sum to 1 if K has a unit diagonal.
    pub fn eigenvalues(&self) -> &Array1<f64> {
        &self.eigenvalues
    }

    /// The largest eigenvalue of K/M. If it is all you need, [`largest_eigenvalues`] is faster.
    pub fn largest(&self) -> f64 {
        self.eigenvalues[0]
    }

    /// The number of samples M.
    pub fn samples(&self) -> usize {
        self.eigenvalues.len()
    }

    /// The [`approximate_dimension`](crate::approximate_dimension) of the eigenvalues.
    pub fn approximate_dimension(&self) -> f64 {
        dimension::approximate(self.eigenvalues.iter())
    }

    /// The [`effective_rank`](crate::effective_rank) of the eigenvalues.
    pub fn effective_rank(&self) -> f64 {
        dimension::entropic(self.eigenvalues.iter())
    }

    /// Splits the labels `y` among the modes.
    ///
    /// # Errors
    /// Unless `y` has one finite value for each sample.
    pub fn project(&self, y: &ArrayRef1<f64>) -> Result<Target> {
        self.project_columns(&y.view().insert_axis(Axis(1)))
    }

    /// Splits a target of several columns, such as one-hot labels, with their powers summed.
    pub fn project_columns(&self, y: &ArrayRef2<f64>) -> Result<Target> {
        self.gram.target(y, &self.weights(y)?)
    }

    /// The weights Uᵀy/√M: a row for each mode, and a column for each column of `y`.
    ///
    /// A mode's sign is arbitrary, but the same in every column and call.
    pub fn weights(&self, y: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        check_targets(y, self.samples())?;
        Ok(self.reduction.coordinates(y)? / (self.samples() as f64).sqrt())
    }
}

impl fmt::Display for Spectrum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} samples, eigenvalues {}", self.samples(), leading(&self.eigenvalues))
    }
}

qkernel_runtime::debug_as_display!(Spectrum);

/// The `count` largest eigenvalues of K/M, falling, with repeated ones repeated.
///
/// A few take a few dozen passes over the matrix. The others are not looked at, so the matrix
/// need not be semidefinite.
///
/// ```
/// use ndarray::Array2;
/// use qkernel_spectra::largest_eigenvalues;
///
/// let largest = largest_eigenvalues(&Array2::ones((300, 300)), 1)?;
/// assert!((largest[0] - 1.0).abs() < 1e-14);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
///
/// # Errors
/// If `gram` fails [`check_gram`](crate::check_gram), or `count` is 0 or exceeds its size.
pub fn largest_eigenvalues(gram: &ArrayRef2<f64>, count: usize) -> Result<Array1<f64>> {
    Solver::new().largest_eigenvalues(gram, count)
}

impl Solver {
    /// [`Spectrum::of`], under this solver's control.
    pub fn spectrum(&self, gram: &ArrayRef2<f64>) -> Result<Spectrum> {
        let matrix = checked(gram)?;
        matrix.ensure_room(2.6, "the spectrum")?;
        let reduction = Reduction::of(&matrix, &self.control)?;
        let values = reduction.eigenvalues()?.into();
        let gram = Diagonalised { lower: matrix.lower(1.0)?.into(), values };
        let eigenvalues = gram.semidefinite_values()? / matrix.size() as f64;
        Ok(Spectrum { eigenvalues, gram, reduction: Arc::new(reduction) })
    }

    /// [`largest_eigenvalues`], under this solver's control.
    pub fn largest_eigenvalues(&self, gram: &ArrayRef2<f64>, count: usize) -> Result<Array1<f64>> {
        let matrix = checked(gram)?;
        let size = matrix.size();
        let rule = format_args!("between 1 and the {size} rows of the matrix");
        require((1..=size).contains(&count), "the number of eigenvalues", count, rule)?;
        // The number of passes is not known, so this task only keeps the time.
        let task = self.control.task("Largest eigenvalues", 1.0);
        let values = matrix.largest_eigenvalues(count, task.control())?;
        Ok(Array1::from(values) / size as f64)
    }
}
