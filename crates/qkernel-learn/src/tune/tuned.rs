//! The result of tuning.

use std::fmt;
use std::ops::Deref;

use ndarray::Array2;
use qkernel_data::Preprocessing;

use super::ScoreTable;

/// The scores of a search, and the model refitted to all rows with the best settings.
///
/// It dereferences to the model, so `predict`, `score` and `save` work on it, on raw rows.
#[derive(Clone)]
pub struct Tuned<M> {
    pub(super) model: M,
    pub(super) table: ScoreTable,
    pub(super) predicted: Option<ScoreTable>,
    /// Whether the search learned weights for the columns.
    pub(super) has_learned: bool,
    pub(super) grams: Vec<(f64, Array2<f64>)>,
}

impl<M> Tuned<M> {
    /// The preprocessing that was chosen. It scales nothing if the columns did best as given.
    pub fn preprocessing(&self) -> &Preprocessing {
        &self.table.best().preprocessing
    }

    /// The best bandwidth, which applies to the rows after preprocessing.
    pub fn bandwidth(&self) -> f64 {
        self.table.best().bandwidth
    }

    /// The best γ, if the kernel is a projected one.
    pub fn gamma(&self) -> Option<f64> {
        self.table.best().gamma
    }

    /// The weight on each column after the other preprocessing, if weights were
    /// [learned](super::Tuner::learn_bandwidths) and did best. The bandwidth multiplies them all.
    pub fn feature_bandwidths(&self) -> Option<&[f64]> {
        self.preprocessing().weights()
    }

    /// The best penalty, which [`ScoreTable::penalty_name`] names.
    pub fn penalty(&self) -> f64 {
        self.table.best().penalty
    }

    /// The cross-validated scores. The best of them is a little optimistic, because it was chosen;
    /// test rows or nested cross-validation give an honest one.
    pub fn table(&self) -> &ScoreTable {
        &self.table
    }

    /// The errors that the theory predicted, if the search was [by theory](super::Tuner::by_theory).
    pub fn predicted(&self) -> Option<&ScoreTable> {
        self.predicted.as_ref()
    }

    /// The Gram matrix of the training rows at `bandwidth`, after the chosen preprocessing. That of
    /// the best bandwidth is always kept, unless it was precomputed, and the others
    /// [on request](super::Tuner::keep_grams).
    pub fn gram(&self, bandwidth: f64) -> Option<&Array2<f64>> {
        self.grams.iter().find(|kept| kept.0 == bandwidth).map(|kept| &kept.1)
    }

    /// The model alone.
    pub fn into_model(self) -> M {
        self.model
    }
}

impl<M> Deref for Tuned<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.model
    }
}

impl<M: fmt::Display> fmt::Display for Tuned<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(predicted) = &self.predicted {
            writeln!(f, "predicted:\n{predicted}\ncross-validated:")?;
        }
        writeln!(f, "{}", self.table)?;
        if self.has_learned {
            writeln!(
                f,
                "the weights were learned from every fold, so their scores are optimistic"
            )?;
        }
        self.model.fmt(f)
    }
}

impl<M: fmt::Display> fmt::Debug for Tuned<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
