//! Where an engine writes its results.

use std::sync::{Mutex, MutexGuard, PoisonError};

use num_complex::Complex64;

use super::problem::Problem;
use crate::simd::prefetch;

/// Lets threads write at once, each holding one row at a time.
pub(crate) struct Output<'a> {
    planes: Vec<Vec<Mutex<&'a mut [f64]>>>,
    /// Where the first plane lies, for hints to the cache.
    address: usize,
    width: usize,
    symmetric: bool,
    /// The sample of the first row.
    first_row: usize,
}

/// The samples of a tile. In a triangle, the pairs (i, j) with j ≤ i count.
#[derive(Clone, Copy)]
pub(crate) struct Samples<'a> {
    pub rows: &'a [usize],
    pub columns: &'a [usize],
    pub triangle: bool,
}

impl<'a> Output<'a> {
    /// `planes` has the entries of `problem`, or the real and the imaginary parts of its overlaps.
    pub fn new(problem: &Problem, planes: &'a mut [Vec<f64>]) -> Self {
        let (width, symmetric) = (problem.shape().1, problem.symmetric);
        let address = planes[0].as_ptr().addr();
        let rows =
            |plane: &'a mut Vec<f64>| plane.chunks_exact_mut(width).map(Mutex::new).collect();
        let first_row = if symmetric { 0 } else { problem.first_row };
        Self { planes: planes.iter_mut().map(rows).collect(), address, width, symmetric, first_row }
    }

    fn row(&self, plane: usize, sample: usize) -> MutexGuard<'_, &'a mut [f64]> {
        self.planes[plane][sample - self.first_row].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks for the entries that will be set a few rows later. Taking a lock waits for every write
    /// before it, so otherwise each row would wait for memory.
    fn prefetch(&self, later_rows: &[usize], columns: &[usize]) {
        let Some(sample) = later_rows.get(2) else { return };
        let row = std::ptr::without_provenance::<f64>(self.address)
            .wrapping_add((sample - self.first_row) * self.width);
        columns.iter().step_by(8).for_each(|&column| prefetch(row.wrapping_add(column)));
    }

    /// `values` has a row of `samples.columns.len()` entries for each row of the tile.
    pub fn set(&self, samples: Samples, values: &[f64]) {
        let Samples { rows, columns, triangle } = samples;
        for (i, (&sample, values)) in
            rows.iter().zip(values.chunks_exact(columns.len())).enumerate()
        {
            self.prefetch(&rows[i..], columns);
            let (mut row, len) =
                (self.row(0, sample), if triangle { i + 1 } else { columns.len() });
            columns[..len]
                .iter()
                .zip(values)
                .for_each(|(&column, value)| row[column] = value.min(1.0));
        }
        for (j, &sample) in columns.iter().enumerate().filter(|_| self.symmetric) {
            self.prefetch(&columns[j..], rows);
            let (mut row, first) = (self.row(0, sample), if triangle { j } else { 0 });
            let down = rows[first..]
                .iter()
                .zip(values[first * columns.len() + j..].iter().step_by(columns.len()));
            down.for_each(|(&column, value)| row[column] = value.min(1.0));
        }
    }

    /// `read` fills in the overlaps of one row with as many columns as it is given room for.
    ///
    /// Partial overlaps are added, and whole ones squared. The samples must be in their original
    /// order, so that partial ones land in the lower triangle.
    pub fn write_overlaps(&self, samples: Samples, read: &dyn Fn(usize, &mut [Complex64])) {
        let summed = self.planes.len() == 2;
        let (first, width) = (samples.columns[0], samples.columns.len());
        let mut overlaps = vec![Complex64::ZERO; width];
        let mut values = vec![0.0; if summed { 0 } else { samples.rows.len() * width }];
        for (i, &sample) in samples.rows.iter().enumerate() {
            let overlaps = &mut overlaps[..if samples.triangle { i + 1 } else { width }];
            read(i, overlaps);
            if summed {
                let (mut re, mut im) = (self.row(0, sample), self.row(1, sample));
                for ((re, im), overlap) in
                    re[first..].iter_mut().zip(&mut im[first..]).zip(overlaps)
                {
                    (*re, *im) = (*re + overlap.re, *im + overlap.im);
                }
            } else {
                values[i * width..]
                    .iter_mut()
                    .zip(overlaps)
                    .for_each(|(value, z)| *value = z.norm_sqr());
            }
        }
        if !summed {
            self.set(samples, &values);
        }
    }
}
