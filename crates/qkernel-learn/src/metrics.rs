//! Scores of predictions. Each takes the truth first, and fails if the two differ in length, are
//! empty, or hold NaN or an infinity.

use std::fmt;

use ndarray::{ArrayRef1, Axis, Zip};
use qkernel_data::{Classes, Labels};
use qkernel_runtime::check;

use crate::error::{Result, finite};
use crate::targets::Targets;

/// What cross-validation measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// See [`accuracy`].
    Accuracy,
    /// See [`balanced_accuracy`].
    BalancedAccuracy,
    /// See [`auc`]. For two classes only.
    Auc,
    /// See [`mean_squared_error`]. For regression only.
    MeanSquaredError,
}

impl Metric {
    /// Whether a larger value is a better one.
    pub fn higher_is_better(self) -> bool {
        self != Self::MeanSquaredError
    }

    /// How far `score` is from a perfect one.
    pub(crate) fn loss(self, score: f64) -> f64 {
        if self.higher_is_better() { 1.0 - score } else { score }
    }

    /// `score`, negated if lower is better.
    pub(crate) fn merit(self, score: f64) -> f64 {
        if self.higher_is_better() { score } else { -score }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced accuracy",
            Self::Auc => "AUC",
            Self::MeanSquaredError => "mean squared error",
        })
    }
}

/// The share of rows that are predicted right.
///
/// ```
/// assert_eq!(qkernel_learn::metrics::accuracy([0, 0, 0, 1], [0, 0, 0, 0])?, 0.75);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
pub fn accuracy(truth: impl Into<Labels>, predicted: impl Into<Labels>) -> Result<f64> {
    score_labels(Metric::Accuracy, &truth.into(), &predicted.into())
}

/// The mean, over the classes in `truth`, of the share of the class that is predicted right.
///
/// ```
/// assert_eq!(qkernel_learn::metrics::balanced_accuracy([0, 0, 0, 1], [0, 0, 0, 0])?, 0.5);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
pub fn balanced_accuracy(truth: impl Into<Labels>, predicted: impl Into<Labels>) -> Result<f64> {
    score_labels(Metric::BalancedAccuracy, &truth.into(), &predicted.into())
}

/// The area under the ROC curve: the chance that a row of the second of two sorted classes scores
/// above one of the first, a tie counting half. Fails unless `truth` has two classes.
///
/// ```
/// let scores = ndarray::array![0.1, 0.4, 0.35, 0.8];
/// assert_eq!(qkernel_learn::metrics::auc(["no", "no", "yes", "yes"], &scores)?, 0.75);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
pub fn auc(truth: impl Into<Labels>, scores: &ArrayRef1<f64>) -> Result<f64> {
    let Classes { labels, of_row } = truth.into().classes()?;
    ensure_paired(of_row.len(), scores.len())?;
    check::require(labels.len() == 2, "the number of classes", labels.len(), "2 for the AUC")?;
    check::finite("the scores", &scores.view().insert_axis(Axis(1)))?;
    Ok(area_under_curve(scores.iter().copied().zip(of_row).collect()))
}

/// The mean of (y − ŷ)² over all rows and outputs.
///
/// ```
/// assert_eq!(qkernel_learn::metrics::mean_squared_error(&[1.0, 3.0], &[1.0, 1.0])?, 2.0);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
pub fn mean_squared_error<'a>(
    truth: impl Into<Targets<'a>>,
    predicted: impl Into<Targets<'a>>,
) -> Result<f64> {
    let errors = by_output(truth.into(), predicted.into(), mean_squared)?;
    finite("the mean squared error", errors)
}

/// 1 − Σ(y − ŷ)²/Σ(y − ȳ)², averaged over the outputs. A constant output scores 1 if it is
/// predicted exactly and 0 otherwise.
///
/// ```
/// assert_eq!(qkernel_learn::metrics::r_squared(&[1.0, 3.0], &[1.0, 2.0])?, 0.5);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
pub fn r_squared<'a>(
    truth: impl Into<Targets<'a>>,
    predicted: impl Into<Targets<'a>>,
) -> Result<f64> {
    let score = by_output(truth.into(), predicted.into(), |truth, predicted| {
        // Measured from the first value, the mean of a constant is exact.
        let (first, rows) = (truth[0], truth.len() as f64);
        let mean = first + truth.fold(0.0, |sum, value| sum + (value - first)) / rows;
        let variance = truth.fold(0.0, |sum, value| sum + (value - mean).powi(2)) / rows;
        let error = mean_squared(truth, predicted);
        if variance == 0.0 { f64::from(error == 0.0) } else { 1.0 - error / variance }
    })?;
    finite("R²", score)
}

fn ensure_paired(truths: usize, predictions: usize) -> Result<()> {
    check::same_count("predictions, one for each label", truths, predictions)?;
    Ok(check::at_least("the number of rows", truths, 1)?)
}

/// The mean of (y − ŷ)² over the rows of one output.
fn mean_squared(truth: &ArrayRef1<f64>, predicted: &ArrayRef1<f64>) -> f64 {
    let sum = Zip::from(truth).and(predicted).fold(0.0, |sum, y, guess| sum + (y - guess).powi(2));
    sum / truth.len() as f64
}

/// The mean over the outputs of what `score` makes of the truth and the predictions.
fn by_output(
    truth: Targets,
    predicted: Targets,
    score: fn(&ArrayRef1<f64>, &ArrayRef1<f64>) -> f64,
) -> Result<f64> {
    let (truth, predicted) = (truth.checked()?, predicted.checked()?);
    ensure_paired(truth.nrows(), predicted.nrows())?;
    check::same_count("outputs, as in the targets", truth.ncols(), predicted.ncols())?;
    let outputs = truth.columns().into_iter().zip(predicted.columns());
    Ok(outputs.map(|(own, guess)| score(&own, &guess)).sum::<f64>() / truth.ncols() as f64)
}

/// The AUC of scores paired with classes 0 and 1, both of which occur.
pub(crate) fn area_under_curve(mut scored: Vec<(f64, usize)>) -> f64 {
    scored.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut wins, mut negatives) = (0.0, 0.0);
    for tied in scored.chunk_by(|a, b| a.0 == b.0) {
        let positives = tied.iter().map(|&(_, class)| class).sum::<usize>() as f64;
        let others = tied.len() as f64 - positives;
        wins += positives * (negatives + others / 2.0);
        negatives += others;
    }
    wins / (negatives * (scored.len() as f64 - negatives))
}

/// The accuracy, or else the balanced accuracy, of rows that are each given as their true class
/// and whether it was predicted. Each of the `classes` must occur.
pub(crate) fn share_of_hits(
    metric: Metric,
    classes: usize,
    rows: impl ExactSizeIterator<Item = (usize, bool)>,
) -> f64 {
    let (total, mut hits, mut sizes) = (rows.len(), vec![0.0; classes], vec![0.0; classes]);
    for (class, is_hit) in rows {
        hits[class] += f64::from(is_hit);
        sizes[class] += 1.0;
    }
    match metric {
        Metric::Accuracy => hits.iter().sum::<f64>() / total as f64,
        _ => hits.iter().zip(sizes).map(|(hits, size)| hits / size).sum::<f64>() / classes as f64,
    }
}

fn score_labels(metric: Metric, truth: &Labels, predicted: &Labels) -> Result<f64> {
    ensure_paired(truth.len(), predicted.len())?;
    let (truth, predicted) = (truth.classes()?, predicted.classes()?);
    let positions = predicted.labels.positions_in(&truth.labels);
    let rows = truth.of_row.iter().zip(predicted.of_row);
    let rows = rows.map(|(&class, guess)| (class, positions[guess] == Some(class)));
    Ok(share_of_hits(metric, truth.labels.len(), rows))
}
