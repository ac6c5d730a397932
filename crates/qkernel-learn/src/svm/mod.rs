//! The C-support vector classifier.

mod classification;
mod machine;
mod model;
#[cfg(test)]
mod tests;
mod tuning;

use ndarray::ArrayRef2;
use qkernel_data::{Label, Labels};
use qkernel_runtime::{Control, check};

use crate::error::Result;
use crate::kernel::{AnyKernel, Kernel};
use crate::metrics::Metric;
use crate::targets::ensure_labelled;
use crate::tune::{Fit, Learner, Tuner, fit_plain, sorted};
use classification::{Classification, WORKING_MATRICES};
pub use model::SvmModel;

/// The settings of a C-support vector machine.
///
/// For two classes with signs yᵢ it maximises Σαᵢ − ½ΣΣαᵢαⱼyᵢyⱼk(xᵢ, xⱼ) subject to Σαᵢyᵢ = 0 and
/// 0 ≤ αᵢ ≤ C·wᵢ, where wᵢ is the weight of the row's class. For more classes it fits one such
/// machine to each pair of them, all from one Gram matrix.
///
/// ```
/// use ndarray::array;
/// use qkernel_learn::{Rbf, Svm};
///
/// let x = array![[0.0], [0.2], [1.0], [1.2], [2.0], [2.2]];
/// let model = Svm::new().c(10.0).fit(&Rbf::new(), &x, [2, 2, 5, 5, 9, 9])?;
/// assert_eq!(model.predict(&array![[1.1], [2.4]])?, [5, 9].into());
/// assert!(model.convergence().converged);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Svm {
    c: f64,
    class_weights: Option<ClassWeights>,
    tolerance: f64,
    max_steps: u64,
    /// What tuning maximises.
    metric: Metric,
    control: Control,
}

/// The factor by which C is multiplied for the rows of each class.
#[derive(Clone, Debug, PartialEq)]
pub enum ClassWeights {
    /// 1 for every class.
    Uniform,
    /// rows / (classes × rows of the class), so that each class counts the same.
    Balanced,
    /// The given weights, and 1 for any class that is not listed.
    Given(Vec<(Label, f64)>),
}

impl<L: Into<Label>, const N: usize> From<[(L, f64); N]> for ClassWeights {
    fn from(weights: [(L, f64); N]) -> Self {
        Self::Given(weights.map(|(class, weight)| (class.into(), weight)).into())
    }
}

impl Svm {
    /// C = 1, a tolerance of 10⁻³, and at most 10⁷ steps.
    pub fn new() -> Self {
        let (metric, control) = (Metric::BalancedAccuracy, Control::new());
        Self {
            c: 1.0,
            class_weights: None,
            tolerance: 1e-3,
            max_steps: 10_000_000,
            metric,
            control,
        }
    }

    /// Sets C, the cost of a row that is inside the margin. Tuning tries it among others.
    pub fn c(self, c: f64) -> Self {
        Self { c, ..self }
    }

    /// Sets the class weights, such as `ClassWeights::Balanced` or `[("ill", 5.0)]`.
    ///
    /// Unless set they are uniform, except when tuning for balanced accuracy, which balances them.
    pub fn class_weights(self, weights: impl Into<ClassWeights>) -> Self {
        Self { class_weights: Some(weights.into()), ..self }
    }

    /// Sets the largest violation of the optimality conditions that counts as converged.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the steps after which a pair of classes is given up as [not converged](crate::Convergence).
    pub fn max_steps(self, max_steps: u64) -> Self {
        Self { max_steps, ..self }
    }

    /// Sets how fitting and tuning report progress and are stopped.
    pub fn control(self, control: &Control) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// Fits to the rows of `x` and their labels.
    ///
    /// Fails if a setting is not positive, a value is not finite, there is not one label for each
    /// row, there is one class or more than 1,000, the labels are a regression's targets, or the
    /// kernel refuses the rows.
    pub fn fit(
        &self,
        kernel: &(impl Kernel + Clone),
        x: &ArrayRef2<f64>,
        y: impl Into<Labels>,
    ) -> Result<SvmModel> {
        check::positive("C", self.c)?;
        let problem = self.problem(y.into(), x.nrows())?;
        fit_plain::<Self>(&problem, AnyKernel::new(kernel), x, WORKING_MATRICES, &self.control)
    }

    /// Starts a search for the best bandwidth of `kernel` and the best C.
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
    pub fn tune(&self, kernel: &(impl Kernel + Clone)) -> Tuner<Self> {
        Tuner::new(self.clone(), AnyKernel::new(kernel), &self.control)
    }
}

impl Learner for Svm {
    type Labels<'a> = Labels;
    type Model = SvmModel;
    type Problem = Classification;

    fn problem(&self, y: Labels, rows: usize) -> Result<Classification> {
        ensure_labelled(rows, y.len())?;
        Classification::new(self, &y)
    }

    fn fit_problem(problem: &Classification, fit: Fit) -> Result<SvmModel> {
        problem.fit(fit)
    }
}

impl Tuner<Svm> {
    /// Tries exactly these values of C. By default they are set from each Gram matrix's scale.
    pub fn cs(mut self, cs: &[f64]) -> Self {
        self.search.penalties = Some(sorted(cs));
        self
    }

    /// Sets what is maximised, by default the balanced accuracy.
    pub fn metric(mut self, metric: Metric) -> Self {
        self.learner.metric = metric;
        self
    }
}

impl Default for Svm {
    fn default() -> Self {
        Self::new()
    }
}
