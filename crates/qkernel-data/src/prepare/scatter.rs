//! The leading eigenpairs of XᵀX, for centred rows X, by the cheaper of two routes.

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2};
use qkernel_linalg::{
    Eigenpairs, LinalgError, add_outer_products, leading_eigenpairs, leading_eigenpairs_of_scatter,
    product, zeros,
};
use qkernel_runtime::Threads;

use super::rows::{Centring, map_shares};
use crate::error::{DataError, Result};

/// Forming XᵀX costs about as much as one product with it for every so many of its rows.
const SIDE_PER_PRODUCT: usize = 12;

/// An iterative search takes about this many products with XᵀX, and more for each eigenpair.
const PRODUCTS_TO_START: usize = 30;
const PRODUCTS_PER_PAIR: usize = 4;

/// So many rows make a product that runs at full speed, and still stay in cache.
const ROWS_PER_UPDATE: usize = 256;

/// The `count` largest, with vectors of any length, and the trace.
pub(super) fn leading(
    x: ArrayView2<f64>,
    centring: Centring,
    count: usize,
    threads: Threads,
) -> Result<(Eigenpairs, f64)> {
    let (rows, columns) = x.dim();
    let most_products = rows.min(columns) / SIDE_PER_PRODUCT;
    if PRODUCTS_TO_START + PRODUCTS_PER_PAIR * count <= most_products {
        let (centred, trace) = centring.of_all(x, threads)?;
        let found = leading_eigenpairs_of_scatter(&centred, count, most_products, threads);
        if let Some(pairs) = found.map_err(failure)? {
            return Ok((pairs, trace));
        }
    }
    if rows < columns {
        // XXᵀ is the smaller matrix. Its eigenvectors weigh the rows, and the weighted sums of the
        // rows are the directions.
        let (centred, trace) = centring.of_all(x, threads)?;
        let gram = scatter(centred.t(), threads, |chunk| chunk.into())?;
        let (squares, weights) = leading_eigenpairs(gram, count).map_err(failure)?;
        return Ok(((squares, product(&centred.t(), &weights)), trace));
    }
    let scatter = scatter(x, threads, |chunk| centring.of_chunk(chunk).into())?;
    let trace = scatter.diag().sum();
    Ok((leading_eigenpairs(scatter, count).map_err(failure)?, trace))
}

/// The lower triangle of YᵀY, stored by columns, for the rows Y that `prepare` makes of `x`.
///
/// Y is never held whole, which makes PCA of a long, narrow table twice as fast as one product does.
fn scatter(
    x: ArrayView2<f64>,
    threads: Threads,
    prepare: impl Fn(ArrayView2<f64>) -> CowArray<f64, Ix2> + Sync,
) -> Result<Array2<f64>> {
    let sums = map_shares(&x, threads, |share| {
        let mut sum = zeros(x.ncols(), x.ncols())?.reversed_axes();
        // A fresh page that is read before it is written interrupts every other thread.
        sum.fill(0.0);
        for chunk in share.axis_chunks_iter(Axis(0), ROWS_PER_UPDATE) {
            add_outer_products(&mut sum, &prepare(chunk).t());
        }
        Ok(sum)
    });
    sums.into_iter().reduce(|sum, part| Ok(sum? + part?)).expect("there is a row")
}

/// The rows are finite and scaled, which leaves an eigensolver two ways to fail.
fn failure(error: LinalgError) -> DataError {
    match error {
        LinalgError::OutOfMemory(error) => error.into(),
        _ => DataError::NotConverged,
    }
}
