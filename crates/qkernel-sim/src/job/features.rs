//! The feature matrix of a projected kernel.

use ndarray::{Array2, ArrayRef2, s};
use qkernel_linalg::zeros;
use qkernel_runtime::Control;

use super::builder::{Against, Job};
use super::team::Alone;
use super::worker::Worker;
use crate::error::{Result, SimError};
use crate::map::{Measure, ProjectedKernel};

impl ProjectedKernel {
    /// The expectation of each [observable](Self::observables), with a row for each row of `x`. By
    /// default the columns are ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of qubit 0, then those of qubit 1, and so on.
    ///
    /// Each is within the map's tolerance. It fails as [`gram`](Self::gram) does.
    pub fn features(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        self.job(x).features()
    }
}

impl Job {
    /// The [features](ProjectedKernel::features) of its rows, if it is a projected kernel's job.
    pub fn features(&self) -> Result<Array2<f64>> {
        let mut job = self.clone();
        let Measure::Projected { gamma, .. } = &mut job.kernel.measure else {
            return Err(SimError::Unsupported("only a projected kernel has features".into()));
        };
        // At this γ the tolerance allows each state an angle that moves no expectation by more.
        *gamma = 1.0;
        // With one column to compare them with, preparing the rows is all the work.
        let x = self.x.clone()?;
        job.against = Ok(Against::Others(x.clone().slice_move(s![..x.nrows().min(1), ..])));
        job.with_planner(&Alone, |mut planner, control| {
            let mut failure = None;
            loop {
                let resources = &planner.resources(&Alone, false);
                let choice = planner.choose(resources, f64::INFINITY, control);
                let choice = choice.map_err(|error| failure.take().unwrap_or(error))?;
                let engine = choice.layout.engine;
                match gather(Worker::new(&planner, resources, choice)?, control) {
                    Err(error) if error.is_out_of_reach() && planner.rule_out(engine) => {
                        failure = Some(error)
                    }
                    features => return features,
                }
            }
        })
    }
}

fn gather(mut worker: Worker, control: &Control) -> Result<Array2<f64>> {
    let problem = worker.problem;
    let mut features = zeros(problem.shape().0, problem.projections())?;
    let batches = worker.partition.first_row_batch..worker.partition.len();
    let task = control.task("Features", worker.layout.estimate.preparing_seconds);
    worker.prepare(batches.clone(), &task)?;
    for index in batches {
        let batch = worker.batch(index).expect("it is prepared");
        for (lane, sample) in worker.partition.members(index).iter().enumerate() {
            let row = features.row_mut(sample - problem.first_row);
            row.into_iter().zip(batch.vector(lane)).for_each(|(slot, value)| *slot = value);
        }
    }
    task.finish();
    Ok(features)
}
