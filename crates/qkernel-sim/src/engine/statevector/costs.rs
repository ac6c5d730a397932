//! What the statevector engine costs. *Work* is in multiply-adds, with waits for memory counted as
//! such.

// Running a program, for each amplitude.
pub(super) const PRODUCT_STATE_WORK: f64 = 5.0;
pub(super) const DIAGONAL_WORK: f64 = 24.0;
pub(super) const ROTATION_WORK: f64 = 5.0;
pub(super) const TWO_LEVEL_GATE_WORK: f64 = 9.0;
pub(super) const TWO_QUBIT_GATE_WORK: f64 = 20.0;

/// Setting an operation up costs as much as applying it to this many amplitudes.
pub(super) const SETUP_AMPLITUDES: f64 = 600.0;

/// A state of more qubits is beyond the caches. Its work grows by a factor, and then by a constant.
pub(super) const CACHED_QUBITS: usize = 19;
pub(super) const UNCACHED_FACTOR: f64 = 1.25;
pub(super) const UNCACHED_WORK: f64 = 60.0;

// Making one sample's program, and each gate in it.
pub(super) const PROGRAM_SECONDS: f64 = 2e-6;
pub(super) const GATE_SECONDS: f64 = 5e-8;
pub(super) const GATE_PROGRAM_BYTES: f64 = 40.0;
pub(super) const GATE_FUSING_BYTES: f64 = 400.0;

// Making the program of one slice, each product state in it, and each gate for each of those.
pub(super) const SLICE_SECONDS: f64 = 1e-5;
pub(super) const SLICE_TERM_SECONDS: f64 = 4e-7;
pub(super) const SLICE_TERM_GATE_SECONDS: f64 = 1e-9;

// Eight narrow states at once, for each amplitude of one: a qubit's run of gates, a gate on more
// qubits, and writing it out. Then for each gate, whatever the width.
pub(super) const NARROW_ONE_QUBIT_WORK: f64 = 6.0;
pub(super) const NARROW_GATE_WORK: f64 = 20.0;
pub(super) const NARROW_OUTPUT_WORK: f64 = 12.0;
pub(super) const NARROW_SETUP_WORK: f64 = 1500.0;

pub(super) const HAAR_AMPLITUDE_SECONDS: f64 = 3e-8;

// Reducing a state, for each of its doubles: to one qubit's Bloch vector, or sorting it by the
// qubits of a density matrix.
pub(super) const BLOCH_WORK: f64 = 2.5;
pub(super) const UNCACHED_BLOCH_WORK: f64 = 4.0;
pub(super) const REGROUPING_WORK: f64 = 150.0;

// An overlap, for each amplitude.
pub(super) const DOUBLE_OVERLAP_WORK: f64 = 2.7;
pub(super) const SINGLE_OVERLAP_WORK: f64 = 1.6;
pub(super) const FEW_STATES_OVERLAP_WORK: f64 = 14.0;

/// Padding and packing cost a tile as much as this many more states on each side.
pub(super) const PACKING_STATES: f64 = 30.0;

/// Writing one number into the result.
pub(super) const WRITE_SECONDS: f64 = 3e-9;

/// One tile in the job's list of them.
pub(super) const TILE_BYTES: f64 = 50.0;

/// The system hands over fresh memory at this rate, beyond what the allocator has to reuse.
pub(super) const FRESH_BYTE_SECONDS: f64 = 1e-9;
pub(super) const RECYCLED_BYTES: f64 = 3e7;

/// Cached statevectors are read from memory again for every row that comes, so they must be this
/// many times cheaper to make than another engine's states.
pub(super) const CACHING_HANDICAP: f64 = 5.0;
