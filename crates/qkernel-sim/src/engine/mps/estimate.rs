//! Judging the cost of matrix-product states by preparing a few, as bonds cannot be predicted.

use std::sync::OnceLock;

use qkernel_runtime::{Control, with_threads};

use super::chain::{ADVICE, Limits, entangled};
use super::costs::*;
use super::overlap::Chains;
use super::{MatrixProduct, batching, prepare};
use crate::engine::interface::{
    Batch, Estimate, Layout, Partition, Problem, Proposal, Resources, operations_in,
};
use crate::engine::vectors::Vectors;
use crate::error::{Result, SimError};
use crate::settings::Engine;
use crate::simd::LANES;

/// One probe stands for the batches below each of these percentiles, and one for the last alone.
/// Costs rise steeply, so the heavy end is sampled most closely.
const PERCENTILES: [usize; 2] = [60, 90];

/// A probe's work is extrapolated from at least this share of its circuit.
const LEAST_PROGRESS: f64 = 0.15;

/// Bonds grow along a circuit, so extrapolating errs low. A probe that has cost this share of the
/// time to beat must therefore promise to take no more than the second share in all.
const COSTLY_SHARE: f64 = 0.25;
const CLEAR_GAIN_SHARE: f64 = 0.8;

/// The columns of a thread's tile stay in the second-level cache if they can, with so many batches
/// a side at least and at most, and each thread gets several tiles a side.
const TILE_COLUMNS_BYTES: f64 = 5e5;
const TILE_SIDES: (usize, usize) = (4, 16);
const TILES_PER_THREAD: usize = 4;

pub(super) fn too_slow() -> SimError {
    entangled("they would take too long")
}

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
    let workers = (resources.threads * resources.ranks) as f64;
    let rounds = |batches: usize| (batches as f64 / workers).max(1.0);
    let gates = (problem.gates() / 2.0).min(LEAST_GATES_PER_QUBIT * problem.qubits as f64);
    let least = problem.seconds_for(LEAST_GATE_WORK * gates);
    if resources.setup_seconds + least * rounds(problem.samples().div_ceil(LANES)) > to_beat {
        return Err(too_slow());
    }
    let batches =
        Partition::default().extended(problem, |side, into| batching::deal(problem, side, into));
    let bytes = prepare::workspace_limit(problem, resources);
    let forced = problem.map.settings.engine != Engine::Auto;
    let work = if forced { MOST_WORK } else { MOST_UNFORCED_WORK };
    // The first probe to fail ends the others.
    let failure = OnceLock::<SimError>::new();
    let probe = |&Pick { index, stands_for, as_heavy }: &Pick| {
        let watch = |work: f64, progress: f64| {
            let spent = problem.seconds_for(work);
            let share = if spent > COSTLY_SHARE * to_beat { CLEAR_GAIN_SHARE } else { 1.0 };
            let whole = rounds(as_heavy) * spent / progress.max(LEAST_PROGRESS);
            if whole > share * to_beat || failure.get().is_some() {
                return Err(too_slow());
            }
            Ok(control.check()?)
        };
        let limits = Limits { bytes, work, watch: &watch };
        let (batch, work) = prepare::batch(problem, batches.members(index), form, limits)
            .map_err(|error| failure.get_or_init(|| error).clone())?;
        let seconds = problem.seconds_for(work);
        Ok::<_, SimError>(Probe { index, stands_for: stands_for as f64, seconds, batch })
    };

    // The lightest probe alone shows soonest that a rival is cheaper, and the heaviest that no engine
    // will do.
    let picks = picks(problem, &batches);
    let (first, rest) = picks.split_at(usize::from(picks.len() > 2 && to_beat.is_finite()));
    let (mut probes, mut proposal) = (Vec::<Probe>::new(), None);
    for stage in [first, rest].into_iter().filter(|stage| !stage.is_empty()) {
        let each = probes.first().map_or(least, |probe| probe.seconds);
        let operations = operations_in((stage.len() - 1) as f64 * each);
        probes.extend(with_threads(operations, |threads| {
            threads.try_map(stage.iter().rev(), probe)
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
    let prepared = probes.into_iter().map(|probe| (probe.index, probe.batch)).collect();
    Ok(Proposal { layout, seconds, prepared })
}

struct Probe {
    index: usize,
    stands_for: f64,
    seconds: f64,
    batch: Batch,
}

/// A batch to probe, how many it stands for, and how many are about as heavy or heavier.
struct Pick {
    index: usize,
    stands_for: usize,
    as_heavy: usize,
}

/// Lightest first, by the coupling between features: one large feature alone entangles little.
fn picks(problem: &Problem, batches: &Partition) -> Vec<Pick> {
    let coupling = |&sample: &usize| {
        let sizes = problem.sample(sample).iter().map(|u| u.abs());
        sizes.fold((0.0, 0.0), |(pairs, sum), size| (pairs + sum * size, sum + size)).0
    };
    let mut order: Vec<_> = (0..batches.len()).collect();
    order.sort_by_cached_key(|&index| {
        batches.members(index).iter().map(coupling).map(f64::to_bits).max()
    });
    let count = order.len();
    let [light, heavy] = PERCENTILES.map(|percent| count * percent / 100);
    let cuts = [0, light, heavy, count - 1, count];
    let pick = |cut: &[usize]| Pick {
        index: order[(cut[0] + cut[1]) / 2],
        stands_for: cut[1] - cut[0],
        as_heavy: count - cut[0],
    };
    cuts.windows(2).filter(|cut| cut[0] < cut[1]).map(pick).collect()
}

/// What the probes show of all the batches.
pub(super) struct Probed<'a> {
    /// Each with the share of the samples that it stands for.
    pub batches: Vec<(&'a Batch, f64)>,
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
        let bytes = |probe: &Probe| probe.batch.bytes();
        let each = LANES as f64 * problem.circuit_bytes() + WORKSPACE_FACTOR * most(&bytes);
        let workspace = resources.threads.min(count) as f64 * each;
        let shared =
            probes.iter().map(|probe| probe.seconds).sum::<f64>() / resources.threads as f64;
        let estimate = Estimate {
            preparations: problem.samples() as f64,
            preparing_seconds: total(&|probe| probe.seconds * (1.0 - probe.stands_for.recip())),
            comparing_seconds: 0.0,
            serial_seconds: most(&|probe| probe.seconds).max(shared),
            batch_bytes: total(&bytes),
            bytes: problem.base_bytes(1) + total(&bytes) + workspace,
        };
        let batches =
            probes.iter().map(|probe| (&probe.batch, probe.stands_for / covered)).collect();
        Self { batches, count, estimate, workspace }
    }

    /// The time that one thread would take to contract all pairs of such chains.
    pub fn contracting_seconds(&self, problem: &Problem) -> f64 {
        let mean = |of: &dyn Fn(Chains) -> f64| -> f64 {
            self.batches.iter().map(|&(batch, share)| share * of(Chains::of(batch))).sum()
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
