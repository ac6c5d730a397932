//! What tuning needs of a learner.

use ndarray::{Array2, ArrayRef2};
use qkernel_data::Split;
use qkernel_runtime::Control;

use super::Ladder;
use crate::error::Result;
use crate::metrics::Metric;
use crate::training::Training;

/// How one penalty did on each fold.
pub(crate) struct FoldScores {
    /// As it was used, which may be above what was asked for.
    pub penalty: f64,
    pub scores: Vec<f64>,
    pub converged: bool,
    /// Whether it is above what was asked for.
    pub raised: bool,
}

/// Who chose some penalties.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// The caller, as a grid.
    Given,
    /// The search.
    Automatic,
    /// The caller, on the learner. It is scored with the settings of a plain fit.
    Plain,
}

/// Scores rising penalties on one Gram matrix. It may be called again for more.
pub(crate) type Scorer<'a> = Box<dyn Fn(&[f64], Origin) -> Result<Vec<FoldScores>> + 'a>;

/// A learner's settings together with the labels that it is to learn.
pub(crate) trait Lesson: Sized {
    type Model;
    /// The name of the setting that is tuned beside the bandwidth.
    const PENALTY: &'static str;
    /// The memory that scoring or fitting needs beside the Gram matrix, in matrices of that size.
    const WORKING_MATRICES: f64;

    fn rows(&self) -> usize;

    fn metric(&self) -> Metric;

    /// The same learner with the labels of some rows.
    fn select(&self, rows: &[usize]) -> Result<Self>;

    /// The same labels with the settings of a plain fit, and its penalty.
    fn plain(&self) -> Result<(Self, f64)>;

    /// The score of a model that ignores the rows.
    fn chance(&self) -> f64;

    fn folds(&self, folds: usize, seed: u64) -> Result<Vec<Split>>;

    /// The labels as regression targets, for the theory.
    fn targets(&self) -> Array2<f64>;

    /// The penalties to try on `gram`, whose features have this total `variance`.
    fn penalties(&self, gram: &ArrayRef2<f64>, variance: f64) -> Ladder;

    fn scorer<'a>(
        &'a self,
        training: &'a Training,
        folds: &'a [Split],
        control: &'a Control,
    ) -> Result<Scorer<'a>>;

    fn fit(&self, training: &Training, penalty: f64, control: &Control) -> Result<Self::Model>;

    /// The metric of a model on the rows to which these labels belong.
    fn test(&self, model: Self::Model, x: &ArrayRef2<f64>, control: &Control) -> Result<f64>;
}
