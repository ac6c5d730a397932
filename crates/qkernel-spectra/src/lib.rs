//! Spectra of Gram matrices and of quantum kernels.

mod eigendecomposition;
mod error;
mod level;
mod matrix;
mod solver;
mod spectrum;
mod target;
mod text;

pub use eigendecomposition::Eigendecomposition;
pub use error::SpectraError;
pub use level::Level;
pub use matrix::{check_gram, geometric_difference, model_complexity};
pub use spectrum::Spectrum;
pub use target::Target;
