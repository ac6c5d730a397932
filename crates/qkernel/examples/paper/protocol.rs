//! How the paper fits and scores its models on a Gram matrix.

use qkernel::learn::Tuned;
use qkernel::ndarray::ArrayRef2;
use qkernel::prelude::*;

use crate::Result;

/// The bandwidths that are tuned over.
pub const BANDWIDTHS: [f64; 5] = [0.01, 0.05, 0.1, 0.5, 1.0];
/// Those of the appendix, whose axes reach further down.
pub const MORE_BANDWIDTHS: [f64; 7] = [0.001, 0.003, 0.01, 0.05, 0.1, 0.5, 1.0];
/// The values of C that the paper's experiments try.
const CS: [f64; 18] = [
    0.006, 0.015, 0.03, 0.0625, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0,
    256.0, 512.0, 1024.0,
];
pub const FOLDS: usize = 5;
const RIDGE: f64 = 0.1;

/// A C-SVM, with C cross-validated.
pub fn svm(gram: &ArrayRef2<f64>, y: &Array1<f64>, folds: usize) -> Result<Tuned<SvmModel>> {
    let svm = Svm::new().class_weights(ClassWeights::Uniform);
    Ok(svm.tune(&Precomputed).cs(&CS).folds(folds).fit(gram, y)?)
}

/// Ridge regression on labels of ±1 at λ = 0.1, with its cross-validated error.
pub fn ridge(gram: &ArrayRef2<f64>, y: &Array1<f64>, folds: usize) -> Result<Tuned<RidgeModel>> {
    let tuner = Ridge::new().centre_targets(false).tune(&Precomputed);
    Ok(tuner.ridges(&[RIDGE]).folds(folds).fit(gram, y)?)
}

/// `gram` without the slightly negative eigenvalues that the simulation's tolerance allows.
pub fn semidefinite(gram: &ArrayRef2<f64>) -> Result<Array2<f64>> {
    Ok(Repair::clip().apply(gram)?.into_gram())
}

/// The item of the greatest merit, and of those the first.
pub fn best<T>(items: &[T], merit: impl Fn(&T) -> f64) -> &T {
    let better = |best: &T, item: &T| merit(item) > merit(best) + 1e-12;
    let best = items.iter().reduce(|best, item| if better(best, item) { item } else { best });
    best.expect("something was tried")
}
