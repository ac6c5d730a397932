//! Spectra of Gram matrices and of quantum kernels.

pub use qkernel_spectra::{
    Eigendecomposition, Level, SpectraError, Spectrum, Target, check_gram, geometric_difference,
    model_complexity,
};
