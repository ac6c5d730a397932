//! What a job is to compute, and how.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::{ArcArray2, ArrayRef2};
use qkernel_runtime::{Control, ensure_fits, simd};

use super::cache::Cache;
use super::planner::Planner;
use super::team::Team;
use crate::engine::interface::{Columns, Problem};
use crate::error::{Result, SimError};
use crate::gram::Gram;
use crate::map::Kernel;

/// A Gram matrix or block that is yet to be computed. [`FeatureMap::job`](crate::FeatureMap::job)
/// makes one.
///
/// ```
/// # use qkernel_sim::{Control, Engine, FeatureMap};
/// let x = ndarray::Array2::from_shape_fn((20, 60), |(i, j)| ((i * j) as f64).sin());
/// let job = FeatureMap::evo(60).bandwidth(0.1).job(&x).control(&Control::new().progress_bar());
/// assert_eq!(job.plan()?.engine, Engine::Mps);
/// assert!(job.run()?.error_bound() <= 1e-9);
/// # Ok::<(), qkernel_sim::SimError>(())
/// ```
#[derive(Clone)]
pub struct Job {
    pub(crate) kernel: Kernel,
    pub(crate) x: Result<ArcArray2<f64>>,
    pub(super) against: Result<Against>,
    pub(crate) control: Control,
    pub(super) checkpoint: Option<PathBuf>,
}

/// What the rows of `x` are compared with.
#[derive(Clone)]
pub(super) enum Against {
    Themselves,
    Others(ArcArray2<f64>),
    /// Other rows, whose states are there already.
    Cache(Arc<Cache>),
    /// The rows of a finished matrix, and themselves.
    Earlier(Box<Gram>),
}

fn copied(x: &ArrayRef2<f64>) -> Result<ArcArray2<f64>> {
    // The job will also hold it scaled.
    ensure_fits(2.0 * size_of::<f64>() as f64 * x.len() as f64, "a copy of the data")?;
    Ok(x.to_owned().into_shared())
}

impl Job {
    pub(super) fn new(kernel: Kernel, x: &ArrayRef2<f64>) -> Self {
        Self {
            kernel,
            x: copied(x),
            against: Ok(Against::Themselves),
            control: Control::new(),
            checkpoint: None,
        }
    }

    pub(super) fn extending(self, gram: &Gram) -> Self {
        let refusal =
            || SimError::Unsupported("only a Gram matrix can be extended, not a block".into());
        let earlier = gram.rows.as_ref().map(|_| Against::Earlier(Box::new(gram.clone())));
        Self { against: earlier.ok_or_else(refusal), ..self }
    }

    /// Makes it the block of its rows by the rows of `train`.
    pub fn against(self, train: &ArrayRef2<f64>) -> Self {
        Self { against: copied(train).map(Against::Others), ..self }
    }

    /// Reports progress to `control`, and stops when it says so.
    pub fn control(self, control: &Control) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// Saves finished work in `folder` as it goes, and starts from what is there.
    ///
    /// The finished matrix stays in the folder, so a rerun only reads it. The job fails, leaving
    /// the folder as it is, if that belongs to other data or settings or to a running job.
    pub fn checkpoint(self, folder: impl AsRef<Path>) -> Self {
        Self { checkpoint: Some(folder.as_ref().into()), ..self }
    }

    /// The same job, as a step of work that no checkpoint covers.
    pub(crate) fn without_checkpoint(&self) -> Self {
        Self { checkpoint: None, ..self.clone() }
    }

    /// Checks the input on every rank of `team`, and runs `work` on the map's instructions, with
    /// the job's time limit running.
    pub(super) fn with_planner<T>(
        &self,
        team: &dyn Team,
        work: impl FnOnce(Planner, &Control) -> Result<T>,
    ) -> Result<T> {
        let clock = self.control.task("Plan", 1.0);
        let problem = team.agree(self.problem(clock.control()))?;
        let cache =
            if let Ok(Against::Cache(cache)) = &self.against { Some(&**cache) } else { None };
        let planner = team.agree(Planner::new(&problem, cache))?;
        simd::using(problem.arch, || work(planner, clock.control()))
    }

    pub(crate) fn problem(&self, control: &Control) -> Result<Problem<'_>> {
        let columns = match self.against.as_ref().map_err(Clone::clone)? {
            Against::Themselves => Columns::Themselves,
            Against::Others(train) => Columns::Others(train),
            Against::Cache(cache) => Columns::Cached(&cache.columns),
            Against::Earlier(gram) => Columns::Earlier(gram.rows.as_ref().expect("it is no block")),
        };
        Problem::new(&self.kernel, self.x.as_ref().map_err(Clone::clone)?, columns, control)
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Job({} rows, {})", self.x.as_ref().map_or(0, |x| x.nrows()), self.kernel)
    }
}
