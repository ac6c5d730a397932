//! How a map is run, as opposed to what it is.

use std::fmt;

use pulp::Arch;
use qkernel_runtime::check::require;
use qkernel_runtime::{InstructionSet, simd};
use serde::{Deserialize, Serialize};

use crate::error::{Result, SimError};

/// The bytes in a GiB.
pub(crate) const GIB: f64 = (1 << 30) as f64;

/// How a kernel matrix is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Engine {
    /// Whichever of the others is cheapest for this map, data, tolerance and budget. If that one
    /// fails midway, another takes over.
    #[default]
    Auto,
    /// The product of cosines, for the fidelity kernel of Rx and Ry.
    ClosedForm,
    /// All 2ⁿ amplitudes of each state. Its cost does not depend on the bandwidth.
    Statevector,
    /// Matrix-product states, for little entanglement at any width.
    Mps,
    /// Matrix-product states, compared by their largest amplitudes. It is for the fidelity kernel
    /// of states that are all near one product state.
    Graded,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::ClosedForm => "closed-form",
            Self::Statevector => "statevector",
            Self::Mps => "mps",
            Self::Graded => "graded",
        })
    }
}

/// None of these changes a kernel by more than the tolerance.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub engine: Engine,
    pub tolerance: f64,
    /// This and the instructions belong to a machine, so they are not saved.
    #[serde(skip)]
    pub memory_gib: Option<f64>,
    #[serde(skip)]
    pub instruction_set: Option<InstructionSet>,
}

impl Settings {
    pub const DEFAULT: Self =
        Self { engine: Engine::Auto, tolerance: 1e-9, memory_gib: None, instruction_set: None };

    pub fn validate(&self) -> Result<()> {
        let valid = (0.0..1.0).contains(&self.tolerance);
        require(valid, "the tolerance", self.tolerance, "at least 0 and below 1")?;
        let gib = self.memory_gib.unwrap_or(1.0);
        Ok(require(gib > 0.0, "the memory budget in GiB", gib, "above 0")?)
    }
}

/// The instructions of `choice`, or else those that are in use.
pub(crate) fn instructions(choice: Option<InstructionSet>) -> Result<Arch> {
    let Some(set) = choice else { return Ok(simd::current()) };
    simd::detect(set).ok_or_else(|| SimError::Unsupported(format!("this processor has no {set:?}")))
}
