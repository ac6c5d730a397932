//! The statevector engine. A batch holds its states, or one slice of each, end to end.

pub(crate) mod amplitudes;
mod costs;
mod estimate;
mod narrow;
pub(crate) mod overlaps;
pub(crate) mod reduced;
pub(crate) mod simulator;

use std::sync::OnceLock;

use amplitudes::{MIN_QUBITS, planes, stored_bytes, stored_len};
use narrow::NarrowSimulator;
use overlaps::Overlaps;
use qkernel_runtime::{Buffer, Control, Pool, Threads, with_threads};
use reduced::{bloch_vector, density_matrix, expectation};
use simulator::{Program, Simulator};

use super::interface::{
    Backend, Batch, Comparison, Layout, Preparation, Problem, Proposal, Resources, Support,
    operations_in,
};
use super::vectors::{self, Vectors};
use crate::circuit::Circuit;
use crate::error::Result;
use crate::map::{Family, Measure};
use crate::settings::Engine;
use crate::simd::LANES;

/// A thread joins in a tile for at least this many amplitudes.
const AMPLITUDES_PER_THREAD: usize = 512;

pub(crate) struct Statevector<'a> {
    problem: &'a Problem<'a>,
    /// The sample that stands for all in the estimate, and its program.
    example: OnceLock<(usize, Program)>,
    /// Each sample's program, which all its slices share, or nothing if it cannot be sliced.
    sliceable_programs: OnceLock<Vec<OnceLock<Option<Program>>>>,
    simulators: Pool<Simulator>,
    /// The time for a state, if they are best prepared eight at a time.
    narrow_seconds: OnceLock<Option<f64>>,
    narrow_simulators: Pool<(NarrowSimulator, Vec<Circuit>)>,
    overlaps: Pool<Overlaps>,
    /// For the kernels that keep only a reduced state.
    states: Pool<Buffer>,
}

impl<'a> Statevector<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let (example, sliceable_programs, simulators, overlaps, states) = Default::default();
        let (narrow_seconds, narrow_simulators) = Default::default();
        Self {
            problem,
            example,
            sliceable_programs,
            simulators,
            narrow_seconds,
            narrow_simulators,
            overlaps,
            states,
        }
    }

    /// For a caller that wants only whole states, from [`write_states`](Self::write_states).
    pub fn for_states(problem: &'a Problem) -> Result<Self> {
        let engine = Self::new(problem);
        engine.choose_simulator().map(|()| engine)
    }

    fn choose_simulator(&self) -> Result<()> {
        let problem = self.problem;
        let heaviest = (0..problem.samples()).max_by_key(|&i| problem.squared_norm(i).to_bits());
        if let Some(sample) = heaviest.filter(|_| !matches!(problem.map.family, Family::Haar)) {
            let circuit = problem.circuit(sample)?;
            let (_, program) = self.example.get_or_init(|| (sample, Program::of(&circuit)));
            self.narrow_seconds
                .get_or_init(|| estimate::narrow_seconds(problem, &circuit, program));
        }
        Ok(())
    }

    fn layout(&self, resources: &Resources, most_cuts: usize) -> Result<Layout> {
        self.choose_simulator()?;
        let program = self.example.get().map(|it| &it.1);
        estimate::layout(self.problem, resources, program, self.narrow_seconds(), most_cuts)
    }

    fn narrow_seconds(&self) -> Option<f64> {
        *self.narrow_seconds.get()?
    }

    /// Writes the whole states of `samples`, end to end. Their padding may be left as it is.
    pub fn write_states(
        &self,
        samples: &[usize],
        states: &mut [f64],
        threads: Threads,
        control: &Control,
    ) -> Result<()> {
        let (problem, len) = (self.problem, stored_len(self.problem.qubits) as usize);
        if self.narrow_seconds().is_some() {
            let mut parts = samples.chunks(LANES).zip(states.chunks_mut(LANES * len));
            return self.narrow_simulators.lend(|(simulator, circuits)| {
                parts.try_for_each(|(samples, states)| {
                    problem.bind_all(samples, circuits).map(|()| simulator.run(circuits, states))
                })
            });
        }
        samples.iter().zip(states.chunks_exact_mut(len)).try_for_each(|(&sample, state)| {
            let program = match self.example.get() {
                Some((example, program)) if *example == sample => program,
                _ if let Family::Haar = problem.map.family => {
                    return problem.map.write_haar_state(problem.sample(sample), state, control);
                }
                _ => &Program::of(&*problem.circuit(sample)?),
            };
            self.simulators.lend(|simulator| simulator.run(program, state, threads, control))
        })
    }

    fn all_can_be_sliced(&self) -> bool {
        let samples = 0..self.problem.samples();
        let seconds = costs::GATE_SECONDS * self.problem.gates() * samples.len() as f64;
        let sliceable = |sample| self.sliceable_program(sample).ok_or(());
        with_threads(operations_in(seconds), |threads| threads.try_map(samples, sliceable).is_ok())
    }

    fn sliceable_program(&self, sample: usize) -> Option<&Program> {
        let empty = || (0..self.problem.samples()).map(|_| OnceLock::new()).collect();
        let program = || Some(Program::of(&*self.problem.circuit(sample).ok()?));
        let slot = &self.sliceable_programs.get_or_init(empty)[sample];
        slot.get_or_init(|| program().filter(Program::can_be_sliced)).as_ref()
    }

    /// The qubits of what a batch holds for one sample.
    fn stored_qubits(&self, layout: &Layout) -> usize {
        self.problem.qubits - layout.slices_per_state().ilog2() as usize
    }

    /// The amplitudes in one slice.
    fn slice_len(&self, layout: &Layout) -> usize {
        (1 << self.problem.qubits) / layout.slices
    }
}

impl Backend for Statevector<'_> {
    fn name(&self) -> Engine {
        Engine::Statevector
    }

    fn support(&self) -> Support {
        Support::Yes
    }

    fn state_bytes(&self) -> Option<f64> {
        Some(stored_bytes(self.problem.qubits))
    }

    fn estimate(&self, resources: &Resources, _: f64, _: &Control) -> Result<Proposal> {
        let most_cuts = estimate::most_cuts(self.problem, resources)?;
        let layout = self.layout(resources, if resources.caching { 0 } else { most_cuts })?;
        let mut proposal = Proposal::new(layout, resources);
        if resources.caching && *self.problem.measure == Measure::Fidelity {
            proposal.seconds *= costs::CACHING_HANDICAP;
        }
        Ok(proposal)
    }

    /// One sample's circuit stood for all in the estimate, but another's may not allow slices.
    fn confirm(&self, layout: Layout, resources: &Resources) -> Result<Layout> {
        if !layout.sliced_states || self.all_can_be_sliced() {
            return Ok(layout);
        }
        self.layout(resources, 0)
    }

    fn prepare(&self, preparation: &Preparation, mut spare: Buffer) -> Result<Batch> {
        let &Preparation { samples, slice, layout, threads, control, .. } = preparation;
        let (problem, qubits) = (self.problem, self.stored_qubits(layout));
        let len = stored_len(qubits) as usize;
        let Some(vectors) = Vectors::of_reduced_states(problem) else {
            let states = spare.reuse(samples.len() * len)?;
            if layout.sliced_states {
                for (&sample, state) in samples.iter().zip(states.chunks_exact_mut(len)) {
                    let whole = self.sliceable_program(sample).expect("it was confirmed");
                    let program = &whole.slice(qubits, slice);
                    self.simulators
                        .lend(|simulator| simulator.run(program, state, threads, control))?;
                }
            } else {
                self.write_states(samples, states, threads, control)?;
            }
            return Ok(Batch::exact(samples.len(), spare));
        };
        self.states.lend(|state| {
            vectors.batch(samples.len(), |lane| {
                self.write_states(&samples[lane..=lane], state.reuse(len)?, threads, control)?;
                if let Measure::Biased { qubits: kept } = problem.measure {
                    let matrix = density_matrix(planes(state, qubits), kept, control)?;
                    return Ok(vectors::flattened(matrix));
                }
                let padded = planes(state, qubits.max(MIN_QUBITS));
                if let Some(strings) = &problem.observables {
                    let value =
                        |string: &Vec<_>| control.check().map(|()| expectation(padded, string));
                    return Ok(threads.try_map(strings, value)?);
                }
                let vector = |qubit| control.check().map(|()| bloch_vector(padded, qubit));
                Ok(threads.try_map(0..qubits, vector)?.into_flattened())
            })
        })
    }

    fn compare(&self, tile: &Comparison) -> Result<()> {
        if *self.problem.measure != Measure::Fidelity {
            return vectors::compare_reduced_states(self.problem.measure, tile);
        }
        let (qubits, len) = (self.stored_qubits(tile.layout), self.slice_len(tile.layout));
        if tile.cursor.has_passed(len) {
            return Ok(());
        }
        let first = if tile.layout.sliced_states { 0 } else { tile.slice * len };
        let [rows, columns] = [tile.rows, tile.columns].map(|batches| -> Vec<_> {
            let stored = stored_len(qubits) as usize;
            let states = batches.iter().flat_map(|batch| batch.values.chunks_exact(stored));
            states.map(|state| planes(state, qubits).map(|plane| &plane[first..][..len])).collect()
        });
        self.overlaps.lend(|overlaps| {
            let columns = (!tile.samples.triangle).then_some(&columns[..]);
            let advance = |done| tile.advance(done as f64 / len as f64);
            overlaps.compute(&rows, columns, tile.layout.precision, tile.cursor, &advance)?;
            tile.output.write_overlaps(tile.samples, &|i, row| overlaps.read_row(i, row));
            Ok(())
        })
    }

    /// There are too few batches to go round, or the layout has no room for a state on every thread.
    fn shares_batches(&self, layout: &Layout, batches: usize, threads: Threads) -> bool {
        let one_each = estimate::reducing_bytes(self.problem) * threads.count() as f64;
        batches < threads.count() || one_each > layout.estimate.bytes
    }

    fn threads_per_tile(&self, layout: &Layout) -> usize {
        if layout.summed { self.slice_len(layout) / AMPLITUDES_PER_THREAD } else { 1 }
    }

    fn comparing_error(&self, layout: &Layout) -> f64 {
        overlaps::error_bound(layout.precision)
    }
}
