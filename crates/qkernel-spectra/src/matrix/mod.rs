//! Any kernel's matrix: checking it, measuring it and mending it.

mod advantage;
mod alignment;
mod concentration;
mod normalise;
mod repair;
mod symmetric;

pub use advantage::{
    Advantage, GeometricDifference, ModelComplexity, geometric_difference, model_complexity,
};
pub use alignment::{centred_alignment, target_alignment};
pub use concentration::Concentration;
pub use normalise::normalise;
pub use repair::{Repair, Repaired};
pub use symmetric::check_gram;
pub(crate) use symmetric::{ROUNDING, Symmetric, check_targets};
