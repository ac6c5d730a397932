//! How a job is cut into pieces. A checkpoint keeps this, so that a rerun has the same pieces.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::groups::Grouping;
use super::planner::Resources;
use super::{Engine, Plan};
use crate::overlaps::Precision;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Layout {
    pub engine: Engine,
    pub precision: Precision,
    pub group_size: usize,
    /// Pieces cover the amplitudes in this many equal slices.
    pub slices: usize,
    /// Whether a group holds one slice of its states, not all of them.
    pub sliced_states: bool,
    /// Whether results are complex partial overlaps, not finished entries.
    pub summed: bool,
    pub holding: Holding,
    /// The most groups that a piece has as rows, and as columns.
    pub band: usize,
    pub strip: usize,
    /// The most groups on a side of the tiles into which threads cut a piece.
    pub tile: usize,
    pub estimate: Estimate,
}

/// How long prepared groups stay in memory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Holding {
    /// Each is prepared once, by one rank, before any piece.
    Throughout,
    /// Until the pieces move on to another slice.
    PerSlice,
    /// Until a piece does not need them.
    PerPiece,
}

/// Times are for one thread.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Estimate {
    pub preparations: f64,
    pub preparing_seconds: f64,
    pub comparing_seconds: f64,
    /// What one thread must do alone, however many there are.
    pub serial_seconds: f64,
    /// The prepared groups that are held at once, and all the memory.
    pub held_bytes: f64,
    pub bytes: f64,
}

impl Estimate {
    pub fn total_seconds(&self) -> f64 {
        self.preparing_seconds + self.comparing_seconds
    }

    pub fn seconds(&self, resources: &Resources) -> f64 {
        // Starting threads takes about this long, so shorter work is done on one.
        const STARTING_THREADS: f64 = 2e-4;
        let shared = self.total_seconds() / (resources.threads * resources.ranks) as f64;
        resources.setting_up_seconds
            + self.serial_seconds
            + self.total_seconds().min(shared + STARTING_THREADS)
    }
}

/// Ranges of groups to compare. If they are the same range, one triangle is computed.
#[derive(Clone)]
pub(super) struct Piece {
    pub slice: usize,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Piece {
    pub fn is_triangle(&self) -> bool {
        self.rows == self.columns
    }

    /// Its pairs, if a range of groups counts as `size`.
    pub fn pairs(&self, size: impl Fn(Range<usize>) -> f64) -> f64 {
        size(self.rows.clone()) * size(self.columns.clone())
            / if self.is_triangle() { 2.0 } else { 1.0 }
    }

    /// The same work in parts of at most `band` by `strip` groups, one band after another.
    pub fn cut(&self, band: usize, strip: usize) -> impl Iterator<Item = Self> + use<> {
        let (slice, triangle, columns) = (self.slice, self.is_triangle(), self.columns.clone());
        evenly(self.rows.clone(), band).flat_map(move |rows| {
            let before = columns.start..if triangle { rows.start } else { columns.end };
            let columns = triangle.then(|| rows.clone()).into_iter().chain(evenly(before, strip));
            columns.map(move |columns| Self { slice, rows: rows.clone(), columns })
        })
    }
}

/// `range` in the fewest parts of at most `most`, as equal as can be.
pub(super) fn evenly(range: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    let count = range.len().div_ceil(most);
    let boundary = move |part: usize| range.start + part * range.len() / count;
    (0..count).map(move |part| boundary(part)..boundary(part + 1))
}

impl Layout {
    /// Groups of `group_size` that are all held throughout, compared in `tile`s and in one piece.
    pub fn held(engine: Engine, group_size: usize, tile: usize, estimate: Estimate) -> Self {
        Self {
            engine,
            precision: Precision::Double,
            group_size,
            slices: 1,
            sliced_states: false,
            summed: false,
            holding: Holding::Throughout,
            band: u32::MAX as usize,
            strip: u32::MAX as usize,
            tile,
            estimate,
        }
    }

    /// Shrinks the pieces until there are about `wanted`, if that costs no further preparations.
    pub fn refine(&mut self, pairs: f64, wanted: usize) {
        // Smaller tiles multiply more slowly, so a fair number of slices is left at that.
        let enough = self.slices >= wanted || self.slices >= (wanted / 4).max(8);
        if self.holding != Holding::PerPiece && !enough {
            let edge = (pairs * self.slices as f64 / wanted as f64).sqrt() / self.group_size as f64;
            (self.band, self.strip) = (edge.ceil() as usize, edge.ceil() as usize);
        }
    }

    pub fn pieces(&self, grouping: &Grouping, symmetric: bool) -> Vec<Piece> {
        let rows = grouping.first_row_group..grouping.len();
        let mut pieces = Vec::new();
        for slice in 0..self.slices {
            let own = symmetric.then(|| rows.clone());
            for columns in own.into_iter().chain(std::iter::once(0..rows.start)) {
                pieces.extend(
                    Piece { slice, rows: rows.clone(), columns }.cut(self.band, self.strip),
                );
            }
        }
        // A band's pieces stay together, so that it is prepared once.
        pieces.sort_by_key(|piece| (piece.slice, piece.rows.start));
        pieces
    }

    pub fn plan(&self, resources: &Resources) -> Plan {
        Plan {
            engine: self.engine,
            seconds: self.estimate.seconds(resources),
            memory_gib: self.estimate.bytes / f64::from(1 << 30),
            state_preparations: self.estimate.preparations as usize,
            single_precision: self.precision == Precision::Single,
        }
    }
}
