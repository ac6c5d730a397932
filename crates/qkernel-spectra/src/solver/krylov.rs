//! The largest few eigenvalues of a symmetric operator, by block Lanczos.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use qkernel_runtime::{Control, Threads};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::dense::{product, view};
use super::eigenpairs;
use crate::error::Result;

/// A residual below this share of its eigenvalue bounds the error, which is near its square.
const RESIDUAL: f64 = 1e-10;

/// Values that lie closer than this many residuals may be copies of one.
const DISTINCT: f64 = 1e4;

/// Maps each column to its image.
pub type Operator<'a> = dyn Fn(MatRef<'_, f64>) -> Mat<f64> + 'a;

/// The `count` largest eigenvalues, falling, unless they need more than `patience` basis vectors.
///
/// A block finds only as many copies of a repeated value as it is wide, but a narrow one needs far
/// fewer products. So the search starts narrow, and widens if a value fills the block.
pub fn largest(
    size: usize,
    count: usize,
    patience: usize,
    operator: &Operator<'_>,
    control: &Control,
) -> Result<Option<Vec<f64>>> {
    let mut width = count.min(2);
    while let Some(found) = search(size, count, width, patience, operator, control)? {
        let is_repeated =
            |run: &[Found]| run[0].value - run[width - 1].value <= DISTINCT * run[0].tolerance;
        if width == count || !found.windows(width).any(is_repeated) {
            return Ok(Some(found.iter().map(|found| found.value).collect()));
        }
        width = count.min(8 * width);
    }
    Ok(None)
}

struct Found {
    value: f64,
    /// A bound on the residual.
    tolerance: f64,
}

/// The `count` largest eigenvalues that blocks of `width` vectors find.
fn search(
    size: usize,
    count: usize,
    width: usize,
    patience: usize,
    operator: &Operator<'_>,
    control: &Control,
) -> Result<Option<Vec<Found>>> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut basis = Mat::zeros(size, 0);
    let mut projected = Mat::zeros(0, 0);
    // Positive entries start close to the top eigenvector of a kernel with positive values.
    let mut block = Mat::from_fn(size, width, |_, _| random.random::<f64>());
    let mut next_check = count;
    while basis.ncols() < patience {
        control.check()?;
        let known = basis.ncols();
        let width = width.min(size - known);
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
        let unit = projected.norm_max().max(f64::MIN_POSITIVE);
        let (values, vectors) =
            eigenpairs(projected.as_ref(), unit, &|_| 0..count, Threads::ONE, &Control::new())?;
        let residuals = product(block.as_ref(), view(&vectors).subrows(known, width), Par::Seq);
        let noise = 16.0 * f64::EPSILON * values[0].max(-values[total - 1]);
        let found = |&value: &f64| Found { value, tolerance: noise.max(RESIDUAL * value) };
        let found: Vec<_> = values[..count].iter().map(found).collect();
        if total == size || (0..count).all(|i| residuals.col(i).norm_l2() <= found[i].tolerance) {
            return Ok(Some(found));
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
