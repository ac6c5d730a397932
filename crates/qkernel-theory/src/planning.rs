//! The learning curve, asked backwards: how many samples, and which ridge.

use std::fmt;

use crate::error::{Result, non_negative};
use crate::{LearningCurve, Prediction};

/// The search for a sample size gives up here.
const MOST_SAMPLES: f64 = 1e300;

/// Ridges are tried this many times a decade before the best is refined.
const RIDGES_PER_DECADE: f64 = 3.0;

/// Whether some number of samples reaches an error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SamplesNeeded {
    /// The error is first reached with this prediction's whole number of samples.
    Reached(Prediction),
    /// No number does, because the kernel cannot express part of the target.
    Never {
        /// The out-of-RKHS power, below which the error cannot fall.
        floor: f64,
    },
    /// No number up to this prediction's does, and the spectrum can say nothing beyond it.
    MoreThan(Prediction),
}

impl SamplesNeeded {
    /// The number of samples, if the error is reached.
    pub fn samples(&self) -> Option<f64> {
        if let Self::Reached(prediction) = self { Some(prediction.samples) } else { None }
    }
}

impl fmt::Display for SamplesNeeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reached(prediction) => write!(f, "reached: {prediction}"),
            Self::Never { floor } => write!(f, "never reached: the error's floor is {floor:.3e}"),
            Self::MoreThan(prediction) => write!(f, "not reached: still {prediction}"),
        }
    }
}

impl LearningCurve {
    /// How many samples it takes for the test error to fall to `error`.
    ///
    /// A curve can rise again, so this is its first crossing, searched for in steps of 5% up to 10¹²
    /// samples and in longer steps beyond.
    ///
    /// ```
    /// use qkernel_spectra::{Level, Target};
    /// use qkernel_theory::LearningCurve;
    ///
    /// // On a flat spectrum of 1,000 modes the error is 1 − P/1000.
    /// let target = Target::new([(Level::new(1e-3, 1000.0), 1.0)], 0.0)?;
    /// assert_eq!(LearningCurve::new(&target).samples_for(0.2505)?.samples(), Some(750.0));
    /// # Ok::<(), qkernel_theory::TheoryError>(())
    /// ```
    ///
    /// # Errors
    /// If `error`, the ridge or the noise is negative or not finite.
    pub fn samples_for(&self, error: f64) -> Result<SamplesNeeded> {
        non_negative("the error to reach", error)?;
        let model = self.model(self.ridge)?;
        if error < model.floor() {
            return Ok(SamplesNeeded::Never { floor: model.floor() });
        }
        let most = model.most_samples().unwrap_or(MOST_SAMPLES);
        let task = self.control.task("Sample size", 1.0);
        let (mut too_few, mut enough) = (0.0, model.predict(0.0)?);
        while enough.test_error > error {
            task.advance(0.0)?;
            too_few = enough.samples;
            if too_few == most {
                task.finish();
                return Ok(SamplesNeeded::MoreThan(enough));
            }
            let growth = 1.05f64.max(too_few.powf(0.05) / 4.0);
            enough = model.predict(((growth * too_few).floor() + 1.0).min(most))?;
        }
        loop {
            let middle = too_few.midpoint(enough.samples).floor();
            if middle <= too_few || middle >= enough.samples {
                task.finish();
                return Ok(SamplesNeeded::Reached(enough));
            }
            match model.predict(middle)? {
                prediction if prediction.test_error <= error => enough = prediction,
                _ => too_few = middle,
            }
        }
    }

    /// The prediction at the ridge that gives the least test error with this many samples.
    ///
    /// The curve's own ridge is ignored. The answer is 0 if no ridge helps, and a huge ridge if it
    /// is best to predict 0.
    ///
    /// ```
    /// use qkernel_spectra::{Level, Target};
    /// use qkernel_theory::LearningCurve;
    ///
    /// // If the powers are the eigenvalues, the best ridge is the noise variance.
    /// let target = Target::new([(Level::new(0.02, 50.0), 1.0)], 0.0)?;
    /// let best = LearningCurve::new(&target).noise(0.1).best_ridge(80.0)?;
    /// assert!((best.ridge - 0.1).abs() < 1e-5);
    /// # Ok::<(), qkernel_theory::TheoryError>(())
    /// ```
    ///
    /// # Errors
    /// As for [`point`](Self::point).
    pub fn best_ridge(&self, samples: f64) -> Result<Prediction> {
        let mut model = self.model(0.0)?;
        let ridgeless = model.predict(samples)?;
        // A ridge matters from a small part of κ, or of the least Pη, to far above the largest Pη.
        let eigenvalues = self.target.eigenvalues();
        let least = eigenvalues.iter().rfind(|&&eigenvalue| eigenvalue > 0.0).unwrap_or(&1.0);
        let start = if ridgeless.kappa > 0.0 { ridgeless.kappa } else { samples * least };
        let low = (1e-12 * start).clamp(1e-300, 1e290).log10();
        let high = (1e8 * (samples * eigenvalues[0] + start)).clamp(1e-290, 1e300).log10();

        let steps = ((high - low) * RIDGES_PER_DECADE).ceil();
        let task = self.control.task("Best ridge", steps + 1.0);
        let mut at = |exponent: f64| -> Result<Prediction> {
            task.advance(1.0)?;
            model.set_ridge(10f64.powf(exponent))?;
            model.predict(samples)
        };
        let (mut exponent, mut best) = (low, at(low)?);
        let mut try_out = |trial: f64| -> Result<f64> {
            let prediction = at(trial)?;
            if prediction.test_error < best.test_error {
                (exponent, best) = (trial, prediction);
            }
            Ok(exponent)
        };
        let (mut centre, mut step) = (low, 1.0 / RIDGES_PER_DECADE);
        for index in 1..=steps as usize {
            centre = try_out(low + index as f64 * step)?;
        }
        while step > 1e-7 {
            step /= 2.0;
            try_out(centre - step)?;
            centre = try_out(centre + step)?;
        }
        task.finish();
        Ok(if best.test_error < ridgeless.test_error * (1.0 - 1e-12) { best } else { ridgeless })
    }
}
