//! From the replica solution to errors, for exact and for sampled spectra.

use ndarray::Array1;
use qkernel_runtime::check::non_negative;
use qkernel_spectra::{Level, Target};

use crate::error::Result;
use crate::replica::{Replica, Solution, amplified};
use crate::{Prediction, TheoryError};

/// A checked regression problem.
pub(crate) struct Model {
    target: Target,
    replica: Replica,
    ridge: f64,
    noise: f64,
    /// The power outside the levels that `replica` holds, which no number of samples can learn.
    pub floor: f64,
    /// The size of the sample, if the error is that on its held-out rows. The ridge is then folded
    /// into the kernel, so that training rows are fitted exactly and all the error lies on the others.
    held_out: Option<f64>,
    /// What that adds to each eigenvalue.
    shift: f64,
}

impl Model {
    pub fn new(target: Target, ridge: f64, noise: f64, in_sample: bool) -> Result<Self> {
        non_negative("the noise variance", noise)?;
        let levels = target.levels().iter().copied().zip(target.powers().iter().copied());
        let held_out = target.samples().filter(|_| !in_sample).map(|size| size as f64);
        let (replica, floor) = match held_out {
            Some(_) if noise > 0.0 => {
                return Err(TheoryError::NoiseCountedTwice { variance: noise });
            }
            Some(_) => (Replica::new(levels), 0.0),
            None => (Replica::new(levels.take(spanned(&target).len())), target.out_of_rkhs_power()),
        };
        let mut model = Self { target, replica, ridge, noise, floor, held_out, shift: 0.0 };
        model.set_ridge(ridge)?;
        Ok(model)
    }

    /// Changes the ridge, which takes far less time than making a model.
    pub fn set_ridge(&mut self, ridge: f64) -> Result<()> {
        let levels = self.target.levels();
        non_negative("the largest eigenvalue plus the ridge", levels[0].eigenvalue() + ridge)?;
        self.ridge = ridge;
        let Some(size) = self.held_out else {
            self.replica.regularise(ridge, 0.0);
            return Ok(());
        };
        // Zero eigenvalues need the limit of a vanishing ridge, which this reaches to rounding.
        let smallest = spanned(&self.target).last().map_or(1.0, Level::eigenvalue);
        let vanishing = (smallest * f64::EPSILON.powi(2)).max(f64::MIN_POSITIVE);
        let singular = levels[levels.len() - 1].eigenvalue() == 0.0;
        self.shift = (ridge / size).max(if singular { vanishing } else { 0.0 });
        self.replica.regularise(0.0, self.shift);
        Ok(())
    }

    pub fn predict(&self, samples: f64) -> Result<Prediction> {
        let mut solution = self.solve(samples)?;
        if let Some(size) = self.held_out {
            let (unseen, slack) = (size - samples, solution.slack);
            solution.bias *= size / unseen;
            solution.kappa *= size / unseen;
            solution.ridge_share = (self.shift * size / solution.kappa).min(1.0);
            // The γ that is reported has 1 − γ = ∂λ/∂κ, for the κ of the held-out rows.
            solution.gamma = (1.0 - slack * unseen / (unseen - samples * slack)).clamp(0.0, 1.0);
        }
        Ok(solution.prediction(samples, self.ridge, self.floor, self.noise))
    }

    /// Each level's term wᵢ(κ/Dᵢ)²/(1 − γ) in the test error.
    pub fn error_per_level(&self, samples: f64) -> Result<Array1<f64>> {
        let Solution { kappa, slack, .. } = self.solve(samples)?;
        let seen = self.held_out.map_or(0.0, |size| samples / size);
        let term = |(level, power): (&Level, &f64)| {
            let signal = samples * (level.eigenvalue() + self.shift);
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
