//! How the solver ended.

use std::fmt;

use qkernel_runtime::Short;
use serde::{Deserialize, Serialize};

/// How the fit of an SVM ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Convergence {
    /// Whether every pair of classes met the tolerance. If not, try a smaller C.
    pub converged: bool,
    /// The steps taken, over all pairs of classes.
    pub steps: u64,
    /// The largest violation of the optimality conditions, or the rounding error that may hide one.
    pub gap: f64,
}

impl Convergence {
    /// That of two problems together.
    pub(crate) fn and(self, other: Self) -> Self {
        let converged = self.converged && other.converged;
        Self { converged, steps: self.steps + other.steps, gap: self.gap.max(other.gap) }
    }
}

impl fmt::Display for Convergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { converged: true, steps, .. } => write!(f, "converged in {steps} steps"),
            Self { steps, gap, .. } => {
                write!(f, "NOT converged after {steps} steps, with a gap of {}", Short(gap))
            }
        }
    }
}
