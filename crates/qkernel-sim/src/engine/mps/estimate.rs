//! The cost of a job on matrix-product states, from that of a few [probes](super::probe).

use qkernel_runtime::{Control, with_threads};

use super::chain::ADVICE;
use super::costs::*;
use super::overlap::Chains;
use super::probe::{Probe, Prober, picks, too_slow};
use super::{MatrixProduct, batching};
use crate::engine::interface::{
    Batch, Estimate, Layout, Partition, Problem, Proposal, Resources, operations_in,
};
use crate::engine::vectors::Vectors;
use crate::error::Result;
use crate::settings::Engine;
use crate::simd::LANES;

/// The columns of a thread's tile stay in the second-level cache if they can, with so many batches
/// a side at least and at most, and each thread gets several tiles a side.
const TILE_COLUMNS_BYTES: f64 = 5e5;
const TILE_SIDES: (usize, usize) = (4, 16);
const TILES_PER_THREAD: usize = 4;

pub(super) fn ensure_fits(bytes: f64, resources: &Resources) -> Result<()> {
    resources.ensure(bytes, "meeting the tolerance with matrix-product states", ADVICE)
}

/// Fails once it is clear that the job would take longer than `to_beat` seconds. `layout` says how
/// the job would go if all states were like the probes.
pub(super) fn propose(
    &MatrixProduct { problem, form }: &MatrixProduct,
    resources: &Resources,
    to_beat: f64,
    control: &Control,
    layout: &dyn Fn(&Probed) -> Result<Layout>,
) -> Result<Proposal> {
    let prober = Prober { problem, form, resources, to_beat, control, failure: <_>::default() };
    let gates = (problem.gates() / 2.0).min(LEAST_GATES_PER_QUBIT * problem.qubits as f64);
    let least = problem.seconds_for(LEAST_GATE_WORK * gates);
    if resources.setup_seconds + least * prober.rounds(problem.samples().div_ceil(LANES)) > to_beat
    {
        return Err(too_slow());
    }
    let batches =
        Partition::default().extended(problem, |side, into| batching::deal(problem, side, into));
    // The lightest probe alone shows soonest that a rival is cheaper, and the heaviest that no engine
    // will do.
    let picks = picks(problem, &batches);
    let (first, rest) = picks.split_at(usize::from(picks.len() > 2 && to_beat.is_finite()));
    let (mut probes, mut proposal) = (Vec::<Probe>::new(), None);
    for stage in [first, rest].into_iter().filter(|stage| !stage.is_empty()) {
        let each = probes.first().map_or(least, |probe| probe.seconds);
        let operations = operations_in((stage.len() - 1) as f64 * each);
        probes.extend(with_threads(operations, |threads| {
            threads
                .try_map(stage.iter().rev(), |pick| prober.probe(pick, batches.members(pick.index)))
        })?);
        let layout = layout(&Probed::new(problem, resources, &probes, batches.len()))?;
        ensure_fits(layout.estimate.bytes, resources)?;
        // The probes are paid for either way.
        let seconds = layout.estimate.seconds(resources) - layout.estimate.serial_seconds;
        if seconds > to_beat {
            return Err(too_slow());
        }
        proposal = Some((layout, seconds));
    }
    let (layout, seconds) = proposal.expect("a job has a batch");
    let prepared = probes
        .into_iter()
        .filter(|probe| probe.growth == 1.0)
        .map(|probe| (probe.index, probe.batch))
        .collect();
    Ok(Proposal { layout, seconds, prepared })
}

/// What the probes show of all the batches.
pub(super) struct Probed<'a> {
    /// Each with the share of the samples that it stands for.
    pub batches: Vec<(&'a Batch, f64)>,
    probes: &'a [Probe],
    count: usize,
    /// It lacks the time to compare the states.
    pub estimate: Estimate,
    workspace: f64,
}

impl<'a> Probed<'a> {
    fn new(problem: &Problem, resources: &Resources, probes: &'a [Probe], count: usize) -> Self {
        let covered: f64 = probes.iter().map(|probe| probe.stands_for).sum();
        let total = |of: &dyn Fn(&Probe) -> f64| {
            probes.iter().map(|probe| probe.stands_for * of(probe)).sum::<f64>() * count as f64
                / covered
        };
        let most = |of: &dyn Fn(&Probe) -> f64| probes.iter().map(of).fold(0.0, f64::max);
        let bytes = |probe: &Probe| probe.batch.bytes() * probe.growth.powi(2);
        let each = LANES as f64 * problem.circuit_bytes() + WORKSPACE_FACTOR * most(&bytes);
        let workspace = resources.threads.min(count) as f64 * each;
        let shared =
            probes.iter().map(|probe| probe.seconds).sum::<f64>() / resources.threads as f64;
        let left_to_prepare = |probe: &Probe| {
            probe.full_seconds
                - if probe.growth == 1.0 { probe.seconds / probe.stands_for } else { 0.0 }
        };
        let estimate = Estimate {
            preparations: problem.samples() as f64,
            preparing_seconds: total(&left_to_prepare),
            comparing_seconds: 0.0,
            serial_seconds: most(&|probe| probe.seconds).max(shared),
            batch_bytes: total(&bytes),
            bytes: problem.base_bytes(1) + total(&bytes) + workspace,
        };
        let batches =
            probes.iter().map(|probe| (&probe.batch, probe.stands_for / covered)).collect();
        Self { batches, probes, count, estimate, workspace }
    }

    /// The time that one thread would take to contract all pairs of such chains.
    pub fn contracting_seconds(&self, problem: &Problem) -> f64 {
        let mean = |of: &dyn Fn(Chains) -> f64| -> f64 {
            let each = self.batches.iter().zip(self.probes).map(|(&(batch, share), probe)| {
                share * probe.growth.powf(CONTRACTING_POWER / 2.0) * of(Chains::of(batch))
            });
            each.sum()
        };
        let work = mean(&|a| mean(&|b| a.work_with(b)));
        // A batch's own pairs are computed both ways.
        let twice = if problem.symmetric { problem.samples() * (LANES - 1) } else { 0 };
        (problem.pairs() + twice as f64 / 2.0) * (problem.seconds_for(work) + ENTRY_SECONDS)
    }

    pub fn contracting_layout(&self, problem: &Problem, resources: &Resources) -> Layout {
        let Estimate { preparing_seconds, serial_seconds, batch_bytes, .. } = self.estimate;
        if let Some(vectors) = Vectors::of_reduced_states(problem) {
            let layout = vectors.layout(problem, Engine::Mps, preparing_seconds, self.workspace);
            return Layout { estimate: Estimate { serial_seconds, ..layout.estimate }, ..layout };
        }
        let estimate =
            Estimate { comparing_seconds: self.contracting_seconds(problem), ..self.estimate };
        let side = (TILE_COLUMNS_BYTES * self.count as f64 / batch_bytes) as usize;
        let side = side.clamp(TILE_SIDES.0, TILE_SIDES.1);
        let side = side.min(self.count.div_ceil(TILES_PER_THREAD * resources.threads));
        Layout::in_memory(Engine::Mps, LANES, side, estimate)
    }
}
