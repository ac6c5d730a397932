//! What can go wrong.

use qkernel_runtime::{OutOfMemory, Stopped, debug_as_display};

pub(crate) type Result<T> = std::result::Result<T, LinalgError>;

/// Why a routine failed on finite input of the right shape.
#[derive(Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum LinalgError {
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

debug_as_display!(LinalgError);

/// Passes on a result of finite input, unless it has overflowed.
pub fn in_range(what: &'static str, value: f64) -> Result<f64> {
    if value.is_finite() { Ok(value) } else { Err(LinalgError::Overflow { what }) }
}
