//! Learning curves and scaling laws of kernel regression.
//!
//! A [`LearningCurve`] predicts the error of kernel ridge regression from a
//! [`Target`](qkernel_spectra::Target), exact or estimated from data. It
//! also tells how many samples an error takes, and which ridge is best. [`StagedCurve`] is its limit
//! for many qubits, and [`ScalingLaw`] fits how the bandwidth must shrink with their number.
//!
//! ```
//! use qkernel_spectra::RxSpectrum;
//! use qkernel_theory::LearningCurve;
//!
//! // The paper's Figure 2: learning exp(−|x|²/n²) on 40 qubits from 1,000 samples.
//! let error = |bandwidth| {
//!     let target = RxSpectrum::new(40, bandwidth)?.project(|_, x| (-x * x / 1600.0).exp())?;
//!     LearningCurve::new(&target).ridge(1e-10).point(1000.0).map(|point| point.test_error)
//! };
//! assert!(error(1.0)? > 0.84);
//! assert!(error(0.05)? < 2e-10);
//! # Ok::<(), qkernel_theory::TheoryError>(())
//! ```

mod best_ridge;
mod curve;
mod error;
mod learning_curve;
mod model;
mod replica;
mod row_wise;
mod sample_size;
mod scaling;
mod staged;

pub use curve::{Curve, Method, Prediction};
pub use error::TheoryError;
pub use learning_curve::LearningCurve;
pub use sample_size::SamplesNeeded;
pub use scaling::{Decay, ScalingFit, ScalingLaw};
pub use staged::StagedCurve;
