//! What a job will do, without doing it.

use std::fmt;

use qkernel_runtime::{Bytes, Short, simd};

use super::builder::Job;
use super::planner::Planner;
use super::team::Alone;
use crate::engine::interface::{Layout, Precision, Problem, Processor, Resources};
use crate::error::Result;
use crate::settings::{Engine, GIB};

/// What a [`Job`] will do, and what that will cost.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The engine, which is never [`Engine::Auto`].
    pub engine: Engine,
    /// The estimated time, usually within a factor of 2.
    pub seconds: f64,
    /// The estimated peak of memory, the result included.
    pub memory_gib: f64,
    /// How many states are prepared, where the slices of a state count as one. It exceeds the
    /// number of rows only if the states do not fit in memory.
    pub state_preparations: usize,
    /// Whether the tolerance allows products in single precision.
    pub single_precision: bool,
}

impl Plan {
    fn of(layout: &Layout, resources: &Resources) -> Self {
        Self {
            engine: layout.engine,
            seconds: layout.estimate.seconds(resources),
            memory_gib: layout.estimate.bytes / GIB,
            state_preparations: layout.estimate.preparations as usize,
            single_precision: layout.precision == Precision::Single,
        }
    }
}

impl Job {
    /// The engine that [`run`](Self::run) would start with, and its time and memory.
    ///
    /// To judge matrix-product states it prepares a few rows. It fails where `run` would.
    pub fn plan(&self) -> Result<Plan> {
        self.with_planner(&Alone, |planner, control| {
            let resources = &planner.resources(&Alone, self.checkpoint.is_some());
            Ok(Plan::of(&planner.choose(resources, f64::INFINITY, control)?.layout, resources))
        })
    }

    /// The seconds that the job would take one core of a standard machine, unless they exceed
    /// `most_seconds`, and the job held to the engine that it would get there.
    ///
    /// Neither depends on this machine's threads, processor or free memory, so a search can go by them.
    #[doc(hidden)]
    pub fn standardised(mut self, most_seconds: f64) -> Result<Option<(f64, Self)>> {
        let plan = match self.standard_plan(most_seconds) {
            Err(error) if error.is_out_of_reach() && most_seconds.is_finite() => return Ok(None),
            plan => plan?,
        };
        self.kernel.map.settings.engine = plan.engine;
        Ok((plan.seconds <= most_seconds).then_some((plan.seconds, self)))
    }

    /// The job with at least this `tolerance`.
    #[doc(hidden)]
    pub fn loosened(mut self, tolerance: f64) -> Self {
        let own = &mut self.kernel.map.settings.tolerance;
        // A tolerance that is not valid stays, to be refused.
        *own = if (0.0..tolerance).contains(own) { tolerance } else { *own };
        self
    }

    /// The job on this `engine`, unless its map forces another.
    #[doc(hidden)]
    pub fn held_to(mut self, engine: Engine) -> Option<Self> {
        let forced = std::mem::replace(&mut self.kernel.map.settings.engine, engine);
        [Engine::Auto, engine].contains(&forced).then_some(self)
    }

    /// What the job of `problem` can count on in this process.
    pub(crate) fn resources(problem: &Problem) -> Result<Resources> {
        Ok(Planner::new(problem, None)?.resources(&Alone, false))
    }

    fn standard_plan(&self, most_seconds: f64) -> Result<Plan> {
        let clock = self.control.task("Plan", 1.0);
        let mut problem = self.problem(clock.control())?;
        problem.processor = Processor::STANDARD;
        let planner = Planner::new(&problem, None)?;
        let resources = &planner.standard_resources();
        let choose = || planner.choose(resources, most_seconds, clock.control());
        Ok(Plan::of(&simd::using(problem.arch, choose)?.layout, resources))
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = if self.single_precision { " in single precision" } else { "" };
        let (seconds, memory) = (Short(self.seconds), Bytes(self.memory_gib * GIB));
        write!(f, "{} engine{precision}: about {seconds:.2} s and {memory}", self.engine)
    }
}
