//! A job from start to end, on every rank of a team: one engine after another until one finishes.

use ndarray::{Axis, concatenate, s};

use super::builder::{Against, Job};
use super::checkpoint::{Checkpoint, Fingerprint};
use super::entries::Entries;
use super::planner::Choice;
use super::share::Share;
use super::team::{Alone, Team};
use super::worker::Worker;
use crate::error::{Result, SimError};
use crate::gram::Gram;

impl Job {
    /// Computes the matrix.
    pub fn run(&self) -> Result<Gram> {
        self.run_with(&Alone)
    }

    pub(super) fn run_with(&self, team: &dyn Team) -> Result<Gram> {
        self.with_planner(team, |mut planner, control| {
            let resources = &planner.resources(team, self.checkpoint.is_some());
            let fingerprint = resources.many_tiles.then(|| Fingerprint::of(planner.problem));
            let all = team.gather((fingerprint.clone(), self.checkpoint.is_some()));
            if all.iter().any(|own| *own != all[0]) {
                let refusal = "the ranks were given different data, maps or settings";
                return Err(SimError::Unsupported(refusal.into()));
            }
            let folder = self.checkpoint.as_deref().zip(fingerprint);
            let mut checkpoint = folder.map(|(folder, job)| Checkpoint::new(folder, job));
            let mut choice = leaders_choice(team, || {
                let choose = || planner.choose(resources, f64::INFINITY, control);
                checkpoint.as_mut().map_or_else(choose, |checkpoint| checkpoint.open(choose))
            })?;
            loop {
                let engine = choice.layout.engine;
                let worker = Worker::new(&planner, resources, choice)?;
                let mut share = Share { team, worker, checkpoint: checkpoint.as_mut() };
                let failure = match share.compute(control) {
                    Ok(entries) => return Ok(self.assemble(&share.worker, entries)),
                    Err(failure) => failure,
                };
                drop(share);
                // Another engine could not use the results that are saved, and would replace them.
                let saved = checkpoint.as_ref().is_some_and(Checkpoint::has_results);
                if !(team.all(!saved && is_out_of_reach(&failure)) && planner.rule_out(engine)) {
                    return Err(failure);
                }
                let next = leaders_choice(team, || {
                    let choice = planner.choose(resources, f64::INFINITY, control)?;
                    checkpoint.iter().try_for_each(|saved| saved.set_layout(&choice.layout))?;
                    Ok(choice)
                });
                // If no other engine can do it either, the first failure says most.
                choice =
                    next.map_err(|error| if is_out_of_reach(&error) { failure } else { error })?;
            }
        })
    }

    fn assemble(&self, Worker { problem, engine, layout, .. }: &Worker, entries: Entries) -> Gram {
        let from_states = 2.0 * entries.state_error * problem.sensitivity();
        let mut error_bound = from_states + engine.comparing_error(layout);
        let mut matrix = entries.finish(problem.measure);
        let mut rows = self.x.clone().ok().filter(|_| problem.symmetric);
        if let Ok(Against::Earlier(earlier)) = &self.against {
            matrix.slice_mut(s![..problem.first_row, ..problem.first_row]).assign(earlier);
            error_bound = error_bound.max(earlier.error_bound);
            let both: Vec<_> = earlier.rows.iter().chain(&rows).map(|rows| rows.view()).collect();
            rows = concatenate(Axis(0), &both).ok().map(Into::into);
        }
        let (engine, qubits, kernel) = (layout.engine, problem.qubits, self.kernel.clone());
        Gram { matrix: matrix.into_shared(), engine, error_bound, qubits, kernel, rows }
    }
}

/// Has the leader alone `choose`, and tells the others. The batches that it prepared stay with it.
fn leaders_choice(team: &dyn Team, choose: impl FnOnce() -> Result<Choice>) -> Result<Choice> {
    let own = team.agree(team.leads().then(choose).transpose())?;
    let (shared, prepared) = own.map(|it| ((it.layout, it.rival_seconds), it.prepared)).unzip();
    let (layout, rival_seconds) = team.share(0, shared).expect("the leader has one");
    Ok(Choice { layout, prepared: prepared.unwrap_or_default(), rival_seconds })
}

/// Whether nothing on this rank speaks against trying another engine.
fn is_out_of_reach(error: &SimError) -> bool {
    error.is_out_of_reach() || matches!(error, SimError::Rank { .. })
}
