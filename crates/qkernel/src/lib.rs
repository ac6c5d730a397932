//! Quantum kernel methods: Gram matrices, spectra, learning curves and bandwidth tuning.
//!
//! Data flow one way: rows → [`sim::FeatureMap`] → [`sim::Gram`] → [`spectra::Spectrum`] →
//! [`theory::LearningCurve`], or from the Gram matrix to a model in [`learn`].
//! The [`prelude`] has the common names, and every error converts into [`Error`].
//!
//! ```
//! use qkernel::prelude::*;
//!
//! let (train, _) = datasets::fashion_mnist(8)?;
//! let gram = FeatureMap::iqp(8).bandwidth(0.05).gram(&train.x)?;
//! let target = Spectrum::of(&gram)?.project(&train.y)?;
//! let curve = LearningCurve::new(&target).ridge(0.1).at(&[50, 400])?;
//! println!("{curve}");
//! assert_eq!(gram.dim(), (800, 800));
//! # Ok::<(), qkernel::Error>(())
//! ```

pub mod data;
mod error;
pub mod learn;
pub mod plot;
pub mod prelude;
pub mod sim;
pub mod spectra;
pub mod theory;

pub use error::{Error, Result};
pub use ndarray;
pub use num_complex;
pub use qkernel_runtime::{Bytes, Control, InputError, OutOfMemory, Progress, Stopped};

/// Compiles and runs the README's Rust blocks.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
