//! Products of amplitudes that are rounded to 16-bit integers. Processors with AVX-512 VNNI do those
//! twice as fast as products of singles, and exactly.

use pulp::Simd;

use super::order::MOST_RUN_LEN;
use crate::engine::interface::has_fast_shorts;

/// A run is scaled to at most this norm. Then the sum of any real and imaginary part fits in 16 bits,
/// and any overlap in 32, so that sums may wrap around on the way.
pub(super) const NORM: f64 = 23_000.0;

/// The states of a line, which has two amplitudes of each, and the kets of a tile.
const WIDTH: usize = 32;
const KETS: usize = 8;

/// A bound on the error of an overlap over a run, divided by the product of the two norms.
pub(super) fn error() -> f64 {
    // Each part of each amplitude is off by at most a half, and a little for the rounded scale.
    let each = 0.502 * (2.0 * MOST_RUN_LEN as f64).sqrt() / NORM;
    each * (2.0 + each)
}

/// The parts of two amplitudes, scaled and rounded, in the halves of each lane: the real ones, the
/// imaginary ones and their sums.
#[inline(always)]
pub(super) fn rounded<S: Simd>(
    simd: S,
    scale: S::f32s,
    [first, second]: [[S::f32s; 2]; 2],
) -> [S::u32s; 3] {
    /// Adding this leaves the nearest integer in the low bits of a single.
    const SHIFTER: f32 = (3 << 22) as f32;
    let mut parts = [[simd.splat_u32s(0); 3]; 2];
    for (parts, [re, im]) in parts.iter_mut().zip([first, second]) {
        let re = simd.transmute_u32s_f32s(simd.mul_add_f32s(re, scale, simd.splat_f32s(SHIFTER)));
        let im = simd.transmute_u32s_f32s(simd.mul_add_f32s(im, scale, simd.splat_f32s(SHIFTER)));
        *parts = [re, im, simd.add_u32s(re, im)];
    }
    let [mut lows, highs] = parts;
    for (low, high) in lows.iter_mut().zip(highs) {
        let high = simd.wrapping_dyn_shl_u32s(high, simd.splat_u32s(u16::BITS));
        *low = simd.or_u32s(simd.and_u32s(*low, simd.splat_u32s(u16::MAX.into())), high);
    }
    lows
}

/// Adds the products of all `bras` with each of some `columns` of `kets` to that ket's `sums`.
/// Kets are taken in whole tiles. The processor must [have the instructions](has_fast_shorts).
pub(super) fn add_products(
    bras: &[[u32; WIDTH]],
    kets: &[[u32; WIDTH]],
    columns: std::ops::Range<usize>,
    sums: &mut [[i32; WIDTH]],
) {
    assert!(has_fast_shorts(qkernel_runtime::simd::current()));
    #[cfg(target_arch = "x86_64")]
    for first in columns.step_by(KETS) {
        // SAFETY: the processor has these instructions, as was just checked.
        unsafe { add_tile(bras, kets, first, &mut sums[first..first + KETS]) };
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vnni")]
fn add_tile(bras: &[[u32; WIDTH]], kets: &[[u32; WIDTH]], first: usize, sums: &mut [[i32; WIDTH]]) {
    use std::arch::x86_64::{__m512i, _mm512_dpwssd_epi32, _mm512_set1_epi32};

    use bytemuck::cast;

    use crate::simd::{prefetch, unrolled};

    /// The kets come from beyond the near caches.
    const AHEAD_LINES: usize = 128;

    let mut products: [[__m512i; 2]; KETS] = std::array::from_fn(|ket| cast(sums[ket]));
    for (bras, kets) in bras.iter().zip(kets) {
        prefetch(
            std::ptr::from_ref(kets).wrapping_add(AHEAD_LINES).cast::<u32>().wrapping_add(first),
        );
        let (bras, kets): ([__m512i; 2], _) = (cast(*bras), &kets[first..first + KETS]);
        unrolled!(many ket < KETS, {
            let factor = _mm512_set1_epi32(kets[ket].cast_signed());
            unrolled!(half < 2, {
                products[ket][half] = _mm512_dpwssd_epi32(products[ket][half], bras[half], factor);
            });
        });
    }
    unrolled!(many ket < KETS, sums[ket] = cast(products[ket]));
}
