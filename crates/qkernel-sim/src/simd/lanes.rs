//! Eight samples at once. Small-matrix algebra fills the vector units only across samples.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use num_complex::Complex64;
use pulp::Simd;

use super::unrolled;
use super::wide::{Wide, transpose};

/// Fixed on every processor, so that stored and exchanged states do not depend on it.
pub(crate) const LANES: usize = 8;

/// One real number for each sample.
pub(crate) type Reals = [f64; LANES];

/// One complex number for each sample.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes {
    pub re: Reals,
    pub im: Reals,
}

/// How many of the processor's vectors make up the lanes.
pub(crate) const fn parts<S: Simd>() -> usize {
    LANES / S::F64_LANES
}

#[inline(always)]
pub(crate) fn part_of<S: Simd>(reals: &mut Reals, part: usize) -> &mut S::f64s {
    &mut S::as_mut_simd_f64s(reals).0[part]
}

impl Lanes {
    pub const ZERO: Self = Self { re: [0.0; LANES], im: [0.0; LANES] };
    pub const ONE: Self = Self { re: [1.0; LANES], ..Self::ZERO };

    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> Complex64) -> Self {
        let values: [Complex64; LANES] = from_fn(value);
        Self { re: values.map(|z| z.re), im: values.map(|z| z.im) }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Complex64 {
        Complex64::new(self.re[lane], self.im[lane])
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, part: usize, value: Wide<S>) {
        *part_of::<S>(&mut self.re, part) = value.re;
        *part_of::<S>(&mut self.im, part) = value.im;
    }

    /// Adds `factor`·`other`.
    #[inline(always)]
    pub fn add_scaled(&mut self, factor: &Reals, other: &Self) {
        for (lane, factor) in factor.iter().enumerate() {
            self.re[lane] += factor * other.re[lane];
            self.im[lane] += factor * other.im[lane];
        }
    }
}

/// A number for each sample, or one number for all.
pub(crate) trait Operand: Copy {
    fn load<S: Simd>(&self, simd: S, part: usize) -> Wide<S>;
}

impl Operand for Lanes {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, part: usize) -> Wide<S> {
        Wide { simd, re: S::as_simd_f64s(&self.re).0[part], im: S::as_simd_f64s(&self.im).0[part] }
    }
}

impl Operand for Complex64 {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, _: usize) -> Wide<S> {
        Wide::splat(simd, *self)
    }
}

/// Each sample's sum of squared sizes.
#[inline(always)]
pub(crate) fn norms_squared<S: Simd>(simd: S, values: &[Lanes]) -> Reals {
    let mut sums = [0.0; LANES];
    for part in 0..parts::<S>() {
        let mut sum = simd.splat_f64s(0.0);
        for value in values {
            sum = simd.add_f64s(sum, value.load(simd, part).add_norm_to(simd.splat_f64s(0.0)));
        }
        *part_of::<S>(&mut sums, part) = sum;
    }
    sums
}

/// Divides each sample's values by their norm, unless that is 0.
#[inline(always)]
pub(crate) fn normalise<S: Simd>(simd: S, values: &mut [Lanes]) {
    let scales =
        norms_squared(simd, values).map(|sum| if sum > 0.0 { sum.sqrt().recip() } else { 0.0 });
    for value in values {
        let unscaled = std::mem::replace(value, Lanes::ZERO);
        value.add_scaled(&scales, &unscaled);
    }
}

/// Lane j of entry i of the result is lane i of entry j.
#[inline(always)]
pub(crate) fn transpose_lanes<S: Simd>(simd: S, entries: [&Lanes; LANES]) -> [Lanes; LANES] {
    let mut result = [Lanes::ZERO; LANES];
    for from in 0..parts::<S>() {
        for to in 0..parts::<S>() {
            let [mut re, mut im] = [[simd.splat_f64s(0.0); LANES]; 2];
            unrolled!(many k < LANES, if k < S::F64_LANES {
                Wide { re: re[k], im: im[k], .. } = entries[from * S::F64_LANES + k].load(simd, to);
            });
            transpose::<S>(&mut re);
            transpose::<S>(&mut im);
            unrolled!(many k < LANES, if k < S::F64_LANES {
                result[to * S::F64_LANES + k].store(from, Wide { simd, re: re[k], im: im[k] });
            });
        }
    }
    result
}

/// The row-major tensor with the dimensions `[a, z, b]`, with its indices in the opposite order.
pub(crate) fn transposed(values: &[Lanes], [a, z, b]: [usize; 3]) -> Vec<Lanes> {
    let mut result = Vec::with_capacity(a * z * b);
    for (k, j) in (0..b).flat_map(|k| (0..z).map(move |j| (k, j))) {
        result.extend(values[j * b + k..].iter().step_by(z * b).take(a));
    }
    result
}
