//! Trying one Gram matrix after another, and keeping the best.

use ndarray::ArrayRef2;
use qkernel_data::Split;
use qkernel_runtime::{Task, check};
use qkernel_sim::Job;

use super::cost::{self, Budget, is_interruption};
use super::table::{ScoreTable, Skip, Trial, best_of};
use super::{Columns, Description, Origin, Problem, Search, gammas, penalties};
use crate::error::{LearnError, Result, finite};
use crate::kernel::Kernel;
use crate::training::Training;

/// What determines a Gram matrix.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub columns: &'a Columns<'a>,
    pub bandwidth: f64,
    gamma: Option<f64>,
}

impl<'a> Candidate<'a> {
    pub fn new(columns: &'a Columns<'a>, bandwidth: f64) -> Self {
        Self { columns, bandwidth, gamma: None }
    }

    /// Notes in `trials` that they were made on this matrix.
    fn label(self, trials: Vec<Trial>) -> Vec<Trial> {
        let Self { columns, bandwidth, gamma } = self;
        let label =
            |trial| Trial { preprocessing: columns.steps.clone(), bandwidth, gamma, ..trial };
        trials.into_iter().map(label).collect()
    }
}

/// The matrices that are kept, the best first.
type Kept<'a> = Vec<(Candidate<'a>, Training<'a>)>;

pub(super) struct Sweep<'s, 'a> {
    pub search: &'s Search,
    problem: &'s dyn Problem,
    folds: &'s [Split],
    pub task: &'s Task,
    /// The scores so far, which are the surrogate's if there is one.
    pub table: ScoreTable,
    /// Such a score for a model that has learned nothing.
    pub chance: f64,
    pub budget: Budget,
    /// The share of the differences between its entries by which a matrix may be off.
    pub harmless_error: f64,
    kept: Kept<'a>,
    /// The job for the best matrix at the kernel's own tolerance, if that matrix is rough.
    exact: Option<Job>,
    first_failure: Option<LearnError>,
}

impl<'s, 'a> Sweep<'s, 'a> {
    pub(super) fn new(
        search: &'s Search,
        problem: &'s dyn Problem,
        folds: &'s [Split],
        task: &'s Task,
    ) -> Self {
        let Description { metric, penalty_name, chance, harmless_error, .. } =
            search.objective(problem);
        let harmless_error = if search.keep_grams { 0.0 } else { harmless_error };
        let table = ScoreTable::new(metric, penalty_name);
        let (budget, kept, first_failure) = (Budget::UNLIMITED, Vec::new(), None);
        Self {
            search,
            problem,
            folds,
            task,
            table,
            chance,
            budget,
            harmless_error,
            kept,
            exact: None,
            first_failure,
        }
    }

    /// Returns the cross-validated scores, the surrogate's if there is one, and the matrices.
    pub(super) fn finish(mut self) -> Result<(ScoreTable, Option<ScoreTable>, Kept<'a>)> {
        if let (Some(job), Some((_, best))) = (self.exact.take(), self.kept.first_mut()) {
            best.gram = cost::compute(&best.kernel, best.x, Some(job), self.task.control())?.into();
        }
        let Some((chosen, training)) = self.kept.first() else {
            return Err(self.first_failure.expect("the first matrix is scored unless it fails"));
        };
        let mut predicted = None;
        if self.search.surrogate.is_some() {
            let Description { metric, penalty_name, .. } = self.problem.describe();
            let mut table = ScoreTable::new(metric, penalty_name);
            table.add(chosen.label(self.cross_validate(*chosen, &training.gram)?));
            predicted = Some(std::mem::replace(&mut self.table, table));
        }
        finite("every score", self.table.best().score)?;
        Ok((self.table, predicted, self.kept))
    }

    pub(super) fn compute(&mut self, candidate: Candidate<'a>) -> Result<()> {
        let kernel = self.search.kernel.at(candidate.bandwidth);
        if let Some(projection) = kernel.projection().filter(|_| kernel.gamma().is_some()) {
            return self.score_gammas(candidate, projection.job(&candidate.columns.x)).map(drop);
        }
        let training = Training::new(kernel, &candidate.columns.x, self.task.control())?;
        self.score(candidate, training, None).map(drop)
    }

    /// Enters the trials of one matrix in the table, and returns the best of them. A rough matrix
    /// comes with the job for the `exact` one.
    pub(super) fn score(
        &mut self,
        candidate: Candidate<'a>,
        training: Training<'a>,
        exact: Option<Job>,
    ) -> Result<Trial> {
        let best = self.enter(candidate, &training.gram)?;
        self.keep(candidate, training, exact, best)
    }

    /// The same for each γ of a projected kernel, whose `job` gives the features that they share.
    pub(super) fn score_gammas(&mut self, candidate: Candidate<'a>, job: Job) -> Result<Trial> {
        let (kernel, control) = (self.search.kernel.at(candidate.bandwidth), self.task.control());
        let features = job.control(control).features()?;
        let usual = || gammas::for_features(&features, kernel.gamma().expect("it has one"));
        let mut best = None::<(Trial, Candidate, Training)>;
        for gamma in self.search.gammas.clone().unwrap_or_else(usual).into_iter().map(Some) {
            let (candidate, kernel) = (Candidate { gamma, ..candidate }, kernel.at_gamma(gamma));
            let gram = kernel.outer().expect("it is projected").compute_gram(&features, control)?;
            let training = Training::computed(kernel, &candidate.columns.x, gram)?;
            let trial = self.enter(candidate, &training.gram)?;
            if best.as_ref().is_none_or(|(best, ..)| trial.beats(best, self.table.metric)) {
                best = Some((trial, candidate, training));
            }
        }
        let (trial, candidate, training) = best.expect("no grid is empty");
        self.keep(candidate, training, None, trial)
    }

    fn enter(&mut self, candidate: Candidate, gram: &ArrayRef2<f64>) -> Result<Trial> {
        let (rows, control) = (self.folds[0].train.len(), self.task.control());
        let trials = candidate.label(match self.search.surrogate {
            Some(surrogate) => vec![(surrogate.score)(self.problem, gram, rows, control)?],
            None => self.cross_validate(candidate, gram)?,
        });
        let best = best_of(&trials, self.table.metric).expect("no grid is empty").clone();
        self.table.add(trials);
        Ok(best)
    }

    /// Ends a bandwidth, whose `best` trial is on this matrix.
    fn keep(
        &mut self,
        candidate: Candidate<'a>,
        mut training: Training<'a>,
        exact: Option<Job>,
        best: Trial,
    ) -> Result<Trial> {
        training.preprocessor = candidate.columns.preprocessor.as_ref();
        let place = if self.table.best().shares_matrix(&best) { 0 } else { self.kept.len() };
        if place == 0 {
            self.exact = exact;
        }
        self.kept.insert(place, (candidate, training));
        self.kept.truncate(if self.search.keep_grams { usize::MAX } else { 1 });
        self.task.advance(1.0)?;
        Ok(best)
    }

    /// The trials of every penalty on one Gram matrix, and of the plain fit if that is its matrix.
    fn cross_validate(&self, candidate: Candidate, gram: &ArrayRef2<f64>) -> Result<Vec<Trial>> {
        let mut scorer = self.problem.scorer(gram, self.folds, self.task.control())?;
        if let Some(given) = &self.search.penalties {
            return scorer(given, Origin::Given);
        }
        let Description { metric, penalty_name, penalty, .. } = self.problem.describe();
        let grid = self.problem.penalties(gram, penalties::variance(gram));
        let mut trials = penalties::search(&grid, metric, &mut scorer)?;
        let is_plain = self.search.bandwidths.is_none()
            && candidate.columns.is_plain
            && candidate.gamma == self.search.kernel.gamma()
            && self.search.kernel.current_bandwidth().is_none_or(|own| own == candidate.bandwidth);
        if is_plain && check::positive(penalty_name, penalty).is_ok() {
            let plain = scorer(&[penalty], Origin::Plain)?;
            trials.extend(plain.into_iter().map(|trial| Trial { plain: true, ..trial }));
        }
        Ok(trials)
    }

    pub(super) fn skip(&mut self, Candidate { columns, bandwidth, .. }: Candidate, reason: String) {
        self.table.skips.push(Skip { preprocessing: columns.steps.clone(), bandwidth, reason });
    }

    /// The value of `result`, or nothing if the kernel failed at `candidate`. Such a failure ends
    /// the search only if the kernel fails everywhere.
    pub(super) fn pass_over_failure<T>(
        &mut self,
        candidate: Candidate,
        result: Result<T>,
    ) -> Result<Option<T>> {
        match result {
            Err(error) if !is_interruption(&error) => {
                self.skip(candidate, error.to_string());
                self.first_failure.get_or_insert(error);
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}
