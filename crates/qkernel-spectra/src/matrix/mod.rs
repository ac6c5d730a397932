//! Any kernel's matrix: checking it, measuring it and mending it.

mod advantage;
mod alignment;
mod concentration;
mod repair;
mod symmetric;

pub use advantage::{geometric_difference, model_complexity};
pub use alignment::{centred_alignment, target_alignment};
pub use concentration::Concentration;
pub use repair::{Repair, Repaired, normalise};
pub use symmetric::check_gram;
pub(crate) use symmetric::{ROUNDING, Symmetric, check_targets};
