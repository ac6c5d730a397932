//! Rzz on all pairs at once, when the angles are products wⱼwₖ, as IQP's are.
//!
//! The operator is exp(−iσ Σ_{j<k} wⱼwₖzⱼzₖ). The qubits on the left of a cut feel those on the
//! right only through s = Σ wₖzₖ, which lies in [−B, B] for B = Σ|wₖ|. One sweep carries the left
//! part of the state as a Chebyshev series in s/B and truncates it as it goes. No Chebyshev
//! polynomial exceeds 1, so the norms of the dropped coefficients bound the error.

use std::array::from_fn;
use std::ops::Range;

use qkernel_runtime::vectorised;

use super::chain::{Chain, Site};
use super::chebyshev::{Step, reflect, trim};
use super::costs::SMALL_STEP_WORK;
use super::multiply::Product;
use super::split::Split;
use crate::circuit::{Gate, Kind};
use crate::error::Result;
use crate::simd::{LANES, Lanes, Reals, norms_squared, transposed};

/// At a cut, the series has about as many terms as the product of Σ|w| on either side. Past this
/// many, gate after gate is no worse.
const MOST_TERMS: f64 = 225.0;

/// A sweep passes every qubit, so it pays only if there is a gate for one in this many pairs.
const SPARSEST: usize = 8;

/// The weights w and the sign σ of each lane.
pub(super) struct Coupling {
    weights: Vec<Reals>,
    signs: Reals,
}

impl Coupling {
    /// Whether a sweep can beat so many Rzz `gates` in a circuit of `width` qubits.
    pub fn is_worthwhile(gates: usize, width: usize) -> bool {
        gates > width && width * width <= 2 * SPARSEST * gates
    }

    /// That of each lane's all-pairs `gate`, unless the series would be too long.
    pub fn of_gate<'a>(width: usize, gate: impl Fn(usize) -> &'a Gate) -> Option<Self> {
        Self::of_lanes(width, |lane| {
            let (gate, mut weights) = (gate(lane), vec![0.0; width]);
            let half = gate.angle.number() / 2.0;
            for (&qubit, weight) in gate.qubits().iter().zip(gate.weights()) {
                weights[qubit] = half.abs().sqrt() * weight.number();
            }
            Some((half.signum(), weights))
        })
    }

    /// Recognises the form in Rzz gates. `gate(lane, index)` has the same qubits in every lane.
    pub fn find<'a>(
        width: usize,
        indices: &[usize],
        gate: impl Fn(usize, usize) -> &'a Gate,
    ) -> Option<Self> {
        let all_rzz = || indices.iter().all(|&index| gate(0, index).kind == Kind::Rzz);
        if !Self::is_worthwhile(indices.len(), width) || !all_rzz() {
            return None;
        }
        let mut couplings = vec![0.0; width * width];
        Self::of_lanes(width, |lane| {
            couplings.fill(0.0);
            for Gate { qubits: [a, b], angle, .. } in indices.iter().map(|&i| gate(lane, i)) {
                couplings[a * width + b] += angle.number() / 2.0;
                couplings[b * width + a] += angle.number() / 2.0;
            }
            factorise(&couplings, width)
        })
    }

    fn of_lanes(
        width: usize,
        mut of: impl FnMut(usize) -> Option<(f64, Vec<f64>)>,
    ) -> Option<Self> {
        let mut all = Self { weights: vec![[0.0; LANES]; width], signs: [1.0; LANES] };
        for lane in 0..LANES {
            let (sign, weights) = of(lane).filter(|(_, weights)| has_short_series(weights))?;
            all.signs[lane] = sign;
            all.weights.iter_mut().zip(weights).for_each(|(lanes, weight)| lanes[lane] = weight);
        }
        Some(all)
    }
}

fn has_short_series(weights: &[f64]) -> bool {
    fn sums<'a>(weights: impl Iterator<Item = &'a f64>) -> Vec<f64> {
        let add = |sum: &mut f64, weight: &f64| Some(std::mem::replace(sum, *sum + weight.abs()));
        weights.chain([&0.0]).scan(0.0, add).collect()
    }
    let (left, right) = (sums(weights.iter()), sums(weights.iter().rev()));
    left.iter().zip(right.iter().rev()).all(|(left, right)| left * right <= MOST_TERMS)
}

/// σ and w with σwⱼwₖ equal, but for rounding, to the entries off the diagonal.
fn factorise(couplings: &[f64], n: usize) -> Option<(f64, Vec<f64>)> {
    const ROUNDING: f64 = 4e-15;
    const UNDERFLOW: f64 = 1e-100;
    let at = |j: usize, k: usize| couplings[j * n + k];
    let largest = |count, size: &dyn Fn(usize) -> f64| {
        (0..count).max_by(|&a, &b| size(a).total_cmp(&size(b)))
    };
    let strongest = largest(n * n, &|index| couplings[index].abs())?;
    let (p, q) = (strongest / n, strongest % n);
    if at(p, q) == 0.0 {
        return Some((1.0, vec![0.0; n]));
    }
    // Three qubits fix the scale: their couplings give σwₚ².
    let r = largest(n, &|r| (at(p, r) * at(q, r)).abs())?;
    let square = if at(p, r) * at(q, r) == 0.0 { at(p, q) } else { at(p, q) * at(p, r) / at(q, r) };
    let (sign, pivot) = (square.signum(), square.abs().sqrt());
    let w: Vec<_> = (0..n).map(|j| if j == p { pivot } else { sign * at(p, j) / pivot }).collect();
    let matches = |j, k: usize| {
        (sign * w[j] * w[k] - at(j, k)).abs() <= ROUNDING * at(j, k).abs() + UNDERFLOW
    };
    (0..n).all(|j| (0..j).all(|k| matches(j, k))).then_some((sign, w))
}

impl Chain<'_> {
    /// The chain must be a unit vector with its centre on the first site.
    /// `span` is the share of the circuit that this step takes up.
    pub(super) fn apply_all_pairs(
        &mut self,
        pairs: &Coupling,
        allowed: Reals,
        span: Range<f64>,
    ) -> Result<()> {
        let qubits = self.sites.len();
        let mut reach = vec![[0.0; LANES]; qubits + 1];
        for (at, weights) in pairs.weights.iter().enumerate().rev() {
            reach[at] = from_fn(|lane| reach[at + 1][lane] + weights[lane].abs());
        }
        // Indexed by the term of the series, the old bond and the new bond.
        let (mut carried, mut terms, mut bond) = (vec![Lanes::ONE], 1, 1);
        let mut missed = [0.0; LANES];
        for (at, weights) in pairs.weights.iter().enumerate() {
            let share: Reals =
                from_fn(|l| (allowed[l].sin() - missed[l]).max(0.0) / (qubits - at) as f64);
            // Each layer takes several times the work of all before it.
            let done = span.start + (span.end - span.start) * (at + 1) as f64 / qubits as f64;
            self.progress = done.powi(3);
            let relative =
                |part: f64, lane: usize| if part == 0.0 { 0.0 } else { part / reach[at][lane] };
            let step = Step {
                scale: from_fn(|lane| relative(reach[at + 1][lane], lane)),
                shift: from_fn(|lane| relative(weights[lane], lane)),
                frequency: from_fn(|lane| pairs.signs[lane] * weights[lane] * reach[at + 1][lane]),
            };
            let Site { left, right, .. } = self.sites[at];
            let (slab, longer) = (left * bond, terms + step.added_terms());
            self.ensure_room(longer * (terms + 2 * bond * left.max(right)))?;

            // Most of a sweep's cost is at the few sites with the largest weights.
            self.steps_ahead = (qubits - at) / 10;
            self.ensure_feasible(step.work(terms, slab))?;
            self.spend(SMALL_STEP_WORK + step.work(terms, slab))?;

            let sizes: Vec<_> = carried.chunks_exact(slab).map(norms).collect();
            let mut matrix = vectorised!(|_| step.matrix(terms, longer));
            let (kept, dropped) = trim(&matrix, &sizes, share.map(|share| share / 8.0));

            let mut next = vec![Lanes::ZERO; kept * right * 2 * bond];
            let by_value = transposed(&self.sites[at].values, [left, 2, right]);
            for value in 0..2 {
                let moved =
                    Product { left: &matrix, right: &carried, mkn: [kept, terms, slab] }.to_vec();
                let site: Vec<_> =
                    by_value.chunks_exact(left).skip(value).step_by(2).flatten().copied().collect();
                for (out, term) in
                    next.chunks_exact_mut(right * 2 * bond).zip(moved.chunks_exact(slab))
                {
                    let product = Product { left: &site, right: term, mkn: [right, left, bond] };
                    product.write(&mut out[value * bond..], 2 * bond);
                }
                reflect(&mut matrix, terms);
            }

            // By Cauchy–Schwarz, the terms' norms sum to at most √kept times their joint norm.
            let spread = (kept as f64).sqrt();
            let split =
                self.split(next, 2 * bond, from_fn(|l| (share[l] - dropped[l]) / spread))?;
            missed = from_fn(|lane| missed[lane] + dropped[lane] + spread * split.missed[lane]);
            let Split { rank, weights, basis, .. } = split;
            self.replace(
                at,
                Site { left: bond, right: rank, values: transposed(&basis, [rank, 2, bond]) },
            );
            (carried, terms, bond) = (transposed(&weights, [rank, 1, kept * right]), kept, rank);
        }
        // What is still carried is the norm, which no later step needs.
        self.centre = qubits - 1;
        self.add_errors(missed);
        Ok(())
    }
}

fn norms(values: &[Lanes]) -> Reals {
    vectorised!(|simd| norms_squared(simd, values)).map(f64::sqrt)
}
