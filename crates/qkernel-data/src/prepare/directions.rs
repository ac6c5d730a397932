//! The directions along which centred rows vary most.

use ndarray::{Array2, ArrayRef2, ArrayView2};
use qkernel_linalg::add_product;
use qkernel_runtime::Threads;

use super::rows::Centring;
use super::scatter;
use crate::error::Result;

/// Squaring the data leaves an eigenvalue this far below the largest only ten good digits.
const TRUSTED: f64 = 1e-6;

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
        let (mut rest, _) = centring.of_all(x, threads)?;
        while found.squares.len() < count {
            found.remove_from(&mut rest);
            if rest.fold(0.0, |sum, value| sum + value * value) <= noise {
                break;
            }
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
        let ((mut squares, found), total) = scatter::leading(x, centring, count, threads)?;
        let floor = noise.max(TRUSTED * squares[0]);
        squares.retain(|&square| square > floor);
        let mut vectors = Vec::with_capacity(found.len());
        for vector in found.columns().into_iter().take(squares.len()) {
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
