//! Householder reflectors, kept as the v of I − vvᵀ.

use pulp::Simd;

use super::simd::{add_multiple, dot};

/// Against a matrix scaled to 1 this is nothing, and dropping it avoids slow subnormal numbers.
pub const NEGLIGIBLE: f64 = 1e-60;

/// Turns `x` into the reflector that maps it onto its first axis, and returns where it lands.
#[inline(always)]
pub fn make<S: Simd>(simd: S, x: &mut [f64]) -> f64 {
    let (first, squares) = (x[0], dot(simd, x, x));
    if squares < NEGLIGIBLE * NEGLIGIBLE {
        x.fill(0.0);
        return first;
    }
    let image = -squares.sqrt().copysign(first);
    let scale = (squares - first * image).sqrt().recip();
    x[0] = first - image;
    let (whole, rest) = S::as_mut_simd_f64s(x);
    for entries in whole {
        *entries = simd.mul_f64s(*entries, simd.splat_f64s(scale));
    }
    rest.iter_mut().for_each(|entry| *entry *= scale);
    image
}

#[inline(always)]
pub fn apply<S: Simd>(simd: S, reflector: &[f64], vector: &mut [f64]) {
    add_multiple(simd, vector, -dot(simd, reflector, vector), reflector);
}
