//! The dual problem that all support vector machines share:
//!
//! minimise ½αᵀQα + pᵀα subject to 0 ≤ αᵢ ≤ Cᵢ, with yᵀα fixed at its starting value.
//!
//! Variable i has a sign yᵢ and a row rᵢ of the Gram matrix K, and Qᵢⱼ = yᵢyⱼK(rᵢ, rⱼ).
//!
//! | Machine | Variables of a row with target t | p | Start |
//! |---|---|---|---|
//! | Classifier | One, with the sign of its class | −1 | 0 |
//! | ε-regression | One of each sign | ε − yt | 0 |
//! | One-class | One, with the sign +1 | 0 | Any with Σα = νM, where C = 1 |
//!
//! The solver works with the weights βᵢ = yᵢαᵢ. A decision value is Σβᵢk(rᵢ, x) plus the bias.

mod convergence;
mod passes;
mod rows;
mod smo;
#[cfg(test)]
mod tests;

use ndarray::ArrayView2;
use qkernel_runtime::Control;

use crate::error::{Result, finite};
pub use convergence::Convergence;
use rows::Rows;
use smo::Smo;

/// One αᵢ. With a bound of 0 it takes no part in the fit, but still has an [output](Solver::output).
#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub row: usize,
    /// yᵢ, which is ±1.
    pub sign: f64,
    /// pᵢ.
    pub linear: f64,
    /// Cᵢ.
    pub bound: f64,
    /// The first αᵢ, from 0 to the bound.
    pub start: f64,
}

/// When to stop.
#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    pub tolerance: f64,
    pub steps: u64,
    pub control: &'a Control,
}

/// One problem, which may be solved again with scaled bounds from the solution before.
pub(crate) struct Solver<'a> {
    smo: Smo<'a>,
    /// The slot that each variable has in the arrays of `smo`. Any other slot has a bound of 0.
    slots: Vec<usize>,
    /// yᵢCᵢ as it was given, by slot.
    given_bounds: Vec<f64>,
    /// −yᵢpᵢ by slot, which is the gradient at β = 0.
    linear: Vec<f64>,
    /// The factor on the given bounds.
    scale: f64,
}

impl<'a> Solver<'a> {
    /// `gram` must be in standard layout.
    pub(crate) fn new(gram: ArrayView2<'a, f64>, variables: &[Variable]) -> Result<Self> {
        let (rows, slots) = Rows::new(gram, variables);
        let (mut given_bounds, mut linear) = (vec![0.0; rows.slots()], vec![0.0; rows.slots()]);
        let mut starts = Vec::new();
        for (&slot, variable) in slots.iter().zip(variables) {
            given_bounds[slot] = variable.sign * variable.bound;
            linear[slot] = -variable.sign * variable.linear;
            starts
                .extend((variable.start != 0.0).then_some((slot, variable.sign * variable.start)));
        }
        let mut smo = Smo::new(rows, vec![0.0; linear.len()], given_bounds.clone(), &linear)?;
        smo.assign(&starts)?;
        Ok(Self { smo, slots, given_bounds, linear, scale: 1.0 })
    }

    /// Sets each bound to `scale` times the given one, in a problem with yᵀα = 0.
    ///
    /// The solution is scaled too, so that a weight at its bound stays there, unless the bounds
    /// grow and none was reached.
    pub(crate) fn scale_bounds(&mut self, scale: f64) {
        let smo = &mut self.smo;
        let is_at_bound = |k: usize| smo.weights[k] != 0.0 && smo.weights[k] == smo.bounds[k];
        let scales_solution = scale < self.scale || (0..smo.len()).any(is_at_bound);
        for (k, (&given, &linear)) in self.given_bounds.iter().zip(&self.linear).enumerate() {
            if scales_solution {
                let output = linear - smo.gradient(k);
                smo.vectors.gradient[k] = linear - scale / self.scale * output;
                if given != 0.0 {
                    smo.weights[k] = smo.weights[k] / smo.bounds[k] * (scale * given);
                }
            }
            smo.bounds[k] = scale * given;
            smo.set_masks(k);
        }
        self.scale = scale;
    }

    /// Optimises the weights, and returns the bias and how the optimisation ended.
    pub(crate) fn solve(&mut self, limits: Limits) -> Result<(f64, Convergence)> {
        let steps = self.smo.solve(limits)?;
        let (bias, gap) = (self.smo.bias(), self.smo.gap());
        finite("the SVM", gap + bias)?;
        Ok((bias, Convergence { converged: gap < limits.tolerance, steps, gap }))
    }

    /// βᵢ of the variable at this `index` among those that were given.
    pub(crate) fn weight(&self, index: usize) -> f64 {
        self.smo.weights[self.slots[index]]
    }

    /// The decision value, without the bias, of the row of the variable at `index`.
    pub(crate) fn output(&self, index: usize) -> f64 {
        self.linear[self.slots[index]] - self.smo.gradient(self.slots[index])
    }
}
