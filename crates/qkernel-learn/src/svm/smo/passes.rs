//! The two vectorised passes over the rows that each step of the solver makes.

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

/// Subtracted from a candidate that is at its bound. It is finite, so that it can carry a tag.
pub(super) const BARRED: f64 = 1e300;

const LINE: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f64; LINE]);

/// Numbers that fill whole cache lines, so that vectors of any width cover them without a tail.
#[derive(Default)]
pub(super) struct Aligned(Vec<CacheLine>);

impl Aligned {
    pub(super) fn padded(len: usize) -> usize {
        len.next_multiple_of(LINE)
    }

    pub(super) fn filled(len: usize, value: f64) -> Self {
        Self(vec![CacheLine([value; LINE]); len.div_ceil(LINE)])
    }

    pub(super) fn collect(values: impl ExactSizeIterator<Item = f64>) -> Self {
        let mut aligned = Self::default();
        aligned.append(values);
        aligned
    }

    /// Adds `values`, padded with zeros, and returns where they start.
    pub(super) fn append(&mut self, values: impl ExactSizeIterator<Item = f64>) -> usize {
        let start = self.len();
        self.0.resize(self.0.len() + values.len().div_ceil(LINE), CacheLine::zeroed());
        self[start..].iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
        start
    }

    #[inline(always)]
    fn vectors<S: Simd>(&self) -> &[S::f64s] {
        bytemuck::cast_slice(&self.0)
    }
}

impl std::ops::Deref for Aligned {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl std::ops::DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// A row of the kernel matrix, read as vectors and continued with zeros.
struct Row<'a, S: Simd> {
    whole: &'a [S::f64s],
    last: S::f64s,
}

impl<'a, S: Simd> Row<'a, S> {
    #[inline(always)]
    fn new(simd: S, row: &'a [f64]) -> Self {
        let (whole, rest) = S::as_simd_f64s(row);
        let last =
            if rest.is_empty() { simd.splat_f64s(0.0) } else { simd.partial_load_f64s(rest) };
        Self { whole, last }
    }

    #[inline(always)]
    fn at(&self, index: usize) -> S::f64s {
        if index < self.whole.len() { self.whole[index] } else { self.last }
    }
}

/// Finds where a sequence is largest. Each value's index replaces its lowest bits, so that one
/// running maximum does it, and ties fall the same way at every vector width.
struct Argmax<S: Simd> {
    simd: S,
    index_bits: u64,
    indices: S::u64s,
    best: S::f64s,
}

impl<S: Simd> Argmax<S> {
    #[inline(always)]
    fn new(simd: S, len: usize) -> Self {
        const FIRST: [u64; LINE] = [0, 1, 2, 3, 4, 5, 6, 7];
        Self {
            simd,
            index_bits: len.next_power_of_two() as u64 - 1,
            indices: S::as_simd_u64s(&FIRST).0[0],
            best: simd.splat_f64s(f64::MIN),
        }
    }

    #[inline(always)]
    fn push(&mut self, values: S::f64s) {
        let simd = self.simd;
        let high = simd.and_u64s(bytemuck::cast(values), simd.splat_u64s(!self.index_bits));
        self.best = simd.max_f64s(bytemuck::cast(simd.or_u64s(high, self.indices)), self.best);
        self.indices = simd.add_u64s(self.indices, simd.splat_u64s(S::U64_LANES as u64));
    }

    #[inline(always)]
    fn index(self) -> usize {
        (self.simd.reduce_max_f64s(self.best).to_bits() & self.index_bits) as usize
    }
}

/// What the passes read for every row. Padding is barred both ways.
pub(super) struct Slopes {
    /// The derivative of the dual objective, y − Kβ.
    pub gradient: Aligned,
    /// 0 where β may rise, else [`BARRED`].
    pub rise_bar: Aligned,
    /// 0 where β may fall, else [`BARRED`].
    pub fall_bar: Aligned,
    pub diagonal: Aligned,
}

impl Slopes {
    /// Accounts for a change of two weights, given with their rows of the kernel matrix, and
    /// returns the row whose weight now gains most by rising.
    #[inline(always)]
    pub(super) fn update<S: Simd>(&mut self, simd: S, changes: [(f64, &[f64]); 2]) -> usize {
        let [(first_change, first), (second_change, second)] = changes;
        let (first_change, first) = (simd.splat_f64s(-first_change), Row::new(simd, first));
        let (second_change, second) = (simd.splat_f64s(-second_change), Row::new(simd, second));
        let mut steepest = Argmax::new(simd, self.gradient.len());
        let gradient: &mut [S::f64s] = bytemuck::cast_slice_mut(&mut self.gradient.0);
        let bars = &self.rise_bar.vectors::<S>()[..gradient.len()];
        for k in 0..gradient.len() {
            let slope = simd.mul_add_e_f64s(first_change, first.at(k), gradient[k]);
            gradient[k] = simd.mul_add_e_f64s(second_change, second.at(k), slope);
            steepest.push(simd.sub_f64s(gradient[k], bars[k]));
        }
        steepest.index()
    }

    /// The row whose weight should fall as that of `riser` rises, by the second-order rule of Fan,
    /// Chen and Lin (2005), and the lowest slope of any that may fall.
    #[inline(always)]
    pub(super) fn partner<S: Simd>(
        &self,
        simd: S,
        (riser, row): (usize, &[f64]),
        least_curvature: f64,
    ) -> (usize, f64) {
        let row = Row::new(simd, row);
        let top = simd.splat_f64s(self.gradient[riser]);
        let own = simd.splat_f64s(self.diagonal[riser]);
        let gradient = self.gradient.vectors::<S>();
        let bars = &self.fall_bar.vectors::<S>()[..gradient.len()];
        let diagonal = &self.diagonal.vectors::<S>()[..gradient.len()];
        let mut best = Argmax::new(simd, self.gradient.len());
        let mut lowest = simd.splat_f64s(BARRED);
        for k in 0..gradient.len() {
            let slope = simd.add_f64s(gradient[k], bars[k]);
            lowest = simd.min_f64s(slope, lowest);
            let drop = simd.max_f64s(simd.sub_f64s(top, slope), simd.splat_f64s(0.0));
            let both = simd.add_f64s(own, diagonal[k]);
            let curvature = simd.mul_add_e_f64s(simd.splat_f64s(-2.0), row.at(k), both);
            let curvature = simd.max_f64s(curvature, simd.splat_f64s(least_curvature));
            best.push(simd.div_f64s(simd.mul_f64s(drop, drop), curvature));
        }
        (best.index(), simd.reduce_min_f64s(lowest))
    }
}
