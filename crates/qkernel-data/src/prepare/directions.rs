//! The directions along which centred rows vary most.

use faer::{Mat, MatMut, MatRef};
use ndarray::{ArrayView2, Axis, aview1};
use qkernel_runtime::{Threads, zeros};

use super::linalg::{add_outer_products, add_product, leading_eigenpairs};
use super::rows::{CHUNK, for_each_row, map_shares};
use crate::error::Result;

/// Squaring the data leaves an eigenvalue this far below the largest only ten good digits.
const TRUSTED: f64 = 1e-6;

/// Maps a row to (row − `mean`)·`factor`.
#[derive(Clone, Copy)]
pub(super) struct Centring<'a> {
    pub mean: &'a [f64],
    pub factor: f64,
}

impl Centring<'_> {
    /// The centred rows of `x` as the columns of a matrix in `buffer`, which grows if it must.
    pub fn samples<'b>(self, x: ArrayView2<f64>, buffer: &'b mut Vec<f64>) -> MatMut<'b, f64> {
        if buffer.len() < x.len() {
            *buffer = vec![0.0; x.len()];
        }
        let mut samples = buffer.chunks_exact_mut(x.ncols());
        for_each_row(
            &x,
            #[inline(always)]
            |row| {
                let sample = samples.next().expect("there is room for every row");
                for ((centred, value), mean) in sample.iter_mut().zip(row).zip(self.mean) {
                    *centred = (value - mean) * self.factor;
                }
            },
        );
        MatMut::from_column_major_slice_mut(&mut buffer[..x.len()], x.ncols(), x.nrows())
    }
}

/// Unit vectors, one after another, and the sums of squares along each and in all.
#[derive(Default)]
pub(super) struct Directions {
    pub vectors: Vec<f64>,
    pub squares: Vec<f64>,
    pub total: f64,
}

impl Directions {
    /// The leading `count` directions, or fewer if the rank is lower.
    ///
    /// An eigensolver sees the squares of the data, and so loses directions that are far weaker
    /// than the first. They are found in further rounds, from what the stronger ones leave.
    pub fn of(
        x: ArrayView2<f64>,
        centring: Centring,
        count: usize,
        threads: Threads,
    ) -> Result<Self> {
        let (rows, columns) = x.dim();
        let mut found = Self::strong(x, centring, count, 0.0, threads)?;
        if found.squares.len() == count || found.squares.is_empty() {
            return Ok(found);
        }
        let noise = found.total * (f64::EPSILON * (100 + columns.min(rows)) as f64).powi(2);
        let unchanged = Centring { mean: &vec![0.0; columns], factor: 1.0 };
        let mut rest = zeros(x.len())?;
        centring.samples(x, &mut rest);
        while found.squares.len() < count {
            found.remove_from(MatMut::from_column_major_slice_mut(&mut rest, columns, rows));
            let rest = ArrayView2::from_shape(x.dim(), &rest).expect("it is a copy of the rows");
            let weaker =
                Self::strong(rest, unchanged, count - found.squares.len(), noise, threads)?;
            if weaker.squares.is_empty() {
                break;
            }
            found.vectors.extend(weaker.vectors);
            found.squares.extend(weaker.squares);
        }
        Ok(found)
    }

    /// Those of the leading `count` directions that one eigenproblem gives accurately.
    fn strong(
        x: ArrayView2<f64>,
        centring: Centring,
        count: usize,
        noise: f64,
        threads: Threads,
    ) -> Result<Self> {
        let (rows, columns) = x.dim();
        let (side, wide) = (rows.min(columns), rows < columns);
        // With fewer rows than columns, the rows' inner products make the smaller eigenproblem.
        let strips = || {
            x.axis_chunks_iter(Axis(1), CHUNK)
                .zip(centring.mean.chunks(CHUNK).map(|mean| Centring { mean, ..centring }))
        };
        let sums = if wide {
            threads.map(0..threads.count(), |thread| {
                let (mut sum, mut buffer) = (Mat::zeros(side, side), Vec::new());
                for (strip, centring) in strips().skip(thread).step_by(threads.count()) {
                    add_outer_products(
                        sum.as_mut(),
                        centring.samples(strip, &mut buffer).as_ref().transpose(),
                    );
                }
                sum
            })
        } else {
            map_shares(&x, threads, |share| {
                let (mut sum, mut buffer) = (Mat::zeros(side, side), Vec::new());
                for chunk in share.axis_chunks_iter(Axis(0), CHUNK) {
                    add_outer_products(sum.as_mut(), centring.samples(chunk, &mut buffer).as_ref());
                }
                sum
            })
        };
        let sum = sums
            .into_iter()
            .reduce(|mut sum, part| {
                sum += part;
                sum
            })
            .expect("there is a row");
        let total = (0..side).map(|i| sum[(i, i)]).sum();
        if total <= noise {
            return Ok(Self::default());
        }

        let (squares, mut found) = leading_eigenpairs(sum, count, |top| noise.max(TRUSTED * top))?;
        if wide {
            // Those eigenvectors weigh the rows, and the weighted sums are the directions.
            let weights = std::mem::replace(&mut found, Mat::zeros(columns, squares.len()));
            let mut buffer = Vec::new();
            for (index, (strip, centring)) in strips().enumerate() {
                let part = found.subrows_mut(index * CHUNK, strip.ncols());
                add_product(
                    part,
                    1.0,
                    centring.samples(strip, &mut buffer).as_ref(),
                    weights.as_ref(),
                );
            }
        }
        let mut vectors = Vec::with_capacity(columns * squares.len());
        for vector in (0..squares.len()).map(|index| aview1(found.col_as_slice(index))) {
            vectors.extend(&vector / vector.dot(&vector).sqrt());
        }
        Ok(Self { vectors, squares, total })
    }

    /// Projects these directions out of every column of `samples`.
    fn remove_from(&self, mut samples: MatMut<f64>) {
        let vectors =
            MatRef::from_column_major_slice(&self.vectors, samples.nrows(), self.squares.len());
        // The second pass removes what rounding left in the first.
        for _ in 0..2 {
            let mut scores = Mat::zeros(vectors.ncols(), samples.ncols());
            add_product(scores.as_mut(), 1.0, vectors.transpose(), samples.as_ref());
            add_product(samples.as_mut(), -1.0, vectors, scores.as_ref());
        }
    }
}
