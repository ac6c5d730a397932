//! XᵀX times a few vectors, in one pass over the rows of X and without forming XᵀX.

use std::array::from_fn;

use faer::{Mat, MatRef};
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::Threads;

use super::simd::{add_multiple, dot};

/// Rows that share each load of the vectors, and are still in the cache when they are used again.
const ROWS: usize = 4;

/// Vectors that share each load of the rows.
const PAIR: usize = 2;

/// XᵀX·`vectors`, for the `rows` of X laid end to end.
pub fn product(rows: &[f64], vectors: MatRef<'_, f64>, threads: Threads) -> Mat<f64> {
    let (size, width) = vectors.shape();
    let mut padded = Mat::zeros(size, width.next_multiple_of(PAIR));
    padded.subcols_mut(0, width).copy_from(vectors);
    let shares = rows.chunks(size * (rows.len() / size).div_ceil(threads.count()));
    let images = threads.map(shares, |rows| Arch::new().dispatch(Share { rows, vectors: &padded }));
    let mut sum = images.into_iter().reduce(|sum, image| sum + image).expect("there is a row");
    sum.truncate(size, width);
    sum
}

struct Share<'a> {
    rows: &'a [f64],
    vectors: &'a Mat<f64>,
}

impl WithSimd for Share<'_> {
    type Output = Mat<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Mat<f64> {
        let Self { rows, vectors } = self;
        let (size, width) = vectors.shape();
        let (mut images, zeros) = (vec![0.0; size * width], vec![0.0; size]);
        for group in rows.chunks(ROWS * size) {
            let lines = from_fn(|i| group.get(i * size..(i + 1) * size).unwrap_or(&zeros));
            for (pair, images) in images.chunks_mut(PAIR * size).enumerate() {
                let pair = from_fn(|j| vectors.col_as_slice(PAIR * pair + j));
                add_weighted(simd, lines, scores(simd, lines, pair), images);
            }
        }
        MatRef::from_column_major_slice(&images, size, width).to_owned()
    }
}

/// Each vector's inner products with the `lines`.
#[inline(always)]
fn scores<S: Simd>(simd: S, lines: [&[f64]; ROWS], vectors: [&[f64]; PAIR]) -> [[f64; ROWS]; PAIR] {
    let (lines, vectors) = (lines.map(S::as_simd_f64s), vectors.map(S::as_simd_f64s));
    let mut sums = [[simd.splat_f64s(0.0); ROWS]; PAIR];
    for index in 0..lines[0].0.len() {
        for (sums, vector) in sums.iter_mut().zip(&vectors) {
            for (sum, line) in sums.iter_mut().zip(&lines) {
                *sum = simd.mul_add_e_f64s(line.0[index], vector.0[index], *sum);
            }
        }
    }
    let mut scores = [[0.0; ROWS]; PAIR];
    for ((scores, sums), vector) in scores.iter_mut().zip(sums).zip(vectors) {
        for ((score, sum), line) in scores.iter_mut().zip(sums).zip(lines) {
            *score = simd.reduce_sum_f64s(sum) + dot(simd, line.1, vector.1);
        }
    }
    scores
}

/// Adds the `lines` to a pair of `images`, which lie end to end, by the `weights` of each.
#[inline(always)]
fn add_weighted<S: Simd>(
    simd: S,
    lines: [&[f64]; ROWS],
    weights: [[f64; ROWS]; PAIR],
    images: &mut [f64],
) {
    let (first, second) = images.split_at_mut(lines[0].len());
    let (lines, mut images) =
        (lines.map(S::as_simd_f64s), [first, second].map(S::as_mut_simd_f64s));
    for index in 0..lines[0].0.len() {
        for (image, weights) in images.iter_mut().zip(weights) {
            let mut sum = image.0[index];
            for (line, weight) in lines.iter().zip(weights) {
                sum = simd.mul_add_e_f64s(line.0[index], simd.splat_f64s(weight), sum);
            }
            image.0[index] = sum;
        }
    }
    for (image, weights) in images.into_iter().zip(weights) {
        for (line, weight) in lines.iter().zip(weights) {
            add_multiple(simd, image.1, weight, line.1);
        }
    }
}
