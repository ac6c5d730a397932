//! The scores of everything that a search tried.

use std::fmt;

use qkernel_runtime::debug_as_display;

use super::FoldScores;
use crate::display::Short;
use crate::metrics::Metric;
use crate::statistics::{mean, standard_error};

/// Sums of equal scores in another order differ by less than this share.
const ROUNDING: f64 = 1e-12;

/// How one bandwidth and one penalty did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The bandwidth, or 1 for a kernel that has none.
    pub bandwidth: f64,
    /// C or the ridge as it was used: a ridge is raised if it is below the simulator's error.
    pub penalty: f64,
    /// The mean score over the folds. It is infinite for a ridge too small to compute with.
    pub score: f64,
    /// The standard deviation over the folds, divided by the root of their number.
    pub standard_error: f64,
    /// The score of each fold.
    pub fold_scores: Vec<f64>,
    /// Whether every fit converged.
    pub converged: bool,
}

impl Trial {
    pub(super) fn new(bandwidth: f64, scored: FoldScores) -> Self {
        let FoldScores { penalty, scores, converged } = scored;
        let (score, standard_error) = (mean(&scores), standard_error(&scores));
        Self { bandwidth, penalty, score, standard_error, fold_scores: scores, converged }
    }

    pub(super) fn beats(&self, rival: &Self, metric: Metric) -> bool {
        metric.merit(self.score) - metric.merit(rival.score) > ROUNDING * self.score.abs()
    }
}

/// The first of the best.
pub(super) fn best_of(trials: &[Trial], metric: Metric) -> Option<&Trial> {
    trials.iter().reduce(|best, trial| if trial.beats(best, metric) { trial } else { best })
}

/// Every trial of a search. It prints the best one of each bandwidth.
#[derive(Clone, PartialEq)]
pub struct ScoreTable {
    pub(super) metric: Metric,
    pub(super) penalty: &'static str,
    /// Never empty.
    pub(super) trials: Vec<Trial>,
    pub(super) skipped: Option<(f64, String)>,
}

impl ScoreTable {
    /// What the scores measure.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// What the penalties are: `"C"` or `"ridge"`.
    pub fn penalty_name(&self) -> &'static str {
        self.penalty
    }

    /// Every trial, by rising bandwidth and then by rising penalty.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// The best trial of each bandwidth, by rising bandwidth: the curve of score against bandwidth.
    pub fn by_bandwidth(&self) -> Vec<&Trial> {
        let groups = self.trials.chunk_by(|a, b| a.bandwidth == b.bandwidth);
        groups.filter_map(|trials| best_of(trials, self.metric)).collect()
    }

    /// The best trial. A tie goes to the smaller bandwidth, and then to the smaller penalty.
    pub fn best(&self) -> &Trial {
        best_of(&self.trials, self.metric).expect("something was tried")
    }

    /// The bandwidth at which the default search had to stop, and why, if it had to.
    pub fn skipped(&self) -> Option<(f64, &str)> {
        self.skipped.as_ref().map(|(bandwidth, reason)| (*bandwidth, reason.as_str()))
    }
}

impl fmt::Display for ScoreTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>10} {:>10}  {}", "bandwidth", self.penalty, self.metric)?;
        for trial in self.by_bandwidth() {
            let [bandwidth, penalty, score] =
                [trial.bandwidth, trial.penalty, trial.score].map(Short);
            write!(f, "\n{bandwidth:>10} {penalty:>10}  {score:<6}")?;
            if trial.fold_scores.len() > 1 {
                write!(f, " ± {:.2}", Short(trial.standard_error))?;
            }
            f.write_str(if trial.converged { "" } else { "  not converged" })?;
            f.write_str(if trial == self.best() { "  best" } else { "" })?;
        }
        match self.skipped() {
            Some((bandwidth, reason)) => write!(f, "\n{:>10} skipped: {reason}", Short(bandwidth)),
            None => Ok(()),
        }
    }
}

debug_as_display!(ScoreTable);
