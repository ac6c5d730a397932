//! Filling a kernel matrix on every thread, one panel of adjacent rows or columns at a time.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2, ArrayViewMut2, Axis, s};
use qkernel_linalg::{mirror_upper, zeros};
use qkernel_runtime::{Control, with_threads};

use super::checks::ensure_entries;
use crate::error::{LearnError, Result};

/// Enough rows for an efficient matrix product, and few enough to stay in cache after it.
pub(super) const PRODUCT_PANEL_ROWS: usize = 96;

/// From this many columns on, mirroring an inner product is quicker than computing it.
const MIRRORED_FROM_COLUMNS: usize = 96;

/// Which entries of a matrix are computed, and in which panels.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// In panels of rows, which lie together in memory.
    All,
    /// In panels of columns down to the diagonal, so that a matrix product repacks only a panel's
    /// own operand. The rest is mirrored.
    Upper,
}

impl Part {
    /// The quicker part for a Gram matrix that is made from the inner products of `x`.
    pub(super) fn for_products(x: &ArrayRef2<f64>) -> Self {
        if x.ncols() < MIRRORED_FROM_COLUMNS { Self::All } else { Self::Upper }
    }
}

/// Writes the entries at these rows and columns.
type Fill<'a> = dyn Fn(Range<usize>, Range<usize>, &mut ArrayViewMut2<f64>) + Sync + 'a;

/// A matrix whose panels, of this `width`, `fill` writes at `operations` for each entry.
pub(super) fn fill(
    (rows, columns): (usize, usize),
    part: Part,
    width: usize,
    operations: usize,
    control: &Control,
    fill: &Fill<'_>,
) -> Result<Array2<f64>> {
    let mut matrix = zeros(rows, columns)?;
    let axis = Axis(usize::from(part == Part::Upper));
    let task = control.task("kernel matrix", rows as f64);
    with_threads(matrix.len() as f64 * operations as f64, |threads| {
        threads.try_map(matrix.axis_chunks_iter_mut(axis, width).enumerate(), |(index, panel)| {
            let own = index * width..index * width + panel.len_of(axis);
            let (rows, columns) = match part {
                Part::All => (own.clone(), 0..columns),
                Part::Upper => (0..own.end, own.clone()),
            };
            let mut panel = panel.slice_move(s![..rows.len(), ..]);
            let corner = [rows.start, columns.start];
            fill(rows, columns, &mut panel);
            ensure_entries(&panel, corner)?;
            Ok::<_, LearnError>(task.advance(own.len() as f64)?)
        })
    })?;
    if part == Part::Upper {
        mirror_upper(&mut matrix);
    }
    task.finish();
    Ok(matrix)
}
