//! Eigenvalues with their eigenvectors.

use std::fmt;

use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis};
use qkernel_linalg::Symmetric;

use crate::error::Result;
use crate::matrix::{check_targets, checked};
use crate::sample::Diagonalised;
use crate::text::leading;
use crate::{Solver, Target};

/// K = U diag(t) Uᵀ for a symmetric matrix K, which need not be semidefinite.
///
/// These are the eigenvalues of K itself. [`Spectrum`](crate::Spectrum) gives those of K/M, and is
/// about twice as fast because it forms no eigenvectors.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::Eigendecomposition;
///
/// let gram = array![[2.0, 1.0], [1.0, 2.0]];
/// let eigen = Eigendecomposition::of(&gram)?;
/// assert!(eigen.eigenvalues().abs_diff_eq(&array![3.0, 1.0], 1e-14));
/// let rebuilt = (eigen.eigenvectors() * eigen.eigenvalues()).dot(&eigen.eigenvectors().t());
/// assert!(rebuilt.abs_diff_eq(&gram, 1e-14));
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Eigendecomposition {
    values: Array1<f64>,
    vectors: Array2<f64>,
    gram: Diagonalised,
}

impl Eigendecomposition {
    fn new(matrix: &Symmetric<'_>, values: Vec<f64>, vectors: Array2<f64>) -> Result<Self> {
        let gram = Diagonalised { lower: matrix.lower(1.0)?.into(), values: values[..].into() };
        Ok(Self { values: values.into(), vectors, gram })
    }

    /// Decomposes `gram`.
    ///
    /// # Errors
    /// If it fails [`check_gram`](crate::check_gram), or the work does not fit in memory.
    pub fn of(gram: &ArrayRef2<f64>) -> Result<Self> {
        Solver::new().eigendecomposition(gram)
    }

    /// Decomposes `gram` with the system's LAPACK (`dsyev`), as a slower second opinion.
    ///
    /// It needs the feature `lapack`, and fails as [`of`](Self::of) does.
    #[cfg(feature = "lapack")]
    pub fn with_lapack(gram: &ArrayRef2<f64>) -> Result<Self> {
        use ndarray::{ShapeBuilder, s};
        use ndarray_linalg::{EighInto, UPLO};

        let gram = checked(gram)?;
        gram.ensure_room(4.0, "the eigendecomposition")?;
        let (size, shape) = (gram.size(), (gram.size(), gram.size()).f());
        let (rising, vectors) = gram
            .lower(1.0)?
            .eigh_into(UPLO::Lower)
            .map_err(|_| crate::SpectraError::NotConverged)?;
        crate::error::in_range("eigenvalues", rising[0].abs().max(rising[size - 1]))?;
        let vectors =
            Array2::from_shape_fn(shape, |(row, column)| vectors[[row, size - 1 - column]]);
        Self::new(&gram, rising.slice(s![..;-1]).to_vec(), vectors)
    }

    /// The eigenvalues t, falling.
    pub fn eigenvalues(&self) -> &Array1<f64> {
        &self.values
    }

    /// The eigenvalues, with those that are 0 but for rounding set to 0.
    ///
    /// # Errors
    /// If one lies below −10⁻⁷ of the largest: the matrix is then not positive semidefinite.
    pub fn semidefinite_eigenvalues(&self) -> Result<Array1<f64>> {
        self.gram.semidefinite_values()
    }

    /// The orthonormal eigenvectors U, one in each column, stored column by column.
    pub fn eigenvectors(&self) -> &Array2<f64> {
        &self.vectors
    }

    /// The same as [`Spectrum::project`](crate::Spectrum::project), with no second decomposition.
    pub fn project(&self, y: &ArrayRef1<f64>) -> Result<Target> {
        self.project_columns(&y.view().insert_axis(Axis(1)))
    }

    /// The same as [`Spectrum::project_columns`](crate::Spectrum::project_columns).
    pub fn project_columns(&self, y: &ArrayRef2<f64>) -> Result<Target> {
        check_targets(y, self.values.len())?;
        self.gram.target(y, &(self.vectors.t().dot(y) / (y.nrows() as f64).sqrt()))
    }
}

impl Solver {
    /// [`Eigendecomposition::of`], under this solver's control.
    pub fn eigendecomposition(&self, gram: &ArrayRef2<f64>) -> Result<Eigendecomposition> {
        let matrix = checked(gram)?;
        let (values, vectors) = matrix.eigenpairs(&|all| 0..all.len(), &self.control)?;
        Eigendecomposition::new(&matrix, values, vectors)
    }
}

impl fmt::Display for Eigendecomposition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.values.len();
        write!(f, "{size}×{size} matrix with eigenvalues {}", leading(&self.values))
    }
}

qkernel_runtime::debug_as_display!(Eigendecomposition);
