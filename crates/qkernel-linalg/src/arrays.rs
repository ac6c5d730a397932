//! Making matrices, and copying their parts.

use ndarray::{Array2, ArrayRef2, Axis, s};
use qkernel_runtime::{OutOfMemory, Threads};

/// So many rows are copied at a time. If they are transposed, a cache line of each stays at hand.
const STRIP_ROWS: usize = 32;

/// A large matrix of zeros, stored by rows.
pub fn zeros(rows: usize, columns: usize) -> Result<Array2<f64>, OutOfMemory> {
    let entries = qkernel_runtime::zeros(rows.saturating_mul(columns))?;
    Ok(Array2::from_shape_vec((rows, columns), entries).expect("the length matches"))
}

/// A copy of the upper triangle of `gram`, which is the lower one stored by columns.
pub fn triangle(gram: &ArrayRef2<f64>, threads: Threads) -> Result<Array2<f64>, OutOfMemory> {
    let mut copy = zeros(gram.nrows(), gram.ncols())?;
    zip_upper(&mut copy, gram, threads, |new, &old| *new = old);
    Ok(copy)
}

/// Runs `work` on the upper triangles of two square matrices, and on a few entries below them.
pub(crate) fn zip_upper(
    target: &mut ArrayRef2<f64>,
    source: &ArrayRef2<f64>,
    threads: Threads,
    work: impl Fn(&mut f64, &f64) + Sync + Copy,
) {
    let strips = target.axis_chunks_iter_mut(Axis(0), STRIP_ROWS).zip((0..).step_by(STRIP_ROWS));
    threads.for_each(strips, |(mut strip, first)| {
        let source = source.slice(s![first..first + strip.nrows(), first..]);
        strip.slice_mut(s![.., first..]).zip_mut_with(&source, work);
    });
}

/// The entries of `matrix` at `rows` and `columns`.
pub fn submatrix(matrix: &ArrayRef2<f64>, rows: &[usize], columns: &[usize]) -> Array2<f64> {
    let mut entries = Vec::with_capacity(rows.len() * columns.len());
    for &row in rows {
        let row = matrix.row(row);
        entries.extend(columns.iter().map(|&column| row[column]));
    }
    Array2::from_shape_vec((rows.len(), columns.len()), entries).expect("the length matches")
}

/// Sets each entry above the diagonal of a square `matrix` to its mirror image.
pub fn mirror_lower(matrix: &mut ArrayRef2<f64>) {
    let size = matrix.nrows();
    let is_by_rows = matrix.strides()[1] == 1;
    for first in (0..size).step_by(STRIP_ROWS) {
        let strip = first..size.min(first + STRIP_ROWS);
        // The short side of the copy must be the contiguous one. Otherwise rows a power of two
        // apart compete for one cache set while they are written, which takes five times as long.
        if is_by_rows {
            let (mut above, beside) =
                matrix.multi_slice_mut((s![..first, strip.clone()], s![strip.clone(), ..first]));
            above.assign(&beside.t());
        } else {
            let later = strip.end..;
            let (beside, below) = matrix
                .multi_slice_mut((s![strip.clone(), later.clone()], s![later, strip.clone()]));
            beside.reversed_axes().assign(&below);
        }
        for (i, j) in strip.flat_map(|i| (first..i).map(move |j| (i, j))) {
            matrix[[j, i]] = matrix[[i, j]];
        }
    }
}

/// Sets each entry below the diagonal of a square `matrix` to its mirror image.
pub fn mirror_upper(matrix: &mut ArrayRef2<f64>) {
    mirror_lower(&mut matrix.view_mut().reversed_axes());
}

#[cfg(test)]
mod tests {
    use ndarray::ShapeBuilder;

    use super::*;

    #[test]
    fn either_triangle_is_mirrored_in_either_memory_order() {
        for size in [0, 1, 2, 9, 32, 33, 200] {
            for by_columns in [false, true] {
                let shape = (size, size).set_f(by_columns);
                let matrix = Array2::from_shape_fn(shape, |(i, j)| (i * size + j) as f64);
                let (mut lower, mut upper) = (matrix.clone(), matrix.clone());
                mirror_lower(&mut lower);
                mirror_upper(&mut upper);
                assert!(lower.indexed_iter().all(|((i, j), &x)| x == matrix[[i.max(j), i.min(j)]]));
                assert!(upper.indexed_iter().all(|((i, j), &x)| x == matrix[[i.min(j), i.max(j)]]));
            }
        }
    }
}
