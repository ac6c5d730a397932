//! Which Gram matrices the default search can afford.
//!
//! Times are those that the simulator counts for one core of a standard machine, so that the search
//! takes the same steps everywhere. Classical kernels count as free.

use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::Control;
use qkernel_sim::{Job, SimError};

use crate::error::{LearnError, Result};
use crate::kernel::{AnyKernel, Kernel};

/// A matrix is costly beyond this many seconds for each row…
const COSTLY_SECONDS_PER_ROW: f64 = 0.01;

/// …and out of reach beyond this many…
const REACH_SECONDS_PER_ROW: f64 = 0.2;

/// …unless the first matrix of the search, times this, takes longer. That one is always computed.
const REACH_OVER_FIRST: f64 = 2.0;

/// The most seconds that one Gram matrix of the training rows may take.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// While a larger bandwidth is unlikely to gain.
    pub cheap: f64,
    /// While it may.
    pub reach: f64,
}

impl Budget {
    /// Before anything has been tried.
    pub(super) const UNLIMITED: Self = Self { cheap: f64::INFINITY, reach: f64::INFINITY };

    pub(super) fn new(rows: usize, first_seconds: f64) -> Self {
        let reach = (REACH_SECONDS_PER_ROW * rows as f64).max(REACH_OVER_FIRST * first_seconds);
        Self { cheap: COSTLY_SECONDS_PER_ROW * rows as f64, reach }
    }
}

/// A Gram matrix that is yet to be computed.
pub(super) struct Planned<'a> {
    pub kernel: AnyKernel,
    pub seconds: f64,
    x: &'a ArrayRef2<f64>,
    job: Option<Job>,
}

impl<'a> Planned<'a> {
    /// The matrix of `kernel` on `x`, unless it takes over `most_seconds`.
    pub(super) fn within(
        kernel: AnyKernel,
        x: &'a ArrayRef2<f64>,
        most_seconds: f64,
        control: &Control,
    ) -> Result<Option<Self>> {
        let Some(job) = kernel.simulation(x) else {
            return Ok(Some(Self { kernel, seconds: 0.0, x, job: None }));
        };
        let planned = job.control(control).standardised(most_seconds)?;
        Ok(planned.map(|(seconds, job)| Self { kernel, seconds, x, job: Some(job) }))
    }

    pub(super) fn run(&self, control: &Control) -> Result<Array2<f64>> {
        self.compute(self.job.as_ref(), self.x, control)
    }

    /// The same kernel's matrix of a few other `rows`.
    pub(super) fn run_on(&self, rows: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        let job = self.kernel.simulation(rows).map(|job| job.control(control));
        self.compute(job.as_ref(), rows, control)
    }

    fn compute(
        &self,
        job: Option<&Job>,
        x: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        match job.map(Job::run) {
            None => self.kernel.compute_gram(x, control),
            // Passing over this matrix would let free memory change the search's choice.
            Some(Err(SimError::OutOfMemory { shortfall, .. })) => {
                Err(LearnError::OutOfMemory(shortfall))
            }
            Some(gram) => Ok(gram?.into_array()),
        }
    }
}
