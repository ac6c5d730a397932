//! The two precisions in which panels are multiplied.

use bytemuck::Pod;
use pulp::Simd;

/// `f64`, or `f32` for products whose sums are still kept in `f64`.
pub(crate) trait Real:
    Pod + Into<f64> + std::ops::Add<Output = Self> + std::ops::Mul<Output = Self>
{
    type Vector<S: Simd>: Pod;
    /// The most that rounding changes a number by, relative to its size.
    const ROUNDING: f64;
    fn cast(value: f64) -> Self;
    /// As [`cast`](Self::cast), but values whose products would be subnormal, and so slow, become 0.
    fn from_f64(value: f64) -> Self;
    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;
    fn sum<S: Simd>(simd: S, terms: [Self::Vector<S>; 2]) -> Self::Vector<S>;
    fn mul_add<S: Simd>(
        simd: S,
        factors: [Self::Vector<S>; 2],
        sum: Self::Vector<S>,
    ) -> Self::Vector<S>;
    fn product<S: Simd>(simd: S, factors: [Self::Vector<S>; 2]) -> Self::Vector<S>;
    /// `sum` less the product.
    fn mul_subtract<S: Simd>(
        simd: S,
        factors: [Self::Vector<S>; 2],
        sum: Self::Vector<S>,
    ) -> Self::Vector<S>;

    /// [`mul_add`](Self::mul_add) for pairs of a real and an imaginary part.
    #[inline(always)]
    fn complex_mul_add<S: Simd>(
        simd: S,
        [[a, b], [c, d]]: [[Self::Vector<S>; 2]; 2],
        [re, im]: [Self::Vector<S>; 2],
    ) -> [Self::Vector<S>; 2] {
        let (re, im) = (Self::mul_add(simd, [a, c], re), Self::mul_add(simd, [a, d], im));
        [Self::mul_subtract(simd, [b, d], re), Self::mul_add(simd, [b, c], im)]
    }
}

impl Real for f64 {
    type Vector<S: Simd> = S::f64s;
    const ROUNDING: f64 = f64::EPSILON / 2.0;

    #[inline(always)]
    fn cast(value: f64) -> Self {
        value
    }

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

    #[inline(always)]
    fn product<S: Simd>(simd: S, [a, b]: [S::f64s; 2]) -> S::f64s {
        simd.mul_f64s(a, b)
    }

    #[inline(always)]
    fn mul_subtract<S: Simd>(simd: S, [a, b]: [S::f64s; 2], sum: S::f64s) -> S::f64s {
        simd.negate_mul_add_e_f64s(a, b, sum)
    }
}

impl Real for f32 {
    type Vector<S: Simd> = S::f32s;
    const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

    #[inline(always)]
    fn cast(value: f64) -> Self {
        value as f32
    }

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

    #[inline(always)]
    fn product<S: Simd>(simd: S, [a, b]: [S::f32s; 2]) -> S::f32s {
        simd.mul_f32s(a, b)
    }

    #[inline(always)]
    fn mul_subtract<S: Simd>(simd: S, [a, b]: [S::f32s; 2], sum: S::f32s) -> S::f32s {
        simd.negate_mul_add_e_f32s(a, b, sum)
    }
}
