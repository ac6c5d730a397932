//! How an engine wants a job to be cut up, and what that will cost.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::resources::Resources;
use crate::settings::Engine;

/// Work that is shorter than starting threads is done on one.
const STARTING_THREADS_SECONDS: f64 = 2e-4;

const UNLIMITED: usize = u32::MAX as usize;

/// A checkpoint stores this and its digest, so that a rerun has the same tiles. The stored names
/// and their order are therefore part of the format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub engine: Engine,
    pub precision: Precision,
    #[serde(rename = "group_size")]
    pub batch_size: usize,
    /// Tiles cover the amplitudes in this many equal slices.
    pub slices: usize,
    /// Whether a batch holds one slice of its states, not all of them.
    pub sliced_states: bool,
    /// Whether results are complex partial overlaps, not finished entries.
    pub summed: bool,
    #[serde(rename = "holding")]
    pub lifetime: Lifetime,
    /// The most batches that a tile has as rows, and as columns.
    #[serde(rename = "band")]
    pub tile_rows: usize,
    #[serde(rename = "strip")]
    pub tile_columns: usize,
    /// The most batches on a side of the smaller tiles into which a rank's threads cut each one.
    #[serde(rename = "tile")]
    pub thread_tile: usize,
    pub estimate: Estimate,
}

/// The precision of the products in an overlap. Their sums are always doubles.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Precision {
    Double,
    Single,
}

/// How long a prepared batch stays in memory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Lifetime {
    /// Each is prepared once, by one rank, before any tile.
    #[serde(rename = "throughout")]
    Job,
    /// Until the tiles move on to another slice.
    #[serde(rename = "per_slice")]
    Slice,
    /// Until a tile does not need it.
    #[serde(rename = "per_piece")]
    Tile,
}

/// Times are for one thread.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Estimate {
    pub preparations: f64,
    pub preparing_seconds: f64,
    pub comparing_seconds: f64,
    /// What one thread must do alone, however many there are.
    pub serial_seconds: f64,
    /// The batches that are in memory at once.
    #[serde(rename = "held_bytes")]
    pub batch_bytes: f64,
    /// All the memory.
    pub bytes: f64,
}

impl Estimate {
    pub fn total_seconds(&self) -> f64 {
        self.preparing_seconds + self.comparing_seconds
    }

    /// The time on the clock.
    pub fn seconds(&self, resources: &Resources) -> f64 {
        let shared = self.total_seconds() / (resources.threads * resources.ranks) as f64;
        let parallel = self.total_seconds().min(shared + STARTING_THREADS_SECONDS);
        resources.setup_seconds + self.serial_seconds + parallel
    }
}

impl Layout {
    /// Whole states that all stay in memory, compared in one tile.
    pub fn in_memory(
        engine: Engine,
        batch_size: usize,
        thread_tile: usize,
        estimate: Estimate,
    ) -> Self {
        Self {
            engine,
            precision: Precision::Double,
            batch_size,
            slices: 1,
            sliced_states: false,
            summed: false,
            lifetime: Lifetime::Job,
            tile_rows: UNLIMITED,
            tile_columns: UNLIMITED,
            thread_tile,
            estimate,
        }
    }

    /// Whether the engine has left the size of the tiles open.
    pub fn has_one_tile(&self) -> bool {
        self.tile_rows == UNLIMITED
    }

    /// Into how many parts each state is cut to be prepared.
    pub fn slices_per_state(&self) -> usize {
        if self.sliced_states { self.slices } else { 1 }
    }
}

/// `range` in the fewest parts of at most `most`, as equal as can be.
pub(crate) fn evenly(range: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    let count = range.len().div_ceil(most);
    let boundary = move |part: usize| range.start + part * range.len() / count;
    (0..count).map(move |part| boundary(part)..boundary(part + 1))
}
