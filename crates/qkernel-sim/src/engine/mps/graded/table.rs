//! The heads and stems of a group of samples, side by side, and the amplitudes that they multiply to.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;
use qkernel_runtime::Buffer;

use super::order::{PATCH_HEADS, Patch};
use super::sample::Sample;
use crate::engine::panels::{Multiplier, Real};
use crate::engine::phase::Series;
use crate::error::Result;
use crate::simd::{LANES, Lanes, transpose_lanes, unrolled};

/// How many samples a group has: one panel in single precision.
pub(super) const fn group_size<S: Simd>(_: S) -> usize {
    Multiplier::<S, f32>::WIDTH
}

/// For each vector of samples, each member, and each entry of that, a real and an imaginary part.
#[derive(Default)]
pub(super) struct Table {
    values: Buffer,
    members: usize,
    entries: usize,
    largest_angle: f64,
}

impl Table {
    /// Takes the first `strips` of the heads, and of the stems, of `samples`. The stems start at the
    /// strip `first_stem`.
    #[inline(always)]
    pub fn fill<S: Simd, R: Real>(
        &mut self,
        simd: S,
        samples: &[&Sample],
        strips: [usize; 2],
        first_stem: usize,
    ) -> Result<()> {
        let lanes = Multiplier::<S, R>::LANES;
        self.largest_angle = samples.iter().map(|it| it.largest_angle).fold(0.0, f64::max);
        self.entries = samples.iter().map(|sample| sample.strip_len).max().unwrap_or(0);
        self.members = (first_stem + strips[1]) * LANES;
        let len = self.members * self.entries * 2 * lanes;
        let values = self
            .values
            .reuse((len * group_size(simd) / lanes * size_of::<R>()).div_ceil(size_of::<f64>()))?;
        let width = lanes.min(LANES);
        for first in (0..group_size(simd)).step_by(width) {
            let values = &mut cast_slice_mut::<_, R>(values)[first / lanes * len + first % lanes..];
            let samples = samples.get(first..).unwrap_or_default();
            for strip in (0..strips[0]).chain(first_stem..first_stem + strips[1]) {
                let mut strips: [&[Lanes]; LANES] = [&[]; LANES];
                strips[..width]
                    .iter_mut()
                    .zip(samples)
                    .for_each(|(own, sample)| *own = sample.strip(strip));
                for entry in 0..self.entries {
                    let mut own = [&Lanes::ZERO; LANES];
                    unrolled!(many k < LANES, own[k] = strips[k].get(entry).unwrap_or(&Lanes::ZERO));
                    let members = transpose_lanes(simd, own);
                    unrolled!(many member < LANES, {
                        let start = ((strip * LANES + member) * self.entries + entry) * 2 * lanes;
                        let (re, im) = values[start..][..lanes + width].split_at_mut(lanes);
                        for lane in 0..width {
                            re[lane] = R::from_f64(members[member].re[lane]);
                            im[lane] = R::from_f64(members[member].im[lane]);
                        }
                    });
                }
            }
        }
        Ok(())
    }

    /// The part for one `vector` of samples.
    #[inline(always)]
    pub fn vector<S: Simd, R: Real>(&self, simd: S, vector: usize) -> Factors<'_, S, R> {
        let len = self.members * self.entries;
        let values = &cast_slice(&self.values)[vector * len..][..len];
        Factors { simd, values, entries: self.entries, series: Series::new(self.largest_angle) }
    }
}

/// The real and imaginary parts of the amplitudes of a patch's heads with one stem.
type Amplitudes<S, R> = [[<R as Real>::Vector<S>; 2]; PATCH_HEADS];

pub(super) struct Factors<'a, S: Simd, R: Real> {
    simd: S,
    values: &'a [[R::Vector<S>; 2]],
    entries: usize,
    series: Series<R>,
}

impl<S: Simd, R: Real> Factors<'_, S, R> {
    /// Gives `take` each stem of `patch`, and the real and imaginary parts of its amplitudes.
    #[inline(always)]
    pub fn amplitudes(&self, patch: Patch, mut take: impl FnMut(usize, Amplitudes<S, R>)) {
        let Self { simd, values, entries, .. } = *self;
        let member =
            |first: u16, next: usize| &values[(usize::from(first) + next) * entries..][..entries];
        let heads = [
            member(patch.head, 0),
            member(patch.head, 1),
            member(patch.head, 2),
            member(patch.head, 3),
        ];
        let stems = [member(patch.stem, 0), member(patch.stem, 1)];
        let zeros = [[R::cast(0.0).splat(simd); 2]; PATCH_HEADS];
        let (mut first, mut second) = (zeros, zeros);
        for bond in 1..entries {
            unrolled!(k < PATCH_HEADS, {
                first[k] = R::complex_mul_add(simd, [heads[k][bond], stems[0][bond]], first[k]);
                second[k] = R::complex_mul_add(simd, [heads[k][bond], stems[1][bond]], second[k]);
            });
        }
        take(0, self.turned(first, heads, stems[0]));
        take(1, self.turned(second, heads, stems[1]));
    }

    /// The `sums` of some `heads` with one `stem`, times their phases.
    #[inline(always)]
    fn turned(
        &self,
        mut sums: Amplitudes<S, R>,
        heads: [&[[R::Vector<S>; 2]]; PATCH_HEADS],
        stem: &[[R::Vector<S>; 2]],
    ) -> Amplitudes<S, R> {
        let zero = R::cast(0.0).splat(self.simd);
        let mut angles = [zero; PATCH_HEADS];
        unrolled!(k < PATCH_HEADS, angles[k] = R::product(self.simd, [heads[k][0][0], stem[0][1]]));
        let phases = self.series.of(self.simd, angles);
        unrolled!(
            k < PATCH_HEADS,
            sums[k] = R::complex_mul_add(self.simd, [sums[k], phases[k]], [zero; 2])
        );
        sums
    }
}
