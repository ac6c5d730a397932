//! The leading eigenpairs of XᵀX, for centred rows X, by the cheaper of two routes.

use ndarray::{Array2, ArrayRef2};
use qkernel_linalg::{
    Eigenpairs, LinalgError, add_outer_products_on, leading_eigenpairs,
    leading_eigenpairs_of_scatter, product, zeros,
};
use qkernel_runtime::with_threads;

use crate::error::{DataError, Result};

/// Forming XᵀX costs about as much as one product with it for every so many of its rows.
const SIDE_PER_PRODUCT: usize = 12;

/// An iterative search takes about this many products with XᵀX, and more for each eigenpair.
const PRODUCTS_TO_START: usize = 30;
const PRODUCTS_PER_PAIR: usize = 4;

/// The `count` largest, with vectors of any length.
pub(super) fn leading(x: &Array2<f64>, count: usize) -> Result<Eigenpairs> {
    let side = x.nrows().min(x.ncols());
    let most_products = side / SIDE_PER_PRODUCT;
    with_threads(x.len() as f64 * side as f64 / 8.0, |threads| {
        if PRODUCTS_TO_START + PRODUCTS_PER_PAIR * count <= most_products
            && let Some(pairs) = leading_eigenpairs_of_scatter(x, count, most_products, threads)?
        {
            return Ok(pairs);
        }
        let of_outer_products = |columns: &ArrayRef2<f64>| {
            let mut lower = zeros(side, side)?.reversed_axes();
            add_outer_products_on(&mut lower, columns, threads);
            leading_eigenpairs(lower, count)
        };
        if x.ncols() == side {
            return of_outer_products(&x.t());
        }
        // XXᵀ is the smaller matrix. Its eigenvectors weigh the rows, and the weighted sums of the
        // rows are the directions.
        let (squares, weights) = of_outer_products(x)?;
        Ok((squares, product(&x.t(), &weights)))
    })
    .map_err(failure)
}

/// The rows are finite and scaled, which leaves an eigensolver two ways to fail.
fn failure(error: LinalgError) -> DataError {
    match error {
        LinalgError::OutOfMemory(error) => error.into(),
        _ => DataError::NotConverged,
    }
}
