//! Training rows whose states stay in memory, so that a few new rows cost only their own.

use std::fmt;
use std::sync::Arc;

use ndarray::{ArcArray2, ArrayRef2, s};
use qkernel_runtime::{Bytes, Control};

use super::builder::{Against, Job};
use super::cache::{Cache, heaviest};
use super::team::Alone;
use super::worker::Worker;
use crate::engine::interface::{Cached, Lifetime, Resources};
use crate::error::{Result, SimError};
use crate::gram::Gram;
use crate::map::Kernel;
use crate::settings::GIB;

/// States are cached if they take at most this share of the memory budget.
const BUDGET_SHARE: f64 = 0.25;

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
    cache: Option<Arc<Cache>>,
    control: Control,
}

impl Job {
    /// Prepares and keeps the states of the job's rows, in place of computing their matrix.
    ///
    /// It fails where [`run`](Self::run) would, and for a block or an extension.
    pub fn prepare(&self) -> Result<Prepared> {
        if !matches!(self.against, Ok(Against::Themselves)) {
            let refusal =
                "only the job of a Gram matrix can be prepared, not a block or an extension";
            return Err(SimError::Unsupported(refusal.into()));
        }
        let train = self.x.clone()?;
        // The first row stands in for those to come.
        let one_row = Self {
            x: Ok(train.clone().slice_move(s![..train.nrows().min(1), ..])),
            against: Ok(Against::Others(train.clone())),
            ..self.clone()
        };
        let cache = match one_row.cache_columns(&train) {
            // Slices of these states might still fit.
            Err(SimError::OutOfMemory { .. }) => one_row.plan().map(|_| None),
            cache => cache,
        };
        let (kernel, cache) = (self.kernel.clone(), cache?.map(Arc::new));
        Ok(Prepared { kernel, train, cache, control: Control::new() })
    }

    /// The states of the columns, `train`, if they are worth their memory.
    fn cache_columns(&self, train: &ArrayRef2<f64>) -> Result<Option<Cache>> {
        self.with_planner(&Alone, |planner, control| {
            let resources = &Resources { caching: true, ..planner.resources(&Alone, false) };
            let choice = planner.choose(resources, f64::INFINITY, control)?;
            let (estimate, samples) = (choice.layout.estimate, train.nrows());
            let fits = estimate.batch_bytes <= BUDGET_SHARE * resources.bytes;
            if !fits || choice.layout.lifetime != Lifetime::Job || samples == 0 {
                return Ok(None);
            }
            let has_rival = choice.rival_seconds.is_some();
            let mut worker = Worker::new(&planner, resources, choice)?;
            let batches = worker.partition.first_row_batch;
            let task = control.task("States", estimate.preparing_seconds);
            match worker.prepare(0..batches, &task) {
                // Each block will go to the engine that can finish it.
                Err(error) if has_rival && error.is_out_of_reach() => return Ok(None),
                prepared => prepared?,
            }
            task.finish();
            Ok(Some(Cache {
                columns: Cached {
                    samples,
                    qubits: planner.problem.qubits,
                    compiled: <_>::default(),
                },
                partition: worker.partition.columns(),
                batches: worker.batches.into_iter().take(batches).flatten().collect(),
                one_row: worker.layout,
                heaviest: worker.engine.state_bytes().is_none().then(|| heaviest(train)),
            }))
        })
    }
}

impl Prepared {
    /// The kernel between each row of `test` and each training row: test by train.
    pub fn block(&self, test: &ArrayRef2<f64>) -> Result<Gram> {
        let mut job = Job::new(self.kernel.clone(), test).control(&self.control);
        if let Some(cache) = &self.cache
            && job.x.as_ref().is_ok_and(|x| cache.suits(x))
        {
            job.against = Ok(Against::Cache(Arc::clone(cache)));
            match job.run() {
                Err(error) if error.is_out_of_reach() => {}
                result => return result,
            }
        }
        job.against = Ok(Against::Others(self.train.clone()));
        job.run()
    }

    /// Reports the progress of blocks to `control`, and stops them when it says so.
    pub fn control(self, control: &Control) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// The memory that the kept states take, which is 0 if they did not fit.
    pub fn memory_gib(&self) -> f64 {
        self.cache.as_deref().map_or(0.0, Cache::bytes) / GIB
    }
}

impl fmt::Display for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let memory = Bytes(self.memory_gib() * GIB);
        write!(f, "{} rows in {memory}, for the {}", self.train.nrows(), self.kernel)
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prepared({self})")
    }
}
