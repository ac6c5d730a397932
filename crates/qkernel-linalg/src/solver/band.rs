//! From a band to a tridiagonal matrix, by chasing bulges.
//!
//! A reflector clears one column of the band and fills in the block below. The next clears the
//! first column of that block, and so on down the diagonal.

use pulp::{Simd, WithSimd};
use qkernel_runtime::{OutOfMemory, zeros};

use super::reflector;
use super::simd::{add_multiple, dot};

/// The number of subdiagonals. Wider bands speed the matrix products and slow the chase.
pub const WIDTH: usize = 32;

type Column = [f64; WIDTH];

/// A column has room for a block above its diagonal entry and two below.
const STRIDE: usize = 3 * WIDTH - 1;

/// A symmetric band, padded with zeros so that every block of the chase is whole.
pub struct Band {
    entries: Vec<f64>,
    size: usize,
}

/// The reflectors of the chase, in the order of their use.
pub struct Chase {
    reflectors: Vec<f64>,
    size: usize,
}

impl Band {
    pub fn zeros(size: usize) -> Self {
        Self { entries: vec![0.0; (size + WIDTH + 2) * (STRIDE + 1)], size }
    }

    /// Sets an entry and its mirror image.
    pub fn set(&mut self, row: usize, column: usize, value: f64) {
        self.entries[position(row, column)] = value;
        self.entries[position(column, row)] = value;
    }

    #[inline(always)]
    fn column(&mut self, row: usize, column: usize) -> &mut Column {
        self.entries[position(row, column)..].first_chunk_mut().expect("the band is padded")
    }

    /// The columns of the square block whose corner is at `row` and `column`.
    #[inline(always)]
    fn block(&mut self, row: usize, column: usize) -> impl Iterator<Item = &mut [f64]> {
        let columns = self.entries[position(row, column)..].as_chunks_mut::<STRIDE>().0;
        columns[..WIDTH].iter_mut().map(|column| &mut column[..WIDTH])
    }

    /// That block times `v`.
    #[inline(always)]
    fn times<S: Simd>(&mut self, simd: S, row: usize, column: usize, v: &Column) -> Column {
        let mut image = [0.0; WIDTH];
        for (column, &factor) in self.block(row, column).zip(v) {
            add_multiple(simd, &mut image, factor, column);
        }
        image
    }

    #[inline(always)]
    fn reflect_rows<S: Simd>(&mut self, simd: S, row: usize, column: usize, v: &Column) {
        let image = self.times(simd, row, column, v);
        for (column, factor) in self.block(row, column).zip(v) {
            add_multiple(simd, column, -factor, &image);
        }
    }

    #[inline(always)]
    fn reflect_both_sides<S: Simd>(&mut self, simd: S, first: usize, v: &Column) {
        // Blocks move down by one in each sweep, so only the last column's upper part is stale.
        let mut last_row = [0.0; WIDTH];
        for (entry, column) in last_row.iter_mut().zip(self.block(first, first)) {
            *entry = column[WIDTH - 1];
        }
        *self.column(first, first + WIDTH - 1) = last_row;
        let mut w = self.times(simd, first, first, v);
        let half = 0.5 * dot(simd, v, &w);
        add_multiple(simd, &mut w, -half, v);
        for (column, (along_v, along_w)) in self.block(first, first).zip(w.iter().zip(v)) {
            add_multiple(simd, column, -along_v, v);
            add_multiple(simd, column, -along_w, &w);
        }
    }
}

/// Dispatching a band runs the chase. It gives the diagonal, the subdiagonal and the way there.
impl WithSimd for Band {
    type Output = Result<(Vec<f64>, Vec<f64>, Chase), OutOfMemory>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Self::Output {
        let size = self.size;
        let mut reflectors = zeros(WIDTH * blocks(size).count())?;
        let mut v = [0.0; WIDTH];
        for ((first, is_top), kept) in blocks(size).zip(reflectors.as_chunks_mut().0) {
            let cleared = if is_top { first - 1 } else { first - WIDTH };
            if !is_top {
                self.reflect_rows(simd, first, cleared, &v);
            }
            v = std::mem::take(self.column(first, cleared));
            self.column(first, cleared)[0] = reflector::make(simd, &mut v);
            if !is_top {
                for column in self.block(first, cleared).skip(1) {
                    reflector::apply(simd, &v, column);
                }
            }
            self.reflect_both_sides(simd, first, &v);
            *kept = v;
        }
        let diagonal = |below| (below..size).map(move |row| position(row, row - below));
        let entries = |below| diagonal(below).map(|index| self.entries[index]).collect();
        Ok((entries(0), entries(1), Chase { reflectors, size }))
    }
}

impl Chase {
    /// The reflectors of each sweep. That at depth k of sweep s starts at row 1 + s + k·`WIDTH`.
    pub fn sweeps(&self) -> Vec<&[Column]> {
        let mut rest = self.reflectors.as_chunks().0;
        let lengths = (1..self.size - 1).map(|top| (self.size - top).div_ceil(WIDTH));
        lengths.filter_map(|length| rest.split_off(..length)).collect()
    }

    /// Takes `vectors`, laid end to end, from the band's basis to the tridiagonal matrix's.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, vectors: &mut [f64]) {
        for ((first, _), v) in blocks(self.size).zip(self.reflectors.as_chunks::<WIDTH>().0) {
            for vector in vectors.chunks_exact_mut(self.size) {
                match vector[first..].first_chunk_mut::<WIDTH>() {
                    Some(whole) => reflector::apply(simd, v, whole),
                    None => reflector::apply(simd, &v[..self.size - first], &mut vector[first..]),
                }
            }
        }
    }
}

#[inline(always)]
fn position(row: usize, column: usize) -> usize {
    column.wrapping_mul(STRIDE).wrapping_add(row).wrapping_add(WIDTH)
}

/// The first row of each reflector, and whether it starts a sweep.
fn blocks(size: usize) -> impl Iterator<Item = (usize, bool)> {
    (1..size - 1).flat_map(move |top| (top..size).step_by(WIDTH).map(move |row| (row, row == top)))
}
