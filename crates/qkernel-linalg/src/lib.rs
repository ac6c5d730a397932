//! Dense linear algebra on ndarray's types: faer, and the few routines that beat it.
//!
//! A routine is written here only while `cargo bench --bench linalg` shows it to be 1.5 times as
//! fast as faer's, and its module gives the figures.
//!
//! This crate serves qkernel's other crates, which check the input. Shapes must agree, and entries
//! must be finite.
//!
//! ```
//! use ndarray::array;
//! use qkernel_linalg::Cholesky;
//! use qkernel_runtime::Threads;
//!
//! let factor = Cholesky::new(array![[3.0, 2.0], [2.0, 9.0]], 1.0, Threads::ONE).unwrap();
//! assert_eq!(factor.solve(array![[6.0], [12.0]]), array![[1.0], [1.0]]);
//! ```

mod arrays;
mod band;
mod cholesky;
mod eigen;
mod error;
mod inverse;
mod products;
mod symmetric;
#[cfg(test)]
mod testing;
mod vector;
mod views;

pub use arrays::{mirror_lower, mirror_upper, submatrix, triangle, zeros};
pub use band::Band;
pub use cholesky::Cholesky;
pub use eigen::{
    Eigenpairs, Reduction, Selection, largest_eigenpair, leading_eigenpairs,
    leading_eigenpairs_of_scatter,
};
pub use error::{LinalgError, in_range};
pub use inverse::Inverse;
pub use products::{
    add_outer_products, add_outer_products_on, add_product, multiply, product, product_on,
};
pub use symmetric::Symmetric;
