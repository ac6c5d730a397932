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
    exchange::<S, 1>(vectors);
    exchange::<S, 2>(vectors);
    exchange::<S, 4>(vectors);
}

/// Transposes each two by two runs of `LEN` lanes.
#[inline(always)]
fn exchange<S: Simd, const LEN: usize>(vectors: &mut [S::f64s; 8]) {
    unrolled!(many low < 8, if low & LEN == 0 && (low | LEN) < S::F64_LANES {
        let pair = [vectors[low], vectors[low | LEN]];
        vectors[low] = interleaved::<S>(pair, LEN, 0);
        vectors[low | LEN] = interleaved::<S>(pair, LEN, LEN);
    });
}

/// The lanes of two vectors in turn, in runs of `len`: their even runs, or from `start` their odd ones.
#[inline(always)]
fn interleaved<S: Simd>(pair: [S::f64s; 2], len: usize, start: usize) -> S::f64s {
    let source = |lane: usize| (lane & len) / len * S::F64_LANES + (lane & !len | start);
    // The compiler would move such wide vectors lane by lane.
    #[cfg(target_arch = "x86_64")]
    if let (8, Some(simd)) = (S::F64_LANES, pulp::x86::V4::try_new()) {
        let [first, second] = bytemuck::cast(pair);
        let sources = bytemuck::cast([0, 1, 2, 3, 4, 5, 6, 7].map(source));
        return bytemuck::cast(simd.avx512f._mm512_permutex2var_pd(first, sources, second));
    }
    from_lanes::<S>(|lane| bytemuck::cast_slice(&pair)[source(lane)])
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
