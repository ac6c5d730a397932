//! Householder reflectors, kept as the v of I − vvᵀ.

use pulp::Simd;
use qkernel_runtime::{Buffer, OutOfMemory};

use super::simd::{add_multiple, dot};

/// Against a matrix scaled to 1 this is nothing, and dropping it avoids slow subnormal numbers.
const NEGLIGIBLE: f64 = 1e-60;

/// A reflector of a reduction has at least this many zeros stored above its first row.
pub const HEADROOM: usize = 8;

#[inline(always)]
pub fn flushed(entry: f64) -> f64 {
    if entry.abs() < NEGLIGIBLE { 0.0 } else { entry }
}

/// Turns `x` into the reflector that maps it onto its first axis, and returns where it lands.
#[inline(always)]
pub fn make<S: Simd>(simd: S, x: &mut [f64]) -> f64 {
    let (first, squares) = (x[0], dot(simd, x, x));
    if squares < NEGLIGIBLE * NEGLIGIBLE {
        x.fill(0.0);
        return first;
    }
    let image = -squares.sqrt().copysign(first);
    let scale = (squares - first * image).sqrt().recip();
    x[0] = first - image;
    let (whole, rest) = S::as_mut_simd_f64s(x);
    for entries in whole {
        *entries = simd.mul_f64s(*entries, simd.splat_f64s(scale));
    }
    rest.iter_mut().for_each(|entry| *entry *= scale);
    image
}

#[inline(always)]
pub fn apply<S: Simd>(simd: S, reflector: &[f64], vector: &mut [f64]) {
    add_multiple(simd, vector, -dot(simd, reflector, vector), reflector);
}

/// The reflectors that reduce a matrix to a band. That of column j starts at row j + `width`.
pub struct Reflectors {
    entries: Buffer,
    /// Where row 0 of each reflector is, or would be.
    origins: Vec<usize>,
    size: usize,
    width: usize,
}

impl Reflectors {
    /// Those that were left in the columns of a matrix, which are `stride` apart.
    pub fn in_columns(entries: Buffer, stride: usize, size: usize, width: usize) -> Self {
        let origins = (0..size.saturating_sub(width)).map(|index| index * stride).collect();
        Self { entries, origins, size, width }
    }

    /// Room for those that lead to a tridiagonal matrix.
    pub fn packed(size: usize) -> Result<Self, OutOfMemory> {
        let (mut origins, mut end) = (Vec::with_capacity(size), 0);
        for top in 1..size {
            origins.push(end - top.saturating_sub(HEADROOM));
            end = origins[top - 1] + size;
        }
        Ok(Self { entries: Buffer::zeros(end)?, origins, size, width: 1 })
    }

    /// The first row of each reflector.
    pub fn tops(&self) -> std::ops::Range<usize> {
        self.width..self.size
    }

    /// The reflector that starts at row `top`, from `row` on.
    #[inline(always)]
    pub fn starting_at(&self, top: usize, row: usize) -> &[f64] {
        &self.entries[self.origins[top - self.width]..][row..self.size]
    }

    pub fn column_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.entries[self.origins[column]..][column + self.width..self.size]
    }

    /// Takes `vectors`, laid end to end, from the matrix's basis to the band's.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, vectors: &mut [f64]) {
        for top in self.tops() {
            for vector in vectors.chunks_exact_mut(self.size) {
                apply(simd, self.starting_at(top, top), &mut vector[top..]);
            }
        }
    }
}
