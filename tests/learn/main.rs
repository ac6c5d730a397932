//! The learners as a user meets them: against scikit-learn, on quantum kernels and noisy ones,
//! tuned, foretold by the theory, saved, stopped, and given nonsense.

mod curves;
mod device;
mod edges;
mod nonsense;
mod own_kernels;
mod precision;
mod quantum;
mod saving;
mod scikit_learn;
mod stopping;
mod training;
mod tuning;

use std::path::PathBuf;

use qkernel::ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

fn fixture(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/learn/data").join(name)
}

/// Entries drawn uniformly from −1 to 1.
fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || random.random_range(-1.0..1.0))
}

/// Entries drawn from the standard normal distribution.
fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || random.sample(StandardNormal))
}
