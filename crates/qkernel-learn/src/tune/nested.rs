//! Nested cross-validation: an honest score of the whole search.

use std::fmt;

use ndarray::{ArrayRef2, Axis};
use qkernel_data::{Preprocessing, Split};
use qkernel_linalg::submatrix;
use qkernel_runtime::{Short, debug_as_display, ensure_fits};

use super::{Fit, Problem, Search};
use crate::error::Result;
use crate::metrics::Metric;
use crate::statistics::{margin_over_folds, mean};

/// The scores of a search that was run afresh without each fold, and tested on that fold.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct NestedScores {
    /// What the scores measure.
    pub metric: Metric,
    /// The mean score.
    pub score: f64,
    /// Half the width of its 95% interval, which allows for the rows that the folds' fits share.
    pub margin: f64,
    /// The score of each fold.
    pub fold_scores: Vec<f64>,
    /// The preprocessing that was chosen without each fold.
    pub preprocessing: Vec<Preprocessing>,
    /// The bandwidth that was chosen without each fold.
    pub bandwidths: Vec<f64>,
    /// The γ that was chosen without each fold, if the kernel is a projected one.
    pub gammas: Vec<Option<f64>>,
    /// The penalty that was chosen without each fold.
    pub penalties: Vec<f64>,
}

impl Search {
    pub(crate) fn nested(&self, problem: &dyn Problem, x: &ArrayRef2<f64>) -> Result<NestedScores> {
        self.validate(problem, x)?;
        if self.kernel.is_precomputed() {
            ensure_fits(8.0 * x.len() as f64, "a copy of the Gram matrix")?;
            qkernel_spectra::check_gram(x)?;
        }
        let outer = problem.folds(self.folds, self.seed)?;
        let task = self.control.task("nested cross-validation", outer.len() as f64);
        // With one fold fewer, a class that is large enough for the outer folds is for the inner.
        let folds = (self.folds - 1).max(2);
        let inner =
            Self { folds, keep_grams: false, control: task.control().clone(), ..self.clone() };
        let test = |fold: &Split| {
            let part = |rows: &[usize]| match self.kernel.is_precomputed() {
                true => submatrix(x, rows, &fold.train),
                false => x.select(Axis(0), rows),
            };
            let test = |fit: Fit| problem.test(fit, fold, &part(&fold.test));
            let tested = inner.run(&*problem.select(&fold.train), &part(&fold.train), test)?;
            task.advance(1.0)?;
            let best = tested.table.best();
            Ok((tested.model, best.preprocessing.clone(), best.bandwidth, best.gamma, best.penalty))
        };
        let (fold_scores, preprocessing, bandwidths, gammas, penalties): (Vec<f64>, _, _, _, _) =
            outer.iter().map(test).collect::<Result<_>>()?;
        task.finish();
        let (score, margin) = (mean(&fold_scores), margin_over_folds(&fold_scores));
        let metric = problem.describe().metric;
        Ok(NestedScores {
            metric,
            score,
            margin,
            fold_scores,
            preprocessing,
            bandwidths,
            gammas,
            penalties,
        })
    }
}

impl fmt::Display for NestedScores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (metric, score, margin) = (self.metric, Short(self.score), Short(self.margin));
        write!(f, "{metric} {score} ± {margin:.2} (95%, {} nested folds)", self.fold_scores.len())
    }
}

debug_as_display!(NestedScores);
