//! From a full matrix to a band, one panel of columns at a time.
//!
//! A panel's reflectors are applied together, so nearly all the work is matrix products. Only the
//! lower triangle is kept, and the whole of the square blocks on the diagonal.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_unit_lower_triangular_in_place;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::{Buffer, Task, Threads};

use super::band::{Band, WIDTH};
use super::dense::product;
use super::reflector::{self, Reflectors};
use crate::error::Result;

/// Threads take strips of this many rows or columns. It is a multiple of the band's width.
const STRIP: usize = 3 * WIDTH;

/// A band similar to `matrix`/`unit`, and the way there.
pub fn reduce(
    matrix: MatRef<'_, f64>,
    unit: f64,
    threads: Threads,
    task: &Task,
) -> Result<(Band, Reflectors)> {
    let mut panels = Panels::copy(matrix, unit, threads)?;
    let size = panels.size;
    let mut band = Band::zeros(size);
    for first in (0..size).step_by(WIDTH) {
        task.advance((3 * WIDTH) as f64 * ((size - first) as f64).powi(2))?;
        Arch::new().dispatch(Factor { panels: &mut panels, first, band: &mut band });
        if first + WIDTH < size {
            panels.update_rest(first, threads);
        }
    }
    Ok((band, Reflectors::in_columns(panels.entries, panels.stride, size, WIDTH)))
}

/// A matrix whose column j holds, from row j + `WIDTH` on, the reflector that cleared it.
struct Panels {
    entries: Buffer,
    size: usize,
    stride: usize,
}

impl Panels {
    fn copy(matrix: MatRef<'_, f64>, unit: f64, threads: Threads) -> Result<Self> {
        let (size, scale) = (matrix.nrows(), unit.recip());
        let scaled = |value: &f64| reflector::flushed(value * scale);
        // An odd number of cache lines keeps neighbouring columns in different cache sets.
        let stride = size.next_multiple_of(8) | 8;
        let mut entries = Buffer::zeros(stride * size)?;
        let strips = entries.chunks_mut(STRIP * stride).zip((0..size).step_by(STRIP));
        threads.for_each(strips, |(strip, first)| {
            for (column, index) in strip.chunks_exact_mut(stride).zip(first..) {
                let (above, below) = (matrix.get(index, first..index), matrix.get(index.., index));
                column[first..]
                    .iter_mut()
                    .zip(above.iter())
                    .for_each(|(entry, value)| *entry = scaled(value));
                column[index..]
                    .iter_mut()
                    .zip(below.iter())
                    .for_each(|(entry, value)| *entry = scaled(value));
            }
        });
        Ok(Self { entries, size, stride })
    }

    /// Moves the panel at column `first` into `band`, and leaves its reflectors in its place.
    #[inline(always)]
    fn factor<S: Simd>(&mut self, simd: S, first: usize, band: &mut Band) {
        let (size, stride) = (self.size, self.stride);
        let end = size.min(first + WIDTH);
        for index in first..end {
            let (column, later) = self.entries[index * stride..end * stride].split_at_mut(stride);
            let top = size.min(index + WIDTH);
            (index..top).for_each(|row| band.set(row, index, column[row]));
            column[index..top].fill(0.0);
            if top < size {
                let v = &mut column[top..size];
                band.set(top, index, reflector::make(simd, v));
                for column in later.chunks_exact_mut(stride) {
                    reflector::apply(simd, v, &mut column[top..size]);
                }
            }
        }
    }

    /// Replaces the matrix A after the panel by QᵀAQ = A − VWᵀ − WVᵀ, for Q = I − VTVᵀ.
    fn update_rest(&mut self, first: usize, threads: Threads) {
        let (start, rest) = (first + WIDTH, self.size - first - WIDTH);
        let (entries, size) = (&mut self.entries, self.size);
        let whole =
            MatMut::from_column_major_slice_with_stride_mut(entries, size, size, self.stride);
        let (panel, matrix) =
            whole.submatrix_mut(start, first, rest, WIDTH + rest).split_at_col_mut(WIDTH);
        let v = panel.as_ref();
        let u = times_factor(v);
        let strips: Vec<_> = (start / STRIP..size.div_ceil(STRIP))
            .map(|strip| (strip * STRIP).max(start) - start..size.min((strip + 1) * STRIP) - start)
            .collect();

        // [V W V]: its first two thirds times its last two, transposed, is the whole update.
        let mut sides = Mat::zeros(rest, 3 * WIDTH);
        sides.subcols_mut(0, WIDTH).copy_from(v);
        sides.subcols_mut(2 * WIDTH, WIDTH).copy_from(v);
        let mut w = sides.subcols_mut(WIDTH, WIDTH);
        threads.for_each(split_rows(w.as_mut(), &strips), |(mut image, rows)| {
            let (lower, u) = (matrix.as_ref(), u.as_ref());
            let (left, below) =
                (lower.get(rows.clone(), ..rows.end), lower.get(rows.end.., rows.clone()));
            matmul(image.as_mut(), Accum::Replace, left, u.get(..rows.end, ..), 1.0, Par::Seq);
            matmul(image, Accum::Add, below.transpose(), u.get(rows.end.., ..), 1.0, Par::Seq);
        });
        let inner = product(u.transpose(), w.as_ref(), Par::Seq);
        matmul(w, Accum::Add, v, inner.as_ref(), -0.5, Par::Seq);

        threads.for_each(split_rows(matrix.transpose_mut(), &strips), |(strip, columns)| {
            let lower = strip.transpose_mut().get_mut(columns.start.., ..);
            let (left, right) =
                (sides.get(columns.start.., ..2 * WIDTH), sides.get(columns, WIDTH..));
            matmul(lower, Accum::Add, left, right.transpose(), -1.0, Par::Seq);
        });
    }
}

struct Factor<'a> {
    panels: &'a mut Panels,
    first: usize,
    band: &'a mut Band,
}

impl WithSimd for Factor<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.panels.factor(simd, self.first, self.band);
    }
}

/// VT, for the triangular T that makes the product of the reflectors in `v` equal to I − VTVᵀ.
///
/// The inverse of T is the identity plus the part of VᵀV above the diagonal.
fn times_factor(v: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = v.to_owned();
    let overlaps = product(v.transpose(), v, Par::Seq);
    solve_unit_lower_triangular_in_place(
        overlaps.as_ref(),
        result.as_mut().transpose_mut(),
        Par::Seq,
    );
    result
}

/// Cuts `matrix` into the consecutive `strips` of rows.
fn split_rows<'a>(
    mut matrix: MatMut<'a, f64>,
    strips: &[Range<usize>],
) -> Vec<(MatMut<'a, f64>, Range<usize>)> {
    let mut parts = Vec::with_capacity(strips.len());
    for rows in strips {
        let (part, rest) = matrix.split_at_row_mut(rows.len());
        parts.push((part, rows.clone()));
        matrix = rest;
    }
    parts
}
