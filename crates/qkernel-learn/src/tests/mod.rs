//! Tests that take several parts of the crate together.

mod saving;
mod tuning;
