//! Kernels: anything that turns rows into a matrix of similarities.

mod any;
mod classical;
mod custom;
mod exp;
mod quantum;
mod rbf;
mod strips;
#[cfg(test)]
mod tests;

use std::any::Any;

use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::{Control, check};

use crate::error::{LearnError, Result};
pub use any::AnyKernel;
pub use classical::{Linear, Polynomial};
pub use custom::CustomKernel;
pub use rbf::Rbf;

/// A symmetric, positive semidefinite similarity k(x, x′) between rows.
///
/// Feature maps, projected and biased kernels, [`Rbf`], [`Linear`], [`Polynomial`] and
/// [`Precomputed`] are kernels. [`CustomKernel`] makes one from a closure. Implement the trait,
/// and `Clone`, for a kernel that is faster computed a matrix at a time; tuning then gives it a
/// bandwidth c by computing k(cx, cx′).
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
pub trait Kernel: Any + Send + Sync {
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

    /// The Gram matrix of the rows of `x`.
    fn gram(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        self.compute_gram(x, &Control::new())
    }

    /// The test-by-train matrix of kernel values.
    fn block(&self, test: &ArrayRef2<f64>, train: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        self.compute_block(test, train, &Control::new())
    }
}

/// Says that the rows are kernel values already: a Gram matrix for fitting and tuning, and a
/// test-by-train block for predicting.
///
/// ```
/// use ndarray::array;
/// use qkernel_learn::{Precomputed, Svm};
///
/// let gram = array![[1.0, 0.2], [0.2, 1.0]];
/// let model = Svm::new().fit(&Precomputed, &gram, ["a", "b"])?;
/// assert_eq!(model.predict(&array![[0.1, 0.9]])?, ["b"].into());
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Precomputed;

impl Kernel for Precomputed {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        _: &Control,
    ) -> Result<Array2<f64>> {
        strips::ensure_matrix_fits(test.nrows(), test.ncols())?;
        ensure_block(test, train.nrows())?;
        Ok(test.to_owned())
    }
}

/// Refuses a block that does not have a column for each of `train` rows.
pub(crate) fn ensure_block(block: &ArrayRef2<f64>, train: usize) -> Result<()> {
    let found = block.dim();
    if found.1 != train {
        // A block with a row for each training row is most likely transposed.
        let test = if found.0 == train { found.1 } else { found.0 };
        return Err(LearnError::BlockShape { expected: (test, train), found });
    }
    Ok(check::finite("the block", block)?)
}
