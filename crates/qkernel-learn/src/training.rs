//! Training rows together with their Gram matrix.

use ndarray::{ArrayRef2, CowArray, Ix2};
use qkernel_data::Preprocessor;
use qkernel_runtime::{Control, ensure_fits};
use qkernel_spectra::{Repair, SpectraError, check_gram};

use crate::error::Result;
use crate::kernel::AnyKernel;

/// What a learner is fitted to, apart from the labels.
pub(crate) struct Training<'a> {
    pub kernel: AnyKernel,
    pub preprocessor: Option<&'a Preprocessor>,
    /// The rows as the kernel sees them.
    pub x: &'a ArrayRef2<f64>,
    /// Finite, symmetric, and in standard layout.
    pub gram: CowArray<'a, f64, Ix2>,
    /// How far below 0 the simulator's error may have taken an eigenvalue of `gram`.
    pub slack: f64,
}

impl<'a> Training<'a> {
    pub(crate) fn new(kernel: AnyKernel, x: &'a ArrayRef2<f64>, control: &Control) -> Result<Self> {
        control.check()?;
        let (gram, bound) = match kernel {
            AnyKernel::Precomputed => (by_rows(x)?, 0.0),
            _ => match kernel.bounded_gram(x, control)? {
                (gram, bound) if gram.is_standard_layout() => (gram.into(), bound),
                (gram, bound) => (by_rows(&gram)?.into_owned().into(), bound),
            },
        };
        Ok(Self { kernel, preprocessor: None, x, gram, slack: bound * x.nrows() as f64 })
    }

    /// What `measure` makes of the matrix, or of its nearest semidefinite one if the simulator's
    /// error has made it indefinite.
    pub(crate) fn measure<R>(
        &self,
        measure: impl Fn(&ArrayRef2<f64>) -> Result<R, SpectraError>,
    ) -> Result<R> {
        match measure(&self.gram) {
            Err(SpectraError::NotSemidefinite { .. }) if self.slack > 0.0 => {
                Ok(measure(Repair::clip().apply(&self.gram)?.gram())?)
            }
            measured => Ok(measured?),
        }
    }
}

/// A caller's Gram matrix, checked and in standard layout. It is copied only if it is strided.
pub(crate) fn by_rows(gram: &ArrayRef2<f64>) -> Result<CowArray<'_, f64, Ix2>> {
    let contiguous = [gram.view(), gram.t()].into_iter().find(|view| view.is_standard_layout());
    if contiguous.is_none() {
        ensure_fits(8.0 * gram.len() as f64, "a contiguous copy of the Gram matrix")?;
    }
    check_gram(gram)?;
    Ok(contiguous.map_or_else(|| gram.as_standard_layout(), CowArray::from))
}
