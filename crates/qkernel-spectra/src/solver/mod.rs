//! Symmetric eigenproblems.
//!
//! A matrix goes to a band by matrix products ([`panels`]), and to a tridiagonal matrix within the
//! cache ([`band`]). From there rotations give the eigenvalues and a target's coordinates
//! ([`tridiagonal`]), or the eigenvectors are found ([`divide`]) and taken back ([`unchase`]).
//! The largest few eigenvalues need none of this ([`krylov`]).

mod band;
pub mod dense;
mod divide;
pub mod krylov;
mod panels;
mod quotient;
mod reduction;
mod reflector;
mod secular;
pub mod simd;
pub mod triangle;
mod tridiagonal;
mod unchase;

pub use quotient::Quotient;
pub use reduction::{Reduction, eigenpairs};
