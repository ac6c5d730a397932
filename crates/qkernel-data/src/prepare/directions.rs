//! The directions along which centred rows vary most.

use ndarray::{Array2, ArrayRef2, ArrayView2};
use qkernel_linalg::{add_product, product};

use super::scatter;
use crate::error::Result;

/// Squaring the data leaves an eigenvalue this far below the largest only ten good digits.
const TRUSTED: f64 = 1e-6;

/// Unit vectors, one after another, and the sums of squares along each and in all.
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
    pub fn of(mut centred: Array2<f64>, count: usize) -> Result<Self> {
        let sum_of_squares = |x: &Array2<f64>| x.flatten().dot(&x.flatten());
        let total = sum_of_squares(&centred);
        let side = centred.nrows().min(centred.ncols());
        let noise = total * (f64::EPSILON * (100 + side) as f64).powi(2);
        let mut found = Self { vectors: Vec::new(), squares: Vec::new(), total };
        loop {
            let (mut squares, vectors) = scatter::leading(&centred, count - found.squares.len())?;
            let floor = noise.max(TRUSTED * squares[0]);
            squares.retain(|&square| square > floor);
            for (&square, vector) in squares.iter().zip(vectors.columns()) {
                found.squares.push(square);
                found.vectors.extend(&vector / vector.dot(&vector).sqrt());
            }
            if squares.is_empty() || found.squares.len() == count {
                return Ok(found);
            }
            found.remove_from(&mut centred);
            if sum_of_squares(&centred) <= noise {
                return Ok(found);
            }
        }
    }

    /// Projects these directions out of every one of `rows`.
    fn remove_from(&self, rows: &mut ArrayRef2<f64>) {
        let vectors = ArrayView2::from_shape((self.squares.len(), rows.ncols()), &self.vectors);
        let vectors = vectors.expect("there is a vector for each sum of squares");
        // The second pass removes what rounding left in the first.
        for _ in 0..2 {
            let scores = product(rows, &vectors.t());
            add_product(rows, -1.0, &scores, &vectors);
        }
    }
}
