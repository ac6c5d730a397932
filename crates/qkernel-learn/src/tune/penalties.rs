//! The search for the best C or ridge on one Gram matrix.

use ndarray::ArrayRef2;

use super::table::{Trial, best_of};
use super::{Ladder, Scorer};
use crate::error::Result;
use crate::metrics::Metric;

/// How many rungs a grid gains when its best value is at an edge.
const EXTENSION: i32 = 3;

/// A large matrix's variance is taken from about this many of its rows.
const SAMPLED_ROWS: usize = 256;

pub(super) enum Penalties<'a> {
    /// In rising order.
    Given(&'a [f64]),
    Automatic(Ladder),
}

/// The total variance of the kernel's features: the mean diagonal entry less the mean entry.
pub(super) fn variance(gram: &ArrayRef2<f64>) -> f64 {
    let diagonal = gram.diag().mean().unwrap_or(1.0);
    let rows = gram.outer_iter().enumerate().step_by(gram.nrows().div_ceil(SAMPLED_ROWS));
    // Half a squared distance between features, which cannot be negative in a sample.
    let halves = rows.map(|(i, row)| row[i].midpoint(diagonal) - row.mean().unwrap_or(0.0));
    let (count, sum) = halves.fold((0.0, 0.0), |(count, sum), half| (count + 1.0, sum + half));
    Some(sum / count).filter(|&variance| variance > 1e-13 * diagonal.abs()).unwrap_or(1.0)
}

/// A trial for each penalty, in rising order.
pub(super) fn search(
    bandwidth: f64,
    penalties: Penalties,
    metric: Metric,
    scorer: &Scorer,
) -> Result<Vec<Trial>> {
    let try_all = |penalties: &[f64]| -> Result<Vec<Trial>> {
        Ok(scorer(penalties)?.into_iter().map(|scored| Trial::new(bandwidth, scored)).collect())
    };
    // Ridges that were raised to the same value are one trial.
    let distinct = |mut trials: Vec<Trial>| {
        trials.dedup_by_key(|trial| trial.penalty);
        trials
    };
    let ladder = match penalties {
        Penalties::Given(penalties) => return try_all(penalties).map(distinct),
        Penalties::Automatic(ladder) => ladder,
    };
    let (mut low, mut high) = ladder.start.clone().into_inner();
    let mut trials = try_all(&ladder.values(low..=high))?;
    loop {
        let beats = |edge: &Trial, rest: &[Trial]| {
            best_of(rest, metric).is_none_or(|rival| edge.beats(rival, metric))
        };
        let lowest_wins = trials.split_first().is_some_and(|(edge, rest)| beats(edge, rest));
        let highest_wins = trials.split_last().is_some_and(|(edge, rest)| beats(edge, rest));
        if lowest_wins && low > *ladder.limits.start() {
            trials.splice(..0, try_all(&ladder.values(low - EXTENSION..=low - 1))?);
            low -= EXTENSION;
        } else if highest_wins && high < *ladder.limits.end() {
            trials.extend(try_all(&ladder.values(high + 1..=high + EXTENSION))?);
            high += EXTENSION;
        } else {
            return Ok(distinct(trials));
        }
    }
}
