//! Choosing how to differentiate, by costs that are the same on every machine.

use qkernel_runtime::check::at_least;

use super::settings::{GradientMethod, Variables};
use super::{adjoint, closed_form};
use crate::engine::interface::{Problem, Processor};
use crate::error::{Result, SimError};
use crate::job::Job;
use crate::map::{Family, Measure};
use crate::settings::Engine;

/// An exact gradient that takes no longer than this is not weighed against differences.
const QUICK_SECONDS: f64 = 10.0;

/// Beyond that, it may take this many times as long as they would.
const EXACTNESS_WORTH: f64 = 2.0;

/// The Gram matrix, the loss's derivative, and two more for the overlaps or for a difference.
const MATRICES: usize = 4;

impl Job {
    /// About how long [`gradient`](Self::gradient) would take one core of a standard machine.
    #[doc(hidden)]
    pub fn gradient_seconds(&self, variables: Variables) -> Result<f64> {
        match choose(self, &self.problem(&self.control)?, variables)? {
            (_, Some(seconds)) => Ok(seconds),
            _ => Ok(by_differences(self, variables, f64::INFINITY)?.unwrap_or(f64::INFINITY)),
        }
    }
}

/// The method for `job`, whose `problem` this is, and its seconds if it is exact.
pub(super) fn choose(
    job: &Job,
    problem: &Problem,
    variables: Variables,
) -> Result<(GradientMethod, Option<f64>)> {
    if problem.first_row > 0 || !problem.symmetric {
        return Err(SimError::Unsupported("only the job of a Gram matrix has a gradient".into()));
    }
    if let Family::Haar = problem.map.family {
        return Err(SimError::Unsupported(
            "the Haar embedding is not continuous, so it has no gradient".into(),
        ));
    }
    at_least("the number of rows", problem.samples(), 1)?;
    let resources = Job::resources(problem)?;
    let what = format_args!("the gradient of {} rows", problem.samples());
    resources.ensure(problem.base_bytes(MATRICES), what, "try fewer rows, or mini-batches")?;

    let forced = problem.map.settings.engine;
    let seconds = |work: f64| work / Processor::STANDARD.multiply_adds_per_second;
    if let Some(work) = closed_form::work(problem).filter(|_| forced != Engine::Statevector) {
        return Ok((GradientMethod::ClosedForm, Some(seconds(work))));
    }
    let is_suited = problem.map.is_symbolic()
        && !matches!(problem.measure, Measure::Biased { .. })
        && matches!(forced, Engine::Auto | Engine::Statevector);
    let work = is_suited.then(|| adjoint::work(problem, resources.bytes)).transpose()?.flatten();
    if let Some(exact) = work.map(seconds)
        && (exact <= QUICK_SECONDS
            || forced == Engine::Statevector
            || by_differences(job, variables, exact / EXACTNESS_WORTH)?.is_none())
    {
        return Ok((GradientMethod::Adjoint, Some(exact)));
    }
    Ok((GradientMethod::Differences, None))
}

/// The seconds that differences take, unless they exceed `most_seconds`.
fn by_differences(job: &Job, variables: Variables, most_seconds: f64) -> Result<Option<f64>> {
    let map = &job.kernel.map;
    let count = usize::from(variables.has_parameters()) * map.parameter_count()
        + usize::from(variables.has_bandwidths()) * map.features();
    let matrices = 1.0 + 2.0 * count as f64;
    Ok(job.clone().standardised(most_seconds / matrices)?.map(|(seconds, _)| matrices * seconds))
}
