//! Filling a kernel matrix on every thread, one panel of adjacent rows or columns at a time.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2, ArrayViewMut2, Axis, s};
use qkernel_linalg::{mirror_upper, zeros};
use qkernel_runtime::{Control, with_threads};

use super::checks::ensure_entries;
use crate::error::{LearnError, Result};

/// Enough rows for an efficient matrix product, and few enough to stay in cache after it.
pub(super) const PRODUCT_PANEL_ROWS: usize = 96;

/// About how many arithmetic operations a call of a closure costs.
const CLOSURE_OPERATIONS: usize = 500;

/// From this many columns on, mirroring an inner product is quicker than computing it.
const MIRRORED_FROM_COLUMNS: usize = 96;

/// How the entries of a matrix are computed, which decides how it is cut into panels.
#[derive(Clone, Copy)]
pub(super) enum Method {
    /// From a matrix product, with so many more operations for each entry.
    Products(usize),
    /// By a closure. That may be slow, so each row or column is a panel and a chance to stop.
    Closure,
}

/// Writes the entries at these rows and columns.
type Fill<'a> = dyn Fn(Range<usize>, Range<usize>, &mut ArrayViewMut2<f64>) + Sync + 'a;

/// The `test`-by-`train` matrix whose panels `fill` writes.
///
/// Panels are rows, which lie together in memory. If both arguments are the same array and mirroring
/// pays, they are columns down to the diagonal, so that a product repacks only a panel's operand.
pub(super) fn fill(
    test: &ArrayRef2<f64>,
    train: &ArrayRef2<f64>,
    method: Method,
    control: &Control,
    fill: &Fill<'_>,
) -> Result<Array2<f64>> {
    let features = train.ncols();
    let (width, operations, mirroring_pays) = match method {
        Method::Products(more) => {
            (PRODUCT_PANEL_ROWS, more + features / 4, features >= MIRRORED_FROM_COLUMNS)
        }
        Method::Closure => (1, CLOSURE_OPERATIONS, true),
    };
    let mirrors = mirroring_pays && std::ptr::eq(test, train);
    let mut matrix = zeros(test.nrows(), train.nrows())?;
    let axis = Axis(usize::from(mirrors));
    let task = control.task("kernel matrix", test.nrows() as f64);
    with_threads(matrix.len() as f64 * operations as f64, |threads| {
        threads.try_map(matrix.axis_chunks_iter_mut(axis, width).enumerate(), |(index, panel)| {
            let own = index * width..index * width + panel.len_of(axis);
            let (rows, columns) =
                if mirrors { (0..own.end, own.clone()) } else { (own.clone(), 0..train.nrows()) };
            let mut panel = panel.slice_move(s![..rows.len(), ..]);
            let corner = [rows.start, columns.start];
            fill(rows, columns, &mut panel);
            ensure_entries(&panel, corner)?;
            Ok::<_, LearnError>(task.advance(own.len() as f64)?)
        })
    })?;
    if mirrors {
        mirror_upper(&mut matrix);
    }
    task.finish();
    Ok(matrix)
}
