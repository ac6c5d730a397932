//! Tables, data sets, scaling and PCA for qkernel.

mod dataset;
pub mod datasets;
mod error;
mod labels;
mod prepare;
mod split;

pub use dataset::Dataset;
pub use error::DataError;
pub use labels::{Classes, Label, Labels};
pub use prepare::{Pca, Preprocessing, Preprocessor};
pub use split::Split;
