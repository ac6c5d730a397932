//! Nested cross-validation: an honest score of the whole search.

use std::fmt;

use ndarray::{ArrayRef2, Axis};
use qkernel_data::Preprocessing;
use qkernel_linalg::submatrix;
use qkernel_runtime::{Control, Short, debug_as_display, ensure_fits};

use super::Lesson;
use super::search::Search;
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
    /// The C or ridge that was chosen without each fold.
    pub penalties: Vec<f64>,
}

impl Search {
    pub(super) fn nested<L: Lesson>(
        &self,
        lesson: &L,
        x: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<NestedScores> {
        self.validate(lesson, x)?;
        if self.kernel.is_precomputed() {
            ensure_fits(8.0 * x.len() as f64, "a copy of the Gram matrix")?;
            qkernel_spectra::check_gram(x)?;
        }
        let outer = lesson.folds(self.folds, self.seed)?;
        let task = control.task("nested cross-validation", outer.len() as f64);
        // With one fold fewer, a class that is large enough for the outer folds is for the inner.
        let inner = Self { folds: (self.folds - 1).max(2), keep_grams: false, ..self.clone() };
        let (mut folds, mut bandwidths, mut penalties) = (Vec::new(), Vec::new(), Vec::new());
        let mut preprocessing = Vec::new();
        for fold in outer {
            let part = |rows: &[usize]| match self.kernel.is_precomputed() {
                true => submatrix(x, rows, &fold.train),
                false => x.select(Axis(0), rows),
            };
            let tuned =
                inner.run(&lesson.select(&fold.train)?, &part(&fold.train), task.control())?;
            preprocessing.push(tuned.preprocessing().clone());
            bandwidths.push(tuned.bandwidth());
            penalties.push(tuned.penalty());
            let held = lesson.select(&fold.test)?;
            folds.push(held.test(tuned.into_model(), &part(&fold.test), task.control())?);
            task.advance(1.0)?;
        }
        task.finish();
        let (metric, score, margin) = (lesson.metric(), mean(&folds), margin_over_folds(&folds));
        Ok(NestedScores {
            metric,
            score,
            margin,
            fold_scores: folds,
            preprocessing,
            bandwidths,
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
