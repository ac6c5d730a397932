//! What the graded engine costs. *Work* is in multiply-adds of doubles, with waits for memory
//! counted as such, and for one sample.

use super::tails::ByPrecision;

/// Each multiply-add in making stems.
pub(super) const STEM_WORK: f64 = 2.0;

/// Measuring a sector and filling its tables, for each value of the bond.
pub(super) const SECTOR_BOND_WORK: f64 = 1.2e5;

/// Making an amplitude in each precision, for each value of the bond. Its phase costs as much as so
/// many more values.
pub(super) const AMPLITUDE_WORK: ByPrecision<f64> = [10.0, 4.0, 4.0];
pub(super) const PHASE_BONDS: f64 = 5.0;

/// Each amplitude of a pair, in each precision, and each run.
pub(super) const PAIR_WORK: ByPrecision<f64> = [4.6, 2.6, 1.2];
pub(super) const PAIR_RUN_WORK: f64 = 60.0;

/// Samples are multiplied in groups, as far as any of them needs. That costs as much as this many
/// more samples that are partners of all.
pub(super) const PADDING_SAMPLES: f64 = 48.0;

/// Ordering a sector, and waking the threads for each of its runs, whatever the samples.
pub(super) const SECTOR_SECONDS: f64 = 2e-4;

/// With fewer partners than this for each sample, it gains less than asking it costs.
pub(super) const LEAST_PARTNERS: f64 = 96.0;

/// A tile holds heads and stems for each sample, and again for each group.
pub(super) const TABLE_COPIES: f64 = 2.3;

/// The memory of a tile beside the heads and stems, for each sample and each pair.
pub(super) const PANEL_BYTES: f64 = 4e4;
pub(super) const PAIR_BYTES: f64 = 24.0;

/// Applying a deferred coupling would make chains more costly, by about this power of their bond.
pub(super) const DEFERRED_BOND_POWER: f64 = 1.25;
