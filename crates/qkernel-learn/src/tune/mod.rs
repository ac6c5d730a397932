//! Choosing the bandwidth and the penalty by cross-validation.

mod bandwidths;
mod columns;
mod comparison;
mod ladder;
mod lesson;
mod nested;
mod penalties;
mod probe;
mod reach;
mod search;
mod sweep;
mod table;
#[cfg(test)]
mod tests;
mod theory;
mod tuned;

use ndarray::ArrayRef2;
use qkernel_data::{Labels, Preprocessing};
use qkernel_runtime::Control;

use crate::error::Result;
use crate::kernel::AnyKernel;
use crate::metrics::Metric;
use crate::ridge::{Regression, Ridge, RidgeModel};
use crate::svm::{Classification, Svm, SvmModel};
use crate::targets::Targets;
pub use comparison::{Comparison, Rival};
pub(crate) use ladder::Ladder;
pub(crate) use lesson::{FoldScores, Lesson, Origin, Scorer};
pub use nested::NestedScores;
use search::Search;
pub use table::{ScoreTable, Skip, Trial};
pub use tuned::Tuned;

/// A search for the best bandwidth and the best C or ridge, from [`Svm::tune`] or [`Ridge::tune`].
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
///
/// Costs are counted for a standard machine, so the choices depend only on the data and the seed.
///
/// ```
/// use ndarray::Array2;
/// use qkernel_learn::{Rbf, Svm};
///
/// // Stripes along the first column, in awkward units.
/// let x = Array2::from_shape_fn((120, 1), |(row, _)| 5e4 + 100.0 * row as f64);
/// let y: Vec<bool> = (0..120).map(|row| row / 20 % 2 == 0).collect();
/// let tuned = Svm::new().tune(&Rbf::new()).fit(&x, &y)?;
/// assert!(tuned.table().best().score > 0.9);
/// assert_eq!(tuned.predict(&ndarray::array![[5.1e4], [5.3e4]])?, [true, false].into());
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tuner<L> {
    learner: L,
    metric: Metric,
    search: Search,
}

fn grid(values: &[f64]) -> Option<Vec<f64>> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    Some(values)
}

impl<L> Tuner<L> {
    pub(crate) fn new(learner: L, metric: Metric, kernel: AnyKernel, control: &Control) -> Self {
        let search = Search {
            kernel,
            bandwidths: None,
            penalties: None,
            preprocessing: None,
            folds: 5,
            seed: 0,
            by_theory: false,
            keep_grams: false,
            control: control.clone(),
        };
        Self { learner, metric, search }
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
        self.search.bandwidths = grid(bandwidths);
        self
    }

    /// Tries only this preprocessing, which is fitted to the training rows and kept in the model.
    /// `Preprocessing::new()` leaves the rows as they are.
    pub fn preprocessing(mut self, preprocessing: Preprocessing) -> Self {
        self.search.preprocessing = Some(preprocessing);
        self
    }

    /// Chooses the bandwidth at which the learning curve predicts the least held-out error of ridge
    /// regression, with classes as targets of ±1. Only the penalty is then cross-validated.
    pub fn by_theory(mut self) -> Self {
        self.search.by_theory = true;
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
}

impl Tuner<Svm> {
    /// Tries exactly these values of C. By default they are set from each Gram matrix's scale.
    pub fn cs(mut self, cs: &[f64]) -> Self {
        self.search.penalties = grid(cs);
        self
    }

    /// Sets what is maximised, by default the balanced accuracy.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Searches, and refits to all rows with the best settings.
    ///
    /// Fails as [`Svm::fit`] does, or if a class has fewer rows than there are folds.
    pub fn fit(&self, x: &ArrayRef2<f64>, y: impl Into<Labels>) -> Result<Tuned<SvmModel>> {
        self.fit_labels(x, &y.into())
    }

    /// Scores the whole search, preprocessing included, on rows that it has not seen: it is run
    /// without each fold in turn, with one fold fewer, and tested on that fold.
    pub fn nested(&self, x: &ArrayRef2<f64>, y: impl Into<Labels>) -> Result<NestedScores> {
        self.nest_labels(x, &y.into())
    }

    /// Sets this kernel against an RBF kernel and the unentangled Rx kernel: see [`Comparison`].
    pub fn compare(&self, x: &ArrayRef2<f64>, y: impl Into<Labels>) -> Result<Comparison> {
        self.compare_labels(x, &y.into())
    }

    // These three are not generic, so that the work is compiled in this crate.

    fn fit_labels(&self, x: &ArrayRef2<f64>, y: &Labels) -> Result<Tuned<SvmModel>> {
        self.search.run(&self.lesson(y)?, x, &self.search.control)
    }

    fn nest_labels(&self, x: &ArrayRef2<f64>, y: &Labels) -> Result<NestedScores> {
        self.search.nested(&self.lesson(y)?, x, &self.search.control)
    }

    fn compare_labels(&self, x: &ArrayRef2<f64>, y: &Labels) -> Result<Comparison> {
        self.search.compare(&self.lesson(y)?, x)
    }

    fn lesson(&self, y: &Labels) -> Result<Classification<'_>> {
        Classification::new(&self.learner, y, Some(self.metric))
    }
}

impl Tuner<Ridge> {
    /// Tries exactly these ridges, which must be above 0. By default they are set from each Gram
    /// matrix's scale.
    pub fn ridges(mut self, ridges: &[f64]) -> Self {
        self.search.penalties = grid(ridges);
        self
    }

    /// Searches for the least mean squared error, and refits to all rows with the best settings.
    /// All ridges and folds of a bandwidth share one factorisation.
    ///
    /// Fails as [`Ridge::fit`] does, or if there are fewer rows than folds.
    pub fn fit<'a>(
        &self,
        x: &ArrayRef2<f64>,
        y: impl Into<Targets<'a>>,
    ) -> Result<Tuned<RidgeModel>> {
        self.fit_targets(x, y.into())
    }

    /// Scores the whole search, preprocessing included, on rows that it has not seen: it is run
    /// without each fold in turn, with one fold fewer, and tested on that fold.
    pub fn nested<'a>(
        &self,
        x: &ArrayRef2<f64>,
        y: impl Into<Targets<'a>>,
    ) -> Result<NestedScores> {
        self.nest_targets(x, y.into())
    }

    /// Sets this kernel against an RBF kernel and the unentangled Rx kernel: see [`Comparison`].
    pub fn compare<'a>(&self, x: &ArrayRef2<f64>, y: impl Into<Targets<'a>>) -> Result<Comparison> {
        self.compare_targets(x, y.into())
    }

    fn fit_targets(&self, x: &ArrayRef2<f64>, y: Targets) -> Result<Tuned<RidgeModel>> {
        self.search.run(&self.lesson(y)?, x, &self.search.control)
    }

    fn nest_targets(&self, x: &ArrayRef2<f64>, y: Targets) -> Result<NestedScores> {
        self.search.nested(&self.lesson(y)?, x, &self.search.control)
    }

    fn compare_targets(&self, x: &ArrayRef2<f64>, y: Targets) -> Result<Comparison> {
        self.search.compare(&self.lesson(y)?, x)
    }

    fn lesson(&self, y: Targets) -> Result<Regression<'_>> {
        Ok(Regression::tuned(&self.learner, y.matrix()?))
    }
}
