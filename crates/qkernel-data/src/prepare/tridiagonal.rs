//! A few leading eigenpairs of a symmetric tridiagonal matrix, by bisection and inverse iteration.

use ndarray::{ArrayView1, ArrayViewMut1, aview1};
use qkernel_runtime::vectorised;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const LANES: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Tridiagonal {
    pub diagonal: Vec<f64>,
    /// `beside[i]` joins rows i and i + 1. The last entry is zero.
    pub beside: Vec<f64>,
}

impl Tridiagonal {
    /// A bound on the magnitude of every eigenvalue.
    fn norm(&self) -> f64 {
        let largest =
            |entries: &[f64]| entries.iter().fold(0.0, |most, entry| entry.abs().max(most));
        largest(&self.diagonal) + 2.0 * largest(&self.beside)
    }

    /// The `count` largest eigenvalues, falling.
    pub fn leading_values(&self, count: usize) -> Vec<f64> {
        let bisect = |first| {
            vectorised(
                #[inline(always)]
                || self.bisect(first),
            )
        };
        (0..count).step_by(LANES).flat_map(bisect).take(count).collect()
    }

    /// The eigenvalues from rank `first` on. They are bisected together, which vectorises.
    #[inline(always)]
    fn bisect(&self, first: usize) -> [f64; LANES] {
        let (mut values, mut radius) = ([0.0; LANES], self.norm());
        for _ in 0..f64::MANTISSA_DIGITS + 2 {
            // As many eigenvalues lie below a shift as the shifted matrix has negative pivots.
            let (mut pivots, mut below) = ([1.0f64; LANES], [0u64; LANES]);
            let mut coupling = 0.0;
            for (diagonal, beside) in self.diagonal.iter().zip(&self.beside) {
                for lane in 0..LANES {
                    pivots[lane] = diagonal - values[lane] - coupling / pivots[lane];
                    below[lane] = below[lane].wrapping_add(pivots[lane].to_bits() >> 63);
                }
                // A zero pivot then gives an infinite one, which is harmless, and never 0/0.
                coupling = f64::max(beside * beside, 1e-200);
            }
            radius /= 2.0;
            for ((rank, value), below) in (first..).zip(&mut values).zip(below) {
                *value +=
                    if self.diagonal.len() - below as usize > rank { radius } else { -radius };
            }
        }
        values
    }

    /// Orthonormal eigenvectors for `values`, one after another, or none if a residual stays above
    /// rounding error.
    pub fn vectors(&self, values: &[f64]) -> Option<Vec<f64>> {
        let size = self.diagonal.len();
        let rounding = f64::EPSILON * self.norm();
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut vectors = Vec::with_capacity(size * values.len());
        for &value in values {
            let mut vector: Vec<f64> = (0..size).map(|_| random.random_range(-1.0..1.0)).collect();
            for passes in [1, 1, 2] {
                self.solve(value, rounding, &mut vector);
                let mut vector = ArrayViewMut1::from(&mut vector);
                for earlier in (0..passes).flat_map(|_| vectors.chunks(size)).map(ArrayView1::from)
                {
                    let overlap = vector.dot(&earlier);
                    vector.scaled_add(-overlap, &earlier);
                }
                vector *= vector.dot(&vector).sqrt().recip();
            }
            let converged = self.residual(value, &vector) <= 8.0 * (size as f64).sqrt() * rounding;
            vectors.extend(converged.then_some(vector)?);
        }
        Some(vectors)
    }

    /// Overwrites `x` with (T − `shift`)⁻¹`x`, by elimination with pivots of at least `tiny`.
    fn solve(&self, shift: f64, tiny: f64, x: &mut [f64]) {
        let Self { diagonal, beside } = self;
        let invert =
            |pivot: f64| if pivot.abs() < tiny { tiny.copysign(pivot) } else { pivot }.recip();
        let mut upper = Vec::with_capacity(x.len());
        let mut row = [diagonal[0] - shift, beside[0], 0.0];
        for i in 1..x.len() {
            let mut below = [beside[i - 1], diagonal[i] - shift, beside[i]];
            if below[0].abs() > row[0].abs() {
                std::mem::swap(&mut row, &mut below);
                x.swap(i - 1, i);
            }
            let inverse = invert(row[0]);
            let factor = below[0] * inverse;
            x[i] -= factor * x[i - 1];
            upper.push([inverse, row[1], row[2]]);
            row = [below[1] - factor * row[1], below[2] - factor * row[2], 0.0];
        }
        upper.push([invert(row[0]), 0.0, 0.0]);
        let (mut next, mut after) = (0.0, 0.0);
        for (x, [inverse, first, second]) in x.iter_mut().zip(upper).rev() {
            *x = (*x - second * after - first * next) * inverse;
            (next, after) = (*x, next);
        }
    }

    fn residual(&self, value: f64, vector: &[f64]) -> f64 {
        let mut image = (&aview1(&self.diagonal) - value) * aview1(vector);
        for i in 1..vector.len() {
            image[i] += self.beside[i - 1] * vector[i - 1];
            image[i - 1] += self.beside[i - 1] * vector[i];
        }
        image.dot(&image).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn a_chain_has_its_known_modes() {
        let size = 101;
        let mut beside = vec![1.0; size];
        beside[size - 1] = 0.0;
        let chain = Tridiagonal { diagonal: vec![2.0; size], beside };
        let values = chain.leading_values(9);
        let vectors = chain.vectors(&values).unwrap();
        for (mode, (value, vector)) in values.iter().zip(vectors.chunks(size)).enumerate() {
            let angle = PI * (mode + 1) as f64 / (size + 1) as f64;
            assert_abs_diff_eq!(*value, 2.0 + 2.0 * angle.cos(), epsilon = 1e-14);
            let overlap: f64 =
                vector.iter().zip(1..).map(|(v, i)| v * (angle * f64::from(i)).sin()).sum();
            assert_abs_diff_eq!(overlap.abs(), 51f64.sqrt(), epsilon = 1e-12);
        }
        assert_eq!(chain.vectors(&[5.0]), None);
    }
}
