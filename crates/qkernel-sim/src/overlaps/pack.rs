//! From states that lie end to end, to panels in which they lie side by side.

use pulp::Simd;

use super::product::{DEPTH, Panels, Real, width};
use crate::state::Planes;

/// Packs `depth` amplitudes from `start` on: real parts, imaginary parts, and re + `sign`·im.
#[inline(always)]
pub(super) fn pack<'a, S: Simd, R: Real>(
    states: &[Planes],
    start: usize,
    depth: usize,
    sign: f64,
    packed: &'a mut [R],
) -> [Panels<'a, R>; 3] {
    let (width, third) = (width::<S, R>(), packed.len() / 3);
    let (panel_len, count) = (DEPTH * width, third / (2 * DEPTH * width));
    let (re, rest) = packed.split_at_mut(third);
    let (im, mixed) = rest.split_at_mut(third);
    for panel in 0..count {
        let members = states.chunks(width).nth(panel).unwrap_or_default();
        for half in 0..depth.div_ceil(DEPTH) {
            let (first, len) = (start + half * DEPTH, (depth - half * DEPTH).min(DEPTH));
            let at = (half * count + panel) * panel_len;
            let place = at..at + len.next_multiple_of(4) * width;
            for (plane, out) in
                [&mut re[place.clone()], &mut im[place.clone()]].into_iter().enumerate()
            {
                if members.len() < width || len < DEPTH {
                    out.fill(R::from_f64(0.0));
                }
                for (column, state) in members.iter().enumerate() {
                    for (out, &value) in
                        out.chunks_exact_mut(width).zip(&state[plane][first..][..len])
                    {
                        out[column] = R::from_f64(value);
                    }
                }
            }
            let parts = re[place.clone()].iter().zip(&im[place.clone()]);
            for (out, (&re, &im)) in mixed[place].iter_mut().zip(parts) {
                *out = re + R::from_f64(sign) * im;
            }
        }
    }
    [&*re, &*im, &*mixed].map(|values| Panels { values, count })
}
