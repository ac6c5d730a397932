//! A job from start to end, on every rank of a team.
//!
//! Whatever can fail on one rank is followed by [`agree`](Team::agree), so that none is left waiting.

use ndarray::{Axis, concatenate, s};
use qkernel_runtime::{Buffer, Task};

use super::checkpoint::{Checkpoint, Fingerprint};
use super::entries::Entries;
use super::groups::{Group, Header};
use super::layout::{Holding, Layout, Piece};
use super::planner::{self, Choice, Resources};
use super::problem::Problem;
use super::team::Team;
use super::worker::Worker;
use super::{Columns, Engine, Job};
use crate::Gram;
use crate::error::{Result, SimError};

pub(super) fn run(job: &Job, team: &dyn Team) -> Result<Gram> {
    let clock = job.control.task("Plan", 1.0);
    let problem = &team.agree(Problem::new(job, clock.control()))?;
    let resources = &Resources::of(problem, team, job.checkpoint.is_some());
    let fingerprint = resources.in_pieces.then(|| Fingerprint::of(problem));
    if team
        .gather((fingerprint.clone(), job.checkpoint.is_some()))
        .windows(2)
        .any(|two| two[0] != two[1])
    {
        return Err(SimError::Unsupported(
            "the ranks were given different data, maps or settings".into(),
        ));
    }
    let mut checkpoint =
        job.checkpoint.as_deref().zip(fingerprint).map(|(folder, id)| Checkpoint::new(folder, id));

    let mut choose = || match &mut checkpoint {
        Some(checkpoint) => {
            checkpoint.open(|| planner::choose(problem, resources, clock.control()))
        }
        None => planner::choose(problem, resources, clock.control()),
    };
    let choice = team.agree(team.leads().then(&mut choose).transpose())?;
    let (layout, prepared) = choice.map(|Choice { layout, prepared }| (layout, prepared)).unzip();
    let layout = &team.share(0, layout).expect("the leader has one");
    let mut entries = team.agree(Entries::new(problem, layout.summed))?;

    if problem.pairs() > 0.0 {
        let mut worker = Worker::new(problem, layout, resources);
        prepared.into_iter().flatten().for_each(|(index, group)| worker.held[index] = Some(group));
        if let Some(checkpoint) = &mut checkpoint {
            checkpoint.begin(layout, resources.threads, team);
        }
        let mut run = Run { team, worker, checkpoint, entries: &mut entries };
        run.compute(&clock)?;
    }
    Ok(assemble(job, problem, layout, entries))
}

struct Run<'a> {
    team: &'a dyn Team,
    worker: Worker<'a>,
    checkpoint: Option<Checkpoint>,
    entries: &'a mut Entries,
}

impl Run<'_> {
    fn compute(&mut self, clock: &Task) -> Result<()> {
        let (team, layout) = (self.team, self.worker.layout);
        let pieces = layout.pieces(&self.worker.grouping, self.worker.problem.symmetric);
        let restoring = self.checkpoint.as_mut().filter(|_| team.leads());
        let restored = team.agree(
            restoring.map(|from| from.restore_entries(self.entries, pieces.len())).transpose(),
        )?;
        let done = team.share(0, restored.unwrap_or_default());
        let to_do: Vec<_> =
            (0..pieces.len()).filter(|index| done.binary_search(index).is_err()).collect();

        if !to_do.is_empty() {
            team.agree(self.worker.resources.ensure_can_resume(layout))?;
        }

        let share = to_do.len() as f64 / (pieces.len() * team.size()) as f64;
        let task = clock.control().task("Gram matrix", share * layout.estimate.total_seconds());
        if layout.holding == Holding::Throughout && !to_do.is_empty() {
            self.prepare_all(&task)?;
        }
        let outcome = self.own_share(&pieces, to_do).into_iter().try_for_each(|index| {
            if team.interrupted() {
                return Ok(());
            }
            self.worker.compute(&pieces[index], self.entries, &task)?;
            self.checkpoint
                .as_mut()
                .map_or(Ok(()), |checkpoint| checkpoint.finished(index, self.entries))
        });
        team.agree(outcome)?;

        self.worker.held.clear();
        self.entries.planes.iter_mut().for_each(|plane| team.sum(plane));
        self.entries.state_error =
            team.gather(self.entries.state_error).into_iter().fold(0.0, f64::max);
        self.entries.lower_only |= !done.is_empty();
        let completing = self.checkpoint.as_mut().filter(|_| team.leads());
        team.agree(
            completing
                .map(|checkpoint| checkpoint.complete(self.entries, pieces.len()))
                .transpose(),
        )?;
        task.finish();
        Ok(())
    }

    /// A run of pieces for each rank, of equal weight. Neighbouring pieces share their groups.
    fn own_share(&self, pieces: &[Piece], to_do: Vec<usize>) -> Vec<usize> {
        if self.team.size() == 1 {
            return to_do;
        }
        // The leader decides, so that rounding cannot give a piece to two ranks or to none.
        let weights: Vec<_> =
            to_do.iter().map(|&index| self.worker.weight(&pieces[index])).collect();
        let per_rank = weights.iter().sum::<f64>() / self.team.size() as f64;
        let owners = weights.iter().scan(0.0, |passed, weight| {
            *passed += weight;
            Some((((*passed - weight / 2.0) / per_rank) as usize).min(self.team.size() - 1))
        });
        let owners = self.team.share(0, owners.collect::<Vec<_>>());
        to_do
            .into_iter()
            .zip(owners)
            .filter(|own| own.1 == self.team.rank())
            .map(|own| own.0)
            .collect()
    }

    /// Leaves every rank with every group, each of which is read back or prepared by one of them.
    fn prepare_all(&mut self, task: &Task) -> Result<()> {
        let (team, worker) = (self.team, &mut self.worker);
        let restoring = self.checkpoint.as_ref().filter(|_| team.leads());
        team.agree(restoring.map(|from| from.restore_groups(&mut worker.held)).transpose())?;
        let with_leader = team.share(
            0,
            (0..worker.held.len()).map(|i| worker.group(i).is_some()).collect::<Vec<_>>(),
        );
        // Dealing back and forth evens out groups whose costs rise steadily.
        let mut turns = (0..team.size()).rev().chain(0..team.size()).cycle();
        let mut owners = vec![0; with_leader.len()];
        for (owner, _) in owners.iter_mut().zip(&with_leader).rev().filter(|group| !group.1) {
            *owner = turns.next().expect("it cycles");
        }
        let own: Vec<_> = (0..owners.len())
            .rev()
            .filter(|&i| owners[i] == team.rank() && !with_leader[i])
            .collect();
        let round = if worker.resources.in_pieces {
            own.len().div_ceil(16).next_multiple_of(worker.resources.threads)
        } else {
            own.len()
        };
        team.agree(own.chunks(round.max(1)).try_for_each(|round| {
            if team.interrupted() {
                return Ok(());
            }
            worker.prepare(round.iter().copied(), task)?;
            let groups =
                round.iter().filter_map(|&index| Some((index, worker.held[index].as_ref()?)));
            self.checkpoint.as_mut().map_or(Ok(()), |checkpoint| checkpoint.prepared(groups))
        }))?;
        if team.size() > 1 { self.exchange(&owners) } else { Ok(()) }
    }

    fn exchange(&mut self, owners: &[usize]) -> Result<()> {
        let (team, worker) = (self.team, &mut self.worker);
        let described = |(index, group): (usize, &Option<Group>)| {
            group.as_ref().map(|group| (index, group.header.clone(), group.values.len()))
        };
        let own: Vec<(usize, Header, usize)> =
            worker.held.iter().enumerate().filter_map(described).collect();
        let all: Vec<_> = team.gather(own).into_iter().flatten().collect();
        let allocate = || {
            if worker.layout.engine == Engine::Mps {
                worker.ensure_room_for(all.iter().map(|group| 8.0 * group.2 as f64).sum())?;
            }
            for (index, header, len) in
                all.into_iter().filter(|group| owners[group.0] != team.rank())
            {
                worker.held[index] = Some(Group { header, values: Buffer::zeros(len)? });
            }
            Ok(())
        };
        team.agree(allocate())?;
        for (group, &owner) in worker.held.iter_mut().flatten().zip(owners) {
            team.broadcast(owner, bytemuck::cast_slice_mut(&mut group.values));
        }
        Ok(())
    }
}

fn assemble(job: &Job, problem: &Problem, layout: &Layout, entries: Entries) -> Gram {
    let from_states = 2.0 * entries.state_error * problem.measure.sensitivity(problem.qubits);
    let mut error_bound = from_states + layout.precision.error_bound();
    let mut matrix = entries.finish(problem.measure);
    let mut rows = job.x.clone().ok().filter(|_| problem.symmetric);
    if let Ok(Columns::Extending(earlier)) = &job.columns {
        matrix.slice_mut(s![..problem.first_row, ..problem.first_row]).assign(earlier);
        error_bound = error_bound.max(earlier.error_bound);
        let both: Vec<_> = earlier.rows.iter().chain(&rows).map(|rows| rows.view()).collect();
        rows = concatenate(Axis(0), &both).ok().map(Into::into);
    }
    let (engine, qubits, kernel) = (layout.engine, problem.qubits, job.kernel.clone());
    Gram { matrix: matrix.into_shared(), engine, error_bound, qubits, kernel, rows }
}
