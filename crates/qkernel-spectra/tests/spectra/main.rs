//! The crate from outside, against matrices with known answers and against plain formulas.

mod advantage;
mod bad_input;
mod eigenvalues;
mod exact;
mod measures;
mod threads;

use ndarray::{Array1, Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Entries uniform on [−1, 1].
fn random(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || random.random_range(-1.0..1.0))
}

fn labels(rows: usize, seed: u64) -> Array1<f64> {
    random(rows, 1, seed).remove_axis(Axis(1))
}

/// The Rx kernel on random rows.
fn rx_gram(rows: usize, features: usize, bandwidth: f64) -> Array2<f64> {
    let x = random(rows, features, 1) * (std::f64::consts::PI * bandwidth / 2.0);
    Array2::from_shape_fn((rows, rows), |(i, j)| {
        x.row(i).iter().zip(x.row(j)).map(|(a, b)| (a - b).cos().powi(2)).product()
    })
}

/// A dense orthogonal matrix: that of the discrete sine transform.
fn sine_basis(size: usize) -> Array2<f64> {
    let period = 2 * (size + 1);
    Array2::from_shape_fn((size, size), |(i, j)| {
        let turns = ((i + 1) * (j + 1) % period) as f64 / period as f64;
        (std::f64::consts::TAU * turns).sin() * (4.0 / period as f64).sqrt()
    })
}

/// The matrix with these eigenvalues along the columns of [`sine_basis`].
fn with_eigenvalues(values: &Array1<f64>) -> Array2<f64> {
    let basis = sine_basis(values.len());
    (&basis * values).dot(&basis.t())
}

fn proptest_config(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
