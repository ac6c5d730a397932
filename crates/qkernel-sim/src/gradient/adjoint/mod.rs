//! The adjoint method, on statevectors.
//!
//! A loss changes with row i's state as 2·Re⟨λᵢ|dψᵢ⟩, for a *costate* λᵢ. For the fidelity kernel,
//! λᵢ = Σⱼ (Gᵢⱼ + Gⱼᵢ)⟨ψⱼ|ψᵢ⟩ψⱼ with G = ∂L/∂K. For a projected one, λᵢ = Σₖ (∂L/∂fᵢₖ)·Pₖψᵢ. One
//! `sweep` then takes ψᵢ and λᵢ back through the `steps` of the circuit, and reads off the derivative
//! by every angle.

mod costates;
mod dense;
mod diagonal;
mod steps;
mod sweep;

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayRef2, s};
use qkernel_runtime::{Buffer, Pool, Task, Threads, with_threads};

use super::result::{Loss, Slopes, symmetrised};
use crate::circuit::InputSlopes;
use crate::engine::interface::Problem;
use crate::engine::statevector::Statevector;
use crate::engine::statevector::amplitudes::{stored_bytes, stored_len};
use crate::error::{Result, SimError};
use crate::job::Job;
use crate::map::Measure;
use crate::simd::LANES;
use steps::Steps;
use sweep::Sweep;

/// The multiply-adds for each amplitude: of a pair of rows, of a row's step, and of an observable.
const PAIR_WORK: f64 = 6.0;
const STEP_WORK: f64 = 50.0;
const OBSERVABLE_WORK: f64 = 10.0;

/// Whatever the width, a gate costs each row this many.
const GATE_WORK: f64 = 4000.0;

/// A thread sweeps a copy of a state, with a table of phases and of products beside it.
const SWEEP_STATES: f64 = 3.0;

/// Each row of a block takes its state, its costate, and a state that passes.
const BLOCK_STATES: f64 = 3.0;

/// A thread makes this many costates at a time, which is enough for an efficient product.
const BATCH_ROWS: usize = 48;

/// So many doubles are cleared between two looks at the clock.
const ZEROED_AT_ONCE: usize = 1 << 20;

/// The Gram matrix, the loss's derivative and the complex overlaps, and one for the loss's own use.
const MATRICES: usize = 5;

/// How many states fit in `bytes` beside the matrices.
fn room(problem: &Problem, bytes: f64) -> f64 {
    ((bytes - problem.base_bytes(MATRICES)) / stored_bytes(problem.qubits)).floor()
}

/// The multiply-adds that it takes, unless it does not fit in `bytes`.
pub(super) fn work(problem: &Problem, bytes: f64) -> Result<Option<f64>> {
    let room = room(problem, bytes);
    if room < SWEEP_STATES + BLOCK_STATES {
        return Ok(None);
    }
    Ok(Some(work_of(problem, &Steps::of(problem.compiled()?), room)))
}

fn work_of(problem: &Problem, steps: &Steps, room: f64) -> f64 {
    let (rows, room) = (problem.samples() as f64, room - SWEEP_STATES);
    let sweeping = STEP_WORK * steps.len() as f64;
    let each = match problem.measure {
        Measure::Fidelity if room > rows => sweeping + PAIR_WORK * rows,
        Measure::Fidelity => (1.0 + rows / room) * sweeping + 2.0 * PAIR_WORK * rows,
        _ => sweeping + OBSERVABLE_WORK * problem.projections() as f64,
    };
    rows * (each * (problem.qubits as f64).exp2() + GATE_WORK * problem.gates())
}

pub(super) fn slopes(job: &Job, problem: &Problem, loss: Loss) -> Result<Slopes> {
    let (bytes, rows) = (Job::resources(problem)?.bytes, problem.samples());
    let task = job.control.task("Gradient", rows as f64);
    let (steps, room) = (Steps::of(problem.compiled()?), room(problem, bytes));
    let adjoint = Adjoint {
        problem,
        simulator: Statevector::for_states(problem)?,
        work: work_of(problem, &steps, room),
        steps,
        sweeps: Pool::default(),
        len: stored_len(problem.qubits) as usize,
        room,
        task: &task,
    };
    let parts = match problem.measure {
        Measure::Fidelity if adjoint.room > rows as f64 + SWEEP_STATES => adjoint.all_at_once(loss),
        Measure::Fidelity => {
            let gram = job.run()?.into_array();
            adjoint.block_by_block(&symmetrised(loss(&gram)?))
        }
        _ => adjoint.projected(&loss(&job.features()?)?),
    }?;
    let mut parameters = Array1::zeros(problem.map.current_parameters().len());
    parts.iter().for_each(|part| parameters += &part.parameters);
    let by_row = parts.into_iter().flat_map(|part| part.by_row).collect();
    let by_row = Array2::from_shape_vec((rows, problem.map.features()), by_row);
    task.finish();
    let by_row = by_row.expect("every row is swept");
    Ok(Slopes::new(parameters, by_row, problem.map.current_bandwidth(), &job.x.clone()?))
}

/// The derivatives by some scaled rows, and their share of those by the parameters.
struct Part {
    by_row: Vec<f64>,
    parameters: Array1<f64>,
}

struct Adjoint<'a> {
    problem: &'a Problem<'a>,
    simulator: Statevector<'a>,
    steps: Steps,
    /// Each with memory for costates.
    sweeps: Pool<(Sweep, Buffer)>,
    /// The doubles in a state.
    len: usize,
    /// How many states fit in memory.
    room: f64,
    work: f64,
    task: &'a Task,
}

impl Adjoint<'_> {
    fn all_at_once(&self, loss: Loss) -> Result<Vec<Part>> {
        let (rows, control) = (self.problem.samples(), self.task.control());
        let (states, overlaps) = with_threads(self.work, |threads| {
            let states = self.states(0..rows, threads)?;
            let overlaps = costates::overlaps(&states, None, self.len, threads, control)?;
            Ok::<_, SimError>((states, overlaps))
        })?;
        let weights = symmetrised(loss(&overlaps.mapv(|z| z.norm_sqr().min(1.0)))?);
        self.in_batches(self.room - rows as f64, |batch, (sweep, costates)| {
            let costates = self.zeroed(costates, batch.len())?;
            let within = s![batch.clone(), ..];
            costates::add_states(
                costates,
                &weights.slice(within),
                &overlaps.slice(within),
                &states,
                control,
            )?;
            self.sweep(sweep, batch.clone(), &states[batch.start * self.len..], costates)
        })
    }

    /// Holds the states and costates of one block of rows, while all states stream past.
    fn block_by_block(&self, weights: &ArrayRef2<f64>) -> Result<Vec<Part>> {
        let (rows, control, len) = (self.problem.samples(), self.task.control(), self.len);
        let sweeping =
            (SWEEP_STATES * Threads::available() as f64).min(self.room / 2.0).max(SWEEP_STATES);
        let size = ((self.room - sweeping) / BLOCK_STATES).max(1.0) as usize;
        let mut parts = Vec::new();
        for block in ranges(0..rows, size) {
            with_threads(self.work, |threads| {
                let states = self.states(block.clone(), threads)?;
                let mut costates = Buffer::zeros(states.len())?;
                for others in ranges(0..rows, size) {
                    let passing = self.states(others.clone(), threads)?;
                    let overlaps =
                        costates::overlaps(&states, Some(&passing), len, threads, control)?;
                    let (weights, share) =
                        (weights.slice(s![block.clone(), others]), size.div_ceil(threads.count()));
                    threads.try_map(
                        ranges(0..block.len(), share).zip(costates.chunks_mut(share * len)),
                        |(own, costates)| {
                            let within = s![own, ..];
                            costates::add_states(
                                costates,
                                &weights.slice(within),
                                &overlaps.slice(within),
                                &passing,
                                control,
                            )
                        },
                    )?;
                }
                let pairs = block.clone().zip(states.chunks(len).zip(costates.chunks_mut(len)));
                parts.extend(threads.at_most((sweeping / SWEEP_STATES) as usize).try_map(
                    pairs,
                    |(row, (state, costate))| {
                        self.sweeps
                            .lend(|(sweep, _)| self.sweep(sweep, row..row + 1, state, costate))
                    },
                )?);
                Ok::<_, SimError>(())
            })?;
        }
        Ok(parts)
    }

    fn projected(&self, by_feature: &ArrayRef2<f64>) -> Result<Vec<Part>> {
        let observables = costates::observables(self.problem);
        // Half of the room is for states, and half for costates.
        self.in_batches(self.room / 2.0, |batch, (sweep, costates)| {
            let states = self.states(batch.clone(), Threads::ONE)?;
            let costates = self.zeroed(costates, batch.len())?;
            for (row, (state, costate)) in
                batch.clone().zip(states.chunks(self.len).zip(costates.chunks_mut(self.len)))
            {
                for (observable, &weight) in observables.iter().zip(by_feature.row(row)) {
                    costates::add_observed(costate, weight, observable, state);
                    self.task.advance(0.0)?;
                }
            }
            self.sweep(sweep, batch, &states, costates)
        })
    }

    /// Shares the rows among as many threads, in as large batches, as the `room` for states allows.
    fn in_batches(
        &self,
        room: f64,
        work: impl Fn(Range<usize>, &mut (Sweep, Buffer)) -> Result<Part> + Sync,
    ) -> Result<Vec<Part>> {
        with_threads(self.work, |threads| {
            let threads = threads.at_most((room / (SWEEP_STATES + 1.0)) as usize);
            let most =
                ((room / threads.count() as f64 - SWEEP_STATES) as usize).clamp(1, BATCH_ROWS);
            let rows = self.problem.samples();
            let batches = rows.div_ceil(most).next_multiple_of(threads.count());
            let batches = ranges(0..rows, rows.div_ceil(batches));
            threads.try_map(batches, |batch| self.sweeps.lend(|memory| work(batch, memory)))
        })
    }

    /// So many costates of zeros. Touching new pages can take seconds, so it may be stopped.
    fn zeroed<'m>(&self, memory: &'m mut Buffer, count: usize) -> Result<&'m mut [f64]> {
        let costates = memory.reuse(count * self.len)?;
        for run in costates.chunks_mut(ZEROED_AT_ONCE) {
            run.fill(0.0);
            self.task.control().check()?;
        }
        Ok(costates)
    }

    /// The states of `rows`, end to end.
    fn states(&self, rows: Range<usize>, threads: Threads) -> Result<Buffer> {
        let (mut states, samples) = (Buffer::zeros(rows.len() * self.len)?, Vec::from_iter(rows));
        let batches = samples.chunks(LANES).zip(states.chunks_mut(LANES * self.len));
        let (across, within) = threads.split(batches.len());
        across.try_map(batches, |(samples, states)| {
            self.simulator.write_states(samples, states, within, self.task.control())
        })?;
        Ok(states)
    }

    fn sweep(
        &self,
        sweep: &mut Sweep,
        rows: Range<usize>,
        states: &[f64],
        costates: &mut [f64],
    ) -> Result<Part> {
        let (problem, features) = (self.problem, self.problem.map.features());
        let mut by_row = qkernel_runtime::zeros(rows.len() * features)?;
        let mut parameters = vec![0.0; problem.map.current_parameters().len()];
        let pairs = states.chunks(self.len).zip(costates.chunks_mut(self.len));
        for ((row, features), (state, costate)) in rows.zip(by_row.chunks_mut(features)).zip(pairs)
        {
            let slopes = &mut InputSlopes { features, parameters: &mut parameters };
            sweep.run(problem, &self.steps, row, (state, costate), slopes, self.task.control())?;
            self.task.advance(1.0)?;
        }
        Ok(Part { by_row, parameters: parameters.into() })
    }
}

fn ranges(all: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> + Send {
    all.clone().step_by(size).map(move |start| start..all.end.min(start + size))
}
