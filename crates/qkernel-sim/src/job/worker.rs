//! One rank's work: preparing batches and computing tiles, on all its threads.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use qkernel_runtime::{Buffer, Pool, Task, Threads, with_threads};

use super::entries::Entries;
use super::planner::{Choice, Planner};
use super::tiles::Tile;
use crate::engine::interface::{
    Backend, Batch, Comparison, Cursor, Layout, Lifetime, Output, Partition, Preparation, Problem,
    Resources, Samples, operations_in,
};
use crate::error::Result;

pub(super) struct Worker<'a> {
    pub problem: &'a Problem<'a>,
    pub engine: &'a dyn Backend,
    pub resources: &'a Resources,
    pub layout: Layout,
    rival_seconds: f64,
    pub partition: Partition,
    /// The first batches, if they come from a cache.
    cached: &'a [Batch],
    /// The other batches that are in memory, by index.
    pub batches: Vec<Option<Batch>>,
    /// The slice that they hold, if states are prepared in slices.
    slice: usize,
    spares: Pool<Buffer>,
}

impl<'a> Worker<'a> {
    pub fn new(planner: &'a Planner, resources: &'a Resources, choice: Choice) -> Result<Self> {
        let Choice { layout, prepared, rival_seconds } = choice;
        let (problem, engine) = (planner.problem, planner.engine(layout.engine)?);
        let cached = planner.cache.map(|cache| cache.partition.clone()).unwrap_or_default();
        let partition =
            cached.extended(problem, |side, into| engine.deal(side, layout.batch_size, into));
        let mut batches: Vec<_> = (0..partition.len()).map(|_| None).collect();
        prepared.into_iter().for_each(|(index, batch)| batches[index] = Some(batch));
        Ok(Self {
            problem,
            engine,
            resources,
            layout,
            rival_seconds: rival_seconds.unwrap_or(f64::INFINITY),
            partition,
            cached: planner.cache.map_or(&[], |cache| &cache.batches),
            batches,
            slice: 0,
            spares: Pool::default(),
        })
    }

    /// The batch of this index, if it is in memory.
    pub fn batch(&self, index: usize) -> Option<&Batch> {
        self.cached.get(index).or(self.batches[index].as_ref())
    }

    fn batches_in(&self, range: &Range<usize>) -> impl Iterator<Item = &Batch> {
        range.clone().filter_map(|index| self.batch(index))
    }

    /// The estimated time to prepare `batches` for one slice, which is also their progress.
    fn preparing_seconds(&self, batches: Range<usize>) -> f64 {
        let estimate = self.layout.estimate;
        let states =
            self.partition.samples(batches).len() as f64 / self.layout.slices_per_state() as f64;
        states * estimate.preparing_seconds / estimate.preparations
    }

    /// The estimated time to compare the batches of `tile`, if all samples cost the same.
    fn comparing_seconds(&self, tile: &Tile) -> f64 {
        let pairs = tile.pairs(|batches| self.partition.samples(batches).len() as f64);
        let share = pairs / self.problem.pairs() / self.layout.slices as f64;
        share * self.layout.estimate.comparing_seconds
    }

    /// The cost of `tile` relative to the others, for sharing them out.
    pub fn weight(&self, tile: &Tile) -> f64 {
        let weight = |range| self.batches_in(&range).map(|batch| self.engine.weight(batch)).sum();
        match self.layout.lifetime {
            Lifetime::Job => tile.pairs(weight),
            Lifetime::Slice => self.comparing_seconds(tile),
            Lifetime::Tile => {
                self.comparing_seconds(tile) + self.preparing_seconds(tile.columns.clone())
            }
        }
    }

    /// Prepares those of `batches` that are not in memory, the last and heaviest first.
    pub fn prepare(&mut self, batches: impl Iterator<Item = usize>, task: &Task) -> Result<()> {
        let mut missing: Vec<_> = batches.filter(|&index| self.batch(index).is_none()).collect();
        missing.sort_unstable_by_key(|&index| std::cmp::Reverse(index));
        missing.dedup();
        let seconds = |&index: &usize| self.preparing_seconds(index..index + 1);
        let taken =
            AtomicU64::new(self.batches.iter().flatten().map(Batch::bytes).sum::<f64>() as u64);
        let prepare = |index: &usize, threads| -> Result<Batch> {
            let preparation = Preparation {
                samples: self.partition.members(*index),
                slice: self.slice,
                layout: &self.layout,
                resources: self.resources,
                rival_seconds: self.rival_seconds,
                threads,
                control: task.control(),
            };
            let batch = self.engine.prepare(&preparation, self.spares.take())?;
            let before = taken.fetch_add(batch.bytes() as u64, Ordering::Relaxed);
            self.engine.ensure_room(before as f64 + batch.bytes(), self.resources)?;
            task.advance(seconds(index))?;
            Ok(batch)
        };
        let prepared = with_threads(operations_in(missing.iter().map(seconds).sum()), |threads| {
            let shared = self.engine.shares_batches(&self.layout, missing.len(), threads);
            let (across, within) =
                if shared { (Threads::ONE, threads) } else { (threads, Threads::ONE) };
            across.try_map(&missing, |index| prepare(index, within))
        })?;
        missing.into_iter().zip(prepared).for_each(|(i, batch)| self.batches[i] = Some(batch));
        Ok(())
    }

    /// Adds the results of `tile` to `entries`.
    pub fn compute(&mut self, tile: &Tile, entries: &mut Entries, task: &Task) -> Result<()> {
        let missing = |range: &Range<usize>| -> f64 {
            let missing = range.clone().filter(|&index| self.batch(index).is_none());
            missing.map(|index| self.preparing_seconds(index..index + 1)).sum()
        };
        let seconds =
            missing(&tile.rows).max(missing(&tile.columns)) + self.comparing_seconds(tile);
        // Both steps use these threads, as starting them is much of a small job.
        with_threads(operations_in(seconds), |_| self.prepare_and_compare(tile, entries, task))
    }

    fn prepare_and_compare(
        &mut self,
        tile: &Tile,
        entries: &mut Entries,
        task: &Task,
    ) -> Result<()> {
        self.release_all_but(tile);
        self.prepare(tile.rows.clone().chain(tile.columns.clone()), task)?;
        let used = self.batches_in(&tile.rows).chain(self.batches_in(&tile.columns));
        entries.state_error = used.fold(entries.state_error, |most, it| most.max(it.header.error));

        let output = Output::new(self.problem, &mut entries.planes);
        let parts = tile.cut(self.layout.thread_tile, self.layout.thread_tile);
        let parts: Vec<_> = parts.map(|part| (part, Cursor::default())).collect();
        let compare = |(part, cursor): &(Tile, Cursor), threads| {
            let [rows, columns] =
                [&part.rows, &part.columns].map(|it| self.partition.samples(it.clone()));
            self.engine.compare(&Comparison {
                rows: &self.batches_in(&part.rows).collect::<Vec<_>>(),
                columns: &self.batches_in(&part.columns).collect::<Vec<_>>(),
                samples: Samples { rows, columns, triangle: part.is_triangle() },
                slice: part.slice,
                cursor,
                layout: &self.layout,
                output: &output,
                task,
                threads,
                seconds: self.comparing_seconds(part),
            })
        };
        with_threads(operations_in(self.comparing_seconds(tile)), |threads| {
            if self.engine.shares_tiles() {
                return parts.iter().try_for_each(|part| compare(part, threads));
            }
            // Threads that find no fresh part join those still under way, if the engine allows it.
            let sharers = self.engine.threads_per_tile(&self.layout).clamp(1, threads.count());
            let queue = (0..sharers).flat_map(|_| parts.iter().rev());
            threads.try_for_each_with(queue, || (), |(), part| compare(part, Threads::ONE))
        })
    }

    /// Frees the batches whose lifetime ends where `tile` begins.
    fn release_all_but(&mut self, tile: &Tile) {
        let slice = if self.layout.sliced_states { tile.slice } else { 0 };
        for (index, batch) in self.batches.iter_mut().enumerate() {
            let needed = tile.rows.contains(&index) || tile.columns.contains(&index);
            let ends = slice != self.slice || (self.layout.lifetime == Lifetime::Tile && !needed);
            if let Some(batch) = batch.take_if(|_| ends) {
                self.spares.give(batch.values);
            }
        }
        self.slice = slice;
    }
}
