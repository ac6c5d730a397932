//! Choosing the bandwidth and the penalty by cross-validation, for any [`Learner`].

mod bandwidths;
mod columns;
mod cost;
mod gammas;
mod grid;
mod learner;
mod likelihood;
mod nested;
mod penalties;
mod pilot;
mod relevance;
mod search;
mod settings;
mod sweep;
mod table;
mod tuned;

use ndarray::ArrayRef2;
use qkernel_data::Preprocessing;
use qkernel_runtime::Control;

use crate::error::Result;
use crate::kernel::AnyKernel;
pub(crate) use columns::Columns;
pub(crate) use grid::{LogGrid, sorted};
pub use learner::Learner;
pub(crate) use learner::{Description, Fit, Origin, Problem, Scorer, fit_plain};
pub use nested::NestedScores;
pub(crate) use settings::{Search, Surrogate};
pub use table::{ScoreTable, Skip, Trial};
pub use tuned::Tuned;

/// A search for the best bandwidth and the best penalty, from the `tune` method of a [`Learner`].
///
/// It computes one Gram matrix for each bandwidth, which serves every penalty and fold. By default:
///
/// 1. It tries the plain fit, and climbs the bandwidths …, 0.01, 0.02, 0.05, 0.1, … twice: on
///    standardised columns, and on the columns as given.
/// 2. A climb starts where the kernel is nearly linear, and also goes down while its first is best.
/// 3. It ends at the identity matrix, after 15 bandwidths, or where a matrix is out of reach.
/// 4. If something has been learned and the last bandwidth gained nothing, it also ends where a
///    matrix is costly or the kernel has levelled off.
/// 5. A bandwidth at which the kernel fails is passed over.
/// 6. At each bandwidth, a projected kernel tries its own γ and four that suit its features.
///
/// An SVM is scored on costly matrices at a looser tolerance, and refitted at the kernel's own.
/// Costs are counted for a standard machine, so the choices depend only on the data and the seed.
#[derive(Clone, Debug)]
pub struct Tuner<L> {
    pub(crate) learner: L,
    pub(crate) search: Search,
}

impl<L: Learner> Tuner<L> {
    pub(crate) fn new(learner: L, kernel: AnyKernel, control: &Control) -> Self {
        Self { learner, search: Search::new(kernel, control) }
    }

    /// Sets the number of folds, 5 by default. They are stratified whenever the labels are classes.
    pub fn folds(mut self, folds: usize) -> Self {
        self.search.folds = folds;
        self
    }

    /// Sets the seed that deals rows into folds, 0 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.search.seed = seed;
        self
    }

    /// Tries exactly these bandwidths. They apply to the rows as given: nothing is standardised
    /// unless [`preprocessing`](Self::preprocessing) asks for it.
    pub fn bandwidths(mut self, bandwidths: &[f64]) -> Self {
        self.search.bandwidths = Some(sorted(bandwidths));
        self
    }

    /// Tries exactly these γ at each bandwidth of a projected kernel.
    pub fn gammas(mut self, gammas: &[f64]) -> Self {
        self.search.gammas = Some(sorted(gammas));
        self
    }

    /// Also tries the columns with a learned bandwidth for each, which [`Tuned::feature_bandwidths`]
    /// gives if they win. They raise a Gaussian process's marginal likelihood, and are a step of the
    /// preprocessing.
    ///
    /// They are learned from all the labels, so their cross-validated scores are optimistic.
    /// [`nested`](Self::nested) learns them without each fold, and is honest.
    pub fn learn_bandwidths(mut self) -> Self {
        self.search.learns_bandwidths = true;
        self
    }

    /// Tries only this preprocessing, which is fitted to the training rows and kept in the model.
    /// `Preprocessing::new()` leaves the rows as they are.
    pub fn preprocessing(mut self, preprocessing: Preprocessing) -> Self {
        self.search.preprocessing = Some(preprocessing);
        self
    }

    /// Takes rows that hold NaN, and [fills](Preprocessing::fill_missing) them from the training
    /// rows before any other preprocessing. The model fills the rows that it is given alike.
    pub fn fill_missing(mut self) -> Self {
        self.search.fills_missing = true;
        self
    }

    /// Keeps the Gram matrix of every bandwidth for [`Tuned::gram`], not just that of the best.
    pub fn keep_grams(mut self) -> Self {
        self.search.keep_grams = true;
        self
    }

    /// Sets how the search reports progress and is stopped. A time limit covers all of it.
    pub fn control(mut self, control: &Control) -> Self {
        self.search.control = control.clone();
        self
    }

    /// Searches, and refits to all rows with the best settings.
    ///
    /// Fails as the learner's `fit` does, or if there are fewer rows, or rows of a class, than folds.
    pub fn fit<'a>(
        &self,
        x: &ArrayRef2<f64>,
        y: impl Into<L::Labels<'a>>,
    ) -> Result<Tuned<L::Model>> {
        let problem = self.learner.problem(y.into(), x.nrows())?;
        self.search.run(&problem, x, |fit| L::fit_problem(&problem, fit))
    }

    /// Scores the whole search, preprocessing included, on rows that it has not seen: it is run
    /// without each fold in turn, with one fold fewer, and tested on that fold.
    pub fn nested<'a>(
        &self,
        x: &ArrayRef2<f64>,
        y: impl Into<L::Labels<'a>>,
    ) -> Result<NestedScores> {
        self.search.nested(&self.learner.problem(y.into(), x.nrows())?, x)
    }
}
