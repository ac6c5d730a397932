//! Which Gram matrices the default search can afford.
//!
//! Times are those that the simulator counts for one core of a standard machine, so that the search
//! takes the same steps everywhere. Kernels that it does not compute count as free.

use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::Control;
use qkernel_sim::{Engine, Job, SimError};

use crate::error::{LearnError, Result};
use crate::kernel::{AnyKernel, Kernel};

/// A matrix is costly beyond this many seconds for each row.
const CHEAP_SECONDS_PER_ROW: f64 = 0.01;

/// A matrix is too costly to try beyond this many seconds for each row.
const MOST_SECONDS_PER_ROW: f64 = 0.2;

/// The first matrix of a search is always computed, and this multiple of its time is always allowed.
const ALLOWED_OVER_FIRST: f64 = 2.0;

/// The best matrix is computed again if it was rough. So a rough one must take at most this share of
/// the time, and the time must matter.
const ROUGH_SHARE: f64 = 0.4;
const LEAST_ROUGH_SECONDS: f64 = 0.1;

/// The most seconds that one Gram matrix of the training rows may take.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// While a larger bandwidth is unlikely to gain.
    pub cheap: f64,
    /// While it may.
    pub most: f64,
}

impl Budget {
    /// Before anything has been tried.
    pub(super) const UNLIMITED: Self = Self { cheap: f64::INFINITY, most: f64::INFINITY };

    pub(super) fn new(rows: usize, first_seconds: f64) -> Self {
        let most = (MOST_SECONDS_PER_ROW * rows as f64).max(ALLOWED_OVER_FIRST * first_seconds);
        Self { cheap: CHEAP_SECONDS_PER_ROW * rows as f64, most }
    }
}

/// The seconds that the matrix of `kernel` on `x` takes, and its job if it is simulated. There is
/// no plan for one that takes over `most_seconds`.
pub(super) fn plan(
    kernel: &AnyKernel,
    x: &ArrayRef2<f64>,
    most_seconds: f64,
    control: &Control,
) -> Result<Option<(f64, Option<Job>)>> {
    let Some(job) = kernel.simulation(x) else { return Ok(Some((0.0, None))) };
    Ok(job.control(control).standardised(most_seconds)?.map(|(seconds, job)| (seconds, Some(job))))
}

/// The job for the matrix of `kernel` on `x` at this `tolerance`, if that takes far less than the
/// `seconds` at its own.
pub(super) fn plan_rough(
    kernel: &AnyKernel,
    x: &ArrayRef2<f64>,
    tolerance: f64,
    seconds: f64,
    control: &Control,
) -> Result<Option<Job>> {
    let is_worthwhile = tolerance > kernel.error_bound() && seconds > LEAST_ROUGH_SECONDS;
    // This engine's matrices are semidefinite at any tolerance, and alike on all machines.
    let job =
        kernel.simulation(x).filter(|_| is_worthwhile).and_then(|job| job.held_to(Engine::Mps));
    let plan =
        job.map(|job| job.loosened(tolerance).control(control).standardised(ROUGH_SHARE * seconds));
    Ok(plan.transpose()?.flatten().map(|(_, job)| job))
}

/// The matrix of `kernel` on `x`, by its `job` if it has one.
pub(super) fn compute(
    kernel: &AnyKernel,
    x: &ArrayRef2<f64>,
    job: Option<Job>,
    control: &Control,
) -> Result<Array2<f64>> {
    match job.map(|job| job.control(control).run()) {
        None => kernel.compute_gram(x, control),
        // Passing over this matrix would let free memory change the search's choice.
        Some(Err(SimError::OutOfMemory { shortfall, .. })) => Err(shortfall.into()),
        Some(gram) => Ok(gram?.into_array()),
    }
}

/// Whether the kernel is sound, but too costly to simulate at this bandwidth.
pub(super) fn is_too_costly(error: &LearnError) -> bool {
    matches!(error, LearnError::Sim(SimError::OutOfMemory { .. } | SimError::Entangled { .. }))
}

/// Whether the work was stopped or lacked memory, so that the bandwidth is not to blame.
pub(super) fn is_interruption(error: &LearnError) -> bool {
    error.is_cancelled() || error.is_out_of_memory() && !is_too_costly(error)
}
