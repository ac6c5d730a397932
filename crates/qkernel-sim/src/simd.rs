//! Vector instructions, chosen at run time, and complex arithmetic on them.

use std::ops::Mul;

use num_complex::Complex64;
use pulp::{Arch, Simd};

/// A family of vector instructions. The best that the processor has is used unless you name one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionSet {
    /// x86-64 with 512-bit vectors.
    Avx512,
    /// x86-64 with 256-bit vectors and fused multiply-add.
    Avx2,
    /// 64-bit Arm.
    Neon,
    /// Plain arithmetic, for any processor.
    Portable,
}

impl InstructionSet {
    /// The sets that this processor has, the best first.
    pub fn available() -> Vec<Self> {
        let all = [Self::Avx512, Self::Avx2, Self::Neon, Self::Portable];
        all.into_iter().filter(|set| set.detect().is_some()).collect()
    }

    fn detect(self) -> Option<Arch> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => pulp::x86::V4::try_new().map(Arch::V4),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => pulp::x86::V3::try_new().map(Arch::V3),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => pulp::aarch64::Neon::try_new().map(Arch::Neon),
            Self::Portable => Some(Arch::Scalar),
            _ => None,
        }
    }

    pub(crate) fn arch(choice: Option<Self>) -> crate::error::Result<Arch> {
        let Some(set) = choice else { return Ok(Arch::new()) };
        let lacking = || crate::SimError::Unsupported(format!("this processor has no {set:?}"));
        set.detect().ok_or_else(lacking)
    }
}

/// Evaluates `$body` compiled for the instructions of `$arch`, with `$simd` as their token.
///
/// Whatever the body calls must be `#[inline(always)]`, or it is compiled for the baseline.
macro_rules! vectorized {
    ($arch:expr, |$simd:ident| $body:expr) => {
        match $arch {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4($simd) => $crate::simd::vectorized!(@on $simd, $body),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3($simd) => $crate::simd::vectorized!(@on $simd, $body),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon($simd) => $crate::simd::vectorized!(@on $simd, $body),
            _ => {
                let $simd = pulp::Scalar::new();
                $crate::simd::vectorized!(@on $simd, $body)
            }
        }
    };
    (@on $simd:ident, $body:expr) => {
        pulp::Simd::vectorize($simd, $crate::simd::once(#[inline(always)] || $body))
    };
}
pub(crate) use vectorized;

/// `for $index in 0..$count`, written out, for a constant count of at most 4, or of at most 8 with
/// `many` before it.
///
/// Sums stay in registers only if their loops are unrolled, and at a notebook's level of
/// optimisation the compiler leaves larger nests rolled.
macro_rules! unrolled {
    ($index:ident < $count:expr, $body:expr) => {
        $crate::simd::unrolled!(@each $index, $count, $body, 0 1 2 3)
    };
    (many $index:ident < $count:expr, $body:expr) => {
        $crate::simd::unrolled!(@each $index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    (@each $index:ident, $count:expr, $body:expr, $($value:literal)*) => {{
        const { assert!($count <= [$($value),*].len()) };
        $(if const { $value < $count } {
            let $index: usize = $value;
            $body;
        })*
    }};
}
pub(crate) use unrolled;

/// Makes a closure `FnOnce` and no more. Any other kind is called through a shim, which the
/// compiler may compile apart, without the vector instructions.
#[inline(always)]
pub(crate) fn once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}

/// Asks for the cache line of `value`, where the processor takes such hints.
#[inline(always)]
pub(crate) fn prefetch<T>(value: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it accepts any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(value.cast());
    }
    let _ = value;
}

/// How many doubles one vector holds.
pub(crate) fn lanes(arch: Arch) -> usize {
    fn of<S: Simd>(_: S) -> usize {
        S::F64_LANES
    }
    vectorized!(arch, |simd| of(simd))
}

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
