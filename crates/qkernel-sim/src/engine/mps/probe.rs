//! Preparing a few batches to see what states cost, as bonds cannot be predicted.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use qkernel_runtime::Control;

use super::chain::{Limits, MAX_BOND, entangled};
use super::costs::*;
use super::prepare::{self, Form};
use crate::circuit::Kind;
use crate::engine::interface::{Batch, Partition, Problem, Resources};
use crate::error::{Result, SimError};
use crate::settings::Engine;

/// One probe stands for the batches below each of these percentiles, and one for the last alone.
/// Costs rise steeply, so the heavy end is sampled most closely.
const PERCENTILES: [usize; 2] = [60, 90];

/// A probe's work is extrapolated from at least this share of its circuit.
const LEAST_PROGRESS: f64 = 0.15;

/// Bonds grow along a circuit, so extrapolating errs low. A probe that has cost this share of the
/// time to beat must therefore promise to take no more than the second share in all.
const COSTLY_SHARE: f64 = 0.25;
const CLEAR_GAIN_SHARE: f64 = 0.8;

pub(super) fn too_slow() -> SimError {
    entangled("they would take too long")
}

pub(super) struct Probe {
    pub index: usize,
    pub stands_for: f64,
    pub batch: Batch,
    /// What it took, and what it would at the map's tolerance.
    pub seconds: f64,
    pub full_seconds: f64,
    /// How many times larger the bonds would be there. It is 1 for a batch that the job can use.
    pub growth: f64,
}

/// A batch to probe, how many it stands for, and how many are about as heavy or heavier.
pub(super) struct Pick {
    pub index: usize,
    stands_for: usize,
    as_heavy: usize,
}

/// Lightest first, by the coupling between features: one large feature alone entangles little.
pub(super) fn picks(problem: &Problem, batches: &Partition) -> Vec<Pick> {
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

pub(super) struct Prober<'a> {
    pub problem: &'a Problem<'a>,
    pub form: Form,
    pub resources: &'a Resources,
    pub to_beat: f64,
    pub control: &'a Control,
    /// The first probe to fail ends the others.
    pub failure: OnceLock<SimError>,
}

impl Prober<'_> {
    /// A probe that outlasts the planner's patience is made again at a looser tolerance, if it is
    /// known how bonds grow from there. They do so evenly under a coupling of all pairs.
    pub fn probe(&self, pick: &Pick, samples: &[usize]) -> Result<Probe> {
        let circuit = self.problem.circuit(samples[0])?;
        let has_all_pairs =
            circuit.gates().iter().any(|gate| matches!(gate.kind, Kind::RzzAllPairs(_)));
        let is_hurried = has_all_pairs && !self.is_forced();
        let patience = if is_hurried { self.resources.probing_seconds } else { f64::INFINITY };
        let ran_out = AtomicBool::new(false);
        let probe = self.attempt(pick, samples, 1.0, &|seconds| {
            ran_out.store(seconds > patience, Relaxed);
            seconds <= patience
        });
        let probe = match probe {
            // Graded amplitudes need the small Schmidt values, and few of them.
            Err(_) if ran_out.into_inner() && !self.form.defers_coupling => {
                let most = self.problem.seconds_for(MOST_UNFORCED_WORK);
                self.attempt(pick, samples, ROUGH_GROWTH, &|seconds| seconds <= most)
            }
            probe => probe,
        };
        probe.map_err(|error| self.failure.get_or_init(|| error).clone())
    }

    fn is_forced(&self) -> bool {
        self.problem.map.settings.engine != Engine::Auto
    }

    /// The time on the clock for so many `batches`, in times that of one.
    pub fn rounds(&self, batches: usize) -> f64 {
        (batches as f64 / (self.resources.threads * self.resources.ranks) as f64).max(1.0)
    }

    /// Prepares `samples` with bonds that are `growth` times too small, while their time at the
    /// map's tolerance `is_affordable`.
    fn attempt(
        &self,
        pick: &Pick,
        samples: &[usize],
        growth: f64,
        is_affordable: &(dyn Fn(f64) -> bool + Sync),
    ) -> Result<Probe> {
        let (problem, factor) = (self.problem, growth.powf(PREPARING_POWER));
        let watch = |work: f64, progress: f64| {
            let spent = factor * problem.seconds_for(work);
            let is_costly = spent / factor > COSTLY_SHARE * self.to_beat;
            let share = if is_costly { CLEAR_GAIN_SHARE } else { 1.0 };
            let whole = self.rounds(pick.as_heavy) * spent / progress.max(LEAST_PROGRESS);
            if whole > share * self.to_beat || self.failure.get().is_some() || !is_affordable(spent)
            {
                return Err(too_slow());
            }
            Ok(self.control.check()?)
        };
        let limits = Limits {
            bytes: prepare::workspace_limit(problem, self.resources),
            work: if self.is_forced() { MOST_WORK } else { MOST_UNFORCED_WORK } / factor,
            bond: (MAX_BOND as f64 / growth) as usize,
            watch: &watch,
        };
        let form = Form { tolerance_power: growth.powf(-BOND_POWER.recip()), ..self.form };
        let (batch, work) = prepare::batch(problem, samples, form, limits)?;
        let (seconds, stands_for) = (problem.seconds_for(work), pick.stands_for as f64);
        Ok(Probe {
            index: pick.index,
            stands_for,
            batch,
            seconds,
            full_seconds: factor * seconds,
            growth,
        })
    }
}
