//! From a full matrix straight to a tridiagonal one, for a matrix that the caches can hold.
//!
//! Each column costs one pass over the rest of the triangle. That pass applies the last reflector
//! and, while the entries are in registers, multiplies them by the next.

use faer::MatRef;
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::{Buffer, Task, Threads};

use super::reflector::{self, Reflectors};
use super::simd::{add_multiple, dot};
use super::team::Team;
use crate::error::Result;

/// The side of a tile.
const SIDE: usize = 8;

/// A thread is worth waiting for if there are this many columns left for each.
const COLUMNS_PER_THREAD: usize = 96;

/// The leader adds up every thread's part of the product, which more threads would not repay.
const MOST_THREADS: usize = 12;

/// A square of entries, by columns. A strip is those from the diagonal down.
type Tile = [[f64; SIDE]; SIDE];

/// The diagonal and subdiagonal of a matrix similar to `matrix`/`unit`, and the way there.
pub fn reduce(
    matrix: MatRef<'_, f64>,
    unit: f64,
    threads: Threads,
    task: &Task,
) -> Result<(Vec<f64>, Vec<f64>, Reflectors)> {
    let size = matrix.nrows();
    let padded = size.next_multiple_of(SIDE);
    let count = (size / COLUMNS_PER_THREAD).clamp(1, threads.count().min(MOST_THREADS));
    let parts = threads.try_map(0..count, |index| Part::copy(matrix, unit, index, count))?;
    let orders = Orders { column: 0, vectors: Buffer::zeros(3 * padded)? };
    let work = |orders: &Orders, part: &mut Part| Arch::new().dispatch(Pass { orders, part });
    Team::run(orders, parts, &work, threads, |team| {
        Arch::new().dispatch(Leader { team, size, count, task })
    })
}

/// Subtract uwᵀ + wuᵀ from the matrix from `column` on, and then multiply it by v.
struct Orders {
    column: usize,
    /// u, w and v.
    vectors: Buffer,
}

/// One thread's strips, which are dealt out in turn so that all threads run out together.
struct Part {
    tiles: Buffer,
    /// The first column of each strip, and its first tile.
    strips: Vec<(usize, usize)>,
    /// What the strips add to the product.
    image: Buffer,
}

impl Part {
    fn copy(matrix: MatRef<'_, f64>, unit: f64, index: usize, count: usize) -> Result<Self> {
        let (size, scale) = (matrix.nrows(), unit.recip());
        let (mut strips, mut total) = (Vec::new(), 0);
        for first in (index * SIDE..size).step_by(count * SIDE) {
            strips.push((first, total));
            total += (size - first).div_ceil(SIDE);
        }
        let mut entries = Buffer::zeros(total * SIDE * SIDE)?;
        let tiles: &mut [Tile] = bytemuck::cast_slice_mut(&mut entries);
        for &(first, start) in &strips {
            for column in first..size.min(first + SIDE) {
                let (above, below) =
                    (matrix.get(column, first..column), matrix.get(column.., column));
                let mut set = |row: usize, value| {
                    tiles[start + row / SIDE][column % SIDE][row % SIDE] =
                        reflector::flushed(value * scale);
                };
                above.iter().zip(0..).for_each(|(value, row)| set(row, value));
                below.iter().zip(column - first..).for_each(|(value, row)| set(row, value));
            }
        }
        Ok(Self { tiles: entries, strips, image: Buffer::zeros(size.next_multiple_of(SIDE))? })
    }
}

struct Leader<'a, 'b> {
    team: &'a Team<'b, Orders, Part>,
    size: usize,
    count: usize,
    task: &'a Task,
}

impl WithSimd for Leader<'_, '_> {
    type Output = Result<(Vec<f64>, Vec<f64>, Reflectors)>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { team, size, count, task } = self;
        let padded = size.next_multiple_of(SIDE);
        let mut reflectors = Reflectors::packed(size)?;
        let (mut diagonal, mut subdiagonal) = (Vec::with_capacity(size), Vec::with_capacity(size));
        // The latest reflector, the matrix's product with it, and the column to be cleared next.
        let mut vectors = Buffer::zeros(3 * padded)?;
        for column in 0..size {
            let (strip, lane) = (column / SIDE, column % SIDE);
            let rest = size - column;
            if lane == 0 {
                task.advance((rest.pow(3) - rest.saturating_sub(SIDE).pow(3)) as f64)?;
                if rest < 2 * COLUMNS_PER_THREAD {
                    team.dismiss();
                }
            }
            let [v, w, next] = three_from(&mut vectors, column - lane);
            w.fill(0.0);
            team.collect(
                #[inline(always)]
                |index, part| {
                    add_multiple(simd, w, 1.0, &part.image[column - lane..]);
                    if index == strip % count {
                        let tiles: &[Tile] = bytemuck::cast_slice(&part.tiles);
                        let tiles = &tiles[part.strips[strip / count].1..];
                        let rows = next.as_chunks_mut().0.iter_mut();
                        rows.zip(tiles).for_each(|(rows, tile)| *rows = tile[lane]);
                    }
                },
            );
            w[..lane].fill(0.0);
            add_multiple(simd, w, -0.5 * dot(simd, v, w), v);
            add_multiple(simd, next, -w[lane], v);
            add_multiple(simd, next, -v[lane], w);
            diagonal.push(next[lane]);
            next[..=lane].fill(0.0);
            if rest == 1 {
                break;
            }
            subdiagonal.push(reflector::make(simd, &mut next[lane + 1..]));
            reflectors.column_mut(column).copy_from_slice(&next[lane + 1..][..rest - 1]);
            team.order(|orders| {
                orders.column = column + 1;
                let copies = three_from(&mut orders.vectors, column - lane).into_iter();
                copies.zip([&*v, w, next]).for_each(|(copy, vector)| copy.copy_from_slice(vector));
            });
            v.copy_from_slice(next);
        }
        Ok((diagonal, subdiagonal, reflectors))
    }
}

/// Three vectors that lie end to end, each from `row` on.
#[inline(always)]
fn three_from(vectors: &mut [f64], row: usize) -> [&mut [f64]; 3] {
    let mut vectors = vectors.chunks_exact_mut(vectors.len() / 3);
    std::array::from_fn(|_| &mut vectors.next().expect("there are three")[row..])
}

struct Pass<'a> {
    orders: &'a Orders,
    part: &'a mut Part,
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { orders: Orders { column, vectors }, part: Part { tiles, strips, image } } = self;
        let (padded, start) = (image.len(), column - column % SIDE);
        let tiles: &mut [Tile] = bytemuck::cast_slice_mut(tiles);
        let strips = &strips[strips.partition_point(|&(first, _)| first < start)..];
        image[start..].fill(0.0);
        for index in 0..strips.len() {
            // Going back and forth, a pass starts on the strips that the last one left in cache.
            let (first, tile) =
                strips[if column % 2 == 0 { index } else { strips.len() - 1 - index }];
            let from = |index: usize| vectors[index * padded..][first..padded].as_chunks().0;
            let image = image[first..].as_chunks_mut().0;
            update_and_multiply(simd, &mut tiles[tile..], [from(0), from(1), from(2)], image);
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
