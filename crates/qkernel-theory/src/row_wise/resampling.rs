//! A check of the cavity method that assumes nothing.
//!
//! Leave-one-out within P + 1 random rows is a draw of the error with P samples. It is noisy but has
//! no bias, and for small P it costs far less than the cavity equations do. Those are too hopeful
//! where most rows lean on a near copy, as with repeated measurements.

use ndarray::Array1;

use super::RowWise;
use super::cavity::{Cavity, Outcome, mean_errors};
use super::parts::shuffled;
use crate::error::Result;

/// Passes over the rows go on while the prediction is below this share of their mean error…
const SUSPECT_SHARE: f64 = 0.9;

/// …and so many of them refute it if it is below this share, less so many standard errors.
const PASSES: u64 = 10;
const REFUTED_SHARE: f64 = 0.85;
const STANDARD_ERRORS: f64 = 3.0;

impl RowWise<'_> {
    /// The drawn errors with about `samples` rows, if they refute the `predicted` test error.
    pub(super) fn refute(
        &self,
        predicted: f64,
        samples: f64,
        ridge: f64,
    ) -> Result<Option<Vec<Outcome>>> {
        let (rows, size) = (self.sample.labels.nrows(), samples.round() as usize + 1);
        if size >= rows {
            return Ok(None);
        }
        // With all other rows trained on, each row's ridge is λ whatever its variance.
        let variances = Array1::zeros(rows);
        let (between, within) = self.threads.split(rows / size);
        let between = between.fitting(0.0, Cavity::bytes(size), "resampling the learning curve")?;
        let (mut outcomes, mut errors) = (Vec::new(), Vec::new());
        for seed in 1..=PASSES {
            let sets = between.try_map(shuffled(rows, seed).chunks_exact(size), |members| {
                let mut cavity = Cavity::new(self.sample, members, within)?;
                cavity.solve((size - 1) as f64, ridge, &variances, self.task.control())
            })?;
            let pass = sets.concat();
            errors.push(mean_errors(&pass)[0]);
            outcomes.extend(pass);
            if predicted >= SUSPECT_SHARE * mean_errors(&outcomes)[0] {
                return Ok(None);
            }
        }
        let [mean, _] = mean_errors(&outcomes);
        let standard_error = (Array1::from(errors) / mean).std(1.0) / (PASSES as f64).sqrt();
        let is_refuted = predicted < mean * (REFUTED_SHARE - STANDARD_ERRORS * standard_error);
        Ok(is_refuted.then_some(outcomes))
    }
}
