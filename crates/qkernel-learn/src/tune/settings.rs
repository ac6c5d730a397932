//! The settings of a search, and their checks.

use ndarray::ArrayRef2;
use qkernel_data::Preprocessing;
use qkernel_runtime::{Control, check};

use super::{Description, Problem, Trial};
use crate::error::Result;
use crate::kernel::{AnyKernel, Kernel, ensure_rows};

/// The settings of a search that do not depend on the learner.
#[derive(Clone, Debug)]
pub(crate) struct Search {
    pub kernel: AnyKernel,
    /// The grids are [sorted](super::sorted).
    pub bandwidths: Option<Vec<f64>>,
    pub gammas: Option<Vec<f64>>,
    pub penalties: Option<Vec<f64>>,
    pub preprocessing: Option<Preprocessing>,
    pub fills_missing: bool,
    pub learns_bandwidths: bool,
    pub folds: usize,
    pub seed: u64,
    pub surrogate: Option<Surrogate>,
    pub keep_grams: bool,
    pub control: Control,
}

/// A score that chooses the Gram matrix in place of cross-validation, which then only chooses the
/// penalty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Surrogate {
    pub describe: fn(&dyn Problem) -> Description,
    /// The trial of one Gram matrix, for fits to so many of its rows.
    pub score: fn(&dyn Problem, &ArrayRef2<f64>, usize, &Control) -> Result<Trial>,
}

impl Search {
    pub(super) fn new(kernel: AnyKernel, control: &Control) -> Self {
        Self {
            kernel,
            bandwidths: None,
            gammas: None,
            penalties: None,
            preprocessing: None,
            fills_missing: false,
            learns_bandwidths: false,
            folds: 5,
            seed: 0,
            surrogate: None,
            keep_grams: false,
            control: control.clone(),
        }
    }

    /// The one preprocessing to try, unless the search is to choose.
    pub(crate) fn fixed_preprocessing(&self) -> Option<Preprocessing> {
        let as_given = self.bandwidths.is_some() || self.kernel.is_precomputed();
        let fixed = self.preprocessing.clone().or(as_given.then(Preprocessing::new));
        fixed.map(|steps| self.after_filling(steps))
    }

    pub(super) fn after_filling(&self, steps: Preprocessing) -> Preprocessing {
        if self.fills_missing { steps.fill_missing() } else { steps }
    }

    /// The kernel by which bandwidths are sought. Where γ is searched too, that is the projected
    /// kernel at a γ that can tell rows apart but never makes it the identity.
    pub(super) fn guide(&self) -> AnyKernel {
        match self.kernel.projection().filter(|_| self.kernel.gamma().is_some()) {
            Some(projection) => {
                let qubits = projection.map().qubits().unwrap_or(1);
                AnyKernel::Projected(projection.clone().gamma(1.0 / qubits as f64))
            }
            None => self.kernel.clone(),
        }
    }

    /// The score by which Gram matrices are chosen.
    pub(super) fn objective(&self, problem: &dyn Problem) -> Description {
        self.surrogate.map_or_else(|| problem.describe(), |surrogate| (surrogate.describe)(problem))
    }

    pub(super) fn validate(&self, problem: &dyn Problem, x: &ArrayRef2<f64>) -> Result<()> {
        if let Some(bandwidths) = &self.bandwidths {
            if self.kernel.current_bandwidth().is_none() {
                Err(check::invalid("the kernel", &self.kernel, "one with a bandwidth"))?;
            }
            check::at_least("the number of bandwidths", bandwidths.len(), 1)?;
            bandwidths.iter().try_for_each(|&c| check::non_negative("a bandwidth", c))?;
        }
        if let Some(gammas) = &self.gammas {
            if self.kernel.gamma().is_none() {
                Err(check::invalid("the kernel", &self.kernel, "a projected one with a γ"))?;
            }
            check::at_least("the number of γ to try", gammas.len(), 1)?;
            gammas.iter().try_for_each(|&gamma| check::non_negative("gamma", gamma))?;
        }
        if self.learns_bandwidths && self.kernel.is_precomputed() {
            Err(check::invalid(
                "the kernel",
                &self.kernel,
                "one of rows, to learn their bandwidths",
            ))?;
        }
        if let Some(penalties) = &self.penalties {
            check::at_least("the number of penalties to try", penalties.len(), 1)?;
            let name = problem.describe().penalty_name;
            penalties.iter().try_for_each(|&penalty| check::positive(name, penalty))?;
        }
        let steps = self.after_filling(self.preprocessing.clone().unwrap_or_default());
        match self.kernel.is_precomputed() {
            true if steps.is_empty() => Ok(()),
            true => Err(check::invalid("the preprocessing", steps, "none for a Gram matrix"))?,
            false if steps.fills_missing() => {
                Ok(Preprocessing::new().fill_missing().fit(x).map(drop)?)
            }
            false => ensure_rows(x),
        }
    }
}
