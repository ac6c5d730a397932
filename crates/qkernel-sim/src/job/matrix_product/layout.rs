//! Judging the cost of matrix-product states by preparing a few.

use std::sync::OnceLock;

use qkernel_runtime::{Control, Stopped, with_threads};

use super::super::groups::{Group, Grouping};
use super::super::layout::{Estimate, Layout};
use super::super::planner::{Choice, Resources};
use super::super::problem::Problem;
use super::super::{Engine, pairwise};
use super::{MAX_WORK, batch, prepare, workspace_limit};
use crate::Gate;
use crate::error::Result;
use crate::lanes::LANES;
use crate::map::Measure;
use crate::mps::{ADVICE, Limits, SMALL_STEP};

/// Bonds cannot be predicted, so a few groups are prepared: each stands for those of similar norm.
/// Returns nothing once it is clear that the job would take longer than `to_beat` seconds.
pub(in super::super) fn choose(
    problem: &Problem,
    resources: &Resources,
    to_beat: f64,
    control: &Control,
) -> Result<Option<Choice>> {
    let workers = (resources.threads * resources.ranks) as f64;
    let groups = problem.samples().div_ceil(LANES) as f64;
    let least = problem
        .seconds_for(5.0 * SMALL_STEP * (problem.gates() / 2.0).min(5.0 * problem.qubits as f64));
    if resources.setting_up_seconds + least * (groups / workers).max(1.0) > to_beat {
        return Ok(None);
    }
    let grouping = Grouping::new(problem, Engine::Mps, LANES);
    let bytes = workspace_limit(problem, resources, grouping.len());
    let work = if problem.map.engine == Engine::Mps { MAX_WORK } else { MAX_WORK / 20.0 };
    // The first probe to give up ends the others. It leaves its error, or none if it was too slow.
    let verdict = OnceLock::new();
    let probe = |&Pick { index, stands_for, as_heavy }: &Pick| {
        let rounds = (as_heavy as f64 / workers).max(1.0);
        let watch = |work: f64, progress: f64| {
            // Bonds grow along a circuit, so `whole` errs low. A probe that has cost much already
            // must therefore promise a clear gain.
            let spent = problem.seconds_for(work);
            let whole = rounds * spent / progress.max(0.15);
            let hopeless = whole > if spent > 0.25 * to_beat { 0.8 * to_beat } else { to_beat };
            if hopeless || verdict.get().is_some() {
                verdict.get_or_init(|| None);
                return Err(Stopped::Cancelled.into());
            }
            Ok(control.check()?)
        };
        let (group, work) =
            prepare(problem, grouping.members(index), Limits { bytes, work, watch: &watch })
                .inspect_err(|error| _ = verdict.set(Some(error.clone())))?;
        Ok(Probe {
            index,
            stands_for: stands_for as f64,
            seconds: problem.seconds_for(work),
            group,
        })
    };

    // The lightest probe alone shows soonest that a rival is cheaper, and the heaviest that no engine
    // will do.
    let picks = picks(problem, &grouping);
    let mut probes = Vec::new();
    let (first, rest) = picks.split_at(usize::from(picks.len() > 2 && to_beat.is_finite()));
    let mut layout = None;
    for stage in [first, rest].into_iter().filter(|stage| !stage.is_empty()) {
        let operations = 1e10
            * (stage.len() - 1) as f64
            * probes.first().map_or(least, |probe: &Probe| probe.seconds);
        let done: Result<Vec<_>> =
            with_threads(operations, |threads| threads.try_map(stage.iter().rev(), probe));
        if let Some(verdict) = verdict.get() {
            return verdict.clone().map_or(Ok(None), Err);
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
            comparing_seconds: pairs * (problem.seconds_for(cost) + 8e-9),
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
