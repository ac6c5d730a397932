//! exp(iθ) for whole vectors, by as much of Taylor's series as the largest angle needs.

use pulp::Simd;

use crate::engine::panels::Real;
use crate::simd::{Lanes, Reals, Wide, unrolled};

/// Larger angles are halved until they are within this, and their results squared.
const LARGEST_ANGLE: f64 = 1.5;

/// 1/k!, with the sign of its term in the cosine or the sine. The cosine's 1 is added last, so that
/// squaring errs in proportion to the angle.
const COEFFICIENTS: [[f64; 2]; 12] = {
    let (mut pairs, mut k) = ([[1.0; 2]; 12], 1);
    while k < pairs.len() {
        let even = -pairs[k - 1][1] / (2 * k) as f64;
        pairs[k] = [even, even / (2 * k + 1) as f64];
        k += 1;
    }
    pairs[0][0] = 0.0;
    pairs
};

/// A bound on the error of a phase and of a product with it, in roundings, for an angle of this size.
///
/// For each radian, the angle has three roundings, the series seven, and each squaring three. No
/// coupling is deferred whose angles take more than ten squarings.
pub(super) fn roundings(angle: f64) -> f64 {
    const FIXED: f64 = 6.0;
    const PER_RADIAN: f64 = 40.0;
    FIXED + PER_RADIAN * angle
}

#[derive(Clone, Copy)]
pub(super) struct Series<R> {
    coefficients: [[R; 2]; COEFFICIENTS.len()],
    /// The terms of the cosine, and as many of the sine, after their first.
    terms: usize,
    halvings: u32,
}

impl<R: Real> Series<R> {
    /// For angles up to `largest`. The terms that it leaves out are worth one rounding.
    pub fn new(largest: f64) -> Self {
        let halvings = (largest / LARGEST_ANGLE).log2().ceil().max(0.0);
        // Each squaring doubles the error, and the terms that are left out sum to less than the first.
        let (angle, error) = (largest / halvings.exp2(), R::ROUNDING / (1.0 + halvings).exp2());
        let suffices = |&k: &usize| angle.powi(2 * k as i32) * COEFFICIENTS[k][0].abs() <= error;
        let first_left_out = (1..COEFFICIENTS.len()).find(suffices).unwrap_or(COEFFICIENTS.len());
        let coefficients = COEFFICIENTS.map(|pair| pair.map(R::cast));
        Self { coefficients, terms: first_left_out - 1, halvings: halvings as u32 }
    }

    /// The cosine and the sine of each of `angles`.
    #[inline(always)]
    pub fn of<S: Simd, const N: usize>(
        &self,
        simd: S,
        mut angles: [R::Vector<S>; N],
    ) -> [[R::Vector<S>; 2]; N] {
        for _ in 0..self.halvings {
            unrolled!(k < N, angles[k] = R::product(simd, [angles[k], R::cast(0.5).splat(simd)]));
        }
        let mut squares = angles;
        unrolled!(k < N, squares[k] = R::product(simd, [angles[k]; 2]));
        let [cos, sin] = self.coefficients[self.terms];
        let mut sums = [[cos.splat(simd), sin.splat(simd)]; N];
        for &[cos, sin] in self.coefficients[..self.terms].iter().rev() {
            let (cos, sin) = (cos.splat(simd), sin.splat(simd));
            unrolled!(k < N, {
                sums[k][0] = R::mul_add(simd, [sums[k][0], squares[k]], cos);
                sums[k][1] = R::mul_add(simd, [sums[k][1], squares[k]], sin);
            });
        }
        unrolled!(k < N, sums[k][1] = R::product(simd, [sums[k][1], angles[k]]));
        for _ in 0..self.halvings {
            unrolled!(k < N, {
                let twice = [R::sum(simd, [sums[k][0]; 2]), R::sum(simd, [sums[k][1]; 2])];
                sums[k] = R::complex_mul_add(simd, [sums[k]; 2], twice);
            });
        }
        unrolled!(k < N, sums[k][0] = R::sum(simd, [sums[k][0], R::cast(1.0).splat(simd)]));
        sums
    }
}

impl Series<f64> {
    #[inline(always)]
    pub fn of_lanes<S: Simd>(&self, simd: S, angles: &Reals) -> Lanes {
        let mut phases = Lanes::ZERO;
        for (part, &angle) in S::as_simd_f64s(angles).0.iter().enumerate() {
            let [[re, im]] = self.of(simd, [angle]);
            phases.store(part, Wide { simd, re, im });
        }
        phases
    }
}

#[cfg(test)]
mod tests {
    use num_complex::Complex64;
    use pulp::Scalar;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn phases_are_within_their_roundings_whatever_the_largest_angle() {
        fn check<R: Real>(largest: f64, angle: f64) {
            let (simd, angle) = (Scalar::new(), R::cast(angle));
            let parts = Series::<R>::new(largest).of(simd, [angle.splat(simd)]);
            let [re, im] = bytemuck::cast::<_, [R; 2]>(parts).map(Into::into);
            let (angle, found) = (angle.into(), Complex64::new(re, im));
            let roundings = (found - Complex64::cis(angle)).norm() / R::ROUNDING;
            assert!(
                roundings <= super::roundings(f64::abs(angle)),
                "{roundings} at {angle} of {largest}"
            );
        }
        let random = &mut ChaCha8Rng::seed_from_u64(1);
        for _ in 0..20_000 {
            let largest = 10_f64.powf(random.random_range(-9.0..3.0));
            let angle =
                largest * random.random_range(-1.0..1.0_f64).powi(random.random_range(0..8));
            check::<f32>(largest, angle);
            check::<f64>(largest, angle);
        }
    }
}
