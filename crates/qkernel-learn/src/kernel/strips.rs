//! Filling a kernel matrix a strip at a time, on every thread.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2, ArrayViewMut2, Axis, s};
use qkernel_linalg::{mirror_upper, zeros};
use qkernel_runtime::{Control, check, ensure_fits, with_threads};

use crate::error::{LearnError, Result};

pub(super) fn ensure_matrix_fits(rows: usize, columns: usize) -> Result<()> {
    let bytes = 8.0 * rows as f64 * columns as f64;
    Ok(ensure_fits(bytes, format_args!("a {rows}×{columns} kernel matrix"))?)
}

/// Refuses rows that differ in width or are not finite, or whose matrix would not fit in memory.
pub(super) fn ensure_comparable(test: &ArrayRef2<f64>, train: &ArrayRef2<f64>) -> Result<()> {
    if test.ncols() != train.ncols() {
        return Err(LearnError::Width { expected: train.ncols(), found: test.ncols() });
    }
    check::at_least("the number of columns", train.ncols(), 1)?;
    ensure_matrix_fits(test.nrows(), train.nrows())?;
    ensure_matrix_fits(test.nrows().max(train.nrows()), train.ncols())?;
    check::finite("the data", test)?;
    Ok(check::finite("the training data", train)?)
}

/// Refuses a part of a kernel matrix, which begins at `corner`, that is not finite.
pub(super) fn ensure_entries(strip: &ArrayRef2<f64>, corner: [usize; 2]) -> Result<()> {
    check::first_not_finite(strip).map_or(Ok(()), |(row, column, value)| {
        Err(LearnError::KernelNotFinite { row: corner[0] + row, column: corner[1] + column, value })
    })
}

/// Which entries of a matrix are computed, and in which strips.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// In strips of rows, which lie together in memory.
    All,
    /// In strips of columns down to the diagonal, so that a matrix product repacks only a strip's
    /// own operand. The rest is mirrored.
    Upper,
}

/// Writes the entries at these rows and columns.
type Fill<'a> = dyn Fn(Range<usize>, Range<usize>, &mut ArrayViewMut2<f64>) + Sync + 'a;

/// A matrix whose strips, of this `breadth`, `fill` writes at `operations` for each entry.
pub(super) fn fill(
    (rows, columns): (usize, usize),
    part: Part,
    (breadth, operations): (usize, usize),
    control: &Control,
    fill: &Fill<'_>,
) -> Result<Array2<f64>> {
    let mut matrix = zeros(rows, columns)?;
    let axis = Axis(usize::from(part == Part::Upper));
    let task = control.task("kernel matrix", rows as f64);
    with_threads(matrix.len() as f64 * operations as f64, |threads| {
        threads.try_map(matrix.axis_chunks_iter_mut(axis, breadth).enumerate(), |(index, strip)| {
            let own = index * breadth..index * breadth + strip.len_of(axis);
            let (rows, columns) = match part {
                Part::All => (own.clone(), 0..columns),
                Part::Upper => (0..own.end, own.clone()),
            };
            let mut strip = strip.slice_move(s![..rows.len(), ..]);
            let corner = [rows.start, columns.start];
            fill(rows, columns, &mut strip);
            ensure_entries(&strip, corner)?;
            Ok::<_, LearnError>(task.advance(own.len() as f64)?)
        })
    })?;
    if part == Part::Upper {
        mirror_upper(&mut matrix);
    }
    task.finish();
    Ok(matrix)
}
