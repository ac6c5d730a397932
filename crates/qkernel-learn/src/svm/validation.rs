//! Cross-validation of many values of C on one Gram matrix.

use std::sync::{Mutex, PoisonError};

use ndarray::{Array3, ArrayRef2, Axis};
use qkernel_data::Split;
use qkernel_runtime::{Control, with_threads};

use super::lesson::Classification;
use super::machine::{pairs, solver, vote, winner};
use crate::error::{LearnError, Result};
use crate::metrics::{Hits, Metric, area_under_curve};
use crate::tune::{FoldScores, Lesson, Origin};

/// The search's own values of C get this many steps for each row. One that needs more is far too
/// large for its kernel, and a larger bandwidth learns the same in less time.
const STEPS_PER_ROW: u64 = 500;

/// What the machines have said of the held-out rows.
struct Poll {
    /// Votes by C, row and class.
    votes: Array3<f64>,
    /// For each C, whether every machine converged.
    converged: Vec<bool>,
}

/// The scores of each of `cs`, which should rise: every fit starts from the one before.
/// The search's own values end with the first that does not converge.
pub(super) fn score(
    lesson: &Classification,
    gram: &ArrayRef2<f64>,
    folds: &[Split],
    (cs, origin): (&[f64], Origin),
    control: &Control,
) -> Result<Vec<FoldScores>> {
    let (rows, classes) = (lesson.rows(), lesson.count());
    let fits = (folds.len() * pairs(classes).count()) as f64 * cs.len() as f64;
    let task = control.task("cross-validation", fits);
    let mut limits = lesson.limits(task.control());
    let is_automatic = origin == Origin::Automatic;
    if is_automatic {
        limits.steps = limits.steps.min(STEPS_PER_ROW * rows as u64);
    }
    let is_wanted =
        |poll: &Poll, index: usize| !is_automatic || !poll.converged[..index].contains(&false);
    let operations = 4.0 * gram.len() as f64 * folds.len() as f64 * cs.len() as f64;
    let poll = with_threads(operations, |threads| {
        let tables = rows as f64 * (8.0 * (classes * cs.len()) as f64 + 16.0 * folds.len() as f64);
        let threads = lesson.fitting(threads, tables)?;
        let votes = Array3::zeros((cs.len(), rows, classes));
        let poll = Mutex::new(Poll { votes, converged: vec![true; cs.len()] });
        let groups: Vec<_> = folds.iter().map(|fold| lesson.weighted(&fold.train)).collect();
        let jobs = (0..folds.len()).flat_map(|fold| pairs(classes).map(move |pair| (fold, pair)));
        threads.try_map(jobs, |(fold, pair)| {
            let (groups, held) = (&groups[fold], &folds[fold].test);
            let mut solver = solver(gram.view(), [&groups[pair.0], &groups[pair.1]], held)?;
            for (index, &c) in cs.iter().enumerate() {
                solver.scale_bounds(c);
                let (bias, convergence) = solver.solve(limits)?;
                let mut poll = poll.lock().unwrap_or_else(PoisonError::into_inner);
                poll.converged[index] &= convergence.converged;
                let votes = poll.votes.as_slice_mut().expect("the layout is standard");
                for (variable, row) in held.iter().enumerate() {
                    let votes = &mut votes[(index * rows + row) * classes..][..classes];
                    vote(votes, pair, solver.output(variable) + bias);
                }
                let goes_on = is_wanted(&poll, index + 1);
                drop(poll);
                task.advance(1.0)?;
                if !goes_on {
                    break;
                }
            }
            Ok::<_, LearnError>(())
        })?;
        Ok::<_, LearnError>(poll.into_inner().unwrap_or_else(PoisonError::into_inner))
    })?;
    task.finish();
    let scores = (0..cs.len()).take_while(|&index| is_wanted(&poll, index)).map(|index| {
        let votes = poll.votes.index_axis(Axis(0), index);
        let scores = folds.iter().map(|fold| score_fold(lesson, &votes, &fold.test)).collect();
        FoldScores { penalty: cs[index], scores, converged: poll.converged[index], raised: false }
    });
    Ok(scores.collect())
}

fn score_fold(lesson: &Classification, votes: &ArrayRef2<f64>, held: &[usize]) -> f64 {
    let rows = held.iter().map(|&row| (votes.row(row), lesson.classes.of_row[row]));
    if lesson.metric() == Metric::Auc {
        return area_under_curve(rows.map(|(votes, class)| (votes[1], class)).collect());
    }
    let hits =
        Hits::count(lesson.count(), rows.map(|(votes, class)| (class, winner(&votes) == class)));
    if lesson.metric() == Metric::Accuracy { hits.accuracy() } else { hits.balanced_accuracy() }
}
