//! Applying a step to the rows of a matrix in any memory order.
//!
//! The arithmetic is ndarray's. Threads and huge pages make a pass that writes a large result over
//! four times as fast as the same expression on the whole matrix.

use ndarray::{Array2, ArrayRef2, ArrayView2, ArrayViewMut2, Axis};
use qkernel_linalg::zeros;
use qkernel_runtime::{check, ensure_fits, with_threads};

use crate::error::{DataError, Result};

/// A chunk has about this many entries, so that a copy of it stays in cache. It has at least so
/// many rows, since a product with fewer does not run at full speed.
const CHUNK_ENTRIES: usize = 1 << 13;
const LEAST_CHUNK_ROWS: usize = 64;

pub(super) fn ensure_width(x: &ArrayRef2<f64>, expected: usize) -> Result<()> {
    let found = x.ncols();
    if found == expected { Ok(()) } else { Err(DataError::Width { expected, found }) }
}

/// A finite matrix of so many `columns`, which `write` makes from `x`, a chunk of rows at a time.
pub(super) fn map_rows(
    x: &ArrayRef2<f64>,
    columns: usize,
    write: impl Fn(ArrayView2<f64>, ArrayViewMut2<f64>) + Sync,
) -> Result<Array2<f64>> {
    let bytes = 8.0 * x.nrows() as f64 * columns as f64;
    ensure_fits(bytes, format_args!("preprocessing {} rows", x.nrows()))?;
    let chunk_rows = (CHUNK_ENTRIES / x.ncols().max(1)).max(LEAST_CHUNK_ROWS);
    let mut result = zeros(x.nrows(), columns)?;
    let outputs = result.axis_chunks_iter_mut(Axis(0), chunk_rows);
    let chunks = x.axis_chunks_iter(Axis(0), chunk_rows).zip(outputs);
    with_threads(4.0 * x.len() as f64, |threads| {
        threads.for_each(chunks, |(input, output)| write(input, output));
    });
    // NaN spreads to the result, so the input is searched only when there is something to find.
    let Some((_, column, _)) = check::first_not_finite(&result) else { return Ok(result) };
    check::finite("the data", x)?;
    Err(DataError::Overflow { column })
}
