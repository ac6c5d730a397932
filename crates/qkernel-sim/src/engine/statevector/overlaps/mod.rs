//! All inner products between dense states, with fewer multiplications than `zherk` or `zgemm`.
//!
//! With states x = a + ib and y = c + id, three real products serve for four:
//! a·c, b·d and (a − b)·(c + d). Among one set of states, one and a half do: all of a·d, and one
//! triangle of (a + b)·(c + d). Strassen's scheme then saves an eighth of each full product.

mod few;
mod product;
#[cfg(test)]
mod tests;

use num_complex::Complex64;
use pulp::Simd;
use qkernel_runtime::{Buffer, vectorised};

use super::amplitudes::Planes;
use crate::engine::interface::{Cursor, Precision};
use crate::engine::panels::{DEPTH, Multiplier, Real, has_spare_adders, single_precision_error};
use crate::error::Result;
use product::Panels;

/// With fewer states a side, Strassen's additions cost more than they save.
const STRASSEN_STATES: usize = 320;

/// With so few states on one side, a panel would be mostly padding, and plain sums are faster.
pub(super) const FEW_STATES: usize = 6;

/// The most states by which a side is padded, on any processor.
const PADDING: f64 = 32.0;

/// A bound on what `precision` adds to the error of a fidelity, beyond rounding in doubles.
/// Squaring an overlap doubles its error.
pub(super) fn error_bound(precision: Precision) -> f64 {
    match precision {
        Precision::Double => 0.0,
        Precision::Single => 2.01 * single_precision_error(),
    }
}

/// The inner products of the last [`compute`](Self::compute), and the memory to find more.
pub(crate) struct Overlaps {
    spare_adders: bool,
    packed: Buffer,
    sums: Buffer,
    /// Absent after plain sums, which leave complex numbers row by row.
    shape: Option<Shape>,
    columns: usize,
}

#[derive(Clone, Copy)]
struct Shape {
    width: usize,
    left_panels: usize,
    right_panels: usize,
    triangle: bool,
}

impl Shape {
    /// The numbers in one real product.
    fn len(self) -> usize {
        self.left_panels * self.right_panels * self.width * self.width
    }
}

impl Default for Overlaps {
    fn default() -> Self {
        let [packed, sums] = <_>::default();
        Self { spare_adders: has_spare_adders(), packed, sums, shape: None, columns: 0 }
    }
}

impl Overlaps {
    /// An upper bound on the memory for `left` by `right` states, or a triangle if `right` is 0.
    pub fn bytes(left: f64, right: f64) -> f64 {
        let (left, triangle) = (left + PADDING, right == 0.0);
        let right = if triangle { left } else { right + PADDING };
        let (products, packed) = if triangle { (2.0, left) } else { (3.0, left + right) };
        8.0 * (products * left * right + (1 + DEPTH) as f64 * (6.0 * packed + right))
    }

    /// Finds ⟨left|right⟩ for all pairs or, without `right`, among `left` for j ≤ i, over the
    /// amplitudes that it gets from `cursor`. `advance` hears of each number of them that is done.
    pub fn compute<'a>(
        &mut self,
        left: &[Planes<'a>],
        right: Option<&[Planes<'a>]>,
        precision: Precision,
        cursor: &Cursor,
        advance: &dyn Fn(usize) -> Result<()>,
    ) -> Result<()> {
        self.columns = right.unwrap_or(left).len();
        if left.len().min(self.columns) <= FEW_STATES {
            self.shape = None;
            let sums = bytemuck::cast_slice_mut(self.sums.reuse(2 * left.len() * self.columns)?);
            return few::overlaps(left, right.unwrap_or(left), sums, cursor, advance);
        }
        match precision {
            Precision::Double => {
                vectorised!(|simd| self.sum::<_, f64>(simd, left, right, cursor, advance))
            }
            Precision::Single => {
                vectorised!(|simd| self.sum::<_, f32>(simd, left, right, cursor, advance))
            }
        }
    }

    /// Writes ⟨leftᵢ|rightⱼ⟩ for j = 0, 1, … into `row`.
    pub fn read_row(&self, i: usize, row: &mut [Complex64]) {
        let Some(shape @ Shape { width, right_panels, triangle, .. }) = self.shape else {
            return row.copy_from_slice(
                &bytemuck::cast_slice(&self.sums)[i * self.columns..][..row.len()],
            );
        };
        let square = |product: usize, i: usize, j: usize| {
            &self.sums[product * shape.len() + (i * right_panels + j) * width * width..]
                [..width * width]
        };
        let (panel, offset) = (i / width, i % width);
        for (j, row) in row.chunks_mut(width).enumerate() {
            let across = |product| {
                square(product, panel, j).chunks_exact(width).map(|column| column[offset])
            };
            let both = row.iter_mut().zip(across(0).zip(across(1)));
            if triangle {
                for ((overlap, (ad, all)), bc) in both.zip(&square(0, j, panel)[offset * width..]) {
                    *overlap = Complex64::new(all - ad - bc, ad - bc);
                }
            } else {
                for ((overlap, (ac, bd)), mixed) in both.zip(across(2)) {
                    *overlap = Complex64::new(ac + bd, mixed - ac + bd);
                }
            }
        }
    }

    #[inline(always)]
    fn sum<S: Simd, R: Real>(
        &mut self,
        simd: S,
        left: &[Planes],
        right: Option<&[Planes]>,
        cursor: &Cursor,
        advance: &dyn Fn(usize) -> Result<()>,
    ) -> Result<()> {
        let multiplier = Multiplier::<S, R>::new(simd, self.spare_adders);
        let (width, len) = (Multiplier::<S, R>::WIDTH, left[0][0].len());
        let counts = [left, right.unwrap_or(left)].map(|states| states.len().div_ceil(width));
        // The bound for single precision does not cover Strassen's sums of states.
        let strassen = size_of::<R>() == size_of::<f64>()
            && len >= 2 * DEPTH
            && counts.iter().all(|&count| count * width >= STRASSEN_STATES);
        let counts = counts.map(|count| if strassen { count.next_multiple_of(2) } else { count });
        let ([left_panels, right_panels], triangle) = (counts, right.is_none());
        let shape = *self.shape.insert(Shape { width, left_panels, right_panels, triangle });

        let sums = self.sums.reuse(shape.len() * if triangle { 2 } else { 3 })?;
        sums.fill(0.0);
        let panel = Multiplier::<S, R>::LEN;
        let left_len = 6 * left_panels * panel;
        let right_len = if triangle { 0 } else { 6 * right_panels * panel };
        let room = left_len + right_len + (1 + right_panels / 2) * panel;
        let packed: &mut [R] =
            bytemuck::cast_slice_mut(self.packed.reuse(room * size_of::<R>() / 8)?);
        let (packed_left, rest) = packed.split_at_mut(left_len);
        let (packed_right, scratch) = rest.split_at_mut(right_len);

        while let Some(run) = cursor.take(2 * DEPTH, len) {
            let (start, depth) = (run.start, run.len());
            let third = if triangle { 1.0 } else { -1.0 };
            let [a, b, ab] = multiplier.pack_halves(left, start, depth, third, packed_left);
            let products: &[[Panels<R>; 2]] = match right {
                None => &[[a, b], [ab, ab]],
                Some(right) => {
                    let [c, d, cd] = multiplier.pack_halves(right, start, depth, 1.0, packed_right);
                    &[[a, c], [b, d], [ab, cd]]
                }
            };
            let outputs = sums.chunks_exact_mut(shape.len());
            for (number, (&operands, sums)) in products.iter().zip(outputs).enumerate() {
                let lower = triangle && number == 1;
                if strassen && !lower && depth == 2 * DEPTH {
                    multiplier.add_strassen_product(operands, scratch, sums);
                } else {
                    multiplier.add_product(operands, depth, lower, sums);
                }
            }
            advance(depth)?;
        }
        Ok(())
    }
}
