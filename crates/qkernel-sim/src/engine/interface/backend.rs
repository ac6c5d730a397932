//! What an engine must do: estimate, prepare and compare.

use std::ops::Range;

use qkernel_runtime::{Buffer, Control, Threads};

use super::batch::Batch;
use super::comparison::Comparison;
use super::layout::Layout;
use super::partition::Partition;
use super::resources::Resources;
use crate::error::Result;
use crate::settings::Engine;

/// One engine, at work on the [`Problem`](super::Problem) that it was made for.
///
/// The methods with a default serve engines that differ from the simplest in one respect.
pub(crate) trait Backend: Sync {
    fn name(&self) -> Engine;

    fn support(&self) -> Support;

    /// The memory of one sample's state, or nothing if that and the time depend on its values.
    fn state_bytes(&self) -> Option<f64>;

    /// The cheapest way to do the job within `resources`. It fails if there is none, and may fail
    /// as soon as it is clear that the job would take longer than `seconds_to_beat`.
    fn estimate(
        &self,
        resources: &Resources,
        seconds_to_beat: f64,
        control: &Control,
    ) -> Result<Proposal>;

    /// The states of some samples. `spare` is memory that the batch may take over.
    fn prepare(&self, preparation: &Preparation, spare: Buffer) -> Result<Batch>;

    /// Writes the entries, or the partial overlaps, of one tile.
    fn compare(&self, comparison: &Comparison) -> Result<()>;

    /// Makes the checks that would have been wasted on an engine that was not chosen, and returns
    /// the layout that passes them.
    fn confirm(&self, layout: Layout, _: &Resources) -> Result<Layout> {
        Ok(layout)
    }

    /// Adds `samples` to `partition` in batches of at most `size`. Checkpoints rely on the result
    /// never changing.
    fn deal(&self, samples: Range<usize>, size: usize, partition: &mut Partition) {
        partition.push(samples, size);
    }

    /// Whether so many `batches` are better prepared one after another, each by all of `threads`.
    fn shares_batches(&self, _: &Layout, _batches: usize, _: Threads) -> bool {
        false
    }

    /// Whether the parts of a tile are better compared one after another, each by all threads.
    fn shares_tiles(&self) -> bool {
        false
    }

    /// How many threads can work on one tile, taking its amplitudes from one cursor.
    fn threads_per_tile(&self, _: &Layout) -> usize {
        1
    }

    /// Refuses batches of so many `bytes` in all, where they can outgrow their estimate.
    fn ensure_room(&self, _bytes: f64, _: &Resources) -> Result<()> {
        Ok(())
    }

    /// A factor in the cost of comparing `batch` with any other, for sharing tiles among ranks.
    fn weight(&self, batch: &Batch) -> f64 {
        batch.header.samples as f64
    }

    /// What comparing adds to the error of an entry, beyond rounding in doubles.
    fn comparing_error(&self, _: &Layout) -> f64 {
        0.0
    }
}

/// Whether an engine can do a job, given room and time.
#[derive(PartialEq)]
pub(crate) enum Support {
    /// It cannot, for this reason.
    No(&'static str),
    Yes,
    /// It can, and no other engine need be asked.
    Best,
}

/// An engine's answer to the planner.
pub(crate) struct Proposal {
    pub layout: Layout,
    /// The time by which it competes.
    pub seconds: f64,
    /// The batches that were prepared to make the estimate, by their index.
    pub prepared: Vec<(usize, Batch)>,
}

impl Proposal {
    pub fn new(layout: Layout, resources: &Resources) -> Self {
        Self { seconds: layout.estimate.seconds(resources), layout, prepared: Vec::new() }
    }
}

/// One batch to prepare.
pub(crate) struct Preparation<'a> {
    pub samples: &'a [usize],
    /// Which slice of the states, if the layout has them prepared in slices.
    pub slice: usize,
    pub layout: &'a Layout,
    pub resources: &'a Resources,
    /// Another engine could do the whole job in this time, so the batch is not worth more.
    pub rival_seconds: f64,
    pub threads: Threads,
    pub control: &'a Control,
}
