//! Training rows together with their Gram matrix.

use ndarray::{ArrayRef2, CowArray, Ix2};
use qkernel_data::Preprocessor;
use qkernel_runtime::{Control, ensure_fits};
use qkernel_spectra::check_gram;

use crate::error::Result;
use crate::kernel::{AnyKernel, Kernel};

/// What a learner is fitted to, apart from the labels.
pub(crate) struct Training<'a> {
    pub kernel: AnyKernel,
    pub preprocessor: Option<&'a Preprocessor>,
    /// The rows as the kernel sees them.
    pub x: &'a ArrayRef2<f64>,
    /// Finite, symmetric, and in standard layout.
    pub gram: CowArray<'a, f64, Ix2>,
}

impl<'a> Training<'a> {
    pub(crate) fn new(kernel: AnyKernel, x: &'a ArrayRef2<f64>, control: &Control) -> Result<Self> {
        control.check()?;
        let gram = match kernel {
            AnyKernel::Precomputed => by_rows(x)?,
            _ => match kernel.compute_gram(x, control)? {
                gram if gram.is_standard_layout() => gram.into(),
                gram => by_rows(&gram)?.into_owned().into(),
            },
        };
        Ok(Self { kernel, preprocessor: None, x, gram })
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
