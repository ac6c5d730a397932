//! The innermost product: one panel of states against another, summed in registers.
//!
//! A panel is a few *strips*. A strip has one line for each of [`DEPTH`] amplitudes, with a few
//! states side by side in it, after a first line that [`Multiplier::seal`] fills.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use super::real::Real;
use crate::simd::{prefetch, unrolled};

/// The amplitudes in a panel. A panel then fits the first-level cache.
pub(crate) const DEPTH: usize = 128;

/// Depths are padded to a multiple of this.
pub(crate) const TURN: usize = 4;

/// Whether the processor adds vectors on other units than it multiplies them on. Those of AMD do,
/// and they alone have SSE4a.
pub(crate) fn has_spare_adders() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("sse4a");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

#[derive(Clone, Copy)]
pub(crate) struct Multiplier<S, R> {
    simd: S,
    /// Whether every other column takes two amplitudes with one multiplication, by Winograd's
    /// (a + b′)(a′ + b) = ab + a′b′ + aa′ + bb′. Adders and multipliers are then both kept busy.
    winograd: bool,
    precision: PhantomData<R>,
}

impl<S: Simd, R: Real> Multiplier<S, R> {
    pub const LANES: usize = size_of::<R::Vector<S>>() / size_of::<R>();

    /// The vectors of left states, and the right states, whose sums the registers hold at once.
    const TILE: (usize, usize) = match size_of::<R::Vector<S>>() {
        64 => (2, 8),
        32 => (3, 4),
        _ => (4, 4),
    };

    /// The states in a strip and in a panel, and the numbers in each.
    pub const LINE: usize = if Self::LANES > Self::TILE.1 { Self::LANES } else { Self::TILE.1 };
    pub const WIDTH: usize = Self::TILE.0 * Self::LANES;
    pub const STRIP_LEN: usize = (1 + DEPTH) * Self::LINE;
    pub const LEN: usize = (1 + DEPTH) * Self::WIDTH;

    /// Winograd's form needs the registers of AVX-512, and single precision's bound does not cover it.
    const ALLOWS_WINOGRAD: bool = Self::LANES == 8 && size_of::<R>() == 8;

    #[inline(always)]
    pub fn new(simd: S, spare_adders: bool) -> Self {
        Self { simd, winograd: Self::ALLOWS_WINOGRAD && spare_adders, precision: PhantomData }
    }

    /// Puts each state's −Σ aa′ in the first line of its strip, if Winograd's form will need it.
    #[inline(always)]
    pub fn seal(self, strips: &mut [R], depth: usize) {
        let Self { simd, winograd, .. } = self;
        for strip in strips.chunks_exact_mut(Self::STRIP_LEN).filter(|_| winograd) {
            let (first, lines) = cast_slice_mut::<R, R::Vector<S>>(strip).split_at_mut(1);
            let zero = R::from_f64(0.0).splat(simd);
            let mut sums = [zero; 2];
            for &[a, b, c, d] in &lines.as_chunks::<TURN>().0[..depth.div_ceil(TURN)] {
                sums = [R::mul_add(simd, [a, b], sums[0]), R::mul_add(simd, [c, d], sums[1])];
            }
            first[0] = R::mul_add(simd, [R::from_f64(-1.0).splat(simd), R::sum(simd, sums)], zero);
        }
    }

    /// Adds the product of a panel and some `columns` of another, with a sign, to each of `squares`.
    /// Within a square the left states are adjacent. Columns are taken in whole tiles.
    #[inline(always)]
    pub fn add_columns(
        self,
        panels: [&[R]; 2],
        depth: usize,
        columns: Range<usize>,
        squares: &[(usize, f64)],
        sums: &mut [f64],
    ) {
        match Self::TILE {
            _ if Self::ALLOWS_WINOGRAD && self.winograd => {
                self.add_tiles::<2, 8, true>(panels, depth, columns, squares, sums)
            }
            (2, 8) => self.add_tiles::<2, 8, false>(panels, depth, columns, squares, sums),
            (3, 4) => self.add_tiles::<3, 4, false>(panels, depth, columns, squares, sums),
            _ => self.add_tiles::<4, 4, false>(panels, depth, columns, squares, sums),
        }
    }

    #[inline(always)]
    fn add_tiles<const M: usize, const N: usize, const WINOGRAD: bool>(
        self,
        [left, right]: [&[R]; 2],
        depth: usize,
        columns: Range<usize>,
        squares: &[(usize, f64)],
        sums: &mut [f64],
    ) {
        let (simd, per_line) = (self.simd, Self::LINE / Self::LANES);
        let left = cast_slice::<R, R::Vector<S>>(&left[..Self::LEN]);
        let load = |line: usize, m: usize| {
            left[(m / per_line * (1 + DEPTH) + line) * per_line + m % per_line]
        };
        for first in columns.step_by(N) {
            let strip = &right[first / Self::LINE * Self::STRIP_LEN + first % Self::LINE..];
            let strip = &strip[..DEPTH * Self::LINE + N];
            let place = |square: usize| (square * Self::WIDTH + first) * Self::WIDTH;
            let targets =
                [squares[0].0, squares[squares.len() - 1].0].map(|at| sums[place(at)..].as_ptr());
            let mut products = [[R::from_f64(0.0).splat(simd); M]; N];
            unrolled!(many n < N, unrolled!(m < M, if WINOGRAD && n % 2 == 1 {
                products[n][m] = R::sum(simd, [load(0, m), strip[n].splat(simd)]);
            }));
            let step = 1 + usize::from(WINOGRAD);
            for line in (0..depth.min(DEPTH).div_ceil(step)).map(|turn| 1 + step * turn) {
                // The sums lie beyond the near caches, so they are asked for half a tile ahead.
                let ahead = (line + DEPTH / 2) * N * Self::WIDTH / DEPTH;
                targets.iter().for_each(|target| prefetch(target.wrapping_add(ahead)));
                unrolled!(many n < N, {
                    let b = strip[line * Self::LINE + n].splat(simd);
                    unrolled!(m < M, {
                        let (a, sum) = (load(line, m), products[n][m]);
                        products[n][m] = if WINOGRAD {
                            let next_a = load(line + 1, m);
                            let next_b = strip[(line + 1) * Self::LINE + n].splat(simd);
                            if n % 2 == 1 {
                                let crossed = [R::sum(simd, [a, next_b]), R::sum(simd, [next_a, b])];
                                R::mul_add(simd, crossed, sum)
                            } else {
                                R::mul_add(simd, [next_a, next_b], R::mul_add(simd, [a, b], sum))
                            }
                        } else {
                            R::mul_add(simd, [a, b], sum)
                        };
                    });
                });
            }
            let stored = products;
            let products: &[R] = cast_slice(stored.as_flattened());
            for &(square, sign) in squares {
                let sums = &mut sums[place(square)..][..N * Self::WIDTH];
                for (sum, &product) in sums.iter_mut().zip(products) {
                    *sum += sign * product.into();
                }
            }
        }
    }
}
