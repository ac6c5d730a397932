//! Spectra of Gram matrices and of quantum kernels.
//!
//! A kernel's eigenvalues, and the way a target's power spreads over them, decide what can be
//! learned from how many samples. This crate finds both, and hands them on as a [`Target`].
//!
//! | To | Use |
//! |---|---|
//! | Estimate a spectrum from any kernel's matrix | [`Spectrum`], [`largest_eigenvalues`], [`Eigendecomposition`] |
//! | Estimate it from states of a few qubits | [`covariance_spectrum`] |
//! | Know it exactly | [`RxSpectrum`], [`RxQubit`], [`DegeneracyTable`], [`HaarSpectrum`] |
//! | Measure a matrix | [`Concentration`], [`centred_alignment`], [`GeometricDifference`], [`ModelComplexity`] |
//! | Check or mend one | [`check_gram`], [`Repair`], [`normalise`] |
//! | Watch or stop a long call | [`Solver`] |
//!
//! ```
//! use ndarray::{Array1, Array2};
//! use qkernel_spectra::{RxSpectrum, Spectrum};
//!
//! // One qubit of the Rx kernel, on evenly spread inputs.
//! let (bandwidth, pi) = (0.5, std::f64::consts::PI);
//! let x = Array1::from_shape_fn(200, |i| pi * ((2 * i + 1) as f64 / 200.0 - 1.0));
//! let kernel = |(i, j): (usize, usize)| (bandwidth * (x[i] - x[j]) / 2.0).cos().powi(2);
//! let spectrum = Spectrum::of(&Array2::from_shape_fn((200, 200), kernel))?;
//! assert!((spectrum.largest() - RxSpectrum::new(1, bandwidth)?.largest()).abs() < 1e-4);
//!
//! // The second mode is sin cx.
//! let target = spectrum.project(&(bandwidth * &x).sin())?;
//! assert!(target.cumulative_power()[0] < 1e-12 && target.cumulative_power()[1] > 1.0 - 1e-12);
//! # Ok::<(), qkernel_spectra::SpectraError>(())
//! ```

mod controlled;
mod covariance;
mod dimension;
mod eigendecomposition;
mod error;
mod exact;
mod level;
mod matrix;
mod resolution;
mod sample;
mod spectrum;
mod target;
mod text;

pub use controlled::Solver;
pub use covariance::covariance_spectrum;
pub use dimension::{approximate_dimension, effective_rank};
pub use eigendecomposition::Eigendecomposition;
pub use error::SpectraError;
pub use exact::{DegeneracyTable, HaarSpectrum, RxQubit, RxSpectrum, RxTarget, class_multiplicity};
pub use level::Level;
pub use matrix::{
    Advantage, Concentration, GeometricDifference, ModelComplexity, Repair, Repaired,
    centred_alignment, check_gram, geometric_difference, model_complexity, normalise,
    target_alignment,
};
pub use num_bigint::BigUint;
#[doc(hidden)]
pub use resolution::Resolution;
#[doc(hidden)]
pub use sample::Sample;
pub use spectrum::{Spectrum, largest_eigenvalues};
pub use target::Target;
