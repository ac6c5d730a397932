//! Symmetric eigenproblems.
//!
//! Without eigenvectors, a matrix goes to a band by matrix products ([`panels`]), to a tridiagonal
//! matrix within the cache ([`band`]), and to its eigenvalues by rotations ([`tridiagonal`]).

mod band;
pub mod dense;
pub mod krylov;
mod panels;
mod reduction;
pub mod reflector;
pub mod triangle;
mod tridiagonal;

pub use reduction::Reduction;
