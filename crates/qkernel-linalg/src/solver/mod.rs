//! Symmetric eigenproblems.
//!
//! A matrix that fits the caches goes straight to a tridiagonal one ([`direct`]). A larger one goes
//! to a band by matrix products ([`panels`]), and on within the cache ([`band`]). From there
//! rotations give the eigenvalues and a target's coordinates ([`tridiagonal`]), or the eigenvectors
//! are found ([`divide`]) and taken [`back`]. The largest few eigenvalues need none of this
//! ([`krylov`]), but only products with the matrix ([`triangle`], [`scatter`], [`quotient`]).

mod back;
mod band;
pub mod dense;
mod direct;
mod divide;
pub mod inverse;
pub mod krylov;
mod panels;
mod quotient;
mod reduction;
mod reflector;
pub mod scatter;
mod secular;
pub mod simd;
mod team;
pub mod triangle;
mod tridiagonal;
mod unchase;

pub use quotient::Quotient;
pub use reduction::{Reduction, Selection, eigenpairs};
