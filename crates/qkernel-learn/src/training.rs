//! Training rows together with their Gram matrix.

use ndarray::{Array2, ArrayRef2, CowArray, Ix2};
use qkernel_data::Preprocessor;
use qkernel_runtime::{Control, ensure_fits, ensure_fits_beside};
use qkernel_spectra::{Repair, SpectraError, check_gram};

use crate::error::Result;
use crate::kernel::{AnyKernel, Kernel};

/// What a learner is fitted to, apart from the labels.
pub struct Training<'a> {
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
        if kernel.is_precomputed() {
            return Ok(Self { kernel, preprocessor: None, x, gram: by_rows(x)? });
        }
        let gram = kernel.compute_gram(x, control)?;
        Self::computed(kernel, x, gram)
    }

    /// The same, given the `gram` that `kernel` has on `x`.
    pub(crate) fn computed(
        kernel: AnyKernel,
        x: &'a ArrayRef2<f64>,
        gram: Array2<f64>,
    ) -> Result<Self> {
        let gram = if gram.is_standard_layout() { gram } else { by_rows(&gram)?.into_owned() };
        Ok(Self { kernel, preprocessor: None, x, gram: gram.into() })
    }
}

/// What `measure` makes of `gram`, which is denoised first if it is indefinite.
pub(crate) fn measure_denoised<R>(
    gram: &ArrayRef2<f64>,
    measure: impl Fn(&ArrayRef2<f64>) -> Result<R, SpectraError>,
) -> Result<R> {
    match measure(gram) {
        Err(SpectraError::NotSemidefinite { .. }) => {
            Ok(measure(Repair::denoise().apply(gram)?.gram())?)
        }
        measured => Ok(measured?),
    }
}

/// Refuses, before any of it is done, work that needs `working` matrices of `rows` rows beside the
/// `held` Gram matrices of `kernel`.
pub(crate) fn ensure_room(kernel: &AnyKernel, rows: usize, held: f64, working: f64) -> Result<()> {
    let held = if kernel.is_precomputed() { 0.0 } else { held };
    let bytes = 8.0 * (rows as f64).powi(2);
    let what = format_args!("learning from {rows} rows");
    // The last Gram matrix is computed beside the others, and the work is done beside them all.
    ensure_fits_beside((held - 1.0).max(0.0) * bytes, held.min(1.0) * bytes, what)?;
    Ok(ensure_fits_beside(held * bytes, working * bytes, what)?)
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
