//! Products of matrices, all by faer.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Par};
use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::{Threads, with_threads};

use crate::views::{parallelism, view, view_mut};

/// `left · right`, stored by rows, on the threads that it deserves.
pub fn product(left: &ArrayRef2<f64>, right: &ArrayRef2<f64>) -> Array2<f64> {
    let operations = left.len() as f64 * right.ncols() as f64;
    with_threads(operations, |threads| product_on(left, right, threads))
}

/// [`product`], on these `threads`.
pub fn product_on(left: &ArrayRef2<f64>, right: &ArrayRef2<f64>, threads: Threads) -> Array2<f64> {
    let mut result = Array2::zeros((left.nrows(), right.ncols()));
    multiply(&mut result, left, right, threads);
    result
}

/// Sets `result` to `left · right`.
pub fn multiply(
    result: &mut ArrayRef2<f64>,
    left: &ArrayRef2<f64>,
    right: &ArrayRef2<f64>,
    threads: Threads,
) {
    matmul(view_mut(result), Accum::Replace, view(left), view(right), 1.0, parallelism(threads));
}

/// Adds `factor · left · right` to `sum`, on this thread.
pub fn add_product(
    sum: &mut ArrayRef2<f64>,
    factor: f64,
    left: &ArrayRef2<f64>,
    right: &ArrayRef2<f64>,
) {
    matmul(view_mut(sum), Accum::Add, view(left), view(right), factor, Par::Seq);
}

/// Adds the lower triangle of `columns · columnsᵀ` to `sum`, which is best stored by columns, on
/// this thread.
pub fn add_outer_products(sum: &mut ArrayRef2<f64>, columns: &ArrayRef2<f64>) {
    add_outer_products_on(sum, columns, Threads::ONE);
}

/// [`add_outer_products`], on these `threads`.
pub fn add_outer_products_on(sum: &mut ArrayRef2<f64>, columns: &ArrayRef2<f64>, threads: Threads) {
    let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    let (sum, left, par) = (view_mut(sum), view(columns), parallelism(threads));
    triangular::matmul(sum, lower, Accum::Add, left, whole, left.transpose(), whole, 1.0, par);
}
