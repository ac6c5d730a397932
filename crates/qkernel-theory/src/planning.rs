//! The learning curve, asked backwards: how many samples, and which ridge.

use std::fmt;

use qkernel_runtime::Task;

use crate::error::{Result, non_negative};
use crate::model::Model;
use crate::row_wise::RowWise;
use crate::{LearningCurve, Prediction};

/// The search for a sample size gives up here.
const MOST_SAMPLES: f64 = 1e300;

/// Ridges are tried this many times a decade before the best is refined.
const RIDGES_PER_DECADE: f64 = 3.0;

/// The factor by which the search for a sample size steps.
const GROWTH: f64 = 1.05;

/// The same for the row-wise curve, each point of which takes a few inverses of the Gram matrix.
const ROW_WISE_GROWTH: f64 = 2.0;

/// About how many row-wise predictions a search makes, for reporting progress.
const USUAL_PREDICTIONS: f64 = 10.0;

/// Row-wise errors that differ by a smaller share than this are equal for the search of a ridge.
const TIE: f64 = 0.005;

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
    /// samples and in longer steps beyond. The row-wise curve is searched in steps of a factor 2.
    /// A sampled spectrum gives no answer past its own size.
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
        let ridge = self.raise(self.ridge)?;
        let levels = self.levels(ridge)?;
        let model = self.model(&levels, ridge)?;
        if error < model.floor() {
            return Ok(SamplesNeeded::Never { floor: model.floor() });
        }
        let most = model.most_samples().unwrap_or(MOST_SAMPLES);
        let task = self.control.task("Sample size", USUAL_PREDICTIONS);
        let needed = match self.row_wise() {
            Some(sample) => RowWise::with(sample, &task, |row_wise| {
                let predict = |samples| row_wise.correct(model.predict(samples)?);
                first_crossing(error, most, ROW_WISE_GROWTH, predict)
            }),
            None => first_crossing(error, most, GROWTH, |samples| {
                task.advance(0.0)?;
                model.predict(samples)
            }),
        }?;
        task.finish();
        Ok(needed)
    }

    /// The prediction at the ridge that gives the least test error with this many samples.
    ///
    /// The curve's own ridge is ignored. The answer is 0 if no ridge helps, and a huge ridge if it
    /// is best to predict 0. For the row-wise curve it is the nearest minimum to the replica
    /// curve's, to within about 1% of its error.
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
        let least = self.raise(0.0)?;
        let ridgeless = self.model(&*self.levels(least)?, least)?.predict(samples)?;
        // A ridge matters from a small part of κ, or of the least Pη, to far above the largest Pη.
        let eigenvalues = self.target.eigenvalues();
        let least = eigenvalues.iter().rfind(|&&eigenvalue| eigenvalue > 0.0).unwrap_or(&1.0);
        let start = if ridgeless.kappa > 0.0 { ridgeless.kappa } else { samples * least };
        let low = self.raise((1e-12 * start).clamp(1e-300, 1e290))?.log10();
        let high = (1e8 * (samples * eigenvalues[0] + start)).clamp(1e-290, 1e300).log10();

        let levels = self.levels(1.0)?;
        let model = self.model(&levels, 0.0)?;
        let mut ridges = Ridges { model, samples, ridgeless, low, high: high.max(low) };
        let task = self.control.task("Best ridge", USUAL_PREDICTIONS);
        let mut best = ridges.best_replica(&task)?;
        if let Some(sample) = self.row_wise() {
            best = RowWise::with(sample, &task, |row_wise| ridges.descend(best, row_wise))?;
        }
        task.finish();
        Ok(best)
    }
}

/// The least whole number of samples up to `most` for which `predict` reaches `error`.
fn first_crossing(
    error: f64,
    most: f64,
    growth: f64,
    mut predict: impl FnMut(f64) -> Result<Prediction>,
) -> Result<SamplesNeeded> {
    let (mut too_few, mut enough) = (0.0, predict(0.0)?);
    while enough.test_error > error {
        too_few = enough.samples;
        if too_few == most {
            return Ok(SamplesNeeded::MoreThan(enough));
        }
        let growth = growth.max(too_few.powf(0.05) / 4.0);
        enough = predict(((growth * too_few).floor() + 1.0).min(most))?;
    }
    loop {
        let middle = too_few.midpoint(enough.samples).floor();
        if middle <= too_few || middle >= enough.samples {
            return Ok(SamplesNeeded::Reached(enough));
        }
        match predict(middle)? {
            prediction if prediction.test_error <= error => enough = prediction,
            _ => too_few = middle,
        }
    }
}

/// The search among ridges from 10^`low` to 10^`high`, and no ridge, for one number of samples.
struct Ridges<'a> {
    model: Model<'a>,
    samples: f64,
    ridgeless: Prediction,
    low: f64,
    high: f64,
}

impl Ridges<'_> {
    fn replica(&mut self, exponent: f64) -> Result<Prediction> {
        self.model.set_ridge(10f64.powf(exponent.max(self.low)))?;
        self.model.predict(self.samples)
    }

    /// The best of a fine grid, refined.
    fn best_replica(&mut self, task: &Task) -> Result<Prediction> {
        let Self { low, high, ridgeless, .. } = *self;
        let (mut exponent, mut best) = (low, self.replica(low)?);
        let mut try_out = |trial: f64| -> Result<f64> {
            task.advance(0.0)?;
            let prediction = self.replica(trial)?;
            if prediction.test_error < best.test_error {
                (exponent, best) = (trial, prediction);
            }
            Ok(exponent)
        };
        let (mut centre, mut step) = (low, 1.0 / RIDGES_PER_DECADE);
        for index in 1..=((high - low) * RIDGES_PER_DECADE).ceil() as usize {
            centre = try_out(low + index as f64 * step)?;
        }
        while step > 1e-7 {
            step /= 2.0;
            try_out(centre - step)?;
            centre = try_out(centre + step)?;
        }
        Ok(if best.test_error < ridgeless.test_error * (1.0 - 1e-12) { best } else { ridgeless })
    }

    /// Walks downhill on the row-wise curve by decades, from the `replica` curve's best ridge.
    fn descend(&mut self, replica: Prediction, row_wise: &mut RowWise) -> Result<Prediction> {
        let Self { low, high, ridgeless, .. } = *self;
        let mut profile = row_wise.flat();
        let mut at = |exponent: f64| -> Result<_> {
            Ok((exponent, row_wise.correct_from(self.replica(exponent)?, &mut profile)?))
        };
        // Far below κ the curve is flat, and would show no way down.
        let start = replica.ridge.max(ridgeless.kappa / 10.0).log10().clamp(low, high);
        let mut tried = vec![at(start)?];
        let best = |tried: &[(f64, Prediction)]| {
            let error = |&place: &usize| tried[place].1.test_error;
            (0..tried.len()).min_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or(0)
        };
        // The replica curve errs towards small ridges, so only the way up is followed while level.
        while let Some(&(top, highest)) = tried.last()
            && top + 1.0 <= high
            && highest.test_error <= (1.0 + TIE) * tried[best(&tried)].1.test_error
        {
            tried.push(at(top + 1.0)?);
        }
        let mut level = false;
        while best(&tried) == 0 && !level {
            let (bottom, lowest) = tried[0];
            tried.insert(0, at(bottom - 1.0)?);
            level = tried[0].1.test_error >= (1.0 - TIE) * lowest.test_error || bottom - 1.0 <= low;
        }

        let place = best(&tried);
        let (centre, found) = tried[place];
        let refined = match (place.checked_sub(1), tried.get(place + 1)) {
            (Some(before), Some(after)) => {
                // The vertex of the parabola through the three.
                let rise = |other: Prediction| (other.test_error / found.test_error).ln();
                let (left, right) = (rise(tried[before].1), rise(after.1));
                let shift = (left - right) / (2.0 * (left + right));
                if shift.is_finite() { at(centre + shift)?.1 } else { found }
            }
            (None, _) => row_wise.correct_from(ridgeless, &mut profile)?,
            _ => found,
        };
        Ok(if refined.test_error <= found.test_error { refined } else { found })
    }
}
