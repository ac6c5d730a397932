//! Learning curves and scaling laws of kernel regression.

mod curve;
mod error;
mod learning_curve;
mod model;
mod replica;

pub use curve::{Curve, Prediction};
pub use error::TheoryError;
pub use learning_curve::LearningCurve;
