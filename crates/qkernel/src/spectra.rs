//! Spectra of Gram matrices and of quantum kernels.

pub use qkernel_spectra::{
    Advantage, BigUint, Concentration, DegeneracyTable, Eigendecomposition, GeometricDifference,
    HaarSpectrum, Level, ModelComplexity, Repair, Repaired, RxQubit, RxSpectrum, RxTarget, Solver,
    SpectraError, Spectrum, Target, approximate_dimension, centred_alignment, check_gram,
    class_multiplicity, covariance_spectrum, effective_rank, geometric_difference,
    largest_eigenvalues, model_complexity, normalise, target_alignment,
};
