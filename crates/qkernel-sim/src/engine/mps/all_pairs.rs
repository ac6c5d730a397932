//! Rzz on all pairs at once, when the angles are products wⱼwₖ, as IQP's are.
//!
//! The operator is exp(−iσ Σ_{j<k} wⱼwₖzⱼzₖ). The qubits on the left of a cut feel those on the
//! right only through s = Σ wₖzₖ, which lies in [−B, B] for B = Σ|wₖ|. One sweep carries the left
//! part of the state as a Chebyshev series in s/B and truncates it as it goes. No Chebyshev
//! polynomial exceeds 1, so the norms of the dropped coefficients bound the error. The cuts of the
//! bonds are nested projections of the final state, so what they miss adds in squares.

use std::array::from_fn;
use std::ops::Range;

use qkernel_runtime::vectorised;

use super::chain::{Chain, Site};
use super::chebyshev::{Step, reflect, trim};
use super::costs::SMALL_STEP_WORK;
use super::coupling::Coupling;
use super::multiply::Product;
use super::split::Split;
use crate::error::Result;
use crate::simd::{LANES, Lanes, Reals, norms_squared, transposed};

/// This share of a sweep's allowance is for shortening the series, and the rest for its bonds.
const SERIES_SHARE: f64 = 0.25;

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
        let for_series = allowed.map(|angle| SERIES_SHARE * angle.sin());
        let (mut dropped, mut missed_squared) = ([0.0; LANES], [0.0; LANES]);
        for (at, weights) in pairs.weights.iter().enumerate() {
            let sites_left = (qubits - at) as f64;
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
            let share = from_fn(|lane| (for_series[lane] - dropped[lane]).max(0.0) / sites_left);
            let (kept, trimmed) = trim(&matrix, &sizes, share);
            dropped = from_fn(|lane| dropped[lane] + trimmed[lane]);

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
            let spread = kept as f64;
            let unspent = |l: usize| {
                ((allowed[l].sin() - for_series[l]).powi(2) - missed_squared[l]).max(0.0)
            };
            let split =
                self.split(next, 2 * bond, from_fn(|l| (unspent(l) / sites_left / spread).sqrt()))?;
            missed_squared = from_fn(|l| missed_squared[l] + spread * split.missed[l].powi(2));
            let Split { rank, weights, basis, .. } = split;
            self.replace(
                at,
                Site { left: bond, right: rank, values: transposed(&basis, [rank, 2, bond]) },
            );
            (carried, terms, bond) = (transposed(&weights, [rank, 1, kept * right]), kept, rank);
        }
        // What is still carried is the norm, which no later step needs.
        self.centre = qubits - 1;
        self.add_errors(from_fn(|lane| dropped[lane] + missed_squared[lane].sqrt()));
        Ok(())
    }
}

fn norms(values: &[Lanes]) -> Reals {
    vectorised!(|simd| norms_squared(simd, values)).map(f64::sqrt)
}
