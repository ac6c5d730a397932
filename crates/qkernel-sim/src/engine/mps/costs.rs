//! What the matrix-product engine costs. *Work* is in multiply-adds, with waits for memory counted
//! as such, and for a batch of eight samples unless it says otherwise.

/// Handling a gate or a site, however small it is.
pub(super) const SMALL_STEP_WORK: f64 = 2.5e4;

/// The least work for a two-qubit gate, and how many gates for each qubit the cheapest wide circuit
/// is worth.
pub(super) const LEAST_GATE_WORK: f64 = 5.0 * SMALL_STEP_WORK;
pub(super) const LEAST_GATES_PER_QUBIT: f64 = 5.0;

/// Binding and reading one byte of one sample's circuit.
pub(super) const CIRCUIT_BYTE_WORK: f64 = 32.0;

/// A split and the products around it, for each entry and rank, in cache and beyond it.
pub(super) const SPLIT_WORK: f64 = 200.0;
pub(super) const UNCACHED_SPLIT_WORK: f64 = 300.0;
pub(super) const CACHED_ENTRIES: usize = 6000;

/// A split starts with as much work as this many of its ranks take.
pub(super) const SPLIT_SETUP_RANKS: f64 = 3.0;

// A step of the Chebyshev sweep: each term of the exponential for each radian, each entry of the
// step's matrix, and each product in applying that.
pub(super) const EXPONENTIAL_WORK: f64 = 3000.0;
pub(super) const SERIES_MATRIX_WORK: f64 = 300.0;
pub(super) const SERIES_PRODUCT_WORK: f64 = 100.0;

// The overlap of two samples: each complex product, and each site of a short or any other chain.
pub(super) const OVERLAP_PRODUCT_WORK: usize = 8;
pub(super) const SHORT_SITE_WORK: usize = 15;
pub(super) const SITE_WORK: usize = 150;

/// Writing one entry and its mirror image.
pub(super) const ENTRY_SECONDS: f64 = 8e-9;

/// Preparing a batch takes this many times the memory of the result.
pub(super) const WORKSPACE_FACTOR: f64 = 4.0;

/// Under a coupling of all pairs, bonds grow with this power of the tolerance's logarithm. The times
/// to prepare states and to contract them grow with these powers of the bonds.
pub(super) const BOND_POWER: f64 = 1.35;
pub(super) const PREPARING_POWER: f64 = 2.5;
pub(super) const CONTRACTING_POWER: f64 = 2.7;

/// A rough probe has bonds this many times too small, as at 10⁻⁴ in place of 10⁻⁹.
pub(super) const ROUGH_GROWTH: f64 = 3.0;

/// The most work for one batch: about ten minutes if this engine is forced. The overlaps of such
/// states would take days, so otherwise the planner refuses one of over half a minute.
pub(super) const MOST_WORK: f64 = 3e13;
pub(super) const MOST_UNFORCED_WORK: f64 = MOST_WORK / 20.0;
