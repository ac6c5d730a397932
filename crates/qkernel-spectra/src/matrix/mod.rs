//! Any kernel's matrix: checking it, measuring it and mending it.

mod advantage;
mod alignment;
mod check;
mod concentration;
mod normalise;
mod repair;

pub use advantage::{
    Advantage, GeometricDifference, ModelComplexity, geometric_difference, model_complexity,
};
pub use alignment::{centred_alignment, target_alignment};
pub use check::check_gram;
pub(crate) use check::{ROUNDING, check_targets, checked};
pub use concentration::Concentration;
pub use normalise::normalise;
pub use repair::{Repair, Repaired};
