//! A check of the cavity method that assumes nothing.
//!
//! Leave-one-out within P + 1 random rows is a draw of the error with P samples. It is noisy but has
//! no bias, and for small P it costs far less than the cavity equations do. Those are too hopeful
//! where most rows lean on a near copy, as with repeated measurements.

use ndarray::Array1;
use qkernel_runtime::{Control, Threads};
use qkernel_spectra::Sample;

use super::cavity::{Cavity, Outcome, mean_errors};
use super::parts::{shuffled, split_threads};
use super::rows::Rows;
use crate::error::Result;

/// A prediction may lie below the drawn error by this share.
const MARGIN: f64 = 0.15;

/// One pass over the rows makes it suspect if it lies so many standard errors further down…
const SUSPECT: f64 = 1.0;

/// …and then this many passes refute it, if it lies so many of their standard errors further down.
const PASSES: u64 = 10;
const REFUTED: f64 = 3.0;

/// The drawn errors with about `samples` rows, if they refute the `predicted` test error.
pub(super) fn refute(
    predicted: f64,
    sample: &Sample,
    (samples, ridge): (f64, f64),
    threads: Threads,
    control: &Control,
) -> Result<Option<Vec<Outcome>>> {
    let (rows, size) = (sample.labels.nrows(), samples.round() as usize + 1);
    if size >= rows {
        return Ok(None);
    }
    // With all other rows trained on, each row's ridge is λ whatever its variance.
    let variances = Array1::zeros(rows);
    let (between, within) = split_threads(threads, rows / size);
    let between = between.fitting(0.0, Cavity::bytes(size), "resampling the learning curve")?;
    let pass = |seed| {
        between.try_map(shuffled(rows, seed).chunks_exact(size), |members| {
            let mut cavity = Cavity::new(Rows::of(sample, members), within)?;
            cavity.solve((size - 1) as f64, ridge, &variances, control)
        })
    };
    let first = pass(1)?.concat();
    if !is_too_low(predicted, first.iter().map(|outcome| outcome.test_error).collect(), SUSPECT) {
        return Ok(None);
    }
    let mut passes = vec![first];
    for seed in 2..=PASSES {
        passes.push(pass(seed)?.concat());
    }
    let errors = passes.iter().map(|pass| mean_errors(pass)[0]).collect();
    Ok(is_too_low(predicted, errors, REFUTED).then(|| passes.concat()))
}

/// Whether `predicted` is below the mean of `errors` by the margin and so many `standard_errors`.
fn is_too_low(predicted: f64, errors: Array1<f64>, standard_errors: f64) -> bool {
    let (mean, count) = (errors.mean().unwrap_or(0.0), errors.len() as f64);
    let standard_error = (errors / mean).std(1.0) / count.sqrt();
    predicted < mean * (1.0 - MARGIN - standard_errors * standard_error)
}
