//! What can go wrong.

use std::path::PathBuf;

use qkernel_runtime::{InputError, OutOfMemory, Stopped};

pub(crate) type Result<T, E = SimError> = std::result::Result<T, E>;

/// Why a circuit, a state or a Gram matrix could not be computed.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum SimError {
    /// A setting or an argument breaks a rule.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// The data hold a NaN, an infinity, or a value too large to be an angle.
    #[error(
        "row {row}, column {column} of {data} is {value:e}, but features must be finite, \
         and at most 1e100 once multiplied by the bandwidth"
    )]
    BadFeature { data: &'static str, row: usize, column: usize, value: f64 },
    /// The data are not as wide as the map.
    #[error("the map takes {features} features, but {data} has {columns} columns")]
    Width { data: &'static str, columns: usize, features: usize },
    /// A gate cannot be applied. `index` counts from 0, in the order of the circuit.
    #[error("gate {index} ({name}) {problem}")]
    Gate { index: usize, name: &'static str, problem: String },
    /// The circuit of one row is at fault.
    #[error("in the circuit for row {row} of {data}: {cause}")]
    Row { data: &'static str, row: usize, cause: Box<SimError> },
    /// An OpenQASM program cannot be imported. `line` counts from 1.
    #[error("line {line} of the OpenQASM program: {problem}")]
    Qasm { line: usize, problem: String },
    /// The closure of a custom map panicked.
    #[error("the custom map panicked: {0}")]
    Panicked(String),
    /// The request makes no sense for this map or engine.
    #[error("{0}")]
    Unsupported(String),
    /// The work does not fit in the memory budget.
    #[error("{shortfall}; {advice}")]
    OutOfMemory { shortfall: OutOfMemory, advice: &'static str },
    /// Matrix-product states cannot meet the tolerance within the limits on their bonds and work.
    #[error("the states are too entangled to meet the tolerance: {cause}; {advice}")]
    Entangled { cause: String, advice: &'static str },
    /// The work was cancelled or ran out of time.
    #[error(transparent)]
    Stopped(#[from] Stopped),
    /// A checkpoint folder cannot be used or written.
    #[error("the checkpoint folder {} {problem}", folder.display())]
    Checkpoint { folder: PathBuf, problem: String },
    /// Another rank of an MPI job failed.
    #[error("rank {rank} failed: {message}")]
    Rank { rank: usize, message: String },
}

qkernel_runtime::debug_as_display!(SimError);

impl From<OutOfMemory> for SimError {
    fn from(shortfall: OutOfMemory) -> Self {
        Self::OutOfMemory { shortfall, advice: "try fewer qubits or rows" }
    }
}

impl SimError {
    /// Whether the input is sound, but beyond the engine that was tried.
    pub(crate) fn is_out_of_reach(&self) -> bool {
        matches!(self, Self::OutOfMemory { .. } | Self::Entangled { .. })
    }
}
