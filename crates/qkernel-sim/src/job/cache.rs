//! Columns whose states outlive the job that prepared them.

use ndarray::ArrayRef2;

use crate::engine::interface::{Batch, Cached, Estimate, Layout, Partition, Problem};
use crate::simd::LANES;

/// Rows with this many times the ‖x‖² of any cached one may suit another engine far better.
const OUTLYING: f64 = 4.0;

/// The result of many rows, and the sums of their tiles, take so many doubles for each entry.
const DOUBLES_PER_ENTRY: usize = 5;

/// The columns' batches, which come first in every job that uses them.
pub(super) struct Cache {
    pub columns: Cached,
    pub partition: Partition,
    pub batches: Vec<Batch>,
    /// For one row against them all.
    pub one_row: Layout,
    /// Their largest ‖x‖², if the engine's costs depend on the rows.
    pub heaviest: Option<f64>,
}

impl Cache {
    pub fn bytes(&self) -> f64 {
        self.batches.iter().map(Batch::bytes).sum()
    }

    /// An engine whose costs depend on the rows was chosen for a few that are like the cached ones.
    pub fn suits(&self, test: &ArrayRef2<f64>) -> bool {
        let estimate = self.one_row.estimate;
        let saved = estimate.preparing_seconds + estimate.serial_seconds;
        let few = test.nrows() as f64 <= (saved / estimate.comparing_seconds).max(LANES as f64);
        self.heaviest.is_none_or(|cached| few && heaviest(test) <= OUTLYING * cached)
    }

    /// The layout for the rows of `problem`, all in memory at once.
    pub fn layout(&self, problem: &Problem) -> Layout {
        let (rows, one_row) = (problem.fresh().len() as f64, self.one_row.estimate);
        let batch_bytes = rows * self.bytes() / self.columns.samples as f64;
        let workspace = one_row.bytes - one_row.batch_bytes;
        let estimate = Estimate {
            comparing_seconds: rows * one_row.comparing_seconds,
            // The new states may be larger than the cached ones.
            bytes: workspace + 2.0 * batch_bytes + problem.base_bytes(DOUBLES_PER_ENTRY),
            batch_bytes,
            ..one_row
        };
        Layout { estimate, ..self.one_row.clone() }
    }
}

/// The largest ‖x‖².
pub(super) fn heaviest(x: &ArrayRef2<f64>) -> f64 {
    x.rows().into_iter().map(|row| row.dot(&row)).fold(0.0, f64::max)
}
