//! Training rows whose states stay in memory, so that a few new rows cost only their own.

use std::fmt;
use std::sync::Arc;

use ndarray::{ArcArray2, ArrayRef2, s};
use qkernel_runtime::{Bytes, Control};

use super::groups::{Group, Grouping};
use super::layout::{Estimate, Holding, Layout};
use super::planner::{self, Choice, Resources};
use super::problem::Problem;
use super::team::Alone;
use super::worker::Worker;
use super::{Columns, Engine, Job};
use crate::Gram;
use crate::error::{Result, SimError};
use crate::lanes::LANES;
use crate::map::Kernel;

/// States are kept if they take at most this share of the memory budget.
const BUDGET_SHARE: f64 = 0.25;

/// Rows with this many times the ‖x‖² of any kept one may suit another engine far better.
const OUTLYING: f64 = 4.0;

/// Training rows with their states, for blocks of a few test rows at a time.
/// [`Job::prepare`] makes one, and clones share the states.
///
/// States that would take over a quarter of the memory budget are not kept. Every block is then
/// computed afresh, as is one that the kept states do not suit.
///
/// ```
/// # use qkernel_sim::FeatureMap;
/// # use ndarray::{Array2, array};
/// let (map, train) = (FeatureMap::iqp(2), array![[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]]);
/// let prepared = map.job(&train).prepare()?;
/// let block = prepared.block(&array![[0.3, 0.4]])?;
/// assert!((block[[0, 1]] - 1.0).abs() < 1e-12 && prepared.memory_gib() > 0.0);
/// # Ok::<(), qkernel_sim::SimError>(())
/// ```
#[derive(Clone)]
pub struct Prepared {
    kernel: Kernel,
    train: ArcArray2<f64>,
    kept: Option<Arc<Kept>>,
    control: Control,
}

/// The columns' groups, which come first in every job that uses them.
pub(super) struct Kept {
    pub samples: usize,
    pub qubits: usize,
    pub grouping: Grouping,
    pub groups: Vec<Group>,
    /// For one row against them all.
    layout: Layout,
    heaviest: f64,
}

impl Prepared {
    pub(super) fn new(job: &Job) -> Result<Self> {
        if !matches!(job.columns, Ok(Columns::Themselves)) {
            let refusal =
                "only the job of a Gram matrix can be prepared, not a block or an extension";
            return Err(SimError::Unsupported(refusal.into()));
        }
        let train = job.x.clone()?;
        // The first row stands in for those to come.
        let one_row = Job {
            x: Ok(train.clone().slice_move(s![..train.nrows().min(1), ..])),
            columns: Ok(Columns::Others(train.clone())),
            ..job.clone()
        };
        let kept = Kept::of(&one_row, heaviest(&train))?.map(Arc::new);
        Ok(Self { kernel: job.kernel.clone(), train, kept, control: Control::new() })
    }

    /// The kernel between each row of `test` and each training row: test by train.
    pub fn block(&self, test: &ArrayRef2<f64>) -> Result<Gram> {
        let job = Job::new(self.kernel.clone(), test).control(&self.control);
        let against = |columns| Job { columns: Ok(columns), ..job.clone() }.run();
        let kept = self.kept.clone().filter(|kept| job.x.as_ref().is_ok_and(|x| kept.suit(x)));
        match kept.map(|kept| against(Columns::Kept(kept))) {
            None | Some(Err(SimError::OutOfMemory { .. } | SimError::Entangled { .. })) => {
                against(Columns::Others(self.train.clone()))
            }
            Some(result) => result,
        }
    }

    /// Reports the progress of blocks to `control`, and stops them when it says so.
    pub fn control(self, control: &Control) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// The memory that the kept states take, which is 0 if they did not fit.
    pub fn memory_gib(&self) -> f64 {
        self.kept.as_deref().map_or(0.0, Kept::bytes) / f64::from(1 << 30)
    }
}

impl Kept {
    fn of(one_row: &Job, heaviest: f64) -> Result<Option<Self>> {
        let clock = one_row.control.task("Plan", 1.0);
        let problem = &Problem::new(one_row, clock.control())?;
        let resources = &mut Resources::of(problem, &Alone, false);
        resources.keeping = true;
        let Choice { layout, prepared } = match planner::choose(problem, resources, clock.control())
        {
            // Slices of these states might still fit.
            Err(SimError::OutOfMemory { .. }) => return one_row.plan().map(|_| None),
            choice => choice?,
        };
        let fits = layout.estimate.held_bytes <= BUDGET_SHARE * resources.bytes;
        if !fits || layout.holding != Holding::Throughout || problem.first_row == 0 {
            return Ok(None);
        }
        let mut worker = Worker::new(problem, &layout, resources);
        prepared.into_iter().for_each(|(index, group)| worker.held[index] = Some(group));
        let (samples, groups) = (problem.first_row, worker.grouping.first_row_group);
        let task = clock.control().task("States", layout.estimate.preparing_seconds);
        worker.prepare(0..groups, &task)?;
        task.finish();
        Ok(Some(Self {
            samples,
            qubits: problem.qubits,
            grouping: worker.grouping.columns(),
            groups: worker.held.into_iter().take(groups).flatten().collect(),
            heaviest,
            layout,
        }))
    }

    fn bytes(&self) -> f64 {
        self.groups.iter().map(Group::bytes).sum()
    }

    /// Matrix-product states may have been chosen for a few rows that are like the kept ones.
    fn suit(&self, test: &ArrayRef2<f64>) -> bool {
        let Layout { engine, estimate, .. } = &self.layout;
        let saved = estimate.preparing_seconds + estimate.serial_seconds;
        let few = test.nrows() as f64 <= (saved / estimate.comparing_seconds).max(LANES as f64);
        *engine != Engine::Mps || (few && heaviest(test) <= OUTLYING * self.heaviest)
    }

    /// The layout for the rows of `problem`, all held at once.
    pub fn layout(&self, problem: &Problem) -> Layout {
        let (rows, one_row) = (problem.fresh().len() as f64, self.layout.estimate);
        let held_bytes = rows * self.bytes() / self.samples as f64;
        let estimate = Estimate {
            comparing_seconds: rows * one_row.comparing_seconds,
            // Tiles of many rows take more room than those of one.
            bytes: one_row.bytes - one_row.held_bytes + 2.0 * held_bytes + problem.base_bytes(5),
            held_bytes,
            ..one_row
        };
        Layout { estimate, ..self.layout.clone() }
    }
}

/// The largest ‖x‖², with which entanglement grows.
fn heaviest(x: &ArrayRef2<f64>) -> f64 {
    x.rows().into_iter().map(|row| row.dot(&row)).fold(0.0, f64::max)
}

impl fmt::Display for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let memory = Bytes(self.kept.as_deref().map_or(0.0, Kept::bytes));
        write!(f, "{} rows in {memory}, for the {}", self.train.nrows(), self.kernel)
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prepared({self})")
    }
}
