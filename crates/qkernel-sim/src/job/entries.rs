//! The matrix as it fills up. Entries start at 0, so the results of disjoint pieces simply add.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ndarray::{Array2, s};
use num_complex::Complex64;
use qkernel_runtime::zeros;

use super::problem::Problem;
use crate::error::Result;
use crate::map::Measure;
use crate::simd::prefetch;

pub(super) struct Entries {
    shape: (usize, usize),
    symmetric: bool,
    /// The sample of the first row.
    first_row: usize,
    /// Finished entries, or the real and then the imaginary parts of partial overlaps.
    pub planes: Vec<Vec<f64>>,
    /// The largest angle between a state that has been used and its exact one.
    pub state_error: f64,
    /// Whether only the lower triangle can be relied on.
    pub lower_only: bool,
}

impl Entries {
    pub fn new(problem: &Problem, summed: bool) -> Result<Self> {
        let (shape, symmetric) = (problem.shape(), problem.symmetric);
        let planes = (0..1 + usize::from(summed))
            .map(|_| zeros(shape.0 * shape.1))
            .collect::<Result<_, _>>()?;
        let first_row = if symmetric { 0 } else { problem.first_row };
        Ok(Self { shape, symmetric, first_row, planes, state_error: 0.0, lower_only: summed })
    }

    /// For each row, the part of a plane that determines the rest.
    pub fn essential(&self) -> impl Iterator<Item = Range<usize>> + Clone + use<> {
        let ((rows, columns), symmetric) = (self.shape, self.symmetric);
        (0..rows).map(move |row| {
            row * columns..row * columns + if symmetric { row + 1 } else { columns }
        })
    }

    pub fn writer(&mut self) -> Writer<'_> {
        let (width, address) = (self.shape.1, self.planes[0].as_ptr().addr());
        let planes = self
            .planes
            .iter_mut()
            .map(|plane| plane.chunks_exact_mut(width).map(Mutex::new).collect());
        let (symmetric, first_row) = (self.symmetric, self.first_row);
        Writer { planes: planes.collect(), address, width, symmetric, first_row }
    }

    pub fn finish(mut self, measure: &Measure) -> Array2<f64> {
        let essential = self.essential();
        if let [re, im] = &mut self.planes[..] {
            for row in essential {
                let overlaps = re[row.clone()].iter_mut().zip(&im[row]);
                overlaps.for_each(|(re, im)| *re = (*re * *re + im * im).min(1.0));
            }
        }
        let mut matrix = Array2::from_shape_vec(self.shape, self.planes.swap_remove(0))
            .expect("the lengths match");
        if self.symmetric && self.lower_only {
            mirror_lower_triangle(&mut matrix);
        }
        if self.symmetric && !matches!(measure, Measure::Biased { .. }) {
            matrix.diag_mut().fill(1.0);
        }
        matrix
    }
}

pub(crate) fn mirror_lower_triangle(matrix: &mut Array2<f64>) {
    const BAND: usize = 32;
    let size = matrix.nrows();
    for start in (0..size).step_by(BAND) {
        let band = start..size.min(start + BAND);
        let (mut above, beside) =
            matrix.multi_slice_mut((s![..start, band.clone()], s![band.clone(), ..start]));
        above.assign(&beside.t());
        for (i, j) in band.flat_map(|i| (start..i).map(move |j| (i, j))) {
            matrix[[j, i]] = matrix[[i, j]];
        }
    }
}

/// Lets threads write at once, each holding one row at a time.
pub(super) struct Writer<'a> {
    planes: Vec<Vec<Mutex<&'a mut [f64]>>>,
    /// Where the first plane lies, for hints to the cache.
    address: usize,
    width: usize,
    symmetric: bool,
    first_row: usize,
}

/// The samples of a tile. In a triangle, the pairs (i, j) with j ≤ i count.
#[derive(Clone, Copy)]
pub(super) struct Region<'a> {
    pub rows: &'a [usize],
    pub columns: &'a [usize],
    pub triangle: bool,
}

impl<'a> Writer<'a> {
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

    /// `values` has a row of `region.columns.len()` entries for each row of the region.
    pub fn set(&self, region: Region, values: &[f64]) {
        let Region { rows, columns, triangle } = region;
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

    /// Partial overlaps are added, and whole ones squared. The samples must be in their original
    /// order, so that partial ones land in the lower triangle.
    pub fn write_overlaps(&self, region: Region, read: &dyn Fn(usize, &mut [Complex64])) {
        let (summed, width, first) =
            (self.planes.len() == 2, region.columns.len(), region.columns[0]);
        let mut overlaps = vec![Complex64::ZERO; width];
        let mut values = vec![0.0; if summed { 0 } else { region.rows.len() * width }];
        for (i, &sample) in region.rows.iter().enumerate() {
            let overlaps = &mut overlaps[..if region.triangle { i + 1 } else { width }];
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
            self.set(region, &values);
        }
    }
}
