//! Kernel values that the caller brings.

use ndarray::{Array1, Array2, ArrayRef2};
use qkernel_runtime::{Control, ensure_fits};

use super::{AnyKernel, Kernel, ensure_block};
use crate::error::Result;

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
        ensure_fits(8.0 * test.len() as f64, "a copy of the block")?;
        ensure_block(test, train.nrows())?;
        Ok(test.to_owned())
    }

    fn compute_diagonal(&self, gram: &ArrayRef2<f64>, _: &Control) -> Result<Array1<f64>> {
        qkernel_spectra::check_gram(gram)?;
        Ok(gram.diag().to_owned())
    }

    fn current_bandwidth(&self) -> Option<f64> {
        None
    }

    fn built_in(&self) -> Option<AnyKernel> {
        Some(AnyKernel::Precomputed)
    }
}
