//! The quick way to one ridge's weights, for a matrix that allows it.

use ndarray::Array2;
use qkernel_linalg::Cholesky;
use qkernel_runtime::Threads;
use qkernel_spectra::Resolution;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// With no pivot below this share of the diagonal, a matrix needs no ridge to outweigh rounding.
const SOUND_PIVOT: f64 = 1e-4;

/// The eigenvalues of λ(K + λI)⁻¹ are at most 1 without noise, and pass 2 if λ must be raised.
/// The test for noise tells those above this from those below.
const NOISELESS_UP_TO: f64 = 1.25;

/// In so many steps, an eigenvalue of 2 grows 600-fold.
const CHEBYSHEV_STEPS: usize = 5;

/// Factorises K + λI from the upper triangle of `gram`, unless λ may have to be raised or be
/// rounding error. The eigenvalues, which cost ten times as much, must then be used.
pub(super) fn factorise(gram: Array2<f64>, ridge: f64, threads: Threads) -> Option<Cholesky> {
    let (rows, diagonal) = (gram.nrows(), gram.diag().abs());
    let scale = diagonal.fold(0.0, |scale, entry| entry.max(scale));
    // No eigenvalue exceeds the trace.
    let resolved = ridge > Resolution::floor(diagonal.sum());
    Cholesky::new(gram.reversed_axes(), ridge, threads)
        .filter(|factor| resolved || factor.least_pivot() > SOUND_PIVOT * scale)
        .filter(|factor| !is_noisy(factor, ridge, rows))
}

/// Whether a Chebyshev polynomial of λ(K + λI)⁻¹ lengthens a random vector, as only an eigenvalue
/// of K well below 0 can make it. That takes far less time than factorising K + λI/2.
fn is_noisy(factor: &Cholesky, ridge: f64, rows: usize) -> bool {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let start = Array2::from_shape_simple_fn((rows, 1), || random.random_range(-1.0..1.0));
    let step = |vector: &Array2<f64>| {
        factor.solve(vector.clone()) * (2.0 * ridge / NOISELESS_UP_TO) - vector
    };
    let (mut before, mut last) = (start.clone(), step(&start));
    for _ in 1..CHEBYSHEV_STEPS {
        let next = 2.0 * step(&last) - before;
        (before, last) = (last, next);
    }
    last.pow2().sum() > 2.0 * start.pow2().sum()
}
