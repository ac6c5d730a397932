//! What the tests of this crate share.

use ndarray::Array2;
use qkernel_runtime::testing::on_every_machine;
use qkernel_runtime::{Threads, with_threads};

/// Runs `test` on every machine, with all its threads.
pub fn everywhere(test: impl Fn(Threads) + Sync) {
    on_every_machine(|| with_threads(f64::INFINITY, &test));
}

pub fn square(size: usize, entry: impl Fn(f64, f64) -> f64) -> Array2<f64> {
    Array2::from_shape_fn((size, size), |(i, j)| entry(i as f64, j as f64))
}
