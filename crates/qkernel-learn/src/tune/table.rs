//! The scores of everything that a search tried.

use std::fmt;

use qkernel_data::Preprocessing;
use qkernel_runtime::{Short, debug_as_display};

use crate::metrics::Metric;
use crate::statistics::{mean, standard_error};

/// Sums of equal scores in another order differ by less than this share.
const ROUNDING: f64 = 1e-12;

/// How one bandwidth and one penalty did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// What was done to the columns. It is empty if they were taken as given.
    pub preprocessing: Preprocessing,
    /// The bandwidth, or 1 for a kernel that has none.
    pub bandwidth: f64,
    /// The γ of a projected kernel.
    pub gamma: Option<f64>,
    /// The penalty, as it was used.
    pub penalty: f64,
    /// The mean score over the folds. It is infinite for a penalty too small to compute with.
    pub score: f64,
    /// The standard deviation over the folds, divided by the root of their number.
    pub standard_error: f64,
    /// The score of each fold.
    pub fold_scores: Vec<f64>,
    /// Whether every fit converged.
    pub converged: bool,
    /// Whether the penalty is above the one that was asked for, to outweigh the noise in the matrix.
    pub raised: bool,
    /// Whether this is the plain fit: the kernel and the learner just as they were set.
    pub plain: bool,
}

/// A bandwidth that the default search did not try.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Skip {
    /// What was done to the columns.
    pub preprocessing: Preprocessing,
    /// The bandwidth.
    pub bandwidth: f64,
    /// Why it was not tried.
    pub reason: String,
}

impl Trial {
    /// The trial of a fit that converged, before the search notes its matrix.
    pub(crate) fn new(penalty: f64, fold_scores: Vec<f64>) -> Self {
        Self {
            preprocessing: Preprocessing::new(),
            bandwidth: 1.0,
            gamma: None,
            penalty,
            score: mean(&fold_scores),
            standard_error: standard_error(&fold_scores),
            fold_scores,
            converged: true,
            raised: false,
            plain: false,
        }
    }

    /// Whether both are on the same Gram matrix, but for any γ.
    pub(super) fn shares_matrix(&self, other: &Self) -> bool {
        self.bandwidth == other.bandwidth && self.preprocessing == other.preprocessing
    }

    pub(super) fn beats(&self, rival: &Self, metric: Metric) -> bool {
        let lead = metric.merit(self.score) - metric.merit(rival.score);
        let tie = ROUNDING * self.score.abs();
        lead > tie || lead >= -tie && self.converged && !rival.converged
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
    penalty_name: &'static str,
    /// Never empty.
    pub(super) trials: Vec<Trial>,
    pub(super) skips: Vec<Skip>,
}

impl ScoreTable {
    /// A table that is yet to get its trials.
    pub(super) fn new(metric: Metric, penalty_name: &'static str) -> Self {
        Self { metric, penalty_name, trials: Vec::new(), skips: Vec::new() }
    }

    pub(super) fn add(&mut self, trials: Vec<Trial>) {
        self.trials.extend(trials);
        // A search is done with one preprocessing before it starts the next.
        for trials in self.trials.chunk_by_mut(|a, b| a.preprocessing == b.preprocessing) {
            let key = |trial: &Trial| [trial.bandwidth, trial.gamma.unwrap_or(0.0), trial.penalty];
            trials.sort_by(|a, b| key(a).partial_cmp(&key(b)).expect("no setting is NaN"));
        }
    }

    /// What the scores measure.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// The name of the learner's setting that was tuned beside the bandwidth.
    pub fn penalty_name(&self) -> &'static str {
        self.penalty_name
    }

    /// Every trial: those on standardised columns first, then by rising bandwidth, γ and penalty.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// The best trial of each preprocessing and bandwidth, in the same order.
    pub fn by_matrix(&self) -> Vec<&Trial> {
        let groups = self.trials.chunk_by(Trial::shares_matrix);
        groups.filter_map(|trials| best_of(trials, self.metric)).collect()
    }

    /// Those of them with the chosen preprocessing: the curve of score against bandwidth.
    pub fn by_bandwidth(&self) -> Vec<&Trial> {
        let chosen = &self.best().preprocessing;
        self.by_matrix().into_iter().filter(|trial| trial.preprocessing == *chosen).collect()
    }

    /// The best trial. A tie goes to one that converged, and then to the first in the table.
    pub fn best(&self) -> &Trial {
        best_of(&self.trials, self.metric).expect("something was tried")
    }

    /// The bandwidths at which the default search stopped, or which it had to pass over.
    pub fn skips(&self) -> &[Skip] {
        &self.skips
    }

    /// The first of them with the chosen preprocessing, and why it was not tried.
    pub fn skipped(&self) -> Option<(f64, &str)> {
        let chosen = &self.best().preprocessing;
        let skip = self.skips.iter().find(|skip| skip.preprocessing == *chosen)?;
        Some((skip.bandwidth, &skip.reason))
    }

    /// What sets `trial` apart, such as `best` or `not converged`.
    pub fn remarks(&self, trial: &Trial) -> String {
        let remarks = [
            (trial == self.best(), "best"),
            (trial.plain, "the plain fit"),
            (!trial.converged, "not converged"),
        ];
        let noise = self.trials.iter().find(|other| other.raised && other.shares_matrix(trial));
        let noise = noise.map(|least| {
            let (name, least) = (self.penalty_name, Short(least.penalty));
            format!("{name}s were raised to {least} to outweigh the noise")
        });
        let remarks = remarks.into_iter().filter(|remark| remark.0).map(|remark| remark.1.into());
        let gamma = trial.gamma.map(|gamma| format!("γ = {}", Short(gamma)));
        gamma.into_iter().chain(remarks).chain(noise).collect::<Vec<String>>().join(", ")
    }

    fn describe(&self, trial: &Trial) -> String {
        let [penalty, score, error] = [trial.penalty, trial.score, trial.standard_error].map(Short);
        let error =
            if trial.fold_scores.len() > 1 { format!(" ± {error:.2}") } else { String::new() };
        format!("{penalty:>10}  {score:<6}{error}  {}", self.remarks(trial))
    }
}

impl fmt::Display for ScoreTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>10} {:>10}  {}", "bandwidth", self.penalty_name, self.metric)?;
        let trials = self.by_matrix();
        let mut all: Vec<_> = trials.iter().map(|trial| &trial.preprocessing).collect();
        for skip in &self.skips {
            all.extend(Some(&skip.preprocessing).filter(|steps| !all.contains(steps)));
        }
        all.dedup();
        for &steps in &all {
            if all.len() > 1 || !steps.is_empty() {
                write!(f, "\n{steps}:")?;
            }
            let tried = (trials.iter().filter(|trial| trial.preprocessing == *steps))
                .map(|trial| (trial.bandwidth, self.describe(trial)));
            let skipped = (self.skips.iter().filter(|skip| skip.preprocessing == *steps))
                .map(|skip| (skip.bandwidth, format!("skipped: {}", skip.reason)));
            let mut lines: Vec<_> = tried.chain(skipped).collect();
            lines.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (bandwidth, text) in lines {
                write!(f, "\n{:>10} {}", Short(bandwidth), text.trim_end())?;
            }
        }
        Ok(())
    }
}

debug_as_display!(ScoreTable);
