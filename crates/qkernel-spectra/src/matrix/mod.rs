//! Any kernel's matrix: checking it, measuring it and mending it.

mod advantage;
mod symmetric;

pub use advantage::{geometric_difference, model_complexity};
pub use symmetric::check_gram;
pub(crate) use symmetric::{ROUNDING, Symmetric, check_targets};
