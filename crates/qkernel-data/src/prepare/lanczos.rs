//! A few leading eigenpairs of a semidefinite matrix, by Lanczos's method.
//!
//! The method alone can miss a copy of a repeated eigenvalue, so a Cholesky factorisation proves that
//! nothing larger is left.

use ndarray::{Array2, ArrayRef2, ArrayView2, ShapeBuilder, aview1, s};
use qkernel_runtime::Threads;
use qkernel_spectra::linalg::{
    Cholesky, add_outer_products, add_product, leading_eigenpairs, zeros,
};

use super::krylov::Krylov;
use crate::error::{DataError, Result};

/// Below this many rows, finding every eigenpair is as quick.
const SMALL: usize = 24;

/// Up to `count` of the largest eigenvalues, falling, and their vectors as columns. `floor` maps the
/// largest eigenvalue to a bound that the others must exceed.
pub(super) fn leading(
    lower: &ArrayRef2<f64>,
    count: usize,
    floor: &dyn Fn(f64) -> f64,
    threads: Threads,
) -> Result<(Vec<f64>, Array2<f64>)> {
    let size = lower.nrows();
    let above_floor = |mut values: Vec<f64>| {
        let floor = floor(values[0]);
        values.retain(|&value| value > floor);
        values
    };
    let mut krylov =
        (size >= SMALL && 3 * count <= size).then(|| Krylov::new(lower)).transpose()?;
    let mut steps = 2 * count + 20;
    while let Some(krylov) = &mut krylov {
        // Near the end, a test of convergence costs more than the remaining steps.
        steps = if 3 * steps > 2 * size { size } else { steps };
        let (tridiagonal, beyond) = krylov.extend(steps);
        let values = tridiagonal.leading_values(count);
        let rounding = f64::EPSILON * values[0];
        let least = values[count - 1].max(floor(values[0])) + 8.0 * size as f64 * rounding;
        let values = above_floor(values);
        let Some(weights) = tridiagonal.vectors(&values) else { break };
        let weights = ArrayView2::from_shape((steps, values.len()).f(), &weights).expect("it fits");
        if weights.row(steps - 1).iter().all(|last| (beyond * last).abs() <= 8.0 * rounding) {
            let mut vectors = Array2::zeros((size, values.len()).f());
            add_product(&mut vectors, 1.0, &krylov.basis(), &weights);
            if steps == size || is_all_above(least, lower, &values, &vectors, threads)? {
                return Ok((values, vectors));
            }
        }
        steps += steps / 6;
    }
    let (values, vectors) =
        leading_eigenpairs(lower, count, threads).map_err(|_| DataError::NotConverged)?;
    let values = above_floor(values);
    let vectors = vectors.slice_move(s![.., ..values.len()]);
    Ok((values, vectors))
}

/// Whether these eigenpairs are all that the matrix has above `least`.
fn is_all_above(
    least: f64,
    lower: &ArrayRef2<f64>,
    values: &[f64],
    vectors: &ArrayRef2<f64>,
    threads: Threads,
) -> Result<bool> {
    let mut rest = zeros(lower.nrows(), lower.nrows())?.reversed_axes();
    rest.zip_mut_with(lower, |slot, entry| *slot = -entry);
    add_outer_products(&mut rest, &(vectors * &*aview1(values).sqrt()));
    Ok(Cholesky::new(rest, least, threads).is_some())
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use approx::assert_abs_diff_eq;
    use ndarray::Array1;

    use super::*;

    /// Checks the leading `count` of falling `values`, in the basis of sine waves.
    fn assert_found(values: Array1<f64>, count: usize) {
        let (size, step) = (values.len(), PI / (values.len() + 1) as f64);
        let wave = |(i, k)| (2.0 * step / PI).sqrt() * (step * ((i + 1) * (k + 1)) as f64).sin();
        let waves = Array2::from_shape_fn((size, size), wave);
        let matrix = (&waves * &values).dot(&waves).reversed_axes();
        let (found, vectors) = leading(&matrix, count, &|top| 1e-6 * top, Threads::ONE).unwrap();
        let expected = values.iter().copied().take(count).filter(|&value| value > 0.0);
        assert_abs_diff_eq!(aview1(&found), Array1::from_iter(expected), epsilon = 1e-12);
        assert_abs_diff_eq!(matrix.dot(&vectors), &vectors * &aview1(&found), epsilon = 1e-12);
        assert_abs_diff_eq!(vectors.t().dot(&vectors), Array2::eye(found.len()), epsilon = 1e-12);
    }

    #[test]
    fn no_copy_of_a_repeated_eigenvalue_is_missed() {
        for copies in [2, 5, 12] {
            let value = |k: usize| match k.saturating_sub(copies - 1) {
                rank @ 0..30 => 0.8f64.powi(rank as i32),
                _ => 1e-3 / k as f64,
            };
            assert_found(Array1::from_shape_fn(301, value), copies + 1);
        }
    }

    #[test]
    fn falling_flat_and_short_spectra_are_found_at_any_size() {
        for size in [5, 24, 67, 208] {
            for count in [1, size / 3, size / 2] {
                assert_found(Array1::from_shape_fn(size, |k| 1.0 / (k + 1) as f64), count);
                assert_found(Array1::linspace(1.0, 0.9, size), count);
                assert_found(Array1::from_shape_fn(size, |k| f64::from(k < 3)), count);
            }
        }
    }
}
