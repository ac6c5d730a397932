//! The replica equations for one spectrum and one ridge.
//!
//! With Dᵢ = Pηᵢ + κ and τᵢ = mᵢηᵢ, κ solves κ = λ + κ Στᵢ/Dᵢ. Every sum here has terms of one
//! sign, so the results keep their digits at the interpolation peak and across spectral gaps.

use pulp::Simd;
use qkernel_runtime::{simd, vectorised};
use qkernel_spectra::Level;

use crate::{Method, Prediction};

/// Newton's method converges quadratically, so the step after one this small would be rounding.
const LAST_STEP: f64 = 1e-7;

/// After this many steps only bisection is used, which halves ln κ's bracket to rounding in 64.
const NEWTON_STEPS: usize = 24;

/// Levels by falling eigenvalue, and a ridge.
#[derive(Default)]
pub(crate) struct Replica {
    /// The eigenvalues and the traces, as they were given.
    given: [Vec<f64>; 2],
    multiplicities: Vec<f64>,
    powers: Vec<f64>,
    /// The number of modes before each level, and at the end the rank.
    counts: Vec<f64>,
    /// The given trace of each level and those after it, and at the end 0.
    tails: Vec<f64>,
    /// The larger of the trace and the ridge. The fields below are in this unit.
    unit: f64,
    eigenvalues: Vec<f64>,
    traces: Vec<f64>,
    ridge: f64,
    shift: f64,
}

/// The solution for one number of samples.
pub(crate) struct Solution {
    pub kappa: f64,
    pub gamma: f64,
    /// 1 − γ, to full relative precision.
    pub slack: f64,
    /// λ/κ, or its limit as the ridge vanishes.
    pub ridge_share: f64,
    /// Σ wᵢ (κ/Dᵢ)².
    pub bias: f64,
}

impl Solution {
    /// The errors that follow, with the power `floor` outside all levels and label `noise`.
    pub fn prediction(&self, samples: f64, ridge: f64, floor: f64, noise: f64) -> Prediction {
        let &Self { kappa, gamma, slack, ridge_share: share, bias } = self;
        let test_error = amplified(bias + floor + noise * gamma, slack);
        // An exact fit leaves no residual, even at the peak.
        let residual = if share > 0.0 { share * (test_error + noise) * share } else { 0.0 };
        let (training_error, method) = ((samples > 0.0).then_some(residual), Method::Replica);
        Prediction { samples, ridge, kappa, gamma, test_error, training_error, method }
    }
}

/// `error`/(1 − γ). At the interpolation peak γ is 1, and only no error at all stays finite.
pub(crate) fn amplified(error: f64, slack: f64) -> f64 {
    if error > 0.0 { error / slack } else { 0.0 }
}

impl Replica {
    /// `levels` are falling, and come with their powers. [`regularise`](Self::regularise) comes next.
    pub fn new(levels: impl Iterator<Item = (Level, f64)>) -> Self {
        let (eigenvalues, mut multiplicities, traces, powers): (Vec<_>, Vec<_>, Vec<_>, _) =
            levels.map(|(l, power)| (l.eigenvalue(), l.multiplicity(), l.trace(), power)).collect();
        let mut counts = Vec::with_capacity(traces.len() + 1);
        counts.push(0.0);
        for multiplicity in &mut multiplicities {
            counts.push(counts[counts.len() - 1] + *multiplicity);
            *multiplicity = multiplicity.min(f64::MAX);
        }
        let mut tails = vec![0.0; counts.len()];
        (0..traces.len()).rev().for_each(|index| tails[index] = tails[index + 1] + traces[index]);
        let given = [eigenvalues, traces];
        Self { given, multiplicities, powers, counts, tails, ..Self::default() }
    }

    /// Sets the ridge, and the `shift` of each eigenvalue, which must leave them all positive.
    /// Only levels of single modes can be shifted.
    pub fn regularise(&mut self, ridge: f64, shift: f64) {
        let trace = self.tails[0] + shift * self.powers.len() as f64;
        let largest = self.given[0].first().map_or(0.0, |eigenvalue| eigenvalue + shift);
        let unit = trace.max(largest).max(ridge).clamp(f64::MIN_POSITIVE, f64::MAX);
        if (unit, shift / unit) != (self.unit, self.shift) {
            let scaled = |given: &[f64]| {
                vectorised!(|_| given.iter().map(|value| (value + shift) / unit).collect())
            };
            self.eigenvalues = scaled(&self.given[0]);
            self.traces = scaled(&self.given[1]);
        }
        (self.unit, self.ridge, self.shift) = (unit, ridge / unit, shift / unit);
    }

    /// The ridge plus the trace of the levels from `first` on.
    fn ridge_with_tail(&self, first: usize) -> f64 {
        self.ridge + self.tails[first] / self.unit + self.shift * (self.powers.len() - first) as f64
    }

    pub fn solve(&self, samples: f64) -> Solution {
        let rank = self.counts[self.counts.len() - 1];
        if self.ridge < f64::MIN_POSITIVE && samples >= rank {
            let (gamma, slack) =
                if rank > 0.0 { (rank / samples, (samples - rank) / samples) } else { (0.0, 1.0) };
            return Solution { kappa: 0.0, gamma, slack, ridge_share: slack, bias: 0.0 };
        }
        let kappa = self.kappa(samples);
        let [by_trace, by_power] =
            weighted_sums(&self.eigenvalues, [&self.traces, &self.powers], samples, kappa);
        Solution {
            kappa: kappa * self.unit,
            gamma: by_trace.learned.min(1.0),
            slack: self.ridge / kappa + by_trace.unlearned,
            ridge_share: self.ridge / kappa,
            bias: kappa * by_power.unlearned,
        }
    }

    /// The root, by Newton's method in ln κ inside a bracket that bisection falls back on.
    fn kappa(&self, samples: f64) -> f64 {
        let mut low = self.ridge.max(f64::MIN_POSITIVE);
        let mut high = low.max(self.ridge_with_tail(0));
        // About P/2 modes are learned, and the rest act as a ridge.
        let learned = self.counts.partition_point(|&count| count <= samples / 2.0) - 1;
        let mut kappa = self.ridge_with_tail(learned).clamp(low, high);
        for iteration in 0..NEWTON_STEPS + 64 {
            let step = if samples > 0.0 { self.newton_step(samples, kappa) } else { 0.0 };
            let proposal = kappa * step.exp();
            if step.abs() <= LAST_STEP {
                return proposal.clamp(low, high);
            }
            *(if step > 0.0 { &mut low } else { &mut high }) = kappa;
            // The root can be an end of the bracket to rounding, so a step just past one is kept.
            let trusted = iteration < NEWTON_STEPS && 0.5 * low < proposal && proposal < 2.0 * high;
            kappa = if trusted {
                proposal.clamp(low, high)
            } else {
                (low.sqrt() * high.sqrt()).clamp(low, high)
            };
        }
        kappa
    }

    /// The step in ln κ towards the root. It is infinite where only its sign is known.
    ///
    /// The equation is written as `excess = shortfall`, with the modes that count as learned
    /// (Pη ≥ κ) summed exactly. The logarithm of their ratio is nearly linear in ln κ.
    fn newton_step(&self, samples: f64, kappa: f64) -> f64 {
        let split = self.eigenvalues.partition_point(|eigenvalue| samples * eigenvalue >= kappa);
        let surplus = self.counts[split] - samples;
        if surplus > samples {
            return f64::INFINITY;
        }
        let (large, small) = self.eigenvalues.split_at(split);
        let [large] = weighted_sums(large, [&self.multiplicities[..split]], samples, kappa);
        let [small] = weighted_sums(small, [&self.traces[split..]], samples, kappa);
        let excess = surplus.max(0.0) / samples + self.ridge / kappa + small.total();
        let shortfall = (-surplus).max(0.0) / samples + kappa * large.total() / samples;
        let slope = (self.ridge / kappa + small.unlearned) / excess
            + kappa * large.learned / samples / shortfall;
        let step = (excess / shortfall).ln() / slope;
        if step.is_nan() { f64::INFINITY.copysign(excess - shortfall) } else { step }
    }
}

/// Σ x/D, split by the factors Pη/D and κ/D, which sum to 1.
#[derive(Clone, Copy)]
struct Sums {
    learned: f64,
    unlearned: f64,
}

impl Sums {
    fn total(&self) -> f64 {
        self.learned + self.unlearned
    }
}

/// The sums for each list of `weights`, which share the divisions.
fn weighted_sums<const N: usize>(
    eigenvalues: &[f64],
    weights: [&[f64]; N],
    samples: f64,
    kappa: f64,
) -> [Sums; N] {
    let lanes = simd::lanes();
    vectorised!(|simd| {
        let (samples, kappa) = (simd.splat_f64s(samples), simd.splat_f64s(kappa));
        let mut sums = [[simd.splat_f64s(0.0); 2]; N];
        for index in 0..eigenvalues.len().div_ceil(lanes) {
            let signal = simd.mul_f64s(samples, load(simd, eigenvalues, index));
            let inverse = simd.div_f64s(simd.splat_f64s(1.0), simd.add_f64s(signal, kappa));
            for ([learned, unlearned], weights) in sums.iter_mut().zip(weights) {
                let term = simd.mul_f64s(load(simd, weights, index), inverse);
                *learned = simd.mul_add_e_f64s(term, simd.mul_f64s(signal, inverse), *learned);
                *unlearned = simd.mul_add_e_f64s(term, simd.mul_f64s(kappa, inverse), *unlearned);
            }
        }
        // A closure here would be compiled without the vector instructions.
        let mut totals = [Sums { learned: 0.0, unlearned: 0.0 }; N];
        for (total, [learned, unlearned]) in totals.iter_mut().zip(sums) {
            total.learned = simd.reduce_sum_f64s(learned);
            total.unlearned = simd.reduce_sum_f64s(unlearned);
        }
        totals
    })
}

/// The values that fill register `index`. The last register is padded with zeros.
#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f64], index: usize) -> S::f64s {
    let (whole, rest) = S::as_simd_f64s(values);
    if index < whole.len() { whole[index] } else { simd.partial_load_f64s(rest) }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn every_instruction_set_solves_the_equations() {
        let (ridge, samples) = (0.01, 5.0);
        for count in [1, 3, 8, 9, 37] {
            let eigenvalues = || (1..=count).map(|k| f64::from(k).powi(-2));
            simd::for_each_set(|_| {
                let mut replica =
                    Replica::new(eigenvalues().map(|eta| (Level::new(eta, 2.0), 3.0)));
                replica.regularise(ridge, 0.0);
                let Solution { kappa, gamma, bias, .. } = replica.solve(samples);
                let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
                    eigenvalues().map(|eta| term(eta, samples * eta + kappa)).sum()
                };
                let close =
                    |found: f64, sum: f64| assert_relative_eq!(found, sum, max_relative = 1e-12);
                close(kappa, ridge + kappa * sum(&|eta, d| 2.0 * eta / d));
                close(gamma, sum(&|eta, d| 2.0 * samples * (eta / d).powi(2)));
                close(bias, sum(&|_, d| 3.0 * (kappa / d).powi(2)));
            });
        }
    }
}
