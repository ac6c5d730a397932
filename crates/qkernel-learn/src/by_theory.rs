//! Choosing the bandwidth by the error that the learning curve predicts.

use ndarray::ArrayRef2;
use qkernel_runtime::Control;
use qkernel_spectra::Solver;
use qkernel_theory::LearningCurve;

use crate::error::Result;
use crate::metrics::Metric;
use crate::targets::target_variance;
use crate::training::measure_denoised;
use crate::tune::{Description, Learner, Problem, Surrogate, Trial, Tuner};

/// The memory that a prediction needs beside the Gram matrix, in matrices of that size.
const WORKING_MATRICES: f64 = 7.0;

impl<L: Learner> Tuner<L> {
    /// Chooses the bandwidth at which the learning curve predicts the least held-out error of ridge
    /// regression, with classes as targets of ±1. Only the penalty is then cross-validated.
    pub fn by_theory(mut self) -> Self {
        self.search.surrogate = Some(Surrogate { describe, score });
        self
    }
}

fn describe(problem: &dyn Problem) -> Description {
    Description {
        metric: Metric::MeanSquaredError,
        chance: target_variance(&problem.targets()),
        penalty_name: "ridge",
        working_matrices: WORKING_MATRICES,
        harmless_error: 0.0,
        ..problem.describe()
    }
}

/// The held-out error of ridge regression with so many training `rows`, at its best ridge.
fn score(
    problem: &dyn Problem,
    gram: &ArrayRef2<f64>,
    rows: usize,
    control: &Control,
) -> Result<Trial> {
    let (solver, targets) = (Solver::new().control(control), problem.targets());
    let target = measure_denoised(gram, |gram| solver.spectrum(gram)?.project_columns(&targets))?;
    let best = LearningCurve::new(&target).control(control).best_ridge(rows as f64)?;
    // The curve gives the sum of the outputs' errors.
    Ok(Trial::new(best.ridge, vec![best.test_error / targets.ncols() as f64]))
}
