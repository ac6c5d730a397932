//! Checks of what goes into a kernel and what comes out.

use ndarray::ArrayRef2;
use qkernel_runtime::{check, ensure_fits};

use crate::error::{LearnError, Result};

/// Refuses rows that have no columns, are too many to copy, or are not finite.
pub(crate) fn ensure_rows(x: &ArrayRef2<f64>) -> Result<()> {
    check::at_least("the number of columns", x.ncols(), 1)?;
    ensure_fits(8.0 * x.len() as f64, "a copy of the rows")?;
    Ok(check::finite("the data", x)?)
}

/// Also refuses rows that differ in width, or whose matrix would not fit in memory.
pub(super) fn ensure_comparable(test: &ArrayRef2<f64>, train: &ArrayRef2<f64>) -> Result<()> {
    if test.ncols() != train.ncols() {
        return Err(LearnError::Width { expected: train.ncols(), found: test.ncols() });
    }
    let (rows, columns) = (test.nrows(), train.nrows());
    let bytes = 8.0 * rows as f64 * columns as f64;
    ensure_fits(bytes, format_args!("a {rows}×{columns} kernel matrix"))?;
    ensure_rows(test).and_then(|()| ensure_rows(train))
}

/// Refuses a block that does not have a column for each of `train` rows, or is not finite.
pub(crate) fn ensure_block(block: &ArrayRef2<f64>, train: usize) -> Result<()> {
    let found = block.dim();
    if found.1 != train {
        // A block with a row for each training row is most likely transposed.
        let test = if found.0 == train { found.1 } else { found.0 };
        return Err(LearnError::BlockShape { expected: (test, train), found });
    }
    Ok(check::finite("the block", block)?)
}

/// Refuses a part of a kernel matrix, which begins at `corner`, that is not finite.
pub(super) fn ensure_entries(part: &ArrayRef2<f64>, corner: [usize; 2]) -> Result<()> {
    check::first_not_finite(part).map_or(Ok(()), |(row, column, value)| {
        Err(LearnError::KernelNotFinite { row: corner[0] + row, column: corner[1] + column, value })
    })
}
