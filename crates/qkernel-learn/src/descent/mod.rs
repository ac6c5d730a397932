//! Lowering a loss of a Gram matrix by its gradient, for the trainer and for tuning.

mod by_rows;
mod history;
mod landscape;
mod line_search;
mod optimise;
mod start;

pub use history::History;
pub(crate) use landscape::{Landscape, Loss};
pub(crate) use optimise::{Schedule, descend};
