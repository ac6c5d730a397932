//! Cutting a job into tiles. Checkpoints rely on their numbering never changing.

use std::ops::Range;

use crate::engine::interface::{Layout, Partition, evenly};

/// Smaller tiles multiply more slowly, so a job with this many slices, and this share of the tiles
/// that it wants, is not cut further.
const FAIR_SLICES: usize = 8;
const FAIR_SHARE: f64 = 0.25;

/// Ranges of batches to compare. If they are the same range, one triangle is computed.
pub(super) struct Tile {
    pub slice: usize,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Tile {
    pub fn is_triangle(&self) -> bool {
        self.rows == self.columns
    }

    /// Its pairs, if a range of batches counts as `size`.
    pub fn pairs(&self, size: impl Fn(Range<usize>) -> f64) -> f64 {
        let all = size(self.rows.clone()) * size(self.columns.clone());
        if self.is_triangle() { all / 2.0 } else { all }
    }

    /// The same work in tiles of at most so many batches, row after row.
    pub fn cut(&self, height: usize, width: usize) -> impl Iterator<Item = Self> + use<> {
        let (slice, triangle, columns) = (self.slice, self.is_triangle(), self.columns.clone());
        evenly(self.rows.clone(), height).flat_map(move |rows| {
            let before = columns.start..if triangle { rows.start } else { columns.end };
            let columns = triangle.then(|| rows.clone()).into_iter().chain(evenly(before, width));
            columns.map(move |columns| Self { slice, rows: rows.clone(), columns })
        })
    }
}

/// Shrinks the tiles until there are about `wanted`, unless the engine has set their size.
pub(super) fn refine(layout: &mut Layout, pairs: f64, wanted: usize) {
    let enough = wanted.min(FAIR_SLICES.max((FAIR_SHARE * wanted as f64) as usize));
    if layout.has_one_tile() && layout.slices < enough {
        let samples = (pairs * layout.slices as f64 / wanted as f64).sqrt();
        let side = (samples / layout.batch_size as f64).ceil() as usize;
        (layout.tile_rows, layout.tile_columns) = (side, side);
    }
}

pub(super) fn all(layout: &Layout, partition: &Partition, symmetric: bool) -> Vec<Tile> {
    let rows = partition.first_row_batch..partition.len();
    let mut tiles = Vec::new();
    for slice in 0..layout.slices {
        let own = symmetric.then(|| rows.clone());
        for columns in own.into_iter().chain(std::iter::once(0..rows.start)) {
            let whole = Tile { slice, rows: rows.clone(), columns };
            tiles.extend(whole.cut(layout.tile_rows, layout.tile_columns));
        }
    }
    // Tiles with the same rows stay together, so that those are prepared once.
    tiles.sort_by_key(|tile| (tile.slice, tile.rows.start));
    tiles
}
