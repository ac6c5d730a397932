//! From states that lie end to end, to panels in which they lie side by side.

use pulp::Simd;

use super::panel::{DEPTH, Multiplier, TURN};
use super::product::Panels;
use super::real::Real;
use crate::engine::statevector::amplitudes::Planes;
use crate::simd::prefetch;

impl<S: Simd, R: Real> Multiplier<S, R> {
    /// Packs `depth` amplitudes from `start` on: real parts, imaginary parts, and re + `sign`·im.
    #[inline(always)]
    pub fn pack<'a>(
        self,
        states: &[Planes],
        start: usize,
        depth: usize,
        sign: f64,
        packed: &'a mut [R],
    ) -> [Panels<'a, R>; 3] {
        let third = packed.len() / 3;
        let strips = third / (2 * Self::STRIP_LEN);
        let (re, rest) = packed.split_at_mut(third);
        let (im, mixed) = rest.split_at_mut(third);
        for strip in 0..strips {
            let mut ahead = states.chunks(Self::LINE).skip(strip);
            let [members, next] = [(); 2].map(|()| ahead.next().unwrap_or_default());
            for half in 0..depth.div_ceil(DEPTH) {
                let (first, len) = (start + half * DEPTH, (depth - half * DEPTH).min(DEPTH));
                let at = (half * strips + strip) * Self::STRIP_LEN;
                let used = at + Self::LINE..at + (1 + len.next_multiple_of(TURN)) * Self::LINE;
                for (plane, out) in
                    [&mut re[used.clone()], &mut im[used.clone()]].into_iter().enumerate()
                {
                    if members.len() < Self::LINE || len % TURN != 0 {
                        out.fill(R::from_f64(0.0));
                    }
                    for (column, state) in members.iter().enumerate() {
                        // Runs this short end before the processor sees where they lead.
                        if let Some(next) = next.get(column) {
                            next[plane][first..][..len]
                                .iter()
                                .step_by(8)
                                .for_each(|at| prefetch(at));
                        }
                        let values = &state[plane][first..][..len];
                        for (out, &value) in out.chunks_exact_mut(Self::LINE).zip(values) {
                            out[column] = R::from_f64(value);
                        }
                    }
                }
                let parts = re[used.clone()].iter().zip(&im[used.clone()]);
                for (out, (&re, &im)) in mixed[used].iter_mut().zip(parts) {
                    *out = re + R::from_f64(sign) * im;
                }
                for values in [&mut *re, &mut *im, &mut *mixed] {
                    self.seal(&mut values[at..][..Self::STRIP_LEN], len);
                }
            }
        }
        [&*re, &*im, &*mixed].map(|values| Panels { values, count: third / (2 * Self::LEN) })
    }
}
