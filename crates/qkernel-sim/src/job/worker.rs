//! One rank's work: preparing groups and computing pieces, on all its threads.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use num_complex::Complex64;
use qkernel_runtime::{Buffer, Task, Threads, with_threads};

use super::dense::Dense;
use super::entries::{Entries, Region, Writer};
use super::groups::{Group, Grouping};
use super::layout::{Holding, Layout, Piece};
use super::planner::Resources;
use super::problem::Problem;
use super::{Engine, matrix_product, pairwise};
use crate::error::Result;
use crate::lanes::{LANES, Reals};
use crate::map::Measure;
use crate::mps::{ADVICE, Limits};
use crate::overlaps::Cursor;

/// Turns a time into the count of operations by which threads are granted.
const OPERATIONS_PER_SECOND: f64 = 1e10;

pub(super) struct Worker<'a> {
    pub problem: &'a Problem<'a>,
    pub layout: &'a Layout,
    pub resources: &'a Resources,
    pub grouping: Grouping,
    /// The groups in memory, by index.
    pub held: Vec<Option<Group>>,
    held_slice: usize,
    spares: Vec<Buffer>,
    dense: Dense<'a>,
}

impl<'a> Worker<'a> {
    pub fn new(problem: &'a Problem, layout: &'a Layout, resources: &'a Resources) -> Self {
        let grouping = Grouping::new(problem, layout.engine, layout.group_size);
        let held = (0..grouping.len()).map(|_| None).collect();
        let dense = Dense::new(problem, layout);
        Self {
            problem,
            layout,
            resources,
            grouping,
            held,
            held_slice: 0,
            spares: Vec::new(),
            dense,
        }
    }

    /// The group of this index, if it is kept or held.
    pub fn group(&self, index: usize) -> Option<&Group> {
        self.problem.kept.and_then(|kept| kept.groups.get(index)).or(self.held[index].as_ref())
    }

    /// The estimated time to prepare `samples` for one slice, which is also their progress.
    pub fn preparing_seconds(&self, samples: usize) -> f64 {
        let Layout { estimate, slices, sliced_states, .. } = self.layout;
        let per_state = estimate.preparing_seconds / estimate.preparations;
        samples as f64 * per_state / if *sliced_states { *slices as f64 } else { 1.0 }
    }

    /// The estimated time to compare the groups of `piece`, if all samples cost the same.
    pub fn comparing_seconds(&self, piece: &Piece) -> f64 {
        let per_pair = self.layout.estimate.comparing_seconds
            / self.problem.pairs()
            / self.layout.slices as f64;
        per_pair * piece.pairs(|groups| self.grouping.samples(groups).len() as f64)
    }

    /// The cost of `piece` relative to the others, for sharing them out.
    pub fn weight(&self, piece: &Piece) -> f64 {
        if self.layout.engine == Engine::Mps && *self.problem.measure == Measure::Fidelity {
            // An overlap grows with the cube of the bond, and a state with its square.
            let size = |group: &Group| (group.values.len() as f64).powf(0.75);
            return piece.pairs(|groups| self.held[groups].iter().flatten().map(size).sum());
        }
        let streamed =
            if self.layout.holding == Holding::PerPiece { piece.columns.clone() } else { 0..0 };
        self.comparing_seconds(piece)
            + self.preparing_seconds(self.grouping.samples(streamed).len())
    }

    /// Prepares those of `groups` that are not held, the last and heaviest first.
    pub fn prepare(&mut self, groups: impl Iterator<Item = usize>, task: &Task) -> Result<()> {
        let mut missing: Vec<_> = groups.filter(|&index| self.group(index).is_none()).collect();
        missing.sort_unstable_by_key(|&index| std::cmp::Reverse(index));
        missing.dedup();
        let seconds = |index: usize| self.preparing_seconds(self.grouping.members(index).len());
        let operations =
            OPERATIONS_PER_SECOND * missing.iter().map(|&index| seconds(index)).sum::<f64>();
        let held_bytes = self.held.iter().flatten().map(Group::bytes).sum();
        let taken = Mutex::new((held_bytes, std::mem::take(&mut self.spares)));
        let lock = || taken.lock().unwrap_or_else(PoisonError::into_inner);
        let prepared = with_threads(operations, |threads| {
            let shared = self.layout.engine == Engine::Statevector
                && self.dense.shares_states(missing.len(), threads);
            let (across, within) =
                if shared { (Threads::ONE, threads) } else { (threads, Threads::ONE) };
            across.try_map(&missing, |&index| -> Result<Group> {
                let spare = lock().1.pop().unwrap_or_default();
                let group = self.prepare_group(index, spare, within, task)?;
                if self.layout.engine == Engine::Mps {
                    lock().0 += group.bytes();
                    self.ensure_room_for(lock().0)?;
                }
                task.advance(self.preparing_seconds(group.header.samples))?;
                Ok(group)
            })
        })?;
        self.spares = std::mem::take(&mut lock().1);
        missing.into_iter().zip(prepared).for_each(|(index, group)| self.held[index] = Some(group));
        Ok(())
    }

    /// Matrix-product states may come out larger than the planner's probes were.
    pub fn ensure_room_for(&self, held_bytes: f64) -> Result<()> {
        let what = || "meeting the tolerance with matrix-product states".into();
        self.resources.ensure(self.problem.base_bytes(1) + held_bytes, what, ADVICE)
    }

    fn prepare_group(
        &self,
        index: usize,
        spare: Buffer,
        threads: Threads,
        task: &Task,
    ) -> Result<Group> {
        let (problem, samples) = (self.problem, self.grouping.members(index));
        match self.layout.engine {
            Engine::ClosedForm => pairwise::closed_form_group(problem, samples),
            Engine::Mps => {
                let bytes =
                    matrix_product::workspace_limit(problem, self.resources, self.held.len());
                let watch = |_, _| Ok(task.control().check()?);
                Ok(matrix_product::prepare(
                    problem,
                    samples,
                    Limits { bytes, work: matrix_product::MAX_WORK, watch: &watch },
                )?
                .0)
            }
            _ => self.dense.prepare(samples, self.held_slice, spare, threads, task.control()),
        }
    }

    pub fn compute(&mut self, piece: &Piece, entries: &mut Entries, task: &Task) -> Result<()> {
        let slice = if self.layout.sliced_states { piece.slice } else { 0 };
        for (index, held) in self.held.iter_mut().enumerate() {
            let needed = piece.rows.contains(&index) || piece.columns.contains(&index);
            if slice != self.held_slice || (self.layout.holding == Holding::PerPiece && !needed) {
                self.spares.extend(held.take().map(|group| group.values));
            }
        }
        self.held_slice = slice;
        self.prepare(piece.rows.clone().chain(piece.columns.clone()), task)?;
        let groups =
            |range: Range<usize>| range.filter_map(|index| self.group(index)).collect::<Vec<_>>();
        let used = groups(piece.rows.clone()).into_iter().chain(groups(piece.columns.clone()));
        entries.state_error =
            used.fold(entries.state_error, |most, group| most.max(group.header.error));

        let writer = entries.writer();
        let tiles = piece.cut(self.layout.tile, self.layout.tile);
        let tiles: Vec<_> = tiles.map(|tile| (tile, Cursor::default())).collect();
        with_threads(OPERATIONS_PER_SECOND * self.comparing_seconds(piece), |threads| {
            // Where overlaps are summed, threads that find no fresh tile join those still under way.
            let sharers = if self.layout.summed { self.dense.slice_len() / 512 } else { 1 };
            let work = (0..sharers.clamp(1, threads.count())).flat_map(|_| tiles.iter().rev());
            threads.try_for_each_with(
                work,
                || (),
                |(), (tile, cursor)| {
                    let [rows, columns] = [&tile.rows, &tile.columns]
                        .map(|range| self.grouping.samples(range.clone()));
                    self.compare(&Tile {
                        rows: &groups(tile.rows.clone()),
                        columns: &groups(tile.columns.clone()),
                        region: Region { rows, columns, triangle: tile.is_triangle() },
                        slice: tile.slice,
                        cursor,
                        writer: &writer,
                        task,
                        seconds: self.comparing_seconds(tile),
                    })
                },
            )
        })
    }

    fn compare(&self, tile: &Tile) -> Result<()> {
        match (self.layout.engine, self.problem.measure) {
            (Engine::Statevector, Measure::Fidelity) => self.dense.compare(tile),
            (Engine::Mps, Measure::Fidelity) => matrix_product::compare(self.problem, tile),
            _ => pairwise::compare(self.problem, tile),
        }
    }
}

/// What one thread computes at a time: groups against groups, over one slice.
pub(super) struct Tile<'a, 'w> {
    pub rows: &'a [&'a Group],
    pub columns: &'a [&'a Group],
    pub region: Region<'a>,
    pub slice: usize,
    pub cursor: &'a Cursor,
    writer: &'a Writer<'w>,
    task: &'a Task,
    seconds: f64,
}

impl Tile<'_, '_> {
    /// Counts a share of the tile's slice as done.
    pub fn advance(&self, share: f64) -> Result<()> {
        Ok(self.task.advance(share * self.seconds)?)
    }

    /// `read` fills in the overlaps of one row with as many columns as it is given room for.
    pub fn write_overlaps(&self, read: &dyn Fn(usize, &mut [Complex64])) {
        self.writer.write_overlaps(self.region, read);
    }

    /// Sets the entries from those of each pair of groups, which have at most eight samples.
    pub fn fill_by_groups(
        &self,
        mut entries: impl FnMut(usize, usize) -> Result<[Reals; LANES]>,
    ) -> Result<()> {
        let width = self.region.columns.len();
        let mut values = vec![0.0; self.region.rows.len() * width];
        let mut top = 0;
        for (i, row) in self.rows.iter().enumerate() {
            let mut left = 0;
            for (j, column) in self.columns.iter().enumerate().take(if self.region.triangle {
                i + 1
            } else {
                usize::MAX
            }) {
                let len = column.header.samples;
                for (lane, entries) in entries(i, j)?[..row.header.samples].iter().enumerate() {
                    values[(top + lane) * width + left..][..len].copy_from_slice(&entries[..len]);
                }
                left += len;
            }
            top += row.header.samples;
            self.advance((self.rows.len() as f64).recip())?;
        }
        self.writer.set(self.region, &values);
        Ok(())
    }
}
