//! The held-out error of a sample, with an effective ridge for each row.
//!
//! The replica formula gives every row the same leverage. This corrects its prediction for rows
//! that differ, at the price of a few inverses of the Gram matrix for each size.

mod cavity;
mod copies;
mod interpolation;
mod parts;
mod resampling;
mod rows;

use ndarray::Array1;
use qkernel_runtime::{Task, Threads, with_threads};
use qkernel_spectra::Sample;

use crate::error::Result;
use crate::{Method, Prediction};
use cavity::{Cavity, Outcome, mean_errors};
pub(crate) use interpolation::USUAL_NODES;

/// Below this share of κ, a variance is lost in rounding, and no longer matters.
const LEAST_VARIANCE: f64 = 1e-9;

pub(crate) struct RowWise<'a> {
    sample: &'a Sample,
    /// The parts that the sample was last dealt into, which keep their memory.
    parts: Vec<Cavity<'a>>,
    threads: Threads,
    task: &'a Task,
}

/// The logarithm of each row's variance over the replica solution's. It changes slowly with the
/// size and the ridge, so one solution gives the next its start.
pub(crate) type Profile = Array1<f64>;

impl RowWise<'_> {
    /// Lends `work` the solver of `sample`. Each prediction is one unit of `task`.
    pub fn with<R: Send>(
        sample: &Sample,
        task: &Task,
        work: impl FnOnce(&mut RowWise) -> Result<R> + Send,
    ) -> Result<R> {
        let size = sample.labels.nrows() as f64;
        with_threads(size.powi(3) / 16.0, |threads| {
            work(&mut RowWise { sample, parts: Vec::new(), threads, task })
        })
    }

    /// The profile in which all rows are alike.
    pub fn flat(&self) -> Profile {
        Profile::zeros(self.sample.labels.nrows())
    }

    /// The `replica` prediction with the row-wise errors. The search starts from `profile`, which
    /// becomes that of the solution.
    pub fn correct(&mut self, replica: Prediction, profile: &mut Profile) -> Result<Prediction> {
        let replica = Prediction { method: Method::RowWise, ..replica };
        // The two curves meet at no samples, and nothing can be drawn between there and one.
        if replica.samples < 1.0 {
            return Ok(replica);
        }
        let ridge = if replica.ridge > 0.0 { replica.ridge } else { self.vanishing_ridge() };
        let kappa = replica.kappa.max(ridge);
        let typical = (kappa - replica.ridge).max(LEAST_VARIANCE * kappa);
        let guess = profile.exp() * typical;

        let solved = self.solve_in_parts(replica.samples, ridge, &guess)?;
        for Outcome { row, variance, .. } in &solved {
            profile[*row] = (variance / typical).max(LEAST_VARIANCE).ln();
        }
        let [predicted, _] = mean_errors(&solved);
        let drawn = self.refute(predicted, replica.samples, ridge)?;
        let method = if drawn.is_some() { Method::Resampled } else { Method::RowWise };
        let [test_error, training_error] = mean_errors(&drawn.unwrap_or(solved));
        self.task.advance(1.0)?;
        let interpolates = replica.ridge == 0.0 && replica.training_error == Some(0.0);
        let training_error = Some(if interpolates { 0.0 } else { training_error });
        Ok(Prediction { test_error, training_error, method, ..replica })
    }

    /// The ridge that stands for the limit λ → 0: far below the eigenvalues that count, and as far
    /// above those that are 0 but for rounding.
    fn vanishing_ridge(&self) -> f64 {
        let (values, cutoff) = (&self.sample.gram.values, self.sample.gram.resolution().cutoff());
        let rank = values.partition_point(|&value| value > cutoff);
        let least = values[..rank].last().unwrap_or(&cutoff);
        let ridge =
            if rank == values.len() { f64::EPSILON * least } else { least.sqrt() * cutoff.sqrt() };
        ridge.max(f64::MIN_POSITIVE)
    }
}
