//! What tuning needs of a learner. Only [`Learner`] is exported, so only this crate implements it.

use ndarray::{Array2, ArrayRef2};
use qkernel_data::Split;
use qkernel_runtime::Control;

use super::{LogGrid, Trial};
use crate::error::Result;
use crate::kernel::AnyKernel;
use crate::metrics::Metric;
use crate::training::{Training, ensure_room};

/// Settings that a [`Tuner`](super::Tuner) can tune.
pub trait Learner {
    /// What the labels are converted to.
    type Labels<'a>;
    /// What a fit gives.
    type Model;
    #[doc(hidden)]
    type Problem: Problem;

    /// Checks the settings, and that `y` has a label for each of so many `rows`.
    #[doc(hidden)]
    fn problem(&self, y: Self::Labels<'_>, rows: usize) -> Result<Self::Problem>;

    #[doc(hidden)]
    fn fit_problem(problem: &Self::Problem, fit: Fit) -> Result<Self::Model>;
}

/// The plain fit of any learner, which needs `working_matrices` beside the Gram matrix.
pub(crate) fn fit_plain<L: Learner>(
    problem: &L::Problem,
    kernel: AnyKernel,
    x: &ArrayRef2<f64>,
    working_matrices: f64,
    control: &Control,
) -> Result<L::Model> {
    ensure_room(&kernel, x.nrows(), 1.0, working_matrices)?;
    let clock = control.task("fitting", 1.0);
    let (control, penalty) = (clock.control(), problem.describe().penalty);
    let training = &Training::new(kernel, x, control)?;
    L::fit_problem(problem, Fit { training, penalty, origin: Origin::Plain, control })
}

/// A learner's settings together with the labels that it is to learn.
///
/// The search takes it as a trait object, so that the search is compiled once, in this crate.
pub trait Problem {
    fn describe(&self) -> Description;

    fn folds(&self, folds: usize, seed: u64) -> Result<Vec<Split>>;

    /// The same settings with the labels of the training `rows` of one of the folds.
    fn select(&self, rows: &[usize]) -> Box<dyn Problem>;

    /// The labels as regression targets, with a row for each.
    fn targets(&self) -> Array2<f64>;

    /// The penalties to try on `gram`, whose features have this total `variance`.
    fn penalties(&self, gram: &ArrayRef2<f64>, variance: f64) -> LogGrid;

    /// Does the work that the cross-validations of all penalties on `gram` share.
    fn scorer<'a>(
        &'a self,
        gram: &'a ArrayRef2<f64>,
        folds: &'a [Split],
        control: &'a Control,
    ) -> Result<Scorer<'a>>;

    /// Makes the `fit` to the training rows of `fold`, and scores it on the test rows, `x`.
    fn test(&self, fit: Fit, fold: &Split, x: &ArrayRef2<f64>) -> Result<f64>;
}

/// Cross-validates rising penalties on one Gram matrix. It may be called again for more.
pub type Scorer<'a> = Box<dyn FnMut(&[f64], Origin) -> Result<Vec<Trial>> + 'a>;

pub struct Description {
    pub metric: Metric,
    /// The score of a model that ignores the rows.
    pub chance: f64,
    /// The name of the setting that is tuned beside the bandwidth.
    pub penalty_name: &'static str,
    /// Its value on the learner.
    pub penalty: f64,
    /// The memory that scoring or fitting needs beside the Gram matrix, in matrices of that size.
    pub working_matrices: f64,
    /// Errors of this share of the differences between a matrix's entries leave scores as they are.
    pub harmless_error: f64,
}

/// Who chose a penalty.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// The caller, as a grid.
    Given,
    /// The search.
    Automatic,
    /// The caller, on the learner. Defaults that tuning would change are then left as they are.
    Plain,
}

/// A fit that is to be made.
#[derive(Clone, Copy)]
pub struct Fit<'a, 'x> {
    pub training: &'a Training<'x>,
    pub penalty: f64,
    pub origin: Origin,
    pub control: &'a Control,
}
