//! Scores that the learning curve predicts, in place of those that cross-validation measures.

use ndarray::ArrayRef2;
use qkernel_runtime::Control;
use qkernel_spectra::Solver;
use qkernel_theory::LearningCurve;

use super::FoldScores;
use crate::error::Result;
use crate::training::Training;

/// The memory that a prediction needs beside the Gram matrix, in matrices of that size.
pub(super) const WORKING_MATRICES: f64 = 7.0;

/// The held-out error of ridge regression with `samples` training rows, at its best ridge.
pub(super) fn predict(
    training: &Training,
    targets: &ArrayRef2<f64>,
    samples: usize,
    control: &Control,
) -> Result<FoldScores> {
    let solver = Solver::new().control(control);
    let target = training.measure(|gram| solver.spectrum(gram)?.project_columns(targets))?;
    let best = LearningCurve::new(&target).control(control).best_ridge(samples as f64)?;
    // The curve gives the sum of the outputs' errors.
    let scores = vec![best.test_error / targets.ncols() as f64];
    Ok(FoldScores { penalty: best.ridge, scores, converged: true, raised: false })
}
