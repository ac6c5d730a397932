//! What the tests of this crate share.

use ndarray::Array2;
use qkernel_runtime::{Threads, simd, with_threads};

/// Runs `test` on each instruction set, in pools of 1, 3 and 8 threads.
pub fn everywhere(test: impl Fn(Threads) + Sync) {
    for count in [1, 3, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        pool.install(|| simd::for_each_set(|_| with_threads(f64::INFINITY, &test)));
    }
}

pub fn square(size: usize, entry: impl Fn(f64, f64) -> f64) -> Array2<f64> {
    Array2::from_shape_fn((size, size), |(i, j)| entry(i as f64, j as f64))
}
