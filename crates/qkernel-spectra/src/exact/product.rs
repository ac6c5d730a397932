//! The exact powers of a product target on the Rx kernel.

use std::f64::consts::PI;
use std::fmt;
use std::ops::Deref;

use ndarray::Array1;
use qkernel_runtime::check::require;

use super::{RxSpectrum, quadrature};
use crate::error::{Result, in_range};
use crate::{Level, SpectraError, Target};

/// The quadrature's panels grow with the bandwidth.
const WIDEST_BANDWIDTH: f64 = 1000.0;

/// The panels are halved at most this often, which a target with a jump uses up.
const REFINEMENTS: usize = 12;

/// A product target on the Rx kernel's exact spectrum. It dereferences to its [`Target`].
#[derive(Clone, PartialEq)]
pub struct RxTarget {
    target: Target,
    stages: Target,
    stage_powers: Array1<f64>,
    factors: Vec<Factor>,
}

/// One qubit's factor g, as that qubit's eigenfunctions see it.
#[derive(Clone, Copy, PartialEq)]
struct Factor {
    weights: [f64; 3],
    residual: f64,
}

/// A quadrature point with its weight and the eigenfunctions there.
type Node = (f64, f64, [f64; 3]);

impl RxSpectrum {
    /// The target f(x) = ∏ⱼ `factor`(j, xⱼ), split among the levels with no sampling.
    ///
    /// Each factor is integrated by a Gauss–Legendre rule that is refined until it settles: to
    /// rounding for a smooth factor, and to about 10⁻⁵ for one that jumps.
    ///
    /// ```
    /// use qkernel_spectra::RxSpectrum;
    ///
    /// let last_cosine = |qubit, x: f64| if qubit == 49 { x.cos() } else { 1.0 };
    /// let target = RxSpectrum::on_binary_inputs(50, 0.25)?.project(last_cosine)?;
    /// assert_eq!(target.cumulative_power().to_vec()[..2], [0.0, 1.0]);
    /// # Ok::<(), qkernel_spectra::SpectraError>(())
    /// ```
    ///
    /// # Errors
    /// If a factor is not finite, the bandwidth exceeds 1,000, or the levels do not fit in memory.
    pub fn project(&self, factor: impl Fn(usize, f64) -> f64) -> Result<RxTarget> {
        self.project_dyn(&factor)
    }

    fn project_dyn(&self, factor: &dyn Fn(usize, f64) -> f64) -> Result<RxTarget> {
        let bandwidth = self.qubit.bandwidth();
        let rule = format_args!("at most {WIDEST_BANDWIDTH} for exact target weights");
        require(bandwidth <= WIDEST_BANDWIDTH, "the bandwidth", bandwidth, rule)?;
        let classes = self.classes()?;
        let mut rules = Vec::new();
        let factors = (0..self.qubits).map(|qubit| self.integrate(qubit, factor, &mut rules));
        let factors = factors.collect::<Result<Vec<_>>>()?;

        let ln_total: f64 = factors.iter().map(|factor| factor.power().ln()).sum();
        let total = in_range("target's power", ln_total.exp())?;
        let ln_inside = factors.iter().map(|factor| (-factor.share(factor.residual)).ln_1p());
        let outside = total * ln_inside.sum::<f64>().exp_m1().abs();
        let shares = self.class_shares(&factors);
        let power = |[second, third]: [usize; 2]| total * shares[third][second];

        let merged = |[both, _]: [usize; 2]| (0..=both).map(|k| power([both - k, k])).sum();
        let target = if self.merges() {
            let levels = self.distinct_levels()?.into_iter();
            Target::new(levels.map(|(class, level)| (level, merged(class))), outside)?
        } else {
            Target::new(classes.iter().map(|&(class, level)| (level, power(class))), outside)?
        };
        let stage_powers = self.by_stage(classes.iter().map(|&(class, _)| (class, power(class))));
        let stages =
            Target::new(stage_levels(&classes).zip(stage_powers.iter().copied()), outside)?;
        Ok(RxTarget { target, stages, stage_powers, factors })
    }

    /// Projects one factor, on ever finer `rules`, which are kept for the next.
    fn integrate(
        &self,
        qubit: usize,
        factor: &dyn Fn(usize, f64) -> f64,
        rules: &mut Vec<Vec<Node>>,
    ) -> Result<Factor> {
        let mut finest = Factor { weights: [f64::NAN; 3], residual: f64::NAN };
        for refinement in 0..=REFINEMENTS {
            if refinement == rules.len() {
                rules.push(self.rule(refinement)?);
            }
            let value = |&(x, ..): &Node| match factor(qubit, x) {
                value if value.is_finite() => Ok(value),
                value => Err(SpectraError::FactorNotFinite { qubit, x, value }),
            };
            let values = rules[refinement].iter().map(value).collect::<Result<Vec<_>>>()?;
            let coarser = std::mem::replace(&mut finest, Factor::of(&values, &rules[refinement]));
            let tolerance = 1e-13 * in_range("target's power", finest.power())?.sqrt();
            let parts = |Factor { weights: [a, b, c], residual }| [a, b, c, f64::sqrt(residual)];
            if parts(coarser).iter().zip(parts(finest)).all(|(a, b)| (a - b).abs() <= tolerance) {
                break;
            }
        }
        Ok(finest)
    }

    fn rule(&self, refinement: usize) -> Result<Vec<Node>> {
        if self.binary {
            let cosine = if self.factors[1] > 0.0 { 1.0 } else { 0.0 };
            return Ok(vec![(0.0, 0.5, [1.0, cosine, 0.0]), (PI, 0.5, [1.0, -cosine, 0.0])]);
        }
        let panels = (4 << refinement)
            .max(4 * (self.qubit.bandwidth() / 4.0).ceil() as usize * (refinement + 1));
        let node = |(x, weight)| Ok((x, weight, self.qubit.eigenfunctions(x)?));
        quadrature::uniform(panels).into_iter().map(node).collect()
    }

    /// The share of the power in each class, by k₃ and k₂: the coefficients of ∏(p₁ + p₂u + p₃v).
    fn class_shares(&self, factors: &[Factor]) -> Vec<Vec<f64>> {
        let ([seconds, thirds], qubits) = (self.reach(), self.qubits);
        let row = |third| vec![0.0; seconds.min(qubits - third) + 1];
        let mut shares: Vec<_> = (0..=thirds).map(row).collect();

        // Most factors are usually alike, and their product is a multinomial.
        let usual = factors[qubits / 2];
        let (alike, others): (Vec<Factor>, Vec<_>) =
            factors.iter().partition(|&&factor| factor == usual);
        let terms = self.multinomial_terms(alike.len(), usual.shares().map(f64::ln));
        for ([second, third], ln_power, ln_count) in terms {
            shares[third][second] = (ln_count + ln_power).exp();
        }
        for (factor, degree) in others.iter().zip(alike.len() + 1..) {
            let [p1, p2, p3] = factor.shares();
            for third in (0..=thirds.min(degree)).rev() {
                let (before, rest) = shares.split_at_mut(third);
                let row = &mut rest[0][..=seconds.min(degree - third)];
                for second in (1..row.len()).rev() {
                    row[second] = p1 * row[second] + p2 * row[second - 1];
                }
                row[0] *= p1;
                let lower = before.last().into_iter().flatten();
                row.iter_mut().zip(lower).for_each(|(share, lower)| *share += p3 * lower);
            }
        }
        shares
    }
}

/// Each stage as one level, with the stage's trace and number of modes.
fn stage_levels(classes: &[([usize; 2], Level)]) -> impl Iterator<Item = Level> {
    let ln_add = |a: f64, b: f64| a.max(b) + (-(a - b).abs()).exp().ln_1p();
    let mut sums: Vec<(f64, f64)> = Vec::new();
    for ([second, third], level) in classes {
        let (ln_count, ln_trace) =
            (level.ln_multiplicity(), level.ln_multiplicity() + level.ln_eigenvalue());
        match sums.get_mut(second + 2 * third) {
            Some(sum) => *sum = (ln_add(sum.0, ln_count), ln_add(sum.1, ln_trace)),
            None => sums.push((ln_count, ln_trace)),
        }
    }
    sums.into_iter()
        .map(|(ln_count, ln_trace)| Level::from_logarithms(ln_trace - ln_count, ln_count))
}

impl Factor {
    fn of(values: &[f64], rule: &[Node]) -> Self {
        let mean = |term: &dyn Fn(f64, [f64; 3]) -> f64| -> f64 {
            values.iter().zip(rule).map(|(&g, &(_, weight, phi))| weight * term(g, phi)).sum()
        };
        let weights: [f64; 3] = std::array::from_fn(|i| mean(&|g, phi| g * phi[i]));
        // E[g²] − Σb² would cancel completely.
        let [a, b, c] = weights;
        let residual = mean(&|g, phi| (g - a * phi[0] - b * phi[1] - c * phi[2]).powi(2));
        // What symmetry makes 0 must be 0, or it would pass for a floor under the error.
        let noise =
            (16.0 * f64::EPSILON).powi(2) * Self { weights, residual }.power().min(f64::MAX);
        let weights = weights.map(|weight| if weight * weight <= noise { 0.0 } else { weight });
        Self { weights, residual: if residual <= noise { 0.0 } else { residual } }
    }

    fn power(&self) -> f64 {
        self.weights.iter().map(|weight| weight * weight).sum::<f64>() + self.residual
    }

    fn share(&self, power: f64) -> f64 {
        if power > 0.0 { power / self.power() } else { 0.0 }
    }

    fn shares(&self) -> [f64; 3] {
        self.weights.map(|weight| self.share(weight * weight))
    }
}

impl RxTarget {
    /// The power in each stage, from 0 to 2n.
    pub fn stage_powers(&self) -> &Array1<f64> {
        &self.stage_powers
    }

    /// The target with each stage merged into one flat level, as in the paper's Eq. 9.
    pub fn merged_stages(&self) -> &Target {
        &self.stages
    }

    /// For each qubit, the weights E\[gφᵢ\] of its factor g on the three eigenfunctions.
    pub fn factor_weights(&self) -> Vec<[f64; 3]> {
        self.factors.iter().map(|factor| factor.weights).collect()
    }

    /// For each qubit, the power of its factor that the three eigenfunctions miss.
    pub fn factor_residuals(&self) -> Vec<f64> {
        self.factors.iter().map(|factor| factor.residual).collect()
    }
}

impl Deref for RxTarget {
    type Target = Target;

    fn deref(&self) -> &Target {
        &self.target
    }
}

impl fmt::Display for RxTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.target.fmt(f)
    }
}

qkernel_runtime::debug_as_display!(RxTarget);
