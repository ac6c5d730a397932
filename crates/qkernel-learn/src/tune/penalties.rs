//! The search for the best C or ridge on one Gram matrix.

use ndarray::ArrayRef2;

use super::table::{Trial, best_of};
use super::{FoldScores, Ladder, Origin, Scorer};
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

/// A trial for each penalty, in rising order. `trial` makes one of a penalty's scores.
pub(super) fn search(
    penalties: Penalties,
    metric: Metric,
    scorer: &Scorer,
    trial: &dyn Fn(FoldScores) -> Trial,
) -> Result<Vec<Trial>> {
    let try_all = |penalties: &[f64], origin| -> Result<Vec<Trial>> {
        Ok(scorer(penalties, origin)?.into_iter().map(trial).collect())
    };
    let ladder = match penalties {
        Penalties::Given(penalties) => return try_all(penalties, Origin::Given),
        Penalties::Automatic(ladder) => ladder,
    };
    let try_rungs = |rungs| try_all(&ladder.values(rungs), Origin::Automatic);
    let (mut low, mut high) = ladder.start.clone().into_inner();
    let mut trials = try_rungs(low..=high)?;
    loop {
        let wins = |(edge, rest): (&Trial, &[Trial])| {
            edge.converged && best_of(rest, metric).is_none_or(|rival| edge.beats(rival, metric))
        };
        if trials.split_first().is_some_and(wins) && low > *ladder.limits.start() {
            trials.splice(..0, try_rungs(low - EXTENSION..=low - 1)?);
            low -= EXTENSION;
        } else if trials.split_last().is_some_and(wins) && high < *ladder.limits.end() {
            trials.extend(try_rungs(high + 1..=high + EXTENSION)?);
            high += EXTENSION;
        } else {
            break;
        }
    }
    // Ridges that were raised to the same value are one trial.
    trials.dedup_by_key(|trial| trial.penalty);
    // The score of a fit that was cut short is not that of its C.
    if trials.iter().any(|trial| trial.converged) {
        trials.retain(|trial| trial.converged);
    }
    Ok(trials)
}
