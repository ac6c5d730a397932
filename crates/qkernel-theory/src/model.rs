//! From the replica solution to errors, for exact and for sampled spectra.

use ndarray::Array1;
use qkernel_runtime::check::non_negative;
use qkernel_spectra::{Level, Target};

use crate::error::Result;
use crate::replica::{Replica, Solution};
use crate::{Method, Prediction, TheoryError};

/// A checked regression problem.
pub(crate) struct Model<'a> {
    target: &'a Target,
    replica: Replica,
    ridge: f64,
    noise: f64,
    /// The power outside the levels that `replica` holds.
    floor: f64,
    held_out: Option<HeldOut>,
}

/// A sample whose ridge is folded into its kernel, so that training points are fitted exactly and
/// all the error lies on the others.
#[derive(Clone, Copy)]
struct HeldOut {
    size: usize,
    /// What is added to each eigenvalue.
    shift: f64,
}

impl<'a> Model<'a> {
    pub fn new(target: &'a Target, ridge: f64, noise: f64, in_sample: bool) -> Result<Self> {
        non_negative("the noise variance", noise)?;
        let levels = target.levels().iter().copied().zip(target.powers().iter().copied());
        let held_out =
            target.samples().filter(|_| !in_sample).map(|size| HeldOut { size, shift: 0.0 });
        let (replica, floor) = match held_out {
            Some(_) if noise > 0.0 => {
                return Err(TheoryError::NoiseCountedTwice { variance: noise });
            }
            Some(_) => (Replica::new(levels), 0.0),
            None => (Replica::new(levels.take(spanned(target).len())), target.out_of_rkhs_power()),
        };
        let mut model = Self { target, replica, ridge, noise, floor, held_out };
        model.set_ridge(ridge)?;
        Ok(model)
    }

    /// Changes the ridge, which takes far less time than making a model.
    pub fn set_ridge(&mut self, ridge: f64) -> Result<()> {
        let levels = self.target.levels();
        non_negative("the ridge", ridge)?;
        non_negative("the largest eigenvalue plus the ridge", levels[0].eigenvalue() + ridge)?;
        self.ridge = ridge;
        let Some(HeldOut { size, shift }) = &mut self.held_out else {
            self.replica.regularise(ridge, 0.0);
            return Ok(());
        };
        // Zero eigenvalues need the limit of a vanishing ridge, which this reaches to rounding.
        let smallest = spanned(self.target).last().map_or(1.0, Level::eigenvalue);
        let vanishing = (smallest * f64::EPSILON.powi(2)).max(f64::MIN_POSITIVE);
        let singular = levels[*size - 1].eigenvalue() == 0.0;
        *shift = (ridge / *size as f64).max(if singular { vanishing } else { 0.0 });
        self.replica.regularise(0.0, *shift);
        Ok(())
    }

    /// The error that is left with any number of samples.
    pub fn floor(&self) -> f64 {
        self.floor
    }

    /// The largest training set that a sampled spectrum can speak for.
    pub fn most_samples(&self) -> Option<f64> {
        self.target.samples().map(|size| (size - 1) as f64)
    }

    pub fn predict(&self, samples: f64) -> Result<Prediction> {
        let Solution { mut kappa, mut gamma, slack, mut ridge_share, bias } =
            self.solve(samples)?;
        let mut test_error = amplified(bias + self.floor + self.noise * gamma, slack);
        if let Some(HeldOut { size, shift }) = self.held_out {
            let unseen = size as f64 - samples;
            test_error *= size as f64 / unseen;
            kappa *= size as f64 / unseen;
            ridge_share = (shift * size as f64 / kappa).min(1.0);
            // 1 − γ is ∂λ/∂κ, taken for the κ of the held-out points.
            gamma = (1.0 - slack * unseen / (unseen - samples * slack)).clamp(0.0, 1.0);
        }

        let training_error =
            (samples > 0.0).then(|| residual(ridge_share, test_error + self.noise));
        let (ridge, method) = (self.ridge, Method::Replica);
        Ok(Prediction { samples, ridge, kappa, gamma, test_error, training_error, method })
    }

    /// Each level's term wᵢ(κ/Dᵢ)²/(1 − γ) in the test error.
    pub fn error_per_level(&self, samples: f64) -> Result<Array1<f64>> {
        let Solution { kappa, slack, .. } = self.solve(samples)?;
        let (shift, seen) =
            self.held_out.map_or((0.0, 0.0), |h| (h.shift, samples / h.size as f64));
        let term = |(level, power): (&Level, &f64)| {
            let signal = samples * (level.eigenvalue() + shift);
            let unlearned = if signal > 0.0 { kappa / (signal + kappa) } else { 1.0 };
            amplified(power * unlearned * unlearned, slack) / (1.0 - seen)
        };
        Ok(self.target.levels().iter().zip(self.target.powers()).map(term).collect())
    }

    fn solve(&self, samples: f64) -> Result<Solution> {
        non_negative("the number of samples", samples)?;
        // With all rows trained on, none is held out, but there is still an error in the sample.
        let beyond = |size| samples > size || samples == size && self.held_out.is_some();
        match self.target.samples() {
            Some(size) if beyond(size as f64) => {
                Err(TheoryError::BeyondSample { requested: samples, estimated_from: size })
            }
            _ => Ok(self.replica.solve(samples)),
        }
    }
}

/// The levels whose eigenvalue is not 0.
fn spanned(target: &Target) -> &[Level] {
    let levels = target.levels();
    &levels[..levels.partition_point(|level| level.ln_eigenvalue().is_finite())]
}

/// The training error (λ/κ)²·`noisy_test_error`, which is 0 for an exact fit even at the peak.
pub(crate) fn residual(ridge_share: f64, noisy_test_error: f64) -> f64 {
    if ridge_share > 0.0 { ridge_share * noisy_test_error * ridge_share } else { 0.0 }
}

/// `error`/(1 − γ). At the interpolation peak γ is 1, and only no error at all stays finite.
pub(crate) fn amplified(error: f64, slack: f64) -> f64 {
    if error > 0.0 { error / slack } else { 0.0 }
}
