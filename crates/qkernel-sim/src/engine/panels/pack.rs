//! From states that lie end to end, to panels in which they lie side by side.

use bytemuck::cast_slice;
use pulp::Simd;

use super::Planes;
use super::multiplier::{DEPTH, Multiplier, TURN};
use super::real::Real;
use crate::simd::{LANES, prefetch, transpose};

impl<S: Simd, R: Real> Multiplier<S, R> {
    /// Packs at most [`DEPTH`] `amplitudes` of `states` into as many panels as `planes` have room
    /// for: real parts, imaginary parts, and re + `sign`·im. Missing states are zeros.
    #[inline(always)]
    pub fn pack(
        self,
        states: &[Planes],
        amplitudes: std::ops::Range<usize>,
        sign: f64,
        [re, im, mixed]: [&mut [R]; 3],
    ) {
        let len = amplitudes.len();
        let used = Self::LINE..(1 + len.next_multiple_of(TURN)) * Self::LINE;
        for strip in 0..re.len() / Self::STRIP_LEN {
            let mut ahead = states.chunks(Self::LINE).skip(strip);
            let [members, next] = [(); 2].map(|()| ahead.next().unwrap_or_default());
            let [re, im, mixed] = [&mut *re, &mut *im, &mut *mixed]
                .map(|plane| &mut plane[strip * Self::STRIP_LEN..][..Self::STRIP_LEN]);
            for (plane, out) in [&mut *re, &mut *im].into_iter().enumerate() {
                // Runs this short end before the processor sees where they lead.
                for state in next {
                    state[plane][amplitudes.clone()].iter().step_by(8).for_each(|at| prefetch(at));
                }
                for first in (0..Self::LINE).step_by(S::F64_LANES) {
                    let mut runs = [&[0.0; DEPTH][..len]; LANES];
                    for (run, state) in runs.iter_mut().zip(members.iter().skip(first)) {
                        *run = &state[plane][amplitudes.clone()];
                    }
                    Self::interleave(runs, &mut out[used.start + first..used.end]);
                }
            }
            let parts = re[used.clone()].iter().zip(&im[used.clone()]);
            for (out, (&re, &im)) in mixed[used.clone()].iter_mut().zip(parts) {
                *out = re + R::from_f64(sign) * im;
            }
            for values in [re, im, mixed] {
                self.seal(values, len);
            }
        }
    }

    /// Writes the first `runs`, as many as a vector has doubles, down the start of the lines of
    /// `out`. Zeros follow their end.
    #[inline(always)]
    fn interleave(runs: [&[f64]; LANES], out: &mut [R]) {
        let (side, len) = (S::F64_LANES, runs[0].len());
        for first in (0..len / side).map(|square| square * side) {
            let mut square = [bytemuck::Zeroable::zeroed(); LANES];
            for (vector, run) in square[..side].iter_mut().zip(runs) {
                *vector = S::as_simd_f64s(&run[first..][..side]).0[0];
            }
            transpose::<S>(&mut square);
            let out = &mut out[first * Self::LINE..][..(side - 1) * Self::LINE + side];
            for (line, values) in
                cast_slice::<_, f64>(&square[..side]).chunks_exact(side).enumerate()
            {
                for (out, &value) in out[line * Self::LINE..][..side].iter_mut().zip(values) {
                    *out = R::from_f64(value);
                }
            }
        }
        for (line, out) in out.chunks_mut(Self::LINE).enumerate().skip(len / side * side) {
            for (out, run) in out[..side].iter_mut().zip(runs) {
                *out = R::from_f64(run.get(line).copied().unwrap_or(0.0));
            }
        }
    }
}
