//! An exponential without branches or calls, which the compiler can vectorise.

use std::f64::consts::LOG2_E;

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

/// eˣ for x ≤ 0, to about one rounding. NaN stays NaN.
#[inline(always)]
pub(super) fn exp_negative(x: f64) -> f64 {
    let rounded = x * LOG2_E + ROUND;
    let exponent = rounded - ROUND;
    let rest = (x - exponent * LN_2[0]) - exponent * LN_2[1];
    let square = rest * rest;
    let (mut even, mut odd) = (TAYLOR[12], TAYLOR[13]);
    for k in [10, 8, 6, 4, 2, 0] {
        even = even * square + TAYLOR[k];
        odd = odd * square + TAYLOR[k + 1];
    }
    let power_of_two = f64::from_bits(rounded.to_bits() << 52);
    if x < UNDERFLOW { 0.0 } else { (even + odd * rest) * power_of_two }
}
