//! The engines, and the plan that names one.

use std::fmt;

use qkernel_runtime::Bytes;
use serde::{Deserialize, Serialize};

/// How a kernel matrix is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Engine {
    /// Whichever of the others is cheapest for this map, data, tolerance and budget.
    #[default]
    Auto,
    /// The product of cosines, for the fidelity kernel of Rx and Ry.
    ClosedForm,
    /// All 2ⁿ amplitudes of each state. Its cost does not depend on the bandwidth.
    Statevector,
    /// Matrix-product states, for little entanglement at any width.
    Mps,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::ClosedForm => "closed-form",
            Self::Statevector => "statevector",
            Self::Mps => "mps",
        })
    }
}

/// What a [`Job`](crate::Job) will do, and what that will cost.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The engine, which is never [`Engine::Auto`].
    pub engine: Engine,
    /// The estimated time, usually within a factor of 3.
    pub seconds: f64,
    /// The estimated peak of memory, the result included.
    pub memory_gib: f64,
    /// How many states are prepared, where the slices of a state count as one. It exceeds the
    /// number of rows only if the states do not fit in memory.
    pub state_preparations: usize,
    /// Whether the tolerance allows products in single precision.
    pub single_precision: bool,
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = if self.single_precision { " in single precision" } else { "" };
        let decimals = (1.0 - self.seconds.log10().floor()).clamp(0.0, 6.0) as usize;
        let memory = Bytes(self.memory_gib * f64::from(1 << 30));
        write!(
            f,
            "{} engine{precision}: about {:.decimals$} s and {memory}",
            self.engine, self.seconds
        )
    }
}
