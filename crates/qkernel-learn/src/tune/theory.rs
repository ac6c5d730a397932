//! Scores that the replica theory predicts, in place of those that cross-validation measures.

use ndarray::ArrayRef2;
use qkernel_runtime::Control;
use qkernel_spectra::Solver;
use qkernel_theory::LearningCurve;

use super::penalties::{self, Penalties, variance};
use super::table::Trial;
use super::{FoldScores, Ladder, Scorer};
use crate::error::Result;
use crate::metrics::Metric;
use crate::training::Training;

/// The held-out error of ridge regression with `samples` training rows, at each of many ridges.
pub(super) fn predict(
    bandwidth: f64,
    training: &Training,
    targets: &ArrayRef2<f64>,
    samples: usize,
    control: &Control,
) -> Result<Vec<Trial>> {
    let spectrum = training.measure(|gram| Solver::new().control(control).spectrum(gram))?;
    let gram = &training.gram;
    // The error is linear in the powers, so with their sum it is the sum over the outputs.
    let curve = LearningCurve::new(&spectrum.project_columns(targets)?);
    let score = |&ridge: &f64| {
        control.check()?;
        let error = curve.clone().ridge(ridge).point(samples as f64)?.test_error;
        Ok(FoldScores {
            penalty: ridge,
            scores: vec![error / targets.ncols() as f64],
            converged: true,
        })
    };
    let scorer: Scorer = Box::new(|ridges| ridges.iter().map(score).collect());
    let ridges = Penalties::Automatic(Ladder::ridges(variance(gram), gram.nrows()));
    penalties::search(bandwidth, ridges, Metric::MeanSquaredError, &scorer)
}
