//! What can go wrong.

use std::fmt;
use std::path::PathBuf;

use qkernel_runtime::{OutOfMemory, Stopped};

pub(crate) type Result<T, E = SimError> = std::result::Result<T, E>;

/// Why a circuit, a state or a Gram matrix could not be computed.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SimError {
    /// A setting or an argument breaks a rule.
    #[error("{name} is {value}, but {rule}")]
    #[allow(missing_docs)]
    Invalid { name: &'static str, value: String, rule: String },
    /// The data hold a NaN, an infinity, or a value too large to be an angle.
    #[error(
        "row {row}, column {column} of {data} is {value:e}, but features must be finite, \
         and at most 1e100 once multiplied by the bandwidth"
    )]
    #[allow(missing_docs)]
    BadFeature { data: &'static str, row: usize, column: usize, value: f64 },
    /// The data are not as wide as the map.
    #[error("the map takes {features} features, but {data} has {columns} columns")]
    #[allow(missing_docs)]
    Width { data: &'static str, columns: usize, features: usize },
    /// A gate cannot be applied. `index` counts from 0, in the order of the circuit.
    #[error("gate {index} ({name}) {problem}")]
    #[allow(missing_docs)]
    Gate { index: usize, name: &'static str, problem: String },
    /// The circuit of one row is at fault.
    #[error("in the circuit for row {row} of {data}: {cause}")]
    #[allow(missing_docs)]
    Row { data: &'static str, row: usize, cause: Box<SimError> },
    /// The closure of a custom map panicked.
    #[error("the custom map panicked: {0}")]
    Panicked(String),
    /// The request makes no sense for this map or engine.
    #[error("{0}")]
    Unsupported(String),
    /// The work does not fit in the memory budget.
    #[error("{shortfall}; {advice}")]
    #[allow(missing_docs)]
    OutOfMemory { shortfall: OutOfMemory, advice: &'static str },
    /// Matrix-product states cannot meet the tolerance within the limits on their bonds and work.
    #[error("the states are too entangled to meet the tolerance: {cause}; {advice}")]
    #[allow(missing_docs)]
    Entangled { cause: &'static str, advice: &'static str },
    /// The work was cancelled or ran out of time.
    #[error(transparent)]
    Stopped(#[from] Stopped),
    /// A checkpoint folder cannot be used or written.
    #[error("the checkpoint folder {} {problem}", folder.display())]
    #[allow(missing_docs)]
    Checkpoint { folder: PathBuf, problem: String },
    /// Another rank of an MPI job failed.
    #[error("rank {rank} failed: {message}")]
    #[allow(missing_docs)]
    Rank { rank: usize, message: String },
}

qkernel_runtime::debug_as_display!(SimError);

impl From<OutOfMemory> for SimError {
    fn from(shortfall: OutOfMemory) -> Self {
        Self::OutOfMemory { shortfall, advice: "try fewer qubits or rows" }
    }
}

/// Fails with "`name` is `value`, but `rule`" unless `holds`.
pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: impl fmt::Debug,
    rule: impl fmt::Display,
) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(SimError::Invalid { name, value: format!("{value:?}"), rule: rule.to_string() })
}
