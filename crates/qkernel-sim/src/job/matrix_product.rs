//! Jobs on the matrix-product engine. A group is one batch of eight states.

use std::array::from_fn;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering};

use qkernel_runtime::{Control, Stopped, with_threads};

use super::groups::{Group, Grouping, Header};
use super::layout::{Estimate, Layout};
use super::planner::{Choice, Resources};
use super::problem::Problem;
use super::worker::Tile;
use super::{Engine, pairwise};
use crate::Gate;
use crate::error::Result;
use crate::lanes::LANES;
use crate::map::Measure;
use crate::mps::{ADVICE, Batch, Chain, Contraction, Limits, SMALL_STEP};
use crate::simd::seconds_for;

/// The most multiply-adds for one batch: about ten minutes. The overlaps of such states would take
/// days, so unless this engine is forced the planner gives up at a twentieth of it.
pub(super) const MAX_WORK: f64 = 3e13;

/// Prepares `samples`, and also returns the multiply-adds that it took.
pub(super) fn prepare(
    problem: &Problem,
    samples: &[usize],
    limits: Limits,
) -> Result<(Group, f64)> {
    let mut circuits =
        samples.iter().map(|&sample| problem.circuit(sample)).collect::<Result<Vec<_>>>()?;
    let mut first_kept = 0;
    if let Measure::Biased { qubits } = problem.measure {
        // The kept qubits are swapped together, so that their reduced state is a local one.
        let mut kept = qubits.clone();
        kept.sort_unstable();
        first_kept = kept[0];
        for circuit in circuits.iter_mut().map(Cow::to_mut) {
            let swaps = kept.iter().zip(first_kept..).flat_map(|(&from, to)| (to..from).rev());
            swaps.for_each(|qubit| _ = circuit.swap(qubit, qubit + 1));
            circuit.validate()?;
        }
    }
    // Each of an entry's two states gets half the tolerance, less a margin for rounding.
    let allowed =
        0.499 * problem.map.tolerance / problem.measure.sensitivity(problem.qubits).max(1.0);
    let circuits: Vec<_> = circuits.iter().map(|circuit| &**circuit).collect();
    let mut chain = Chain::prepare(problem.arch, &circuits, allowed, limits)?;
    let mut group = match problem.measure {
        Measure::Fidelity => {
            let (shape, values) = chain.pack()?;
            Group { header: Header { samples: samples.len(), shape, error: 0.0 }, values }
        }
        Measure::Projected { .. } => {
            let states = (0..problem.qubits)
                .map(|qubit| chain.reduced(qubit, 1))
                .collect::<Result<Vec<_>>>()?;
            pairwise::group(problem, samples.len(), |lane| {
                let bloch = |rho: &Vec<crate::lanes::Lanes>| {
                    [
                        2.0 * rho[2].re[lane],
                        2.0 * rho[2].im[lane],
                        rho[0].re[lane] - rho[3].re[lane],
                    ]
                };
                Ok(states.iter().flat_map(bloch).collect())
            })?
        }
        Measure::Biased { qubits } => {
            let state = chain.reduced(first_kept, qubits.len())?;
            pairwise::group(problem, samples.len(), |lane| {
                Ok(pairwise::flattened(state.iter().map(|z| z.lane(lane))))
            })?
        }
    };
    group.header.error = chain.error();
    Ok((group, chain.work() + 1500.0 * LANES as f64 * problem.gates()))
}

pub(super) fn batch(group: &Group) -> Batch<'_> {
    Batch { samples: group.header.samples, shape: &group.header.shape, values: group.lanes() }
}

pub(super) fn compare(problem: &Problem, tile: &Tile) -> Result<()> {
    let sides = [tile.rows, tile.columns];
    let bras = sides.map(|groups| groups.iter().map(|_| OnceCell::new()).collect::<Vec<_>>());
    let mut contraction = Contraction::default();
    tile.fill_by_groups(|row, column| {
        let flipped = batch(tile.columns[column]).goes_left_of(batch(tile.rows[row]));
        let (side, index, kets) =
            if flipped { (1, column, tile.rows[row]) } else { (0, row, tile.columns[column]) };
        let source = batch(sides[side][index]);
        let bras = bras[side][index].get_or_init(|| source.bras());
        let overlaps = contraction
            .overlaps(problem.arch, (source, bras), batch(kets), &|| tile.advance(0.0))?;
        let entry = |bra: usize, ket: usize| overlaps[bra].lane(ket).norm_sqr();
        Ok(from_fn(|i| from_fn(|j| if flipped { entry(j, i) } else { entry(i, j) })))
    })
}

/// What one thread may take to prepare a batch.
pub(super) fn workspace_limit(problem: &Problem, resources: &Resources, groups: usize) -> f64 {
    let circuits = (LANES * size_of::<Gate>()) as f64 * problem.gates();
    (resources.bytes - problem.base_bytes(1)) / (2 * resources.threads.min(groups)) as f64
        - circuits
}

/// Bonds cannot be predicted, so a few groups are prepared: each stands for those of similar norm.
/// Returns nothing once it is clear that the job would take longer than `to_beat` seconds.
pub(super) fn choose(
    problem: &Problem,
    resources: &Resources,
    to_beat: f64,
    control: &Control,
) -> Result<Option<Choice>> {
    let workers = (resources.threads * resources.ranks) as f64;
    let groups = problem.samples().div_ceil(LANES) as f64;
    let least = seconds_for(
        problem.arch,
        5.0 * SMALL_STEP * (problem.gates() / 2.0).min(5.0 * problem.qubits as f64),
    );
    if resources.setting_up_seconds + least * (groups / workers).max(1.0) > to_beat {
        return Ok(None);
    }
    let grouping = Grouping::new(problem, Engine::Mps, LANES);
    let bytes = workspace_limit(problem, resources, grouping.len());
    let work = if problem.map.engine == Engine::Mps { MAX_WORK } else { MAX_WORK / 20.0 };
    let too_slow = AtomicBool::new(false);
    let probe = |&Pick { index, stands_for, as_heavy }: &Pick| {
        let rounds = (as_heavy as f64 / workers).max(1.0);
        let watch = |work: f64, progress: f64| {
            // Bonds grow along a circuit, so `whole` errs low. A probe that has cost much already
            // must therefore promise a clear gain.
            let spent = seconds_for(problem.arch, work);
            let whole = rounds * spent / progress.max(0.15);
            let hopeless = whole > if spent > 0.25 * to_beat { 0.8 * to_beat } else { to_beat };
            if hopeless || too_slow.load(Ordering::Relaxed) {
                too_slow.store(true, Ordering::Relaxed);
                return Err(Stopped::Cancelled.into());
            }
            Ok(control.check()?)
        };
        let (group, work) =
            prepare(problem, grouping.members(index), Limits { bytes, work, watch: &watch })?;
        Ok(Probe {
            index,
            stands_for: stands_for as f64,
            seconds: seconds_for(problem.arch, work),
            group,
        })
    };

    // The lightest probe goes first, and alone already rules out most hopeless jobs.
    let picks = picks(problem, &grouping);
    let mut probes = Vec::new();
    let (first, rest) = picks.split_at(usize::from(picks.len() > 2));
    let mut layout = None;
    for stage in [first, rest].into_iter().filter(|stage| !stage.is_empty()) {
        let operations = 1e10
            * (stage.len() - 1) as f64
            * probes.first().map_or(least, |probe: &Probe| probe.seconds);
        let done: Result<Vec<_>> =
            with_threads(operations, |threads| threads.try_map(stage.iter().rev(), probe));
        if too_slow.load(Ordering::Relaxed) {
            return Ok(None);
        }
        probes.extend(done?);
        let judged = judge(problem, resources, &probes, grouping.len());
        let what = || "meeting the tolerance with matrix-product states".into();
        resources.ensure(judged.estimate.bytes, what, ADVICE)?;
        // The probes are paid for either way.
        let paid = judged.estimate.serial_seconds;
        if judged.estimate.seconds(resources) - paid > to_beat {
            return Ok(None);
        }
        layout = Some(judged);
    }
    let prepared = probes.into_iter().map(|probe| (probe.index, probe.group)).collect();
    Ok(layout.map(|layout| Choice { layout, prepared }))
}

struct Probe {
    index: usize,
    stands_for: f64,
    seconds: f64,
    group: Group,
}

/// A group to probe, how many it stands for, and how many are about as heavy or heavier.
struct Pick {
    index: usize,
    stands_for: usize,
    as_heavy: usize,
}

/// Lightest first. Costs rise steeply with the norm, so the heavy end is sampled most closely.
fn picks(problem: &Problem, grouping: &Grouping) -> Vec<Pick> {
    let mut order: Vec<_> = (0..grouping.len()).collect();
    let heaviest = |group: usize| {
        grouping.members(group).last().map(|&sample| problem.heaviness(sample).to_bits())
    };
    order.sort_by_cached_key(|&group| heaviest(group));
    let count = order.len();
    let cuts = [0, count * 6 / 10, (count * 9 / 10).min(count - 1), count - 1, count];
    let ranges = cuts.windows(2).filter(|cut| cut[0] < cut[1]);
    ranges
        .map(|cut| Pick {
            index: order[(cut[0] + cut[1]) / 2],
            stands_for: cut[1] - cut[0],
            as_heavy: count - cut[0],
        })
        .collect()
}

/// The layout, as if the probes stood for all `groups`.
fn judge(problem: &Problem, resources: &Resources, probes: &[Probe], groups: usize) -> Layout {
    let covered: f64 = probes.iter().map(|probe| probe.stands_for).sum();
    let mean = |of: &dyn Fn(&Probe) -> f64| {
        probes.iter().map(|p| p.stands_for * of(p)).sum::<f64>() / covered
    };
    let most = |of: &dyn Fn(&Probe) -> f64| probes.iter().map(of).fold(0.0, f64::max);
    let bytes = |probe: &Probe| probe.group.bytes();
    let unprobed = |probe: &Probe| probe.seconds * (1.0 - probe.stands_for.recip());
    let preparing_seconds = groups as f64 * mean(&unprobed);
    let circuits = (LANES * size_of::<Gate>()) as f64 * problem.gates();
    let workspace = resources.threads.min(groups) as f64 * (circuits + 4.0 * most(&bytes));
    let mut layout = pairwise::layout(problem, Engine::Mps, preparing_seconds, workspace);
    if *problem.measure == Measure::Fidelity {
        let cost = mean(&|a| mean(&|b| batch(&a.group).cost_with(batch(&b.group))));
        // A group's own pairs are computed both ways.
        let pairs =
            problem.pairs() + if problem.symmetric { 3.5 * problem.samples() as f64 } else { 0.0 };
        let held_bytes = groups as f64 * mean(&bytes);
        let estimate = Estimate {
            comparing_seconds: pairs * (seconds_for(problem.arch, cost) + 8e-9),
            held_bytes,
            bytes: problem.base_bytes(1) + held_bytes + workspace,
            ..layout.estimate
        };
        // A tile's columns stay in the second-level cache if they can, and tiles outnumber threads.
        let tile = ((5e5 / mean(&bytes)) as usize)
            .clamp(4, 16)
            .min(groups.div_ceil(4 * resources.threads));
        layout = Layout::held(Engine::Mps, LANES, tile, estimate);
    }
    layout.estimate.serial_seconds = most(&|probe| probe.seconds)
        .max(probes.iter().map(|probe| probe.seconds).sum::<f64>() / resources.threads as f64);
    layout
}
