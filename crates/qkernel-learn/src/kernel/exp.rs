//! A vectorised exponential. The benches show that the standard library's would take longer than
//! all the rest of an RBF matrix.

use std::f64::consts::LOG2_E;

use pulp::Simd;
use qkernel_runtime::vectorised;

/// ln 2 in two parts, the first so short that its product with an exponent is exact.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];

/// Adding this rounds to an integer, which is left in the lowest bits with the exponent's bias.
const ROUND: f64 = ((3u64 << 51) + 1023) as f64;

/// 1/k!, enough terms for full precision within ±½ ln 2.
const TAYLOR: [f64; 14] = {
    let (mut terms, mut k) = ([1.0; 14], 1);
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};

/// Below this the result is 0. Smaller values would give subnormal products, which are slow.
const UNDERFLOW: f64 = -300.0;

/// Replaces each d by exp(−γd), to about one rounding. A negative d counts as 0, and NaN stays NaN.
pub(super) fn decay(distances: &mut [f64], gamma: f64) {
    vectorised!(|simd| decay_on(simd, distances, gamma));
}

#[inline(always)]
fn decay_on<S: Simd>(simd: S, distances: &mut [f64], gamma: f64) {
    let (vectors, rest) = S::as_mut_simd_f64s(distances);
    for vector in vectors {
        *vector = exp(simd, *vector, gamma);
    }
    simd.partial_store_f64s(rest, exp(simd, simd.partial_load_f64s(rest), gamma));
}

/// exp(x) = 2ᵏ exp(r), with k the integer nearest to x/ln 2 and a Taylor series for the rest r.
#[inline(always)]
fn exp<S: Simd>(simd: S, distance: S::f64s, gamma: f64) -> S::f64s {
    let (zero, round) = (simd.splat_f64s(0.0), simd.splat_f64s(ROUND));
    let x = simd.mul_f64s(distance, simd.splat_f64s(-gamma));
    let x = simd.select_f64s(simd.greater_than_f64s(x, zero), zero, x);
    let rounded = simd.mul_add_e_f64s(x, simd.splat_f64s(LOG2_E), round);
    let exponent = simd.sub_f64s(rounded, round);
    let rest = simd.mul_add_e_f64s(exponent, simd.splat_f64s(-LN_2[0]), x);
    let rest = simd.mul_add_e_f64s(exponent, simd.splat_f64s(-LN_2[1]), rest);
    let mut sum = zero;
    for &term in TAYLOR.iter().rev() {
        sum = simd.mul_add_e_f64s(sum, rest, simd.splat_f64s(term));
    }
    let power_of_two = simd.mul_u64s(bytemuck::cast(rounded), simd.splat_u64s(1 << 52));
    let result = simd.mul_f64s(sum, bytemuck::cast(power_of_two));
    simd.select_f64s(simd.less_than_f64s(x, simd.splat_f64s(UNDERFLOW)), zero, result)
}
