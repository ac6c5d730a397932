//! The learners as a user meets them: against scikit-learn, on quantum kernels, saved, stopped,
//! and given nonsense.

mod edges;
mod nonsense;
mod quantum;
mod saving;
mod scikit_learn;
mod stopping;

use std::path::PathBuf;

use qkernel::ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn fixture(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/learn/data").join(name)
}

/// Entries drawn uniformly from −1 to 1.
fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || random.random_range(-1.0..1.0))
}
