//! The directions along which centred rows vary most.

use ndarray::{Array2, ArrayRef2, ArrayView2, ArrayViewMut2, Axis, ShapeBuilder};
use qkernel_runtime::Threads;
use qkernel_spectra::linalg::{add_outer_products, add_product, zeros};

use super::lanczos;
use super::rows::{CHUNK, for_each_run, for_runs};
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
    /// The centred rows of `x` in `buffer`, which grows if it must.
    pub fn apply<'b>(self, x: ArrayView2<f64>, buffer: &'b mut Vec<f64>) -> ArrayViewMut2<'b, f64> {
        if buffer.len() < x.len() {
            *buffer = vec![0.0; x.len()];
        }
        let (mean, mut rest) = (for_runs(self.mean), &mut buffer[..]);
        for_each_run(
            &x,
            #[inline(always)]
            |run| {
                let centred = rest.split_off_mut(..run.len()).expect("there is room for every row");
                for ((centred, value), mean) in centred.iter_mut().zip(run).zip(&mean) {
                    *centred = (value - mean) * self.factor;
                }
            },
        );
        ArrayViewMut2::from_shape(x.dim(), buffer).expect("there is room for every row")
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
        let mut buffer = qkernel_runtime::zeros(x.len())?;
        let mut rest = centring.apply(x, &mut buffer);
        while found.squares.len() < count {
            found.remove_from(&mut rest);
            let weaker =
                Self::strong(rest.view(), unchanged, count - found.squares.len(), noise, threads)?;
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
        let sums = threads.try_map(0..threads.count(), |thread| -> Result<_> {
            let (mut sum, mut buffer) = (zeros(side, side)?.reversed_axes(), Vec::new());
            // A fresh page that is read before it is written interrupts every other thread.
            sum.fill(0.0);
            if wide {
                for (strip, centring) in strips().skip(thread).step_by(threads.count()) {
                    add_outer_products(&mut sum, &centring.apply(strip, &mut buffer));
                }
            } else {
                let chunks = x.axis_chunks_iter(Axis(0), CHUNK);
                for chunk in chunks.skip(thread).step_by(threads.count()) {
                    add_outer_products(&mut sum, &centring.apply(chunk, &mut buffer).t());
                }
            }
            Ok(sum)
        })?;
        let sum = sums.into_iter().reduce(|sum, part| sum + part).expect("there is a thread");
        let total = sum.diag().sum();
        if total <= noise {
            return Ok(Self::default());
        }

        let floor = |top: f64| noise.max(TRUSTED * top);
        let (squares, mut found) = lanczos::leading(&sum, count, &floor, threads)?;
        if wide {
            // Those eigenvectors weigh the rows, and the weighted sums are the directions.
            let weights =
                std::mem::replace(&mut found, Array2::zeros((columns, squares.len()).f()));
            let mut buffer = Vec::new();
            for (mut part, (strip, centring)) in
                found.axis_chunks_iter_mut(Axis(0), CHUNK).zip(strips())
            {
                add_product(&mut part, 1.0, &centring.apply(strip, &mut buffer).t(), &weights);
            }
        }
        let mut vectors = Vec::with_capacity(found.len());
        for vector in found.columns() {
            vectors.extend(&vector / vector.dot(&vector).sqrt());
        }
        Ok(Self { vectors, squares, total })
    }

    /// Projects these directions out of every one of `rows`.
    fn remove_from(&self, rows: &mut ArrayRef2<f64>) {
        let vectors = ArrayView2::from_shape((self.squares.len(), rows.ncols()), &self.vectors);
        let vectors = vectors.expect("there is a vector for each sum of squares");
        // The second pass removes what rounding left in the first.
        for _ in 0..2 {
            let mut scores = Array2::zeros((rows.nrows(), vectors.nrows()));
            add_product(&mut scores, 1.0, rows, &vectors.t());
            add_product(rows, -1.0, &scores, &vectors);
        }
    }
}
