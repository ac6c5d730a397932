//! The memory and the processors that a job has.

use qkernel_runtime::{Bytes, OutOfMemory};

use crate::error::{Result, SimError};

pub(crate) const FEWER_ROWS: &str = "try fewer rows or a larger memory budget";

/// The seconds that a tile should take at least, so that saving or sending it costs little, and at
/// most, so that a crash loses little.
const SHORTEST_TILE_SECONDS: f64 = 0.05;
const LONGEST_TILE_SECONDS: f64 = 60.0;

/// Between those times, each rank gets this many tiles.
const TILES_PER_RANK: f64 = 16.0;
const MOST_TILES: f64 = 1e5;

/// What each rank has to work with.
pub(crate) struct Resources {
    pub bytes: f64,
    pub threads: usize,
    pub ranks: usize,
    /// What the job takes before any engine starts.
    pub setup_seconds: f64,
    /// An estimate should not spend much longer than this on preparing any one batch.
    pub probing_seconds: f64,
    /// Whether tiles are saved or shared among ranks, so that there should be many.
    pub many_tiles: bool,
    /// Whether the states are to be cached, whole, and compared with one row at a time.
    pub caching: bool,
}

impl Resources {
    /// Enough tiles to share evenly and to lose little in a crash, but none too short.
    pub fn wanted_tiles(&self, total_seconds: f64) -> usize {
        if !self.many_tiles {
            return 1;
        }
        let (seconds, ranks) = (total_seconds / self.threads as f64, self.ranks as f64);
        let usual =
            (seconds / SHORTEST_TILE_SECONDS).clamp(2.0 * ranks, TILES_PER_RANK * ranks.max(2.0));
        usual.max((seconds / LONGEST_TILE_SECONDS).min(MOST_TILES)) as usize
    }

    /// The fewest tiles that give each rank one, and that lose no more than they may in a crash.
    pub fn least_tiles(&self, total_seconds: f64) -> usize {
        let for_crashes = total_seconds / self.threads as f64 / LONGEST_TILE_SECONDS;
        if self.many_tiles { self.ranks.max(for_crashes.min(MOST_TILES) as usize) } else { 1 }
    }

    /// Refuses `needed` bytes for `what` if they exceed the budget.
    pub fn ensure(&self, needed: f64, what: impl ToString, advice: &'static str) -> Result<()> {
        if needed <= self.bytes {
            return Ok(());
        }
        let (needed, allowed) = (Bytes(needed), Bytes(self.bytes));
        let shortfall = OutOfMemory { what: what.to_string(), needed, allowed };
        Err(SimError::OutOfMemory { shortfall, advice })
    }
}

/// Turns one thread's time into the count of operations by which threads are granted.
pub(crate) fn operations_in(seconds: f64) -> f64 {
    const OPERATIONS_PER_SECOND: f64 = 1e10;
    OPERATIONS_PER_SECOND * seconds
}
