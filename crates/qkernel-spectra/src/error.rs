//! What can go wrong.

use qkernel_linalg::LinalgError;
pub(crate) use qkernel_linalg::in_range;
use qkernel_runtime::{InputError, OutOfMemory, Short, Stopped, debug_as_display};

pub(crate) type Result<T> = std::result::Result<T, SpectraError>;

/// Why a spectrum or a measure could not be computed. Rows and columns count from 0.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum SpectraError {
    /// A number breaks its rule, an entry is not finite, or two sizes that must agree do not.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// There is nothing to work on.
    #[error("the {what} must not be empty")]
    Empty { what: &'static str },
    /// A Gram matrix has more rows than columns, or fewer.
    #[error("a Gram matrix must be square, but this one is {rows}×{columns}")]
    NotSquare { rows: usize, columns: usize },
    /// Two mirrored entries differ by more than rounding.
    #[error(
        "a Gram matrix must be symmetric, but row {row}, column {column} holds {value:?} \
         and row {column}, column {row} holds {mirrored:?}; if both were measured, \
         `Repair::symmetrise()` takes their mean"
    )]
    NotSymmetric { row: usize, column: usize, value: f64, mirrored: f64 },
    /// An eigenvalue is negative by more than rounding, as shot noise or a loose tolerance can make it.
    #[error(
        "the matrix is not positive semidefinite: it has the eigenvalue {}; \
         if it is simulated, use a smaller tolerance, and if it is measured, pass it through \
         `Repair::denoise()` and test blocks through the result's `block`",
        Short(*.eigenvalue)
    )]
    NotSemidefinite { eigenvalue: f64 },
    /// A matrix that must be inverted is singular to working precision.
    #[error("the matrix is singular at a ridge of {ridge:?}; give a larger ridge")]
    Singular { ridge: f64 },
    /// A diagonal entry cannot be scaled to 1.
    #[error("the diagonal must be positive to be scaled to 1, but row {row} holds {value:?}")]
    DiagonalNotPositive { row: usize, value: f64 },
    /// A state vector is not of length 1.
    #[error("a state must have norm 1, but row {row} has norm {norm:?}")]
    NotNormalised { row: usize, norm: f64 },
    /// A target function gave NaN or an infinity.
    #[error("the target must be finite, but its factor for qubit {qubit} is {value} at x = {x:?}")]
    FactorNotFinite { qubit: usize, x: f64, value: f64 },
    /// A result lies beyond the range of `f64`.
    #[error("the {what} would overflow double precision; scale the input down")]
    Overflow { what: &'static str },
    /// An iteration did not settle.
    #[error("the eigenvalues did not converge")]
    NotConverged,
    /// The work was refused before allocating.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The work was cancelled or ran out of time.
    #[error(transparent)]
    Stopped(#[from] Stopped),
}

debug_as_display!(SpectraError);

impl From<LinalgError> for SpectraError {
    fn from(error: LinalgError) -> Self {
        match error {
            LinalgError::Overflow { what } => Self::Overflow { what },
            LinalgError::NotConverged => Self::NotConverged,
            LinalgError::OutOfMemory(error) => error.into(),
            LinalgError::Stopped(error) => error.into(),
        }
    }
}
