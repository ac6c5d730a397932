//! From eight samples to a batch: their chains, or the reduced states that the kernel compares.

use std::borrow::Cow;

use super::chain::{Chain, Limits};
use super::costs::CIRCUIT_BYTE_WORK;
use crate::circuit::Circuit;
use crate::engine::interface::{Batch, Problem, Resources};
use crate::engine::vectors::{self, Vectors};
use crate::error::{Result, SimError};
use crate::map::Measure;
use crate::simd::{LANES, Reals};

/// What is wanted of the states.
#[derive(Clone, Copy)]
pub(super) struct Form {
    /// For each of an entry's two states.
    pub tolerance_share: f64,
    /// The tolerance is first raised to this power, which is below 1 only for a rough probe.
    pub tolerance_power: f64,
    /// Whether a coupling of all pairs that ends the circuit is only noted beside the chain.
    pub defers_coupling: bool,
}

impl Form {
    /// The states get all of the tolerance but a margin for rounding.
    pub const WHOLE: Self =
        Self { tolerance_share: 0.499, tolerance_power: 1.0, defers_coupling: false };
}

/// A row with this many times the median ‖u‖² is more likely wrong than the bandwidth is.
const OUTLYING: f64 = 100.0;

/// What one thread may take to prepare a batch. Half of the memory is left for the finished ones.
pub(super) fn workspace_limit(problem: &Problem, resources: &Resources) -> f64 {
    let at_once = resources.threads.min(problem.samples().div_ceil(LANES));
    let room = (resources.bytes - problem.base_bytes(1)) / 2.0;
    room / at_once as f64 - LANES as f64 * problem.circuit_bytes()
}

/// The batch of `samples`, and the multiply-adds that it took.
pub(super) fn batch(
    problem: &Problem,
    samples: &[usize],
    form: Form,
    limits: Limits,
) -> Result<(Batch, f64)> {
    simulate(problem, samples, form, limits).map_err(|error| naming_a_row(error, problem, samples))
}

fn simulate(
    problem: &Problem,
    samples: &[usize],
    form: Form,
    limits: Limits,
) -> Result<(Batch, f64)> {
    let mut circuits: Vec<_> =
        samples.iter().map(|&i| problem.circuit(i)).collect::<Result<_>>()?;
    if let Measure::Biased { qubits } = problem.measure {
        circuits.iter_mut().map(Cow::to_mut).try_for_each(|circuit| gather(circuit, qubits))?;
    }
    let tolerance = problem.map.settings.tolerance;
    let tolerance = if form.tolerance_power < 1.0 {
        tolerance.max(f64::EPSILON).powf(form.tolerance_power)
    } else {
        tolerance
    };
    let sensitivity = problem.sensitivity().max(1.0);
    let allowed = form.tolerance_share * tolerance / sensitivity;
    let circuits: Vec<_> = circuits.iter().map(|circuit| &**circuit).collect();
    let mut chain = Chain::prepare(&circuits, allowed, form.defers_coupling, limits)?;
    let mut batch = match (Vectors::of_reduced_states(problem), problem.measure) {
        (None, _) => chain.pack(samples.len())?,
        (Some(vectors), Measure::Biased { qubits }) => {
            let lowest = qubits.iter().copied().min().unwrap_or(0);
            let matrix = chain.reduced(lowest, qubits.len())?;
            let entries = |lane| matrix.iter().map(move |entry| entry.lane(lane));
            vectors.batch(samples.len(), |lane| Ok(vectors::flattened(entries(lane))))?
        }
        (Some(vectors), _) => {
            let components = match &problem.observables {
                Some(strings) => {
                    strings.iter().map(|it| chain.expectation(it)).collect::<Result<_>>()?
                }
                None => chain.bloch_vectors()?.into_flattened(),
            };
            let all = |lane: usize| components.iter().map(|lanes: &Reals| lanes[lane]).collect();
            vectors.batch(samples.len(), |lane| Ok(all(lane)))?
        }
    };
    batch.header.error = chain.error();
    Ok((batch, chain.work() + CIRCUIT_BYTE_WORK * LANES as f64 * problem.circuit_bytes()))
}

/// Swaps `qubits` up to the lowest of them, so that their reduced state is a local one.
fn gather(circuit: &mut Circuit, qubits: &[usize]) -> Result<()> {
    let mut qubits = qubits.to_vec();
    qubits.sort_unstable();
    let swaps = qubits.iter().zip(qubits[0]..).flat_map(|(&from, to)| (to..from).rev());
    swaps.for_each(|qubit| _ = circuit.swap(qubit, qubit + 1));
    circuit.validate()
}

/// Says which rows were beyond the limits, by the heaviest of them, and whether that is an outlier.
fn naming_a_row(mut error: SimError, problem: &Problem, samples: &[usize]) -> SimError {
    let (text, advice) = match &mut error {
        SimError::Entangled { cause, advice } => (cause, advice),
        SimError::OutOfMemory { shortfall, advice } => (&mut shortfall.what, advice),
        _ => return error,
    };
    let heaviest = samples[samples.len() - 1];
    let (data, row) = problem.origin(heaviest);
    let mut norms: Vec<_> = problem.fresh().map(|sample| problem.squared_norm(sample)).collect();
    let middle = (norms.len() - 1) / 2;
    let median = *norms.select_nth_unstable_by(middle, f64::total_cmp).1;
    *text += &if problem.squared_norm(heaviest) > OUTLYING * median {
        *advice = "that row is far larger than most, so check it, or leave it out";
        let features = problem.sample(heaviest).iter().enumerate();
        let (j, u) = features.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).expect("it has one");
        format!(" for row {row} of {data} (whose feature {j} times its bandwidth is {u:.3e})")
    } else {
        format!(" for rows such as row {row} of {data}")
    };
    error
}
