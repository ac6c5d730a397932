//! The two vectorised passes over the variables that each step of the solver makes.

use bytemuck::{cast, cast_slice, cast_slice_mut};
use pulp::Simd;
use qkernel_runtime::{Buffer, OutOfMemory};

/// The mask of a weight that is at its bound. It is finite, so that [`Argmax`] can tag it.
pub(super) const BLOCKED: f64 = 1e300;

/// The doubles in a cache line, which vectors of any width cover without a tail.
pub(super) const LINE: usize = 8;

/// `values`, continued with `padding` to the end of a cache line.
pub(super) fn padded(
    values: impl ExactSizeIterator<Item = f64>,
    padding: f64,
) -> Result<Buffer, OutOfMemory> {
    let mut buffer = Buffer::zeros(values.len().next_multiple_of(LINE))?;
    buffer[values.len()..].fill(padding);
    buffer.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    Ok(buffer)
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
        let high = simd.and_u64s(cast(values), simd.splat_u64s(!self.index_bits));
        self.best = simd.max_f64s(cast(simd.or_u64s(high, self.indices)), self.best);
        self.indices = simd.add_u64s(self.indices, simd.splat_u64s(S::U64_LANES as u64));
    }

    #[inline(always)]
    fn index(self) -> usize {
        (self.simd.reduce_max_f64s(self.best).to_bits() & self.index_bits) as usize
    }
}

/// What the passes read for every slot. Padding is blocked both ways.
pub(super) struct Vectors {
    /// −yp − Kβ, the rate at which the objective improves as a weight rises.
    pub gradient: Buffer,
    /// 0 where a weight may rise, else [`BLOCKED`].
    pub rise_mask: Buffer,
    /// 0 where a weight may fall, else [`BLOCKED`].
    pub fall_mask: Buffer,
    /// The diagonal of K, for one of the `copies` of the rows.
    pub diagonal: Buffer,
    pub copies: usize,
}

impl Vectors {
    /// Updates the gradient for a change of two weights, given with their kernel rows, and returns
    /// the slot with the highest gradient of those that may rise.
    #[inline(always)]
    pub(super) fn update<S: Simd>(&mut self, simd: S, changes: [(f64, &[f64]); 2]) -> usize {
        let [(first_change, first), (second_change, second)] = changes;
        let (first_change, first) = (simd.splat_f64s(-first_change), Row::new(simd, first));
        let (second_change, second) = (simd.splat_f64s(-second_change), Row::new(simd, second));
        let mut steepest = Argmax::new(simd, self.gradient.len());
        let len = self.diagonal.len() / S::F64_LANES;
        for copy in 0..self.copies {
            let gradient = &mut cast_slice_mut(&mut self.gradient)[copy * len..][..len];
            let mask = &cast_slice(&self.rise_mask)[copy * len..][..len];
            for k in 0..len {
                let partial = simd.mul_add_e_f64s(first_change, first.at(k), gradient[k]);
                gradient[k] = simd.mul_add_e_f64s(second_change, second.at(k), partial);
                steepest.push(simd.sub_f64s(gradient[k], mask[k]));
            }
        }
        steepest.index()
    }

    /// The slot whose weight should fall, by the second-order rule of Fan, Chen and Lin (2005), and
    /// the lowest gradient of any that may fall. The weight that rises has the gradient `top`, the
    /// kernel `row`, and the diagonal entry `own`.
    #[inline(always)]
    pub(super) fn partner<S: Simd>(
        &self,
        simd: S,
        (top, row, own): (f64, &[f64], f64),
        least_curvature: f64,
    ) -> (usize, f64) {
        let (top, row, own) = (simd.splat_f64s(top), Row::new(simd, row), simd.splat_f64s(own));
        let diagonal: &[S::f64s] = cast_slice(&self.diagonal);
        let len = diagonal.len();
        let mut best = Argmax::new(simd, self.gradient.len());
        let mut lowest = simd.splat_f64s(BLOCKED);
        for copy in 0..self.copies {
            let gradient = &cast_slice(&self.gradient)[copy * len..][..len];
            let mask = &cast_slice(&self.fall_mask)[copy * len..][..len];
            for k in 0..len {
                let masked = simd.add_f64s(gradient[k], mask[k]);
                lowest = simd.min_f64s(masked, lowest);
                let drop = simd.max_f64s(simd.sub_f64s(top, masked), simd.splat_f64s(0.0));
                let both = simd.add_f64s(own, diagonal[k]);
                let curvature = simd.mul_add_e_f64s(simd.splat_f64s(-2.0), row.at(k), both);
                let curvature = simd.max_f64s(curvature, simd.splat_f64s(least_curvature));
                best.push(simd.div_f64s(simd.mul_f64s(drop, drop), curvature));
            }
        }
        (best.index(), simd.reduce_min_f64s(lowest))
    }
}
