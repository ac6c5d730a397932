//! Running basin's optimisers: L-BFGS on all rows, or gradient descent on batches.

use std::cell::RefCell;
use std::sync::Arc;

use basin::{
    CostFunction, Executor, FirstOrderState, Gradient, Lbfgs, MiniBatchGradient, Sgd, State as _,
    StepOutcome,
};
use qkernel_runtime::{Control, Task, check};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::history::History;
use super::landscape::{Evaluation, Landscape, Loss};
use super::line_search::ShortSteps;
use super::start::{self, Start};
use crate::error::{LearnError, Result};

/// L-BFGS has converged once so many steps in a row each gain less than this share of the loss.
const LEAST_GAIN: f64 = 1e-5;
const PATIENCE: usize = 3;

/// The shares of the last step, and of the mean squared gradient, that carry over to the next step.
const MOMENTUM: f64 = 0.8;
const MEMORY: f64 = 0.99;

type Enough = Arc<dyn Fn(&History) -> bool + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Schedule {
    pub steps: usize,
    pub batch: Option<usize>,
    pub rate: f64,
    pub seed: u64,
    pub enough: Option<Enough>,
    pub control: Control,
}

impl Schedule {
    pub fn new() -> Self {
        Self { steps: 100, batch: None, rate: 0.1, seed: 0, enough: None, control: Control::new() }
    }

    /// As many of so many `rows` as a step takes.
    fn some_rows(&self, rows: usize) -> Vec<usize> {
        let random = &mut ChaCha8Rng::seed_from_u64(self.seed);
        match self.batch {
            Some(batch) => rand::seq::index::sample(random, rows, batch.min(rows)).into_vec(),
            None => (0..rows).collect(),
        }
    }
}

/// The trained variables, and `history` with their course.
pub(crate) fn descend(
    landscape: &Landscape,
    schedule: &Schedule,
    history: History,
    loss: &mut Loss,
) -> Result<(Vec<f64>, History)> {
    check::at_least("the number of steps", schedule.steps, 1)?;
    check::at_least("the number of rows in a batch", schedule.batch.unwrap_or(2), 2)?;
    check::positive("the learning rate", schedule.rate)?;
    let task = schedule.control.task("training", schedule.steps as f64);
    let quiet = task.control().clone().quiet();
    let start = start::choose(landscape, &schedule.some_rows(landscape.x.nrows()), loss, &quiet)?;
    let state = State { loss, history, unit: None, squares: vec![0.0; start.point.len()] };
    let run = Run { landscape, schedule, task: &task, quiet, state: RefCell::new(state) };
    let point = match schedule.batch {
        None => run.on_all_rows(start),
        Some(rows) => run.on_batches(start.point, rows),
    }?;
    let history = run.state.into_inner().history;
    task.finish();
    Ok((point, history))
}

struct Run<'a, 'l> {
    landscape: &'a Landscape<'a>,
    schedule: &'a Schedule,
    task: &'a Task,
    /// The steps are the progress, so their matrices report none.
    quiet: Control,
    /// An optimiser holds its problem only by a shared reference.
    state: RefCell<State<'a, 'l>>,
}

struct State<'a, 'l> {
    loss: &'a mut Loss<'l>,
    history: History,
    /// The length of L-BFGS's first gradient. In this unit of loss, the first step has length 1.
    unit: Option<f64>,
    /// The running mean of each squared derivative, on batches.
    squares: Vec<f64>,
}

impl Run<'_, '_> {
    fn on_all_rows(&self, Start { point, given_loss }: Start) -> Result<Vec<f64>> {
        let solver = Lbfgs::with_line_search(ShortSteps { parameters: self.landscape.parameters });
        let mut stepper = Executor::from_start(AllRows(self), solver, point)
            .max_iter(self.schedule.steps as u64)
            .into_stepper()?;
        let (mut before, mut idle) = (self.loss_of(stepper.state()), 0);
        self.state.borrow_mut().history.record(given_loss.unwrap_or(before));
        for _ in 0..self.schedule.steps {
            let is_stuck = stepper.step()? != StepOutcome::Continue;
            let after = self.loss_of(stepper.state());
            idle = if before - after > LEAST_GAIN * after.abs() { 0 } else { idle + 1 };
            before = after;
            self.state.borrow_mut().history.record(after);
            self.state.borrow_mut().history.converged = is_stuck || idle == PATIENCE;
            if self.is_over()? {
                break;
            }
        }
        Ok(stepper.state().param().clone())
    }

    fn loss_of(&self, reached: &FirstOrderState<Vec<f64>>) -> f64 {
        let known = reached.current().zip(self.state.borrow().unit);
        known.map(|((_, cost, _), unit)| cost * unit).expect("the start was evaluated")
    }

    fn on_batches(&self, start: Vec<f64>, rows: usize) -> Result<Vec<f64>> {
        let Schedule { steps, rate, seed, .. } = *self.schedule;
        let solver = Sgd::new(rate * (1.0 - MOMENTUM), rows, seed).with_momentum(MOMENTUM);
        let mut stepper = Executor::from_start(Batches(self), solver, start)
            .max_iter(steps as u64)
            .into_stepper()?;
        while stepper.step()? == StepOutcome::Continue && !self.is_over()? {}
        Ok(stepper.solver().working_param().expect("it has started").clone())
    }

    /// Counts a step as done.
    fn is_over(&self) -> Result<bool> {
        self.task.advance(1.0)?;
        let history = &mut self.state.borrow_mut().history;
        history.steps += 1;
        Ok(history.converged || self.schedule.enough.as_ref().is_some_and(|enough| enough(history)))
    }
}

struct AllRows<'r, 'a, 'l>(&'r Run<'a, 'l>);

impl CostFunction for AllRows<'_, '_, '_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = LearnError;

    fn cost(&self, point: &Vec<f64>) -> Result<f64> {
        Ok(self.cost_and_gradient(point)?.0)
    }
}

impl Gradient for AllRows<'_, '_, '_> {
    type Gradient = Vec<f64>;

    fn gradient(&self, point: &Vec<f64>) -> Result<Vec<f64>> {
        Ok(self.cost_and_gradient(point)?.1)
    }

    fn cost_and_gradient(&self, point: &Vec<f64>) -> Result<(f64, Vec<f64>)> {
        let Run { landscape, quiet, state, .. } = self.0;
        let State { loss, history, unit, .. } = &mut *state.borrow_mut();
        let rows = Vec::from_iter(0..landscape.x.nrows());
        let Evaluation { loss, slopes, method } =
            match landscape.evaluate(point, &rows, loss, quiet) {
                // A line search may try a point outside a formula's domain, or beyond the engines' reach.
                Err(LearnError::Sim(_)) if unit.is_some() => {
                    return Ok((f64::INFINITY, vec![0.0; point.len()]));
                }
                evaluation => evaluation?,
            };
        history.method = method;
        let length = slopes.iter().fold(0.0, |length: f64, slope| length.hypot(*slope));
        let unit =
            *unit.get_or_insert(length.max(f64::EPSILON * loss.abs()).max(f64::MIN_POSITIVE));
        Ok((loss / unit, slopes.iter().map(|slope| slope / unit).collect()))
    }
}

struct Batches<'r, 'a, 'l>(&'r Run<'a, 'l>);

impl CostFunction for Batches<'_, '_, '_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = LearnError;

    /// The optimiser only reports this, and the loss of all rows may be out of reach.
    fn cost(&self, _: &Vec<f64>) -> Result<f64> {
        Ok(0.0)
    }
}

impl MiniBatchGradient for Batches<'_, '_, '_> {
    type Gradient = Vec<f64>;

    fn n_samples(&self) -> usize {
        self.0.landscape.x.nrows()
    }

    /// Scaled, so that one learning rate suits every loss and variable.
    fn batch_gradient(&self, point: &Vec<f64>, rows: &[usize]) -> Result<Vec<f64>> {
        let Run { landscape, schedule, quiet, state, .. } = self.0;
        let State { loss, history, squares, .. } = &mut *state.borrow_mut();
        let Evaluation { loss, mut slopes, method } =
            landscape.evaluate(point, rows, loss, quiet)?;
        let done = history.values.len() as f64;
        history.method = method;
        history.record(loss);
        let (weight, left) =
            ((done + 1.0).recip().max(1.0 - MEMORY), 1.0 - done / schedule.steps as f64);
        squares
            .iter_mut()
            .zip(&slopes)
            .for_each(|(mean, slope)| *mean += weight * (slope * slope - *mean));
        // The derivative by a variable without effect is rounding, which must not be magnified.
        let least = f64::EPSILON * squares.iter().fold(f64::MIN_POSITIVE, |a, &b| a.max(b));
        slopes
            .iter_mut()
            .zip(&*squares)
            .for_each(|(slope, mean)| *slope *= left / (mean + least).sqrt());
        Ok(slopes)
    }
}
