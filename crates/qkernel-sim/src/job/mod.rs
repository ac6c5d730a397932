//! A kernel matrix as a job: checked, planned, cut into pieces, and run alone or by a team.
//!
//! Rows are prepared in *groups*. A *piece* compares one range of groups with another, over one
//! slice of the amplitudes. Pieces are independent, and the matrix is the sum of their results.

mod checkpoint;
mod dense;
mod entries;
mod groups;
mod layout;
mod matrix_product;
#[cfg(feature = "mpi")]
mod mpi;
mod pairwise;
mod plan;
mod planner;
mod prepared;
mod problem;
mod run;
mod team;
mod worker;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use entries::mirror_lower_triangle;
use ndarray::{ArcArray2, ArrayRef2};
pub use plan::{Engine, Plan};
use prepared::Kept;
pub use prepared::Prepared;
use problem::Problem;
use qkernel_runtime::{Control, ensure_fits};
use team::Alone;

use crate::Gram;
use crate::error::{Result, SimError};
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
    kernel: Kernel,
    x: Result<ArcArray2<f64>>,
    columns: Result<Columns>,
    control: Control,
    checkpoint: Option<PathBuf>,
}

/// What the rows of `x` are compared with.
#[derive(Clone)]
enum Columns {
    Themselves,
    Others(ArcArray2<f64>),
    /// Other rows, whose states are there already.
    Kept(Arc<Kept>),
    /// The rows of a finished matrix, and themselves.
    Extending(Box<Gram>),
}

fn copied(x: &ArrayRef2<f64>) -> Result<ArcArray2<f64>> {
    ensure_fits(16.0 * x.len() as f64, "a copy of the data")?;
    Ok(x.to_owned().into_shared())
}

impl Job {
    pub(crate) fn new(kernel: Kernel, x: &ArrayRef2<f64>) -> Self {
        Self {
            kernel,
            x: copied(x),
            columns: Ok(Columns::Themselves),
            control: Control::new(),
            checkpoint: None,
        }
    }

    pub(crate) fn extending(self, gram: &Gram) -> Self {
        let refusal =
            || SimError::Unsupported("only a Gram matrix can be extended, not a block".into());
        let columns = gram.rows.as_ref().map(|_| Columns::Extending(Box::new(gram.clone())));
        Self { columns: columns.ok_or_else(refusal), ..self }
    }

    /// Makes it the block of its rows by the rows of `train`.
    pub fn against(self, train: &ArrayRef2<f64>) -> Self {
        Self { columns: copied(train).map(Columns::Others), ..self }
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

    /// The engine that [`run`](Self::run) would use, and its time and memory.
    ///
    /// To judge matrix-product states it prepares a few rows. It fails where `run` would.
    pub fn plan(&self) -> Result<Plan> {
        let task = self.control.task("Plan", 1.0);
        let problem = Problem::new(self, task.control())?;
        let resources = planner::Resources::of(&problem, &Alone, self.checkpoint.is_some());
        Ok(planner::choose(&problem, &resources, task.control())?.layout.plan(&resources))
    }

    /// The seconds that the job would take one core of a standard machine, unless they exceed
    /// `most_seconds`, and the job held to the engine that it would get there.
    ///
    /// Neither depends on this machine's threads, processor or free memory, so a search can go by them.
    #[doc(hidden)]
    pub fn standardised(mut self, most_seconds: f64) -> Result<Option<(f64, Self)>> {
        /// That of AVX-512.
        const STANDARD_LANES: usize = 8;
        let task = self.control.task("Plan", 1.0);
        let mut problem = Problem::new(&self, task.control())?;
        problem.lanes = STANDARD_LANES;
        let resources = planner::Resources::standard(&problem, most_seconds);
        let plan = match planner::choose(&problem, &resources, task.control()) {
            Err(SimError::OutOfMemory { .. } | SimError::Entangled { .. })
                if most_seconds.is_finite() =>
            {
                return Ok(None);
            }
            choice => choice?.layout.plan(&resources),
        };
        self.kernel.map.engine = plan.engine;
        Ok((plan.seconds <= most_seconds).then_some((plan.seconds, self)))
    }

    /// Computes the matrix.
    pub fn run(&self) -> Result<Gram> {
        run::run(self, &Alone)
    }

    /// Prepares and keeps the states of the job's rows, in place of computing their matrix.
    ///
    /// It fails where [`run`](Self::run) would, and for a block or an extension.
    pub fn prepare(&self) -> Result<Prepared> {
        Prepared::new(self)
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Job({} rows, {})", self.x.as_ref().map_or(0, |x| x.nrows()), self.kernel)
    }
}
