//! One rank's share of the work under one layout, and its exchanges with the other ranks.
//!
//! Whatever can fail on one rank is followed by `agree`, so that none is left waiting.

use qkernel_runtime::{Buffer, Control, Task};

use super::checkpoint::Checkpoint;
use super::entries::Entries;
use super::team::Team;
use super::tiles::{self, Tile};
use super::worker::Worker;
use crate::engine::interface::{Batch, Header, Lifetime};
use crate::error::Result;

/// The default budget moves with what is free, so a checkpoint's layout may overstep it by this
/// factor, and still fit.
const DEFAULT_BUDGET_SLACK: f64 = 1.5;

/// Batches are prepared in this many rounds, between which they are saved and other ranks are heard.
const ROUNDS: usize = 16;

pub(super) struct Share<'a> {
    pub team: &'a dyn Team,
    pub worker: Worker<'a>,
    pub checkpoint: Option<&'a mut Checkpoint>,
}

impl Share<'_> {
    /// Leaves every rank with all the entries.
    pub fn compute(&mut self, control: &Control) -> Result<Entries> {
        let (team, problem, layout) = (self.team, self.worker.problem, self.worker.layout.clone());
        let mut entries = team.agree(Entries::new(problem, layout.summed))?;
        if problem.pairs() == 0.0 {
            return Ok(entries);
        }
        if let Some(checkpoint) = &mut self.checkpoint {
            checkpoint.begin(&layout, self.worker.resources.threads, team.rank());
        }
        let tiles = tiles::all(&layout, &self.worker.partition, problem.symmetric);
        let done = self.on_the_leader(|saved| saved.restore_entries(&mut entries, tiles.len()))?;
        let done = team.share(0, done.unwrap_or_default());
        let to_do: Vec<_> = (0..tiles.len()).filter(|i| done.binary_search(i).is_err()).collect();

        let share = to_do.len() as f64 / (tiles.len() * team.size()) as f64;
        let task = control.task("Gram matrix", share * layout.estimate.total_seconds());
        if !to_do.is_empty() {
            team.agree(self.ensure_layout_fits())?;
            // A lone tile prepares its own batches, on the threads that then compare them.
            if layout.lifetime == Lifetime::Job
                && (tiles.len() > 1 || self.worker.resources.many_tiles)
            {
                self.prepare_all(&task)?;
            }
        }
        let outcome = self.own_tiles(&tiles, to_do).into_iter().try_for_each(|index| {
            if team.interrupted() {
                return Ok(());
            }
            self.worker.compute(&tiles[index], &mut entries, &task)?;
            self.checkpoint.as_mut().map_or(Ok(()), |saved| saved.finished(index, &entries))
        });
        team.agree(outcome)?;

        self.worker.batches.clear();
        entries.planes.iter_mut().for_each(|plane| team.sum(plane));
        entries.state_error = team.gather(entries.state_error).into_iter().fold(0.0, f64::max);
        entries.lower_only |= !done.is_empty();
        self.on_the_leader(|saved| saved.complete(&entries, tiles.len()))?;
        task.finish();
        Ok(entries)
    }

    /// Has the leader alone do something with the checkpoint, if there is one.
    fn on_the_leader<T>(
        &mut self,
        work: impl FnOnce(&mut Checkpoint) -> Result<T>,
    ) -> Result<Option<T>> {
        let checkpoint = self.checkpoint.as_deref_mut().filter(|_| self.team.leads());
        self.team.agree(checkpoint.map(work).transpose())
    }

    /// A checkpoint's layout may come from a run with more memory.
    fn ensure_layout_fits(&self) -> Result<()> {
        let Worker { problem, resources, layout, .. } = &self.worker;
        let by_default = problem.map.settings.memory_gib.is_none();
        if by_default && layout.estimate.bytes <= DEFAULT_BUDGET_SLACK * resources.bytes {
            return Ok(());
        }
        let advice = "give it the memory that it began with, or use another folder";
        resources.ensure(layout.estimate.bytes, "resuming this checkpoint", advice)
    }

    /// A run of tiles for each rank, of equal weight. Neighbouring tiles share their batches.
    fn own_tiles(&self, tiles: &[Tile], to_do: Vec<usize>) -> Vec<usize> {
        let (rank, ranks) = (self.team.rank(), self.team.size());
        if ranks == 1 {
            return to_do;
        }
        let weights: Vec<_> =
            to_do.iter().map(|&index| self.worker.weight(&tiles[index])).collect();
        let per_rank = weights.iter().sum::<f64>() / ranks as f64;
        let owners = weights.iter().scan(0.0, |passed, weight| {
            *passed += weight;
            Some((((*passed - weight / 2.0) / per_rank) as usize).min(ranks - 1))
        });
        // The leader decides, so that rounding cannot give a tile to two ranks or to none.
        let owners = self.team.share(0, owners.collect::<Vec<_>>());
        to_do.into_iter().zip(owners).filter(|own| own.1 == rank).map(|own| own.0).collect()
    }

    /// Leaves every rank with every batch, each of which is read back or prepared by one of them.
    fn prepare_all(&mut self, task: &Task) -> Result<()> {
        let (team, worker) = (self.team, &mut self.worker);
        let restoring = self.checkpoint.as_ref().filter(|_| team.leads());
        team.agree(restoring.map(|from| from.restore_batches(&mut worker.batches)).transpose())?;
        let heaviest_first = (0..worker.batches.len()).rev();
        let missing: Vec<_> = heaviest_first.filter(|&i| worker.batch(i).is_none()).collect();
        let missing = team.share(0, missing);
        // Dealing back and forth evens out batches whose costs rise steadily.
        let turns = (0..team.size()).rev().chain(0..team.size()).cycle();
        let mut owners = vec![0; worker.batches.len()];
        missing.iter().zip(turns).for_each(|(&index, rank)| owners[index] = rank);
        let own: Vec<_> = missing.into_iter().filter(|&i| owners[i] == team.rank()).collect();
        let rounds = if worker.resources.many_tiles { ROUNDS } else { 1 };
        let round = own.len().div_ceil(rounds).next_multiple_of(worker.resources.threads);
        team.agree(own.chunks(round.max(1)).try_for_each(|round| {
            if team.interrupted() {
                return Ok(());
            }
            worker.prepare(round.iter().copied(), task)?;
            let batches = round.iter().filter_map(|&index| Some((index, worker.batch(index)?)));
            self.checkpoint.as_mut().map_or(Ok(()), |saved| saved.prepared(batches))
        }))?;
        if team.size() > 1 { self.exchange(&owners) } else { Ok(()) }
    }

    fn exchange(&mut self, owners: &[usize]) -> Result<()> {
        let (team, worker) = (self.team, &mut self.worker);
        let described = |(index, batch): (usize, &Option<Batch>)| {
            batch.as_ref().map(|batch| (index, batch.header.clone(), batch.values.len()))
        };
        let own: Vec<_> = worker.batches.iter().enumerate().filter_map(described).collect();
        let all: Vec<(usize, Header, usize)> = team.gather(own).into_iter().flatten().collect();
        let allocate = || {
            let doubles: usize = all.iter().map(|(.., len)| len).sum();
            worker.engine.ensure_room((doubles * size_of::<f64>()) as f64, worker.resources)?;
            for (index, header, len) in all.into_iter().filter(|it| owners[it.0] != team.rank()) {
                worker.batches[index] = Some(Batch { header, values: Buffer::zeros(len)? });
            }
            Ok(())
        };
        team.agree(allocate())?;
        for (batch, &owner) in worker.batches.iter_mut().flatten().zip(owners) {
            team.broadcast(owner, bytemuck::cast_slice_mut(&mut batch.values));
        }
        Ok(())
    }
}
