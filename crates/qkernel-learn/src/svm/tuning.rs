//! What tuning needs of an SVM, above all the cross-validation of many values of C.

use std::sync::{Mutex, PoisonError};

use ndarray::{Array2, Array3, ArrayRef2, Axis};
use qkernel_data::Split;
use qkernel_runtime::{Control, with_threads};

use super::Svm;
use super::classification::{Classification, WORKING_MATRICES};
use super::machine::{pairs, solver, vote, winner};
use crate::error::{LearnError, Result};
use crate::metrics::{self, Metric, area_under_curve, share_of_hits};
use crate::tune::{Description, Fit, LogGrid, Origin, Problem, Scorer, Trial};

/// The search's own values of C get this many steps for each row. One that needs more is far too
/// large for its kernel, and a larger bandwidth learns the same in less time.
const STEPS_PER_ROW: u64 = 500;

/// Scores count rows on either side of a boundary, which an error of this share hardly moves.
const HARMLESS_ERROR: f64 = 1e-3;

impl Problem for Classification {
    fn describe(&self) -> Description {
        let Svm { c: penalty, metric, .. } = self.svm;
        let largest = || self.classes.members().iter().map(Vec::len).max().unwrap_or(0);
        let chance = match metric {
            Metric::Accuracy => largest() as f64 / self.rows() as f64,
            _ => 1.0 / self.count() as f64,
        };
        let working_matrices = WORKING_MATRICES;
        Description {
            metric,
            chance,
            penalty_name: "C",
            penalty,
            working_matrices,
            harmless_error: HARMLESS_ERROR,
        }
    }

    fn folds(&self, folds: usize, seed: u64) -> Result<Vec<Split>> {
        Ok(Split::stratified_folds(&self.labels()?, folds, seed)?)
    }

    fn select(&self, rows: &[usize]) -> Box<dyn Problem> {
        Box::new(self.subset(rows))
    }

    /// +1 in the column of the row's class and −1 in the others; two classes need one column.
    fn targets(&self) -> Array2<f64> {
        let skipped = usize::from(self.count() == 2);
        Array2::from_shape_fn((self.rows(), self.count() - skipped), |(row, column)| {
            if self.classes.of_row[row] == column + skipped { 1.0 } else { -1.0 }
        })
    }

    /// Only the product of C and the kernel's variance matters.
    fn penalties(&self, _: &ArrayRef2<f64>, variance: f64) -> LogGrid {
        let [start, end, least, most] = [0.05, 200.0, 1e-4, 1e4].map(|product| product / variance);
        LogGrid::new(&[1, 2, 5], start..end, least..most)
    }

    fn scorer<'a>(
        &'a self,
        gram: &'a ArrayRef2<f64>,
        folds: &'a [Split],
        control: &'a Control,
    ) -> Result<Scorer<'a>> {
        Ok(Box::new(move |cs, origin| cross_validate(self, gram, folds, cs, origin, control)))
    }

    fn test(&self, fit: Fit, fold: &Split, x: &ArrayRef2<f64>) -> Result<f64> {
        let model = self.subset(&fold.train).fit(fit)?.control(fit.control);
        let truth = self.subset(&fold.test).labels()?;
        match self.svm.metric {
            Metric::Auc => metrics::auc(truth, &model.decisions(x)?.column(0)),
            Metric::Accuracy => metrics::accuracy(truth, model.predict(x)?),
            _ => model.score(x, truth),
        }
    }
}

/// What the machines have said of the held-out rows.
struct Tally {
    /// Votes by C, row and class.
    votes: Array3<f64>,
    /// For each C, whether every machine converged.
    converged: Vec<bool>,
}

/// The scores of each of `cs`, which should rise: every fit starts from the one before.
/// The search's own values end with the first that does not converge.
fn cross_validate(
    problem: &Classification,
    gram: &ArrayRef2<f64>,
    folds: &[Split],
    cs: &[f64],
    origin: Origin,
    control: &Control,
) -> Result<Vec<Trial>> {
    let (rows, classes) = (problem.rows(), problem.count());
    let fits = (folds.len() * pairs(classes).count()) as f64 * cs.len() as f64;
    let task = control.task("cross-validation", fits);
    let mut limits = problem.limits(task.control());
    let is_automatic = origin == Origin::Automatic;
    if is_automatic {
        limits.steps = limits.steps.min(STEPS_PER_ROW * rows as u64);
    }
    let is_wanted =
        |tally: &Tally, index: usize| !is_automatic || !tally.converged[..index].contains(&false);
    let operations = 4.0 * gram.len() as f64 * folds.len() as f64 * cs.len() as f64;
    let tally = with_threads(operations, |threads| {
        let tables = rows as f64 * (8.0 * (classes * cs.len()) as f64 + 16.0 * folds.len() as f64);
        let threads = problem.fitting(threads, tables)?;
        let votes = Array3::zeros((cs.len(), rows, classes));
        let tally = Mutex::new(Tally { votes, converged: vec![true; cs.len()] });
        let members: Vec<_> =
            folds.iter().map(|fold| problem.members(&fold.train, origin)).collect();
        let jobs = (0..folds.len()).flat_map(|fold| pairs(classes).map(move |pair| (fold, pair)));
        threads.try_map(jobs, |(fold, pair)| {
            let (members, held) = (&members[fold], &folds[fold].test);
            let mut solver = solver(gram.view(), [&members[pair.0], &members[pair.1]], held)?;
            for (index, &c) in cs.iter().enumerate() {
                solver.scale_bounds(c);
                let (bias, convergence) = solver.solve(limits)?;
                let mut tally = tally.lock().unwrap_or_else(PoisonError::into_inner);
                tally.converged[index] &= convergence.converged;
                let votes = tally.votes.as_slice_mut().expect("the layout is standard");
                for (variable, row) in held.iter().enumerate() {
                    let votes = &mut votes[(index * rows + row) * classes..][..classes];
                    vote(votes, pair, solver.output(variable) + bias);
                }
                let goes_on = is_wanted(&tally, index + 1);
                drop(tally);
                task.advance(1.0)?;
                if !goes_on {
                    break;
                }
            }
            Ok::<_, LearnError>(())
        })?;
        Ok::<_, LearnError>(tally.into_inner().unwrap_or_else(PoisonError::into_inner))
    })?;
    task.finish();
    let trials = (0..cs.len()).take_while(|&index| is_wanted(&tally, index)).map(|index| {
        let votes = tally.votes.index_axis(Axis(0), index);
        let scores = folds.iter().map(|fold| score_fold(problem, &votes, &fold.test)).collect();
        Trial { converged: tally.converged[index], ..Trial::new(cs[index], scores) }
    });
    Ok(trials.collect())
}

fn score_fold(problem: &Classification, votes: &ArrayRef2<f64>, held: &[usize]) -> f64 {
    let rows = held.iter().map(|&row| (votes.row(row), problem.classes.of_row[row]));
    match problem.svm.metric {
        Metric::Auc => area_under_curve(rows.map(|(votes, class)| (votes[1], class)).collect()),
        metric => {
            let hits = rows.map(|(votes, class)| (class, winner(&votes) == class));
            share_of_hits(metric, problem.count(), hits)
        }
    }
}
