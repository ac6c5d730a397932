//! The learning curve of infinitely many qubits.

use std::fmt;

use ndarray::{Array1, ArrayRef1};
use qkernel_runtime::check::{non_negative, same_count};
use qkernel_runtime::ensure_fits;

use crate::error::Result;
use crate::replica::Solution;
use crate::{Curve, TheoryError};

/// The limit of the learning curve in which modes are learned stage by stage (the paper's Eq. 10).
///
/// Stage l has N(n, l) modes, and the number of samples is P = αN(n, l) as n → ∞. Earlier stages
/// are then learned. Later ones add their trace to the ridge, giving λ̃, and their power to the
/// out-of-RKHS power, giving U. With the stage's trace η̄ and power w,
///
/// - κ is the positive root of κ² − (λ̃ + η̄(1 − α))κ − λ̃η̄α, and γ = αη̄²/(αη̄ + κ)²,
/// - the test error is (wκ²/(αη̄ + κ)² + U + σ²γ)/(1 − γ).
///
/// The limit is approached slowly. For a given n, [`LearningCurve`](crate::LearningCurve) is better.
///
/// ```
/// use ndarray::array;
/// use qkernel_theory::StagedCurve;
///
/// let stages = StagedCurve::new(&array![0.5, 0.3, 0.2], &array![0.4, 0.5, 0.1]);
/// let errors = stages.at(1, &[0.0, 1e9])?.test_errors();
/// assert!(errors.abs_diff_eq(&array![0.6, 0.1], 1e-8));
/// assert!((stages.cumulative_power()?[1] - 0.9).abs() < 1e-15);
/// # Ok::<(), qkernel_theory::TheoryError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct StagedCurve {
    /// The traces and powers, unless there was no room to copy them.
    stages: Result<(Array1<f64>, Array1<f64>)>,
    out_of_rkhs_power: f64,
    ridge: f64,
    noise: f64,
}

impl StagedCurve {
    /// The curve for stages with these shares of the kernel's trace and of the target's power.
    pub fn new(traces: &ArrayRef1<f64>, powers: &ArrayRef1<f64>) -> Self {
        let room = ensure_fits(16.0 * traces.len().max(powers.len()) as f64, "the stages");
        let stages = room.map(|()| (traces.to_owned(), powers.to_owned())).map_err(Into::into);
        Self { stages, out_of_rkhs_power: 0.0, ridge: 0.0, noise: 0.0 }
    }

    /// Sets the ridge λ, which is 0 by default.
    pub fn ridge(mut self, ridge: f64) -> Self {
        self.ridge = ridge;
        self
    }

    /// Sets the variance σ² of the noise on the training labels.
    pub fn noise(mut self, variance: f64) -> Self {
        self.noise = variance;
        self
    }

    /// Sets the power that lies in no stage.
    pub fn out_of_rkhs_power(mut self, power: f64) -> Self {
        self.out_of_rkhs_power = power;
        self
    }

    /// The predictions in `stage` at each of these ratios α, which stand in for the sample sizes.
    ///
    /// # Errors
    /// If there is no such stage, the lengths differ, or a number is negative or not finite.
    pub fn at(&self, stage: usize, ratios: &[f64]) -> Result<Curve> {
        let (traces, powers) = self.checked()?;
        if stage >= traces.len() {
            return Err(TheoryError::NoSuchStage { stage, stages: traces.len() });
        }
        let later = |values: &Array1<f64>| values.iter().skip(stage + 1).sum::<f64>();
        // A stage without trace is never learned, even if it came earlier.
        let skipped = traces.iter().zip(powers).take(stage).filter(|(trace, _)| **trace == 0.0);
        let floor = self.out_of_rkhs_power + later(powers) + skipped.map(|(_, w)| w).sum::<f64>();
        let ridge = self.ridge + later(traces);
        let unit = (ridge + traces[stage]).max(f64::MIN_POSITIVE);
        let (ridge, trace) = (ridge / unit, traces[stage] / unit);
        let point = |&ratio: &f64| {
            non_negative("the ratio of samples to modes", ratio)?;
            let (signal, half) = (ratio * trace, (ridge + trace * (1.0 - ratio)) / 2.0);
            let root = half.hypot((ridge * signal).sqrt());
            let kappa = if half >= 0.0 { half + root } else { ridge * signal / (root - half) };
            let (gamma, slack, unlearned) = if trace == 0.0 {
                (0.0, 1.0, 1.0)
            } else if kappa == 0.0 {
                (1.0 / ratio, (ratio - 1.0) / ratio, 0.0)
            } else {
                let sum = signal + kappa;
                (signal / sum * trace / sum, ridge / kappa + trace / sum * kappa / sum, kappa / sum)
            };
            let bias = powers[stage] * unlearned.powi(2);
            let ridge_share = if kappa > 0.0 { self.ridge / unit / kappa } else { slack };
            let solution = Solution { kappa: kappa * unit, gamma, slack, ridge_share, bias };
            Ok(solution.prediction(ratio, self.ridge, floor, self.noise))
        };
        Ok(Curve(ratios.iter().map(point).collect::<Result<_>>()?))
    }

    /// C(l): the share of the power in each stage and those before it. For no power it is 1.
    ///
    /// As α → ∞ in stage l, the test error falls to 1 − C(l) of the power.
    pub fn cumulative_power(&self) -> Result<Array1<f64>> {
        let (_, powers) = self.checked()?;
        let total = powers.iter().sum::<f64>() + self.out_of_rkhs_power;
        let shares = powers.iter().scan(0.0, |sum, power| {
            *sum += power;
            Some(if total > 0.0 { *sum / total } else { 1.0 })
        });
        Ok(shares.collect())
    }

    fn checked(&self) -> Result<(&Array1<f64>, &Array1<f64>)> {
        let (traces, powers) = self.stages.as_ref().map_err(Clone::clone)?;
        same_count("powers, one for each stage", traces.len(), powers.len())?;
        traces.iter().try_for_each(|&trace| non_negative("a stage's trace", trace))?;
        powers.iter().try_for_each(|&power| non_negative("a stage's power", power))?;
        non_negative("the out-of-RKHS power", self.out_of_rkhs_power)?;
        non_negative("the ridge", self.ridge)?;
        non_negative("the noise variance", self.noise)?;
        non_negative("the trace plus the ridge", traces.sum() + self.ridge)?;
        non_negative("the total power", powers.sum() + self.out_of_rkhs_power)?;
        Ok((traces, powers))
    }
}

impl fmt::Display for StagedCurve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "staged curve at ridge {:?} and noise variance {:?}", self.ridge, self.noise)
    }
}
