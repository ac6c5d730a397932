//! The ridge at which a learning curve is lowest.

use qkernel_runtime::Task;

use crate::error::Result;
use crate::model::Model;
use crate::row_wise::RowWise;
use crate::{LearningCurve, Prediction};

/// Ridges are tried this many times a decade before the best is refined.
const RIDGES_PER_DECADE: f64 = 3.0;

/// Row-wise errors that differ by a smaller share than this are equal for the search of a ridge.
const TIE: f64 = 0.005;

/// About how many row-wise predictions the search makes, for reporting progress.
const USUAL_PREDICTIONS: f64 = 6.0;

impl LearningCurve {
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
        let ridgeless = self.model(0.0)?.predict(samples)?;
        // A ridge matters from a small part of κ, or of the least Pη, to far above the largest Pη.
        let eigenvalues = self.target.eigenvalues();
        let least = eigenvalues.iter().rfind(|&&eigenvalue| eigenvalue > 0.0).unwrap_or(&1.0);
        let start = if ridgeless.kappa > 0.0 { ridgeless.kappa } else { samples * least };
        let low = self.raise((1e-12 * start).clamp(1e-300, 1e290))?.log10();
        let high = (1e8 * (samples * eigenvalues[0] + start)).clamp(1e-290, 1e300).log10();

        let model = self.model(10f64.powf(low))?;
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

/// The search among ridges from 10^`low` to 10^`high`, and no ridge, for one number of samples.
struct Ridges {
    model: Model,
    samples: f64,
    ridgeless: Prediction,
    low: f64,
    high: f64,
}

impl Ridges {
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
            Ok((exponent, row_wise.correct(self.replica(exponent)?, &mut profile)?))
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
            (None, _) => row_wise.correct(ridgeless, &mut profile)?,
            _ => found,
        };
        Ok(if refined.test_error <= found.test_error { refined } else { found })
    }
}
