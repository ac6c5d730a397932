//! The course of a training.

use std::fmt;

use qkernel_runtime::{Short, debug_as_display};
use qkernel_sim::GradientMethod;

/// The objective at each step of a [`Trainer`](crate::Trainer).
///
/// It is measured on the rows that were trained on, so it does not say how well the kernel learns.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// What the values are, such as `centred alignment`.
    pub objective: &'static str,
    /// On all rows: at the start, and after each step. On batches: on each step's own, before it.
    pub values: Vec<f64>,
    /// How many steps were taken.
    pub steps: usize,
    /// Whether training raises the values, as it does an alignment, or lowers them.
    pub higher_is_better: bool,
    /// Whether it ended because no step gained enough. Training on batches never does.
    pub converged: bool,
    /// How the last gradient was found.
    pub method: GradientMethod,
}

impl History {
    pub(crate) fn new(objective: &'static str, higher_is_better: bool) -> Self {
        let (values, method) = (Vec::new(), GradientMethod::Differences);
        Self { objective, values, steps: 0, higher_is_better, converged: false, method }
    }

    pub(super) fn record(&mut self, loss: f64) {
        self.values.push(if self.higher_is_better { -loss } else { loss });
    }

    /// The last of the values.
    pub fn last(&self) -> f64 {
        self.values.last().copied().unwrap_or(f64::NAN)
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, last] =
            [self.values.first().copied().unwrap_or(f64::NAN), self.last()].map(Short);
        let (steps, end) = (self.steps, if self.converged { ", converged" } else { "" });
        write!(
            f,
            "{} from {first} to {last} in {steps} steps{end} ({})",
            self.objective, self.method
        )
    }
}

debug_as_display!(History);
