//! What the learners ask of a kernel.

use ndarray::{Array1, Array2, ArrayRef2, Axis};
use qkernel_runtime::Control;
use qkernel_sim::Job;

use super::{AnyKernel, ensure_rows};
use crate::error::Result;

/// By default a diagonal is read off the Gram matrices of this many rows at a time. One row at a
/// time would repeat the fixed cost of a matrix too often.
const DIAGONAL_BATCH_ROWS: usize = 16;

/// A symmetric, positive semidefinite similarity k(x, x′) between rows.
///
/// Feature maps, projected and biased kernels, and the others that [`AnyKernel`] lists are kernels,
/// and [`CustomKernel`](super::CustomKernel) makes one from a closure. A type of your own needs
/// `Clone` and [`compute_block`](Self::compute_block). The other methods have defaults, and the
/// learners check whatever they return.
///
/// ```
/// use ndarray::{Array2, ArrayRef2, array};
/// use qkernel_learn::{Kernel, LearnError, Svm};
/// use qkernel_runtime::Control;
///
/// #[derive(Clone)]
/// struct Squared;
///
/// impl Kernel for Squared {
///     fn compute_block(
///         &self,
///         test: &ArrayRef2<f64>,
///         train: &ArrayRef2<f64>,
///         _: &Control,
///     ) -> Result<Array2<f64>, LearnError> {
///         Ok(test.dot(&train.t()).pow2())
///     }
/// }
///
/// let (x, y) = (array![[-2.0], [0.1], [2.0]], ["far", "near", "far"]);
/// assert_eq!(Squared.gram(&x)?[[0, 2]], 16.0);
/// assert_eq!(Svm::new().fit(&Squared, &x, y)?.score(&x, y)?, 1.0);
/// # Ok::<(), LearnError>(())
/// ```
pub trait Kernel: Send + Sync + 'static {
    /// k(testᵢ, trainⱼ) for every i and j. Long work should call [`Control::check`] now and then.
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>>;

    /// k(xᵢ, xⱼ) for every i and j. Override this if symmetry saves work.
    fn compute_gram(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        self.compute_block(x, x, control)
    }

    /// k(xᵢ, xᵢ) for every i. Override this if it has a formula.
    fn compute_diagonal(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array1<f64>> {
        ensure_rows(x)?;
        let mut diagonal = Vec::new();
        for batch in x.axis_chunks_iter(Axis(0), DIAGONAL_BATCH_ROWS) {
            diagonal.extend(self.compute_gram(&batch, control)?.diag());
        }
        Ok(diagonal.into())
    }

    /// The bandwidth that is set, 1 by default. `None` says that there is none to tune.
    fn current_bandwidth(&self) -> Option<f64> {
        Some(1.0)
    }

    /// The same kernel at the bandwidth c, which should tell rows apart more sharply as c grows.
    ///
    /// With the default of `None`, tuning multiplies the rows by c over the
    /// [current bandwidth](Self::current_bandwidth). Override both methods together.
    fn at_bandwidth(&self, _c: f64) -> Option<Box<dyn Kernel>> {
        None
    }

    /// No value is further than this from exact, beyond rounding. It is 0 by default.
    ///
    /// The learners take the mean of k(x, x′) and k(x′, x) where errors of this size explain their
    /// difference, and refuse a Gram matrix that is any less symmetric.
    fn error_bound(&self) -> f64 {
        0.0
    }

    /// The Gram matrix of the rows of `x`.
    fn gram(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        self.compute_gram(x, &Control::new())
    }

    /// The test-by-train matrix of kernel values.
    fn block(&self, test: &ArrayRef2<f64>, train: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        self.compute_block(test, train, &Control::new())
    }

    /// The diagonal of the Gram matrix of the rows of `x`, without the rest of it.
    fn diagonal(&self, x: &ArrayRef2<f64>) -> Result<Array1<f64>> {
        self.compute_diagonal(x, &Control::new())
    }

    /// This kernel as its own variant of [`AnyKernel`], if it is one of ours.
    #[doc(hidden)]
    fn built_in(&self) -> Option<AnyKernel> {
        None
    }

    /// The job of the Gram matrix, if the simulator computes it. Tuning asks a job for its cost,
    /// and a model keeps its states.
    #[doc(hidden)]
    fn simulation(&self, _x: &ArrayRef2<f64>) -> Option<Job> {
        None
    }
}
