//! A job from start to end, on every rank of a team: one engine after another until one finishes.

use ndarray::{Axis, concatenate, s};
use qkernel_runtime::Control;

use super::builder::{Against, Job};
use super::checkpoint::{Checkpoint, Fingerprint};
use super::entries::Entries;
use super::planner::{Choice, Planner};
use super::share::Share;
use super::team::{Alone, Team};
use super::worker::Worker;
use crate::engine::interface::Resources;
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
            let mut checkpoint = self.checkpoint_for(&planner, resources, team)?;
            let mut choice = leaders_choice(team, || {
                let choose = || planner.choose(resources, f64::INFINITY, control);
                checkpoint.as_mut().map_or_else(choose, |checkpoint| checkpoint.open(choose))
            })?;
            loop {
                let engine = choice.layout.engine;
                let failure =
                    match self.attempt(team, &planner, resources, choice, &mut checkpoint, control)
                    {
                        Ok(gram) => return Ok(gram),
                        Err(failure) => failure,
                    };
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

    /// Also checks that all ranks have the same job.
    fn checkpoint_for(
        &self,
        planner: &Planner,
        resources: &Resources,
        team: &dyn Team,
    ) -> Result<Option<Checkpoint>> {
        let fingerprint = resources.many_tiles.then(|| Fingerprint::of(planner.problem));
        let all = team.gather((fingerprint.clone(), self.checkpoint.is_some()));
        if all.iter().any(|own| *own != all[0]) {
            let refusal = "the ranks were given different data, maps or settings";
            return Err(SimError::Unsupported(refusal.into()));
        }
        Ok(self
            .checkpoint
            .as_deref()
            .zip(fingerprint)
            .map(|(folder, id)| Checkpoint::new(folder, id)))
    }

    fn attempt(
        &self,
        team: &dyn Team,
        planner: &Planner,
        resources: &Resources,
        choice: Choice,
        checkpoint: &mut Option<Checkpoint>,
        control: &Control,
    ) -> Result<Gram> {
        let worker = Worker::new(planner, resources, choice)?;
        let mut share = Share { team, worker, checkpoint: checkpoint.as_mut() };
        let entries = share.compute(control)?;
        Ok(self.assemble(&share.worker, entries))
    }

    fn assemble(&self, Worker { problem, engine, layout, .. }: &Worker, entries: Entries) -> Gram {
        let from_states = 2.0 * entries.state_error * problem.measure.sensitivity(problem.qubits);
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
