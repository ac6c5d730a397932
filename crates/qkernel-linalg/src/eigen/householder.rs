//! Householder's reduction of a symmetric matrix to a tridiagonal one.
//!
//! Each column costs one pass over the rest of the triangle, which is kept in square tiles. That
//! pass applies the last reflector and, while the entries are in registers, multiplies them by the
//! next. At 1,000 to 5,000 rows this is 1.9 to 2.4 times as fast as faer's reduction.

use pulp::Simd;
use qkernel_runtime::{Buffer, Task, Threads, vectorised};

use super::Reduction;
use super::reflectors::{self, NEGLIGIBLE, Reflectors};
use crate::Symmetric;
use crate::error::Result;
use crate::vector::{add_multiple, dot};

/// The side of a tile, which is the number of doubles in the widest register.
const SIDE: usize = 8;

/// A thread is worth waking for a pass if there are this many columns left for each.
const COLUMNS_PER_THREAD: usize = 256;

/// One thread adds up every thread's part of the product, which more threads would not repay.
const MOST_THREADS: usize = 12;

/// A square of entries, by columns. A *strip* is the tiles of `SIDE` columns from the diagonal down.
type Tile = [[f64; SIDE]; SIDE];

/// Reduces `matrix`, and advances `task` by the cube of its size.
pub fn reduce(matrix: &Symmetric<'_>, threads: Threads, task: &Task) -> Result<Reduction> {
    let size = matrix.size();
    let count = (size / COLUMNS_PER_THREAD).clamp(1, threads.count().min(MOST_THREADS));
    let mut parts = threads.try_map(0..count, |index| Part::copy(matrix, index, count))?;
    let mut reflectors = Reflectors::identity(size)?;
    let (mut diagonal, mut subdiagonal) = (Vec::with_capacity(size), Vec::with_capacity(size));
    // The latest reflector u changes the matrix by −uwᵀ − wuᵀ, and v becomes the next reflector.
    let vector = || Buffer::zeros(size.next_multiple_of(SIDE));
    let (mut u, mut w, mut v) = (vector()?, vector()?, vector()?);
    for column in 0..size {
        let (strip, lane, rest) = (column / SIDE, column % SIDE, size - column);
        task.advance((rest.pow(3) - (rest - 1).pow(3)) as f64)?;
        let top = strip * SIDE;
        parts[strip % count].read_column(strip / count, lane, &mut v[top..]);
        vectorised!(|simd| {
            let (u, w, v) = (&u[top..], &mut w[top..], &mut v[top..]);
            w.fill(0.0);
            for part in &parts {
                add_multiple(simd, w, 1.0, &part.image[top..]);
            }
            w[..lane].fill(0.0);
            add_multiple(simd, w, -0.5 * dot(simd, u, w), u);
            add_multiple(simd, v, -w[lane], u);
            add_multiple(simd, v, -u[lane], w);
            diagonal.push(v[lane]);
            v[..=lane].fill(0.0);
            if rest > 1 {
                subdiagonal.push(reflectors::make(simd, &mut v[lane + 1..]));
                reflectors.set(column, &v[lane + 1..]);
            }
        });
        let threads = if rest < 2 * COLUMNS_PER_THREAD { Threads::ONE } else { threads };
        threads.for_each(&mut parts, |part| part.pass(column + 1, [&u, &w, &v]));
        std::mem::swap(&mut u, &mut v);
    }
    Ok(Reduction { reflectors, diagonal, subdiagonal, unit: matrix.unit() })
}

/// One thread's strips, which are dealt out in turn so that all threads run out together.
struct Part {
    tiles: Buffer,
    /// The first column of each strip, and its first tile.
    strips: Vec<(usize, usize)>,
    /// What the strips add to the product of the matrix and the latest reflector.
    image: Buffer,
}

impl Part {
    /// Part `index` of `count`, in the matrix's unit.
    fn copy(matrix: &Symmetric<'_>, index: usize, count: usize) -> Result<Self> {
        let (size, scale) = (matrix.size(), matrix.unit().recip());
        let (mut strips, mut total) = (Vec::new(), 0);
        for first in (index * SIDE..size).step_by(count * SIDE) {
            strips.push((first, total));
            total += (size - first).div_ceil(SIDE);
        }
        let mut entries = Buffer::zeros(total * SIDE * SIDE)?;
        let tiles: &mut [Tile] = bytemuck::cast_slice_mut(&mut entries);
        for &(first, start) in &strips {
            for column in first..size.min(first + SIDE) {
                // Mirrored entries may differ by rounding, so only one triangle is read.
                let above = (first..column).map(|row| &matrix.row(row)[column]);
                above.chain(&matrix.row(column)[column..]).enumerate().for_each(|(row, entry)| {
                    let entry = entry * scale;
                    tiles[start + row / SIDE][column % SIDE][row % SIDE] =
                        if entry.abs() < NEGLIGIBLE { 0.0 } else { entry };
                });
            }
        }
        Ok(Self { tiles: entries, strips, image: Buffer::zeros(size.next_multiple_of(SIDE))? })
    }

    /// Fills `column` with column `lane` of one of this part's strips.
    fn read_column(&self, strip: usize, lane: usize, column: &mut [f64]) {
        let tiles: &[Tile] = bytemuck::cast_slice(&self.tiles);
        for (rows, tile) in column.as_chunks_mut().0.iter_mut().zip(&tiles[self.strips[strip].1..])
        {
            *rows = tile[lane];
        }
    }

    /// Subtracts uwᵀ + wuᵀ from the strips that reach `column`, and then multiplies them by v.
    fn pass(&mut self, column: usize, [u, w, v]: [&[f64]; 3]) {
        let top = column - column % SIDE;
        let tiles: &mut [Tile] = bytemuck::cast_slice_mut(&mut self.tiles);
        let strips = &self.strips[self.strips.partition_point(|&(first, _)| first < top)..];
        self.image[top..].fill(0.0);
        for index in 0..strips.len() {
            // Going back and forth, a pass starts on the strips that the last one left in cache.
            let index = if column.is_multiple_of(2) { index } else { strips.len() - 1 - index };
            let (first, tile) = strips[index];
            let vectors = [u, w, v].map(|vector| vector[first..].as_chunks().0);
            let image = self.image[first..].as_chunks_mut().0;
            vectorised!(|simd| update_and_multiply(simd, &mut tiles[tile..], vectors, image));
        }
    }
}

/// Subtracts uwᵀ + wuᵀ from a strip, and adds to `image` what it and its mirror image do to v.
#[inline(always)]
fn update_and_multiply<S: Simd>(
    simd: S,
    strip: &mut [Tile],
    [u, w, v]: [&[[f64; SIDE]]; 3],
    image: &mut [[f64; SIDE]],
) {
    let (own_u, own_w, own_v, before) = (u[0], w[0], v[0], image[0]);
    let mut sums = [simd.splat_f64s(0.0); SIDE];
    for ((tile, image), ((u, w), v)) in
        strip.iter_mut().zip(&mut *image).zip(u.iter().zip(w).zip(v))
    {
        let (u, w, v) = (S::as_simd_f64s(u).0, S::as_simd_f64s(w).0, S::as_simd_f64s(v).0);
        for (index, image) in S::as_mut_simd_f64s(image).0.iter_mut().enumerate() {
            let (u, w, v, mut total) = (u[index], w[index], v[index], *image);
            for i in 0..SIDE {
                let entry = &mut S::as_mut_simd_f64s(&mut tile[i]).0[index];
                let half = simd.negate_mul_add_e_f64s(u, simd.splat_f64s(own_w[i]), *entry);
                *entry = simd.negate_mul_add_e_f64s(w, simd.splat_f64s(own_u[i]), half);
                sums[i] = simd.mul_add_e_f64s(*entry, v, sums[i]);
                total = simd.mul_add_e_f64s(*entry, simd.splat_f64s(own_v[i]), total);
            }
            *image = total;
        }
    }
    // The tile on the diagonal is its own mirror image, and must count only once.
    for i in 0..SIDE {
        image[0][i] = before[i] + simd.reduce_sum_f64s(sums[i]);
    }
}
