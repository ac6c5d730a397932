//! The amplitudes of a group of samples in one run, as panels, and the products of two groups.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;
use qkernel_runtime::{Buffer, vectorised};

use super::order::{PATCH_HEADS, PATCH_LEN, Patch};
use super::short;
use super::table::{Table, group_size};
use super::tails::{ByPrecision, Precision};
use crate::engine::panels::{DEPTH, Multiplier, Real, has_spare_adders};
use crate::error::Result;
use crate::simd::unrolled;

/// The planes of the bra and of the ket in the products ad, bc and (a + b)(c + d).
const PRODUCTS: [[usize; 2]; 3] = [[0, 1], [1, 0], [2, 2]];
const PLANES: usize = 3;

/// The most samples in a group, on any processor.
const MOST_SIZE: usize = 32;

/// Of one ket with all bras of a group.
#[derive(Clone, Default)]
#[repr(align(64))]
pub(super) struct Overlaps {
    pub re: [f64; MOST_SIZE],
    pub im: [f64; MOST_SIZE],
}

/// A vector that straddles two pages is very slow to store.
#[repr(align(64))]
struct Aligned<T>(T);

/// Each precision has a real, an imaginary and a mixed plane.
#[derive(Default)]
pub(super) struct Panels {
    len: usize,
    /// Doubles or singles, with the planes of one chunk of [`DEPTH`] after those of another.
    floats: Buffer,
    shorts: Buffer,
    /// What a short of each sample stands for.
    units: [f64; MOST_SIZE],
}

impl Panels {
    /// Makes the amplitudes of `patches`, which have at most these `norms`, in the `wanted` precisions.
    /// Those are double alone, from a table of doubles, or any others from a table of singles.
    pub fn fill(
        &mut self,
        wanted: ByPrecision<bool>,
        table: &Table,
        patches: &[Patch],
        norms: impl Iterator<Item = f64>,
    ) -> Result<()> {
        /// The scale of a smaller norm would overflow, and its amplitudes are lost in rounding.
        const LEAST_NORM: f64 = 1e-20;
        self.len = PATCH_LEN * patches.len();
        self.units = [1.0; MOST_SIZE];
        self.units
            .iter_mut()
            .zip(norms)
            .for_each(|(unit, norm)| *unit = norm.max(LEAST_NORM) / short::NORM);
        match wanted {
            [true, ..] => {
                vectorised!(|simd| self.make::<_, f64>(simd, table, patches, [true, false]))
            }
            [_, single, short] => {
                vectorised!(|simd| self.make::<_, f32>(simd, table, patches, [single, short]))
            }
        }
    }

    #[inline(always)]
    fn make<S: Simd, R: Real>(
        &mut self,
        simd: S,
        table: &Table,
        patches: &[Patch],
        [as_floats, as_shorts]: [bool; 2],
    ) -> Result<()> {
        let (lanes, line) = (Multiplier::<S, R>::LANES, Multiplier::<S, R>::LINE);
        let (vectors, plane) = (group_size(simd) / lanes, plane_len(simd) / lanes);
        let room = |count: usize| count * size_of::<R::Vector<S>>() / size_of::<f64>();
        let short_plane = if as_shorts { self.short_lines() * vectors } else { 0 };
        let chunks = if as_floats { self.len.div_ceil(DEPTH) } else { 0 };
        let floats: &mut [R::Vector<S>] =
            cast_slice_mut(self.floats.reuse(room(chunks * PLANES * plane))?);
        let shorts: &mut [S::u32s] = cast_slice_mut(self.shorts.reuse(room(PLANES * short_plane))?);
        let scales = self.units.map(|unit| unit.recip() as f32);
        for vector in 0..vectors {
            let factors = table.vector::<S, R>(simd, vector);
            let (strip, within) = (vector * lanes / line, vector * lanes % line);
            let first_line = strip * Multiplier::<S, R>::STRIP_LEN + line + within;
            for (index, &patch) in patches.iter().enumerate() {
                factors.amplitudes(
                    patch,
                    #[inline(always)]
                    |stem, amplitudes| {
                        let place = PATCH_LEN * index + PATCH_HEADS * stem;
                        if as_floats {
                            let chunk = &mut floats[place / DEPTH * PLANES * plane..];
                            let first = (first_line + place % DEPTH * line) / lanes;
                            unrolled!(k < PATCH_HEADS, {
                                let [re, im] = amplitudes[k];
                                let parts = [re, im, R::sum(simd, [re, im])];
                                store(parts, &mut chunk[first + k * line / lanes..], plane);
                            });
                        }
                        if as_shorts {
                            let scale = S::as_simd_f32s(&scales).0[vector];
                            for (line, &pair) in (place / 2..).zip(cast_slice(&amplitudes)) {
                                let parts = short::rounded(simd, scale, pair);
                                store(parts, &mut shorts[line * vectors + vector..], short_plane);
                            }
                        }
                    },
                );
            }
        }
        for (chunk, planes) in floats.chunks_exact_mut(PLANES * plane).enumerate() {
            let depth = DEPTH.min(self.len - chunk * DEPTH);
            Multiplier::<S, R>::new(simd, has_spare_adders()).seal(cast_slice_mut(planes), depth);
        }
        Ok(())
    }

    /// Adds the overlaps with some `columns` of `kets`, in whole tiles, to those kets' `sums`.
    pub fn multiply(
        &self,
        precision: Precision,
        kets: &Self,
        columns: Range<usize>,
        sums: &mut [Overlaps],
    ) {
        match precision {
            Precision::Double => {
                vectorised!(|simd| self.multiply_floats::<_, f64>(simd, kets, columns, sums))
            }
            Precision::Single => {
                vectorised!(|simd| self.multiply_floats::<_, f32>(simd, kets, columns, sums))
            }
            Precision::Short => vectorised!(|_| self.multiply_shorts(kets, columns, sums)),
        }
    }

    #[inline(always)]
    fn multiply_floats<S: Simd, R: Real>(
        &self,
        simd: S,
        kets: &Self,
        columns: Range<usize>,
        sums: &mut [Overlaps],
    ) {
        let multiplier = Multiplier::<S, R>::new(simd, has_spare_adders());
        let width = Multiplier::<S, R>::WIDTH;
        for left in (0..group_size(simd)).step_by(width) {
            let columns =
                columns.start.max(left) - left..columns.end.clamp(left, left + width) - left;
            for top in (0..group_size(simd)).step_by(width).filter(|_| !columns.is_empty()) {
                let Aligned(products) =
                    &mut Aligned([[0.0; MOST_SIZE * MOST_SIZE]; PRODUCTS.len()]);
                for (product, [bra, ket]) in products.iter_mut().zip(PRODUCTS) {
                    for chunk in 0..self.len.div_ceil(DEPTH) {
                        let panels = [
                            self.panel::<S, R>(simd, chunk, bra, top),
                            kets.panel::<S, R>(simd, chunk, ket, left),
                        ];
                        multiplier.add_columns(
                            panels,
                            self.len - chunk * DEPTH,
                            columns.clone(),
                            &[(0, 1.0)],
                            product,
                        );
                    }
                }
                for ket in columns.clone() {
                    let Overlaps { re, im } = &mut sums[left + ket];
                    for bra in 0..width {
                        let at = ket * width + bra;
                        let (ad, bc, all) = (products[0][at], products[1][at], products[2][at]);
                        re[top + bra] += all - ad - bc;
                        im[top + bra] += ad - bc;
                    }
                }
            }
        }
    }

    /// The lines from one plane of shorts to the next. A gap keeps them from sharing cache sets.
    #[inline(always)]
    fn short_lines(&self) -> usize {
        const GAP: usize = 5;
        self.len / 2 + GAP
    }

    /// The panel of the samples from `first` on.
    #[inline(always)]
    fn panel<S: Simd, R: Real>(&self, simd: S, chunk: usize, plane: usize, first: usize) -> &[R] {
        let within = first / Multiplier::<S, R>::WIDTH * Multiplier::<S, R>::LEN;
        &cast_slice(&self.floats)[(PLANES * chunk + plane) * plane_len(simd) + within..]
    }

    #[inline(always)]
    fn multiply_shorts(&self, kets: &Self, columns: Range<usize>, sums: &mut [Overlaps]) {
        let Aligned(products) = &mut Aligned([[[0; MOST_SIZE]; MOST_SIZE]; PRODUCTS.len()]);
        for (product, [bra, ket]) in products.iter_mut().zip(PRODUCTS) {
            let [bras, kets] = [(self, bra), (kets, ket)].map(|(group, plane)| {
                cast_slice(&group.shorts)[plane * self.short_lines()..][..self.len / 2]
                    .chunks(DEPTH)
            });
            bras.zip(kets)
                .for_each(|(bras, kets)| short::add_products(bras, kets, columns.clone(), product));
        }
        for ket in columns {
            let Overlaps { re, im } = &mut sums[ket];
            for bra in 0..MOST_SIZE {
                let (ad, bc, all) =
                    (products[0][ket][bra], products[1][ket][bra], products[2][ket][bra]);
                let unit = self.units[bra] * kets.units[ket];
                re[bra] += unit * f64::from(all.wrapping_sub(ad).wrapping_sub(bc));
                im[bra] += unit * f64::from(ad.wrapping_sub(bc));
            }
        }
    }
}

/// Writes each of `parts` at the start of its plane, where those are `plane` apart.
#[inline(always)]
fn store<T>([re, im, mixed]: [T; PLANES], planes: &mut [T], plane: usize) {
    (planes[0], planes[plane], planes[2 * plane]) = (re, im, mixed);
}

/// The numbers in one plane of one chunk of a group.
#[inline(always)]
fn plane_len<S: Simd>(simd: S) -> usize {
    group_size(simd) * (1 + DEPTH)
}
