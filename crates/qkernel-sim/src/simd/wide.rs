//! One vector of complex numbers, and the exchange of lanes within a vector.

use std::ops::Mul;

use num_complex::Complex64;
use pulp::Simd;

use super::unrolled;

/// Exchanges each lane with the one whose index differs by the bits of `mask`, a constant.
#[inline(always)]
pub(crate) fn flip<S: Simd>(vector: S::f64s, mask: usize) -> S::f64s {
    let from: &[f64] = bytemuck::cast_slice(std::slice::from_ref(&vector));
    from_lanes::<S>(|lane| from[(lane ^ mask) % S::F64_LANES])
}

#[inline(always)]
pub(crate) fn from_lanes<S: Simd>(lane: impl Fn(usize) -> f64) -> S::f64s {
    let mut vector = [<S::f64s as bytemuck::Zeroable>::zeroed()];
    for (index, value) in bytemuck::cast_slice_mut(&mut vector).iter_mut().enumerate() {
        *value = lane(index);
    }
    vector[0]
}

/// Transposes the square of the first vectors, as many as each has lanes.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(vectors: &mut [S::f64s; 8]) {
    unrolled!(stage < 3, {
        let bit = 1 << stage;
        unrolled!(many low < 8, if low & bit == 0 && (low | bit) < S::F64_LANES {
            let pair = [vectors[low], vectors[low | bit]];
            let from: &[f64] = bytemuck::cast_slice(&pair);
            let pick = |lane: usize, half| from[(lane & bit) / bit * S::F64_LANES + (lane & !bit | half)];
            vectors[low] = from_lanes::<S>(|lane| pick(lane, 0));
            vectors[low | bit] = from_lanes::<S>(|lane| pick(lane, bit));
        });
    });
}

/// A vector of complex numbers, with real and imaginary parts in separate registers.
#[derive(Clone, Copy)]
pub(crate) struct Wide<S: Simd> {
    pub simd: S,
    pub re: S::f64s,
    pub im: S::f64s,
}

impl<S: Simd> Wide<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: Complex64) -> Self {
        Self { simd, re: simd.splat_f64s(value.re), im: simd.splat_f64s(value.im) }
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, Complex64::ZERO)
    }

    /// `self + a·b`
    #[inline(always)]
    pub fn plus_product(self, a: Self, b: Self) -> Self {
        let simd = self.simd;
        let re = simd.mul_add_e_f64s(a.re, b.re, self.re);
        let im = simd.mul_add_e_f64s(a.re, b.im, self.im);
        let re = simd.negate_mul_add_e_f64s(a.im, b.im, re);
        Self { simd, re, im: simd.mul_add_e_f64s(a.im, b.re, im) }
    }

    /// `sum + |self|²`
    #[inline(always)]
    pub fn add_norm_to(self, sum: S::f64s) -> S::f64s {
        let sum = self.simd.mul_add_e_f64s(self.re, self.re, sum);
        self.simd.mul_add_e_f64s(self.im, self.im, sum)
    }

    #[inline(always)]
    pub fn conj(self) -> Self {
        Self { im: self.simd.neg_f64s(self.im), ..self }
    }

    #[inline(always)]
    pub fn flip(self, mask: usize) -> Self {
        Self { re: flip::<S>(self.re, mask), im: flip::<S>(self.im, mask), ..self }
    }
}

impl<S: Simd> Mul for Wide<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let simd = self.simd;
        let re = simd.negate_mul_add_e_f64s(self.im, other.im, simd.mul_f64s(self.re, other.re));
        let im = simd.mul_add_e_f64s(self.im, other.re, simd.mul_f64s(self.re, other.im));
        Self { simd, re, im }
    }
}
