//! The search for the best penalty on one Gram matrix.

use ndarray::ArrayRef2;

use super::table::{Trial, best_of};
use super::{LogGrid, Origin, Scorer};
use crate::error::Result;
use crate::metrics::Metric;

/// How many values a grid gains when its best value is at an edge.
const EXTENSION: i32 = 3;

/// A large matrix's variance is taken from about this many of its rows.
const SAMPLED_ROWS: usize = 256;

/// A variance below this share of the mean diagonal entry is only rounding error.
const LEAST_VARIANCE_SHARE: f64 = 1e-13;

/// The total variance of the kernel's features: the mean diagonal entry less the mean entry.
pub(super) fn variance(gram: &ArrayRef2<f64>) -> f64 {
    let diagonal = gram.diag().mean().unwrap_or(1.0);
    let rows = gram.outer_iter().enumerate().step_by(gram.nrows().div_ceil(SAMPLED_ROWS));
    // Half a squared distance between features, which cannot be negative in a sample.
    let halves = rows.map(|(i, row)| row[i].midpoint(diagonal) - row.mean().unwrap_or(0.0));
    let (count, sum) = halves.fold((0.0, 0.0), |(count, sum), half| (count + 1.0, sum + half));
    if sum / count > LEAST_VARIANCE_SHARE * diagonal.abs() { sum / count } else { 1.0 }
}

/// A trial for each penalty, in rising order. The grid is extended while its best is at an edge.
pub(super) fn search(grid: &LogGrid, metric: Metric, scorer: &mut Scorer) -> Result<Vec<Trial>> {
    let mut score = |indices| scorer(&grid.values(indices), Origin::Automatic);
    let (mut low, mut high) = grid.start.clone().into_inner();
    let mut trials = score(low..=high)?;
    loop {
        let wins = |(edge, rest): (&Trial, &[Trial])| {
            edge.converged && best_of(rest, metric).is_none_or(|rival| edge.beats(rival, metric))
        };
        if trials.split_first().is_some_and(wins) && low > *grid.limits.start() {
            trials.splice(..0, score(low - EXTENSION..=low - 1)?);
            low -= EXTENSION;
        } else if trials.split_last().is_some_and(wins) && high < *grid.limits.end() {
            trials.extend(score(high + 1..=high + EXTENSION)?);
            high += EXTENSION;
        } else {
            break;
        }
    }
    // Penalties that were raised to the same value are one trial.
    trials.dedup_by_key(|trial| trial.penalty);
    // The score of a fit that was cut short is not that of its penalty.
    if trials.iter().any(|trial| trial.converged) {
        trials.retain(|trial| trial.converged);
    }
    Ok(trials)
}
