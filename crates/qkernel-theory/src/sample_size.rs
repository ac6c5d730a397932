//! The learning curve, asked backwards: how many samples an error takes.

use std::fmt;

use qkernel_runtime::Short;
use qkernel_runtime::check::non_negative;

use crate::error::Result;
use crate::row_wise::RowWise;
use crate::{LearningCurve, Prediction};

/// The search for a sample size gives up here.
const MOST_SAMPLES: f64 = 1e300;

/// The factor by which the search for a sample size steps.
const GROWTH: f64 = 1.05;

/// The same for the row-wise curve, each point of which takes a few inverses of the Gram matrix.
const ROW_WISE_GROWTH: f64 = 2.0;

/// About how many row-wise predictions the search makes, for reporting progress.
const USUAL_PREDICTIONS: f64 = 16.0;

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
            Self::Never { floor } => {
                write!(f, "never reached: the error's floor is {}", Short(*floor))
            }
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
        let model = self.model(self.ridge)?;
        if error < model.floor {
            return Ok(SamplesNeeded::Never { floor: model.floor });
        }
        let most = self.target.samples().map_or(MOST_SAMPLES, |size| (size - 1) as f64);
        let task = self.control.task("Sample size", USUAL_PREDICTIONS);
        let needed = match self.row_wise() {
            Some(sample) => RowWise::with(sample, &task, |row_wise| {
                first_crossing(error, most, ROW_WISE_GROWTH, |samples| {
                    row_wise.correct(model.predict(samples)?, &mut row_wise.flat())
                })
            }),
            None => first_crossing(error, most, GROWTH, |samples| {
                task.advance(0.0)?;
                model.predict(samples)
            }),
        }?;
        task.finish();
        Ok(needed)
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
