//! Learning curves and scaling laws of kernel regression.

pub use qkernel_theory::{Curve, LearningCurve, Prediction, TheoryError};
