//! Quantum kernel methods: Gram matrices, spectra, learning curves and bandwidth tuning.

pub mod data;
pub mod learn;
pub mod plot;
pub mod sim;
pub mod spectra;
pub mod theory;

pub use ndarray;
pub use num_complex;
pub use qkernel_runtime::{Control, Progress, Stopped};
