//! A symmetric matrix, borrowed if it is contiguous.

use std::borrow::Cow;

use ndarray::{Array2, ArrayRef2, ArrayView2};
use qkernel_runtime::{Threads, check::all_finite, ensure_fits, vectorised, with_threads};

use crate::arrays::zip_upper;
use crate::error::{LinalgError, Result};
use crate::{mirror_upper, product_on, zeros};

/// A tile fits in the second-level cache, and its lines are long enough to be prefetched.
const TILE: usize = 128;

/// Lines a power of two apart would compete for the same places in the cache.
const PITCH: usize = TILE + 8;

/// A square matrix that is taken to be symmetric, and so reads the same in either memory order.
pub struct Symmetric<'a> {
    entries: Cow<'a, [f64]>,
    size: usize,
    unit: f64,
    largest: f64,
    asymmetry: f64,
}

impl<'a> Symmetric<'a> {
    /// Surveys `gram`, which must be square and not empty.
    pub fn new(gram: &'a ArrayRef2<f64>) -> Result<Self> {
        let size = gram.nrows();
        let entries = match gram.as_slice().or_else(|| gram.t().to_slice()) {
            Some(entries) => Cow::Borrowed(entries),
            None => {
                ensure_fits(8.0 * gram.len() as f64, "a contiguous copy of the matrix")?;
                Cow::Owned(gram.as_standard_layout().into_owned().into_raw_vec_and_offset().0)
            }
        };
        let strips = with_threads(4.0 * entries.len() as f64, |threads| {
            threads.map((0..size).step_by(TILE), |first| survey_strip(&entries, size, first))
        });
        let [largest, asymmetry] = strips
            .into_iter()
            .fold([0, 0], |[a, b], [c, d]| [a.max(c), b.max(d)])
            .map(f64::from_bits);
        let unit = 2f64.powi(largest.log2().clamp(-1000.0, 1000.0) as i32);
        Ok(Self { entries, size, unit, largest, asymmetry })
    }

    /// The largest magnitude of an entry, if the matrix is symmetric.
    pub fn largest(&self) -> f64 {
        self.largest
    }

    /// The largest difference between mirrored entries. It is finite only if they all are.
    pub fn asymmetry(&self) -> f64 {
        self.asymmetry
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.size
    }

    /// One row, which is also that column.
    pub fn row(&self, index: usize) -> &[f64] {
        &self.entries[index * self.size..][..self.size]
    }

    /// The entries, stored by rows.
    pub fn view(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape((self.size, self.size), &self.entries).expect("it is square")
    }

    /// A power of two near the largest entry. Dividing by it is exact, and keeps squares in range.
    pub fn unit(&self) -> f64 {
        self.unit
    }

    /// The result of `work` for the index of each row, on the threads that a pass deserves.
    pub fn map_rows<R: Send>(&self, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
        with_threads(4.0 * self.entries.len() as f64, |threads| threads.map(0..self.size, &work))
    }

    /// The lower triangle, stored by columns, over `divisor`.
    pub fn lower(&self, divisor: f64) -> Result<Array2<f64>> {
        let mut upper = zeros(self.size, self.size)?;
        with_threads(4.0 * self.entries.len() as f64, |threads| {
            zip_upper(&mut upper, &self.view(), threads, move |new, old| *new = old / divisor);
        });
        Ok(upper.reversed_axes())
    }

    /// The exactly symmetric matrix `what`, whose rows `map` writes, given the index and that row
    /// of this one. It must treat an entry and its mirror image alike.
    ///
    /// This takes half the time of copying the matrix and then changing and checking the copy.
    pub fn map(
        &self,
        what: &'static str,
        map: impl Fn(usize, &[f64], &mut [f64]) + Sync,
    ) -> Result<Array2<f64>> {
        let mut mapped = zeros(self.size, self.size)?;
        let entries = mapped.as_slice_mut().expect("a new array is contiguous");
        with_threads(4.0 * entries.len() as f64, |threads| {
            let strips = entries.chunks_mut(TILE * self.size).zip((0..).step_by(TILE));
            threads.try_map(strips, |(strip, first)| {
                strip.chunks_exact_mut(self.size).zip(first..).try_for_each(|(new, index)| {
                    map(index, self.row(index), new);
                    if all_finite(new) { Ok(()) } else { Err(LinalgError::Overflow { what }) }
                })
            })
        })?;
        if self.asymmetry > 0.0 {
            mirror_upper(&mut mapped);
        }
        Ok(mapped)
    }

    /// The product of `vectors`, one in each row, and this matrix divided by its [unit](Self::unit).
    pub fn scaled_product(&self, vectors: &ArrayRef2<f64>, threads: Threads) -> Array2<f64> {
        product_on(&(vectors / self.unit), &self.view(), threads)
    }

    /// Refuses `what` unless `copies` matrices of this size fit in memory.
    pub fn ensure_room(&self, copies: f64, what: &str) -> Result<()> {
        let bytes = 8.0 * copies * self.entries.len() as f64;
        Ok(ensure_fits(bytes, format_args!("{what} of a matrix of {} rows", self.size))?)
    }
}

/// The largest entry and the largest asymmetry in `TILE` rows, from the diagonal on.
///
/// Both are the bits of a magnitude, which order as the numbers do, with NaN above them all.
/// At 1,000 to 4,000 rows this is 1.7 to 7 times as fast as ndarray's `Zip` over tiles.
fn survey_strip(entries: &[f64], size: usize, first: usize) -> [u64; 2] {
    vectorised!(|_| {
        let (mut largest, mut asymmetry) = (0, 0);
        let rows = TILE.min(size - first);
        let mut opposite = vec![0.0; PITCH * rows];
        for start in (first..size).step_by(TILE) {
            let columns = TILE.min(size - start);
            for column in 0..columns {
                let line = &entries[(start + column) * size + first..][..rows];
                opposite[column * PITCH..][..rows].copy_from_slice(line);
            }
            for row in 0..rows {
                let line = &entries[(first + row) * size + start..][..columns];
                for (value, mirrored) in line.iter().zip(opposite.chunks_exact(PITCH)) {
                    largest = largest.max(value.abs().to_bits());
                    asymmetry = asymmetry.max((value - mirrored[row]).abs().to_bits());
                }
            }
        }
        [largest, asymmetry]
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{everywhere, square};

    #[test]
    fn the_survey_finds_a_lone_entry_in_any_tile() {
        for place in [[0, 1], [127, 128], [130, 3], [5, 300], [300, 299]] {
            let mut gram = square(301, |i, j| f64::from(i == j));
            gram[place] = -4.0;
            let not_finite = gram.mapv(|entry| if entry < 0.0 { f64::NAN } else { entry });
            everywhere(|_| {
                let matrix = Symmetric::new(&gram).unwrap();
                assert_eq!((matrix.asymmetry(), matrix.row(300)[300]), (4.0, 1.0));
                assert!(Symmetric::new(&not_finite).unwrap().asymmetry().is_nan());
                assert_eq!(Symmetric::new(&(&gram + &gram.t())).unwrap().largest(), 4.0);
            });
        }
    }
}
