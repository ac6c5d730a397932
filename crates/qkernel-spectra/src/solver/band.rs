//! From a band to a tridiagonal matrix, by chasing bulges.
//!
//! A reflector clears one column of the band and fills in the block below. The next clears the
//! first column of that block, and so on down the diagonal.

use super::reflector::{self, add_multiple, dot};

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
    reflectors: Vec<Column>,
    size: usize,
}

impl Band {
    pub fn zeros(size: usize) -> Self {
        Self { entries: vec![0.0; (size + WIDTH + 1) * (STRIDE + 1)], size }
    }

    /// Sets an entry and its mirror image.
    pub fn set(&mut self, row: usize, column: usize, value: f64) {
        self.entries[position(row, column)] = value;
        self.entries[position(column, row)] = value;
    }

    /// The diagonal and subdiagonal of a similar tridiagonal matrix, and the way there.
    pub fn tridiagonalise(mut self) -> (Vec<f64>, Vec<f64>, Chase) {
        let size = self.size;
        let mut reflectors = Vec::with_capacity(size * (size / WIDTH + 3) / 2);
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for (first, is_top) in blocks(size) {
                    let cleared = if is_top { first - 1 } else { first - WIDTH };
                    if !is_top {
                        self.reflect_rows(first, cleared, &reflectors[reflectors.len() - 1]);
                    }
                    let mut v = std::mem::take(self.column(first, cleared));
                    self.column(first, cleared)[0] = reflector::make(&mut v);
                    for column in cleared + 1..first {
                        reflector::apply(&v, self.column(first, column));
                    }
                    self.reflect_both_sides(first, &v);
                    reflectors.push(v);
                }
            },
        );
        let diagonal = |below| (below..size).map(move |row| position(row, row - below));
        let entries = |below| diagonal(below).map(|index| self.entries[index]).collect();
        (entries(0), entries(1), Chase { reflectors, size })
    }

    #[inline(always)]
    fn column(&mut self, row: usize, column: usize) -> &mut Column {
        self.entries[position(row, column)..].first_chunk_mut().expect("the band is padded")
    }

    /// The block at `row` and `first`, times `v`.
    #[inline(always)]
    fn times(&mut self, row: usize, first: usize, v: &Column) -> Column {
        let mut image = [0.0; WIDTH];
        for (column, &factor) in (first..).zip(v) {
            add_multiple(&mut image, factor, self.column(row, column));
        }
        image
    }

    #[inline(always)]
    fn reflect_rows(&mut self, row: usize, first: usize, v: &Column) {
        let image = self.times(row, first, v);
        for (column, factor) in (first..).zip(v) {
            add_multiple(self.column(row, column), -factor, &image);
        }
    }

    #[inline(always)]
    fn reflect_both_sides(&mut self, first: usize, v: &Column) {
        // Blocks move down by one in each sweep, so only the last column's upper part is stale.
        let last = first + WIDTH - 1;
        for row in first..last {
            self.entries[position(row, last)] = self.entries[position(last, row)];
        }
        let mut w = self.times(first, first, v);
        let half = 0.5 * dot(v, &w);
        add_multiple(&mut w, -half, v);
        for index in 0..WIDTH {
            let column = self.column(first, first + index);
            for row in 0..WIDTH {
                column[row] -= v[row] * w[index] + w[row] * v[index];
            }
        }
    }
}

impl Chase {
    /// Takes `vectors`, laid end to end, from the band's basis to the tridiagonal matrix's.
    #[inline(always)]
    pub fn apply(&self, vectors: &mut [f64]) {
        for ((first, _), v) in blocks(self.size).zip(&self.reflectors) {
            for vector in vectors.chunks_exact_mut(self.size) {
                match vector[first..].first_chunk_mut::<WIDTH>() {
                    Some(whole) => reflector::apply(v, whole),
                    None => reflector::apply(&v[..self.size - first], &mut vector[first..]),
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
