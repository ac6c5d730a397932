//! Symmetric eigenproblems.
//!
//! Without eigenvectors, a matrix goes to a band by matrix products ([`panels`]), to a tridiagonal
//! matrix within the cache ([`band`]), and to its eigenvalues by rotations ([`tridiagonal`]).

mod band;
pub mod dense;
pub mod krylov;
pub mod pages;
mod panels;
mod reduction;
mod reflector;
pub mod simd;
pub mod triangle;
mod tridiagonal;

pub use reduction::Reduction;
