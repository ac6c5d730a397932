//! The course of a training.

use std::fmt;

use qkernel_runtime::{Short, debug_as_display};
use qkernel_sim::GradientMethod;

use crate::statistics::mean;

/// A training on batches prints the mean over the last of so many parts.
const ENDING_PARTS: usize = 10;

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
        let Self { objective, values, steps, converged, method, .. } = self;
        let first = Short(values.first().copied().unwrap_or(f64::NAN));
        if values.len() > *steps {
            let (last, end) = (Short(self.last()), if *converged { ", converged" } else { "" });
            return write!(
                f,
                "{objective} from {first} to {last} in {steps} steps{end} ({method})"
            );
        }
        // One batch may be far luckier than the others.
        let last = Short(mean(&values[values.len() - values.len().div_ceil(ENDING_PARTS)..]));
        write!(f, "{objective} from {first} to about {last} in {steps} batches ({method})")
    }
}

debug_as_display!(History);
