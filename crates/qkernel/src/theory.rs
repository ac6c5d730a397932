//! Learning curves and scaling laws of kernel regression.

pub use qkernel_theory::{
    Curve, Decay, LearningCurve, Method, Prediction, SamplesNeeded, ScalingFit, ScalingLaw,
    StagedCurve, TheoryError,
};
