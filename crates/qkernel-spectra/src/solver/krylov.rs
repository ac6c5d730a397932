//! The largest few eigenvalues of a symmetric operator, by block Lanczos.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use qkernel_runtime::Threads;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::dense::{product, view};
use super::eigenpairs;
use crate::error::Result;

/// A residual below this share of its eigenvalue bounds the error, which is near its square.
const RESIDUAL: f64 = 1e-10;

/// Maps each column to its image.
pub type Operator<'a> = dyn Fn(MatRef<'_, f64>) -> Mat<f64> + 'a;

/// The `count` largest eigenvalues, falling, unless they need more than `patience` basis vectors.
///
/// A block is `count` vectors wide, because a narrower one would miss copies of a repeated value.
pub fn largest(
    size: usize,
    count: usize,
    patience: usize,
    operator: &Operator<'_>,
    threads: Threads,
) -> Result<Option<Vec<f64>>> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut basis = Mat::zeros(size, 0);
    let mut projected = Mat::zeros(0, 0);
    // Positive entries start close to the top eigenvector of a kernel with positive values.
    let mut block = Mat::from_fn(size, count, |_, _| random.random::<f64>());
    let mut next_check = 0;
    while basis.ncols() < patience {
        let known = basis.ncols();
        let width = count.min(size - known);
        for column in block.col_iter().take(width) {
            extend(&mut basis, column.as_mat().to_owned(), &mut random);
        }
        let total = known + width;
        block = operator(basis.subcols(known, width));
        let overlaps = remove_span(basis.as_ref(), block.as_mut());
        projected.resize_with(total, total, |_, _| 0.0);
        projected.subrows_mut(known, width).copy_from(overlaps.transpose());
        if total < next_check.min(patience) {
            continue;
        }
        next_check = total + total / 6;
        let (mut values, vectors) =
            eigenpairs(projected.as_ref(), projected.norm_max().max(f64::MIN_POSITIVE), threads)?;
        let residuals =
            product(block.as_ref(), view(&vectors).submatrix(known, 0, width, count), Par::Seq);
        let noise = 16.0 * f64::EPSILON * values[0].max(-values[total - 1]);
        let settled = |i: usize| residuals.col(i).norm_l2() <= noise.max(RESIDUAL * values[i]);
        if total == size || (0..count).all(settled) {
            values.truncate(count);
            return Ok(Some(values));
        }
    }
    Ok(None)
}

/// Subtracts from `vectors` their parts along the orthonormal `basis`, and returns those parts.
fn remove_span(basis: MatRef<'_, f64>, vectors: MatMut<'_, f64>) -> Mat<f64> {
    let overlaps = product(basis.transpose(), vectors.as_ref(), Par::Seq);
    matmul(vectors, Accum::Add, basis, overlaps.as_ref(), -1.0, Par::Seq);
    overlaps
}

/// Appends the new direction in `vector` to `basis`, or a random one if it holds none.
fn extend(basis: &mut Mat<f64>, mut vector: Mat<f64>, random: &mut ChaCha8Rng) {
    loop {
        let before = vector.norm_l2();
        remove_span(basis.as_ref(), vector.as_mut());
        let after = vector.norm_l2();
        if after <= (f64::EPSILON * before).max(f64::MIN_POSITIVE) {
            vector = Mat::from_fn(basis.nrows(), 1, |_, _| random.random::<f64>() - 0.5);
        } else if after > 0.5 * before {
            // Little was cancelled, so what is left is orthogonal to rounding.
            let (rows, columns) = basis.shape();
            basis.reserve(rows, (columns + 1).next_power_of_two());
            return basis.resize_with(rows, columns + 1, |row, _| vector[(row, 0)] / after);
        }
    }
}
