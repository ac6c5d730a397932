//! A symmetric matrix times a few vectors. Memory sets its speed, so it reads only one triangle.

use std::ops::Range;

use faer::Mat;
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::Threads;

use super::krylov::Operator;
use super::simd::dot;
use super::team::Team;
use crate::Symmetric;

/// Rows that share each load of the vectors.
const ROWS: usize = 8;

/// A thread is worth waiting for if there are this many rows for each.
const ROWS_PER_THREAD: usize = 128;

/// Lends `work` the product with `matrix`/`matrix.unit()`. The threads stay awake between its uses.
pub fn with_product<R: Send>(
    matrix: &Symmetric<'_>,
    threads: Threads,
    work: impl FnOnce(&Operator<'_>) -> R + Send,
) -> R {
    let (size, unit) = (matrix.size(), matrix.unit());
    let count = (size / ROWS_PER_THREAD).clamp(1, threads.count());
    // Parts of equal area.
    let edge = |part: usize| (size as f64 * (part as f64 / count as f64).sqrt()) as usize;
    let parts = (0..count).map(|part| (edge(part)..edge(part + 1), Mat::new())).collect();
    let multiply = |vectors: &Mat<f64>, (rows, images): &mut (Range<usize>, Mat<f64>)| {
        *images = Arch::new().dispatch(Part { matrix, vectors, rows: rows.clone() });
    };
    Team::run(Mat::new(), parts, &multiply, threads, |team| {
        work(&|vectors| {
            team.order(|scaled| *scaled = vectors / unit);
            let mut sum = Mat::zeros(size, vectors.ncols());
            team.collect(|_, (_, images)| sum += images);
            sum
        })
    })
}

/// What some rows of the lower triangle, and their mirror image, add to the product.
struct Part<'a> {
    matrix: &'a Symmetric<'a>,
    vectors: &'a Mat<f64>,
    rows: Range<usize>,
}

impl WithSimd for Part<'_> {
    type Output = Mat<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Mat<f64> {
        let Self { matrix, vectors, rows } = self;
        let mut images = Mat::zeros(vectors.nrows(), vectors.ncols());
        for first in rows.clone().step_by(ROWS) {
            let end = rows.end.min(first + ROWS);
            // A short last group repeats its last row, with weight 0.
            let lines: [&[f64]; ROWS] =
                std::array::from_fn(|i| matrix.row((first + i).min(end - 1)));
            let whole = first - first % (size_of::<S::f64s>() / size_of::<f64>());
            for column in 0..vectors.ncols() {
                let (x, y) = (vectors.col_as_slice(column), images.col_as_slice_mut(column));
                let weights =
                    std::array::from_fn(|i| if first + i < end { x[first + i] } else { 0.0 });
                let sums = both_ways(simd, lines, weights, &x[..whole], &mut y[..whole]);
                for (row, (line, sum)) in (first..end).zip(lines.into_iter().zip(sums)) {
                    y[row] += sum + dot(simd, &line[whole..=row], &x[whole..=row]);
                    (whole..row).for_each(|index| y[index] += line[index] * x[row]);
                }
            }
        }
        images
    }
}

/// Adds the `lines`, by their `weights`, to `y`, and returns their inner products with `x`.
#[inline(always)]
fn both_ways<S: Simd>(
    simd: S,
    lines: [&[f64]; ROWS],
    weights: [f64; ROWS],
    x: &[f64],
    y: &mut [f64],
) -> [f64; ROWS] {
    let (x, y) = (S::as_simd_f64s(x).0, S::as_mut_simd_f64s(y).0);
    let lines: [_; ROWS] = std::array::from_fn(|i| &S::as_simd_f64s(lines[i]).0[..x.len()]);
    let mut sums = [simd.splat_f64s(0.0); ROWS];
    for (index, (&x, y)) in x.iter().zip(y).enumerate() {
        let mut total = *y;
        for i in 0..ROWS {
            sums[i] = simd.mul_add_e_f64s(lines[i][index], x, sums[i]);
            total = simd.mul_add_e_f64s(lines[i][index], simd.splat_f64s(weights[i]), total);
        }
        *y = total;
    }
    let mut totals = [0.0; ROWS];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = simd.reduce_sum_f64s(sum);
    }
    totals
}
