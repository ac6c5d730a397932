//! Kernel ridge regression.

mod curve;
mod factor;
mod folds;
mod model;
mod path;
mod regression;
#[cfg(test)]
mod tests;

use ndarray::ArrayRef2;
use qkernel_runtime::{Control, check};

use crate::error::Result;
use crate::kernel::{AnyKernel, Kernel};
use crate::targets::Targets;
use crate::training::by_rows;
use crate::tune::{Fit, Learner, Origin, Tuner, fit_plain, sorted};
pub use curve::{CurveExperiment, MeasuredCurve, MeasuredPoint};
pub use model::RidgeModel;
pub use path::RidgePath;
use regression::Regression;

const DEFAULT_RIDGE: f64 = 1e-3;

/// The settings of kernel ridge regression, which predicts f(x) = k(x)ᵀ(K + λI)⁻¹y.
///
/// The ridge λ is not multiplied by the number of rows. At λ = 0 the inverse is the pseudoinverse,
/// which gives the answer of least norm.
///
/// ```
/// use ndarray::{Array1, Axis, array};
/// use qkernel_learn::{Rbf, Ridge};
///
/// let t = Array1::linspace(0.0, 3.0, 20);
/// let (x, y) = (t.view().insert_axis(Axis(1)), t.sin());
/// let model = Ridge::new().ridge(1e-8).fit(&Rbf::new(), &x, &y)?;
/// assert!((model.predict(&array![[1.0]])?[0] - 1f64.sin()).abs() < 1e-4);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ridge {
    ridge: f64,
    centre: Option<bool>,
    control: Control,
}

impl Ridge {
    /// A ridge of 10⁻³.
    pub fn new() -> Self {
        Self { ridge: DEFAULT_RIDGE, centre: None, control: Control::new() }
    }

    /// Sets λ, which must be finite and at least 0. Tuning tries it among others.
    pub fn ridge(self, ridge: f64) -> Self {
        Self { ridge, ..self }
    }

    /// Sets whether the mean of the training targets is taken off before the fit and added to the
    /// predictions. Unless set, tuning does so and a plain fit does not.
    pub fn centre_targets(self, centre: bool) -> Self {
        Self { centre: Some(centre), ..self }
    }

    /// Sets how fitting and tuning report progress and are stopped. A Cholesky factorisation that
    /// is under way is finished first.
    pub fn control(self, control: &Control) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// Fits to the rows of `x` and their targets: a vector, or a matrix with a column per output.
    ///
    /// If noise from a device or a loose tolerance gives K a negative eigenvalue, λ is raised to at
    /// least twice its size: less would magnify the noise. So is a λ that is lost in the rounding
    /// of K, unless it is 0 and K has a clear rank. [`RidgeModel::raised_from`] then says so.
    ///
    /// Fails if a value is not finite, there is not one target for each row, the kernel refuses the
    /// rows, or the diagonal of K is one that no noise explains: negative, or all 0.
    pub fn fit<'a>(
        &self,
        kernel: &(impl Kernel + Clone),
        x: &ArrayRef2<f64>,
        y: impl Into<Targets<'a>>,
    ) -> Result<RidgeModel> {
        check::non_negative("the ridge", self.ridge)?;
        let problem = self.problem(y.into(), x.nrows())?;
        // The Cholesky factor is one more matrix.
        fit_plain::<Self>(&problem, AnyKernel::new(kernel), x, 1.0, &self.control)
    }

    /// Factorises a Gram matrix once, for the fits and leave-one-out errors of any number of ridges.
    pub fn path<'a>(&self, gram: &ArrayRef2<f64>, y: impl Into<Targets<'a>>) -> Result<RidgePath> {
        let y = y.into().for_rows(gram.nrows())?;
        self.control.check()?;
        RidgePath::new(&by_rows(gram)?, &y, self.centres(Origin::Plain), &self.control)
    }

    /// Starts a search for the bandwidth of `kernel` and the ridge with the least mean squared
    /// error. All ridges and folds of a bandwidth share one factorisation.
    pub fn tune(&self, kernel: &(impl Kernel + Clone)) -> Tuner<Self> {
        Tuner::new(self.clone(), AnyKernel::new(kernel), &self.control)
    }

    /// Whether the targets are centred: as set, or else in any fit but a plain one.
    fn centres(&self, origin: Origin) -> bool {
        self.centre.unwrap_or(origin != Origin::Plain)
    }
}

impl Learner for Ridge {
    type Labels<'a> = Targets<'a>;
    type Model = RidgeModel;
    type Problem = Regression;

    fn problem(&self, y: Targets, rows: usize) -> Result<Regression> {
        Ok(Regression { settings: self.clone(), y: y.for_rows(rows)? })
    }

    fn fit_problem(problem: &Regression, fit: Fit) -> Result<RidgeModel> {
        problem.fit(fit)
    }
}

impl Tuner<Ridge> {
    /// Tries exactly these ridges, which must be above 0. By default they are set from each Gram
    /// matrix's scale.
    pub fn ridges(mut self, ridges: &[f64]) -> Self {
        self.search.penalties = Some(sorted(ridges));
        self
    }
}

impl Default for Ridge {
    fn default() -> Self {
        Self::new()
    }
}
