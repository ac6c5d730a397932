//! Seeded data that the tests share.

use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Entries drawn uniformly from −1 to 1.
pub(crate) fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || random.random_range(-1.0..1.0))
}

/// Overlapping clusters in three dimensions, of which the first is about twice as large.
pub(crate) fn clusters(rows: usize, classes: usize, seed: u64) -> (Array2<f64>, Vec<usize>) {
    let y: Vec<usize> = (0..rows).map(|row| row % (classes + 1) % classes).collect();
    let mut x = uniform(rows, 3, seed);
    y.iter().enumerate().for_each(|(row, class)| x[[row, class % 3]] += (1 + class / 3) as f64);
    (x, y)
}

/// The message of a result that must be an error.
pub(crate) fn message<T: std::fmt::Debug>(result: crate::error::Result<T>) -> String {
    result.unwrap_err().to_string()
}
