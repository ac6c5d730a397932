//! Filling a kernel matrix a strip of rows at a time, on every thread.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2, ArrayViewMut2, Axis, s};
use qkernel_runtime::{Control, ensure_fits, first_not_finite, with_threads};

use crate::error::{LearnError, Result, ensure_at_least, ensure_finite};
use crate::linalg::zeros;

pub(super) fn ensure_matrix_fits(rows: usize, columns: usize) -> Result<()> {
    let bytes = 8.0 * rows as f64 * columns as f64;
    Ok(ensure_fits(bytes, format_args!("a {rows}×{columns} kernel matrix"))?)
}

/// Refuses rows that differ in width or are not finite, or whose matrix would not fit in memory.
pub(super) fn ensure_comparable(test: &ArrayRef2<f64>, train: &ArrayRef2<f64>) -> Result<()> {
    if test.ncols() != train.ncols() {
        return Err(LearnError::Width { expected: train.ncols(), found: test.ncols() });
    }
    ensure_at_least("the number of columns", train.ncols(), 1)?;
    ensure_matrix_fits(test.nrows(), train.nrows())?;
    ensure_matrix_fits(test.nrows().max(train.nrows()), train.ncols())?;
    ensure_finite(test)?;
    ensure_finite(train)
}

/// Refuses a part of a kernel matrix, beginning at row `first`, that is not finite.
pub(super) fn ensure_entries(strip: &ArrayRef2<f64>, first: usize) -> Result<()> {
    first_not_finite(strip).map_or(Ok(()), |(row, column, value)| {
        Err(LearnError::KernelNotFinite { row: first + row, column, value })
    })
}

/// Which entries of a matrix are computed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    All,
    /// Each strip ends at its last diagonal entry, and the rest is mirrored.
    Lower,
}

/// A matrix whose strips of `height` rows `fill` writes, at `operations` for each entry.
pub(super) fn fill(
    (rows, columns): (usize, usize),
    part: Part,
    (height, operations): (usize, usize),
    control: &Control,
    fill: &(dyn Fn(Range<usize>, &mut ArrayViewMut2<f64>) + Sync),
) -> Result<Array2<f64>> {
    let task = control.task("kernel matrix", rows as f64);
    let mut matrix = zeros(rows, columns)?;
    with_threads(matrix.len() as f64 * operations as f64, |threads| {
        let strips = matrix.axis_chunks_iter_mut(Axis(0), height).enumerate();
        threads.try_map(strips, |(index, strip)| {
            let (first, end) = (index * height, index * height + strip.nrows());
            let mut strip =
                strip.slice_move(s![.., ..if part == Part::All { columns } else { end }]);
            fill(first..end, &mut strip);
            ensure_entries(&strip, first)?;
            Ok::<_, LearnError>(task.advance(strip.nrows() as f64)?)
        })
    })?;
    if part == Part::Lower {
        mirror(matrix.as_slice_mut().expect("the layout is standard"), rows);
    }
    task.finish();
    Ok(matrix)
}

/// Copies the lower triangle over the upper, a cache line of columns at a time.
fn mirror(entries: &mut [f64], size: usize) {
    for first in (0..size).step_by(8) {
        for row in first..size {
            for column in first..row.min(first + 8) {
                entries[column * size + row] = entries[row * size + column];
            }
        }
    }
}
