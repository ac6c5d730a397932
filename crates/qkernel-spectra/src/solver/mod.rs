//! Symmetric eigenproblems. Input here is finite and scaled to about 1.

pub mod dense;
pub mod krylov;
