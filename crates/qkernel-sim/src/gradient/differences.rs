//! Gradients by central differences, which any engine can serve.

use ndarray::{Array1, Array2, Zip, aview1};

use super::result::{Loss, Slopes};
use super::settings::Variables;
use crate::error::Result;
use crate::job::Job;
use crate::map::Measure;

/// What rounding adds to the error of an entry.
const ROUNDING: f64 = 1e-15;

pub(super) fn slopes(job: &Job, variables: Variables, loss: Loss) -> Result<Slopes> {
    let (map, x) = (&job.kernel.map, job.x.clone()?);
    let (matrix, error) = observe(job)?;
    let weights = loss(&matrix)?;
    drop(matrix);
    // This step makes the error of the matrices and that of the formula alike.
    let step = (error + ROUNDING).cbrt();
    let parameters = if variables.has_parameters() { map.current_parameters() } else { &[] };
    let factors =
        if variables.has_bandwidths() { map.current_feature_bandwidths() } else { vec![] };
    let task = job.control.task("Gradient", (parameters.len() + factors.len()) as f64);
    let slope = |step: f64, moved: &dyn Fn(f64) -> Job| -> Result<f64> {
        let (ahead, behind) = (observe(&moved(step))?.0, observe(&moved(-step))?.0);
        task.advance(1.0)?;
        let change = Zip::from(&weights)
            .and(&ahead)
            .and(&behind)
            .fold(0.0, |sum, w, a, b| sum + w * (a - b));
        Ok(change / (2.0 * step))
    };
    let by_parameter = |index: usize| {
        slope(step, &|shift| {
            let (mut job, mut values) = (job.clone(), parameters.to_vec());
            values[index] += shift;
            job.kernel.map = job.kernel.map.parameters(&values);
            job
        })
    };
    // The factors move into the rows, where one of 0 may turn negative.
    let by_factor = |index: usize| {
        slope(if factors[index] > 0.0 { step * factors[index] } else { step }, &|shift| {
            let (mut job, mut values) = (job.clone(), factors.clone());
            values[index] += shift;
            job.kernel.map = job.kernel.map.feature_bandwidths(&vec![1.0; values.len()]);
            job.x = Ok((&x * &aview1(&values)).into_shared());
            job
        })
    };
    let parameters = (0..parameters.len()).map(by_parameter).collect::<Result<Array1<_>>>()?;
    let factors = (0..factors.len()).map(by_factor).collect::<Result<_>>()?;
    task.finish();
    Ok(Slopes { parameters, factors })
}

/// The matrix that the loss depends on, and a bound on the error of its entries.
fn observe(job: &Job) -> Result<(Array2<f64>, f64)> {
    if let Measure::Projected { .. } = job.kernel.measure {
        return Ok((job.features()?, job.kernel.map.settings.tolerance));
    }
    let gram = job.run()?;
    let error = gram.error_bound();
    Ok((gram.into_array(), error))
}
