//! The two precisions in which panels are multiplied.

use bytemuck::Pod;
use pulp::Simd;

/// `f64`, or `f32` for products whose sums are still kept in `f64`.
pub(super) trait Real:
    Pod + Into<f64> + std::ops::Add<Output = Self> + std::ops::Mul<Output = Self>
{
    type Vector<S: Simd>: Pod;
    fn from_f64(value: f64) -> Self;
    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;
    fn sum<S: Simd>(simd: S, terms: [Self::Vector<S>; 2]) -> Self::Vector<S>;
    fn mul_add<S: Simd>(
        simd: S,
        factors: [Self::Vector<S>; 2],
        sum: Self::Vector<S>,
    ) -> Self::Vector<S>;
}

impl Real for f64 {
    type Vector<S: Simd> = S::f64s;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn splat<S: Simd>(self, simd: S) -> S::f64s {
        simd.splat_f64s(self)
    }

    #[inline(always)]
    fn sum<S: Simd>(simd: S, [a, b]: [S::f64s; 2]) -> S::f64s {
        simd.add_f64s(a, b)
    }

    #[inline(always)]
    fn mul_add<S: Simd>(simd: S, [a, b]: [S::f64s; 2], sum: S::f64s) -> S::f64s {
        simd.mul_add_e_f64s(a, b, sum)
    }
}

impl Real for f32 {
    type Vector<S: Simd> = S::f32s;

    /// Values whose products would be subnormal, and so slow, become 0.
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        if value.abs() < 1e-15 { 0.0 } else { value as f32 }
    }

    #[inline(always)]
    fn splat<S: Simd>(self, simd: S) -> S::f32s {
        simd.splat_f32s(self)
    }

    #[inline(always)]
    fn sum<S: Simd>(simd: S, [a, b]: [S::f32s; 2]) -> S::f32s {
        simd.add_f32s(a, b)
    }

    #[inline(always)]
    fn mul_add<S: Simd>(simd: S, [a, b]: [S::f32s; 2], sum: S::f32s) -> S::f32s {
        simd.mul_add_e_f32s(a, b, sum)
    }
}
