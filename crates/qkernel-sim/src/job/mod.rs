//! A kernel matrix as a job: checked, planned, cut into tiles, and run alone or by a team.
//!
//! Tiles are independent, and the matrix is the sum of their results. Nothing here knows one engine
//! from another: [`crate::engine::interface`] has all that it needs of them.

mod builder;
mod cache;
mod checkpoint;
mod entries;
mod features;
mod methods;
#[cfg(feature = "mpi")]
mod mpi;
mod plan;
mod planner;
mod prepared;
mod run;
mod share;
mod team;
#[cfg(test)]
mod tests;
mod tiles;
mod worker;

pub use builder::Job;
pub use plan::Plan;
pub use prepared::Prepared;
