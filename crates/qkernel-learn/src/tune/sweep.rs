//! Trying one Gram matrix after another, and keeping the best.

use qkernel_runtime::Task;
use qkernel_sim::SimError;

use super::columns::Columns;
use super::reach::Budget;
use super::search::Search;
use super::table::{ScoreTable, Skip, Trial, best_of};
use crate::error::{LearnError, Result};
use crate::kernel::Kernel;
use crate::training::Training;

/// Which Gram matrix.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub columns: &'a Columns<'a>,
    pub bandwidth: f64,
}

/// The trials of one Gram matrix.
type Score<'a> = dyn Fn(Candidate, &Training) -> Result<Vec<Trial>> + 'a;

/// What a sweep looks for the best of.
pub(super) struct Goal<'a> {
    pub table: ScoreTable,
    /// The score of a model that has learned nothing.
    pub chance: f64,
    pub score: &'a Score<'a>,
}

/// The matrices that are kept, the best first.
pub(super) type Kept<'a> = Vec<(Candidate<'a>, Training<'a>)>;

pub(super) struct Sweep<'s, 'a> {
    pub search: &'s Search,
    pub goal: Goal<'s>,
    pub task: &'s Task,
    pub budget: Budget,
    kept: Kept<'a>,
    first_failure: Option<LearnError>,
}

impl<'s, 'a> Sweep<'s, 'a> {
    pub(super) fn new(search: &'s Search, goal: Goal<'s>, task: &'s Task) -> Self {
        let budget = Budget::UNLIMITED;
        Self { search, goal, task, budget, kept: Vec::new(), first_failure: None }
    }

    pub(super) fn run(mut self, all: &'a [Columns<'a>]) -> Result<(ScoreTable, Kept<'a>)> {
        let Search { kernel, bandwidths, .. } = self.search;
        for columns in all {
            match (bandwidths, kernel.current_bandwidth()) {
                (Some(given), _) => {
                    given.iter().try_for_each(|&bandwidth| self.compute(columns, bandwidth))?;
                }
                (None, Some(own)) => self.explore(columns, own)?,
                (None, None) => {
                    let computed = self.compute(columns, 1.0);
                    self.pass_over_failure(Candidate { columns, bandwidth: 1.0 }, computed)?;
                }
            }
        }
        match self.first_failure {
            Some(failure) if self.kept.is_empty() => Err(failure),
            _ => Ok((self.goal.table, self.kept)),
        }
    }

    fn compute(&mut self, columns: &'a Columns<'a>, bandwidth: f64) -> Result<()> {
        let kernel = self.search.kernel.at(bandwidth);
        let training = Training::new(kernel, &columns.x, self.task.control())?;
        self.score(Candidate { columns, bandwidth }, training).map(drop)
    }

    /// Enters the trials of one matrix in the table, and returns the best of them.
    pub(super) fn score(
        &mut self,
        candidate: Candidate<'a>,
        mut training: Training<'a>,
    ) -> Result<Trial> {
        let table = &mut self.goal.table;
        let trials = (self.goal.score)(candidate, &training)?;
        let best = best_of(&trials, table.metric).expect("no grid is empty").clone();
        table.add(trials);
        training.preprocessor = candidate.columns.preprocessor.as_ref();
        let place = if table.best().shares_matrix(&best) { 0 } else { self.kept.len() };
        self.kept.insert(place, (candidate, training));
        self.kept.truncate(if self.search.keep_grams { usize::MAX } else { 1 });
        self.task.advance(1.0)?;
        Ok(best)
    }

    pub(super) fn skip(&mut self, candidate: Candidate, reason: String) {
        let (preprocessing, bandwidth) = (candidate.columns.steps.clone(), candidate.bandwidth);
        self.goal.table.skips.push(Skip { preprocessing, bandwidth, reason });
    }

    /// The value of `result`, or nothing if the kernel failed at `candidate`. Such a failure ends
    /// the search only if the kernel fails everywhere.
    pub(super) fn pass_over_failure<T>(
        &mut self,
        candidate: Candidate,
        result: Result<T>,
    ) -> Result<Option<T>> {
        match result {
            Err(error) if !error.is_interruption() => {
                self.skip(candidate, error.to_string());
                self.first_failure.get_or_insert(error);
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}

impl LearnError {
    /// Whether the work was stopped or lacked memory, so that the kernel is not to blame.
    pub(super) fn is_interruption(&self) -> bool {
        self.is_cancelled() || self.is_out_of_memory() && !self.is_out_of_reach()
    }

    /// Whether the kernel is sound, but too costly to compute at this bandwidth.
    pub(super) fn is_out_of_reach(&self) -> bool {
        matches!(self, Self::Sim(SimError::OutOfMemory { .. } | SimError::Entangled { .. }))
    }
}
