//! Eigenvalues with their eigenvectors.

use std::fmt;

use faer::MatRef;
use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis};
use qkernel_runtime::with_threads;

use crate::Target;
use crate::error::{Result, in_range};
use crate::matrix::{Symmetric, check_targets};
use crate::solver::dense::{eigenpairs, parallelism};
use crate::spectrum::{round_to_semidefinite, sampled_target};
use crate::text::Leading;

/// K = U diag(t) Uᵀ for a symmetric matrix K, which need not be semidefinite.
///
/// These are the eigenvalues of K itself. [`Spectrum`](crate::Spectrum) gives those of K/M, and is
/// several times faster because it forms no eigenvectors.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::Eigendecomposition;
///
/// let gram = array![[2.0, 1.0], [1.0, 2.0]];
/// let eigen = Eigendecomposition::of(&gram)?;
/// assert!(eigen.values().abs_diff_eq(&array![3.0, 1.0], 1e-14));
/// let rebuilt = (eigen.vectors() * eigen.values()).dot(&eigen.vectors().t());
/// assert!(rebuilt.abs_diff_eq(&gram, 1e-14));
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Eigendecomposition {
    values: Array1<f64>,
    vectors: Array2<f64>,
}

impl Eigendecomposition {
    /// Decomposes `gram`.
    ///
    /// # Errors
    /// If it fails [`check_gram`](crate::check_gram), or the work does not fit in memory.
    pub fn of(gram: &ArrayRef2<f64>) -> Result<Self> {
        Self::by(gram, |matrix, unit| {
            let operations = (matrix.nrows() as f64).powi(3) / 8.0;
            with_threads(operations, |threads| eigenpairs(matrix, unit, parallelism(threads)))
        })
    }

    /// Decomposes `gram` with the system's LAPACK (`dsyev`), as a slower second opinion.
    ///
    /// It needs the feature `lapack`, and fails as [`of`](Self::of) does.
    #[cfg(feature = "lapack")]
    pub fn with_lapack(gram: &ArrayRef2<f64>) -> Result<Self> {
        use ndarray::ShapeBuilder;
        use ndarray_linalg::{EighInto, UPLO};

        Self::by(gram, |matrix, unit| {
            let (size, shape) = (matrix.nrows(), matrix.shape().f());
            let (values, vectors) = Array2::from_shape_fn(shape, |index| matrix[index] / unit)
                .eigh_into(UPLO::Lower)
                .map_err(|_| crate::SpectraError::NoConvergence)?;
            let falling =
                Array2::from_shape_fn(shape, |(row, column)| vectors[[row, size - 1 - column]]);
            Ok((values.iter().rev().copied().collect(), falling))
        })
    }

    /// `solver` gives falling eigenvalues and their vectors, for a matrix divided by a unit.
    fn by(
        gram: &ArrayRef2<f64>,
        solver: impl FnOnce(MatRef<'_, f64>, f64) -> Result<(Vec<f64>, Array2<f64>)>,
    ) -> Result<Self> {
        let gram = Symmetric::new(gram)?;
        gram.ensure_room(6.0, "the eigendecomposition")?;
        let (values, vectors) = solver(gram.view(), gram.unit())?;
        let values = values.iter().map(|value| in_range("eigenvalues", value * gram.unit()));
        Ok(Self { values: values.collect::<Result<_>>()?, vectors })
    }

    /// The eigenvalues t, falling.
    pub fn values(&self) -> &Array1<f64> {
        &self.values
    }

    /// The eigenvalues, with those that are 0 but for rounding set to 0.
    ///
    /// # Errors
    /// If one lies below −10⁻⁷ of the largest: the matrix is then not positive semidefinite.
    pub fn semidefinite_values(&self) -> Result<Array1<f64>> {
        let mut values = self.values.to_vec();
        round_to_semidefinite(&mut values)?;
        Ok(values.into())
    }

    /// The orthonormal eigenvectors U, one in each column, stored column by column.
    pub fn vectors(&self) -> &Array2<f64> {
        &self.vectors
    }

    /// The same as [`Spectrum::project`](crate::Spectrum::project), with no second decomposition.
    pub fn project(&self, y: &ArrayRef1<f64>) -> Result<Target> {
        self.project_columns(&y.view().insert_axis(Axis(1)))
    }

    /// The same as [`Spectrum::project_columns`](crate::Spectrum::project_columns).
    pub fn project_columns(&self, y: &ArrayRef2<f64>) -> Result<Target> {
        check_targets(y, self.values.len())?;
        let samples = y.nrows() as f64;
        let weights = self.vectors.t().dot(y) / samples.sqrt();
        sampled_target(&(self.semidefinite_values()? / samples), &weights)
    }
}

impl fmt::Display for Eigendecomposition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.values.len();
        write!(f, "{size}×{size} matrix with eigenvalues {}", Leading::of(&self.values))
    }
}

crate::text::debug_as_display!(Eigendecomposition);
