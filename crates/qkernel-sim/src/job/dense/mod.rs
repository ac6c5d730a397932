//! Jobs on the statevector engine. A group holds its states, or one slice of each, end to end.

mod layout;

use std::sync::{Mutex, PoisonError};

pub(super) use layout::layout;
use qkernel_runtime::{Buffer, Control, Threads};

use super::groups::Group;
use super::layout::Layout;
use super::pairwise;
use super::problem::Problem;
use super::worker::Tile;
use crate::error::Result;
use crate::map::{Family, Measure};
use crate::overlaps::Overlaps;
use crate::state::reduced::{bloch_vector, density_matrix};
use crate::state::{planes, stored_len};
use crate::statevector::{MIN_QUBITS, Program, Simulator};

pub(super) struct Dense<'a> {
    problem: &'a Problem<'a>,
    layout: &'a Layout,
    /// Every sample's program, if states are prepared in slices.
    programs: Option<&'a [Program]>,
    /// Touching fresh memory is slow, so workspaces outlive their piece.
    idle: Mutex<Vec<Overlaps>>,
    scratch_states: Mutex<Vec<Buffer>>,
}

impl<'a> Dense<'a> {
    pub fn new(problem: &'a Problem, layout: &'a Layout) -> Self {
        // Found now: a thread that waited for them later could be handed work that needs them.
        let programs = layout
            .sliced_states
            .then(|| problem.sliceable_programs().expect("the planner has checked"));
        Self { problem, layout, programs, idle: Mutex::default(), scratch_states: Mutex::default() }
    }

    /// The qubits of what a group holds for one sample.
    fn held_qubits(&self) -> usize {
        self.problem.qubits
            - if self.layout.sliced_states { self.layout.slices.ilog2() as usize } else { 0 }
    }

    /// Whether `groups` are better prepared one after another, each by all of `threads`: there are
    /// too few to go round, or the layout has no room for a state on every thread.
    pub fn shares_states(&self, groups: usize, threads: Threads) -> bool {
        let one_each = layout::reducing_bytes(self.problem) * threads.count() as f64;
        groups < threads.count() || one_each > self.layout.estimate.bytes
    }

    pub fn prepare(
        &self,
        samples: &[usize],
        slice: usize,
        mut spare: Buffer,
        threads: Threads,
        control: &Control,
    ) -> Result<Group> {
        let (problem, qubits) = (self.problem, self.held_qubits());
        let (mut simulator, len) =
            (Simulator::new(problem.arch, threads), stored_len(qubits) as usize);
        let mut simulate =
            |sample: usize, state: &mut [f64]| match (&problem.map.family, self.programs) {
                (Family::Haar, _) => {
                    problem.map.write_haar_state(problem.sample(sample), state, control)
                }
                (_, Some(programs)) => {
                    simulator.run(&programs[sample].slice(qubits, slice), state, control)
                }
                (_, None) => {
                    simulator.run(&Program::compile(&*problem.circuit(sample)?), state, control)
                }
            };
        if *problem.measure == Measure::Fidelity {
            let states = spare.reuse(samples.len() * len)?.chunks_exact_mut(len);
            samples.iter().zip(states).try_for_each(|(&sample, state)| simulate(sample, state))?;
            return Ok(Group::exact(samples.len(), spare));
        }
        borrowing(&self.scratch_states, Buffer::default, |state| {
            pairwise::group(problem, samples.len(), |lane| {
                simulate(samples[lane], state.reuse(len)?)?;
                if let Measure::Biased { qubits: kept } = problem.measure {
                    return density_matrix(problem.arch, planes(state, qubits), kept, control)
                        .map(pairwise::flattened);
                }
                let padded = planes(state, qubits.max(MIN_QUBITS));
                let vector =
                    |qubit| control.check().map(|()| bloch_vector(problem.arch, padded, qubit));
                Ok(threads.try_map(0..qubits, vector)?.into_flattened())
            })
        })
    }

    /// The amplitudes in one slice.
    pub fn slice_len(&self) -> usize {
        (1 << self.problem.qubits) / self.layout.slices
    }

    pub fn compare(&self, tile: &Tile) -> Result<()> {
        let (qubits, len) = (self.held_qubits(), self.slice_len());
        if tile.cursor.has_passed(len) {
            return Ok(());
        }
        let first = if self.layout.sliced_states { 0 } else { tile.slice * len };
        let [rows, columns] = [tile.rows, tile.columns].map(|groups| -> Vec<_> {
            let states = groups
                .iter()
                .flat_map(|group| group.values.chunks_exact(stored_len(qubits) as usize));
            states.map(|state| planes(state, qubits).map(|plane| &plane[first..][..len])).collect()
        });
        borrowing(
            &self.idle,
            || Overlaps::new(self.problem.arch, self.layout.precision),
            |overlaps| {
                let columns = (!tile.region.triangle).then_some(&columns[..]);
                let advance = |done| tile.advance(done as f64 / len as f64);
                overlaps.compute(&rows, columns, tile.cursor, &advance)?;
                tile.write_overlaps(&|i, row| overlaps.read_row(i, row));
                Ok(())
            },
        )
    }
}

fn borrowing<T, R>(
    pool: &Mutex<Vec<T>>,
    new: impl FnOnce() -> T,
    work: impl FnOnce(&mut T) -> R,
) -> R {
    let lock = || pool.lock().unwrap_or_else(PoisonError::into_inner);
    let spare = lock().pop();
    let mut item = spare.unwrap_or_else(new);
    let result = work(&mut item);
    lock().push(item);
    result
}
