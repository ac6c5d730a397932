//! The leading eigenpairs of XᵀX, for centred rows X, by the cheaper of two routes.

use ndarray::{Array2, ArrayView2, Axis, ShapeBuilder, aview1};
use qkernel_linalg::LinalgError;
use qkernel_linalg::{
    Eigenpairs, add_outer_products, add_product, leading_eigenpairs, leading_eigenpairs_of_scatter,
    zeros,
};
use qkernel_runtime::Threads;

use super::rows::{CHUNK, Centring};
use crate::error::{DataError, Result};

/// Forming XᵀX costs about as much as one product with it for every so many of its rows.
const SIDE_PER_PRODUCT: usize = 12;

/// The `count` largest, with vectors of any length, and the trace.
pub(super) fn leading(
    x: ArrayView2<f64>,
    centring: Centring,
    count: usize,
    threads: Threads,
) -> Result<(Eigenpairs, f64)> {
    let patience = x.nrows().min(x.ncols()) / SIDE_PER_PRODUCT;
    if 30 + 4 * count <= patience {
        let mut centred = zeros(x.nrows(), x.ncols())?;
        let entries = centred.as_slice_mut().expect("a new array is contiguous");
        let chunks =
            x.axis_chunks_iter(Axis(0), CHUNK / 4).zip(entries.chunks_mut(CHUNK / 4 * x.ncols()));
        let squares = threads.map(chunks, |(chunk, entries)| {
            centring.write(chunk, entries);
            aview1(entries).dot(&aview1(entries))
        });
        let found = leading_eigenpairs_of_scatter(&centred, count, patience, threads);
        if let Some(pairs) = found.map_err(failure)? {
            return Ok((pairs, squares.iter().sum()));
        }
    }
    by_squaring(x, centring, count, threads)
}

fn by_squaring(
    x: ArrayView2<f64>,
    centring: Centring,
    count: usize,
    threads: Threads,
) -> Result<(Eigenpairs, f64)> {
    let (rows, columns) = x.dim();
    let (side, wide) = (rows.min(columns), rows < columns);
    // With fewer rows than columns, the rows' inner products make the smaller eigenproblem.
    let strips = || {
        x.axis_chunks_iter(Axis(1), CHUNK)
            .zip(centring.mean.chunks(CHUNK).map(|mean| Centring { mean, ..centring }))
    };
    let sums = threads.try_map(0..threads.count(), |thread| -> Result<_> {
        let (mut sum, mut buffer) = (zeros(side, side)?.reversed_axes(), Vec::new());
        // A fresh page that is read before it is written interrupts every other thread.
        sum.fill(0.0);
        if wide {
            for (strip, centring) in strips().skip(thread).step_by(threads.count()) {
                add_outer_products(&mut sum, &centring.apply(strip, &mut buffer));
            }
        } else {
            let chunks = x.axis_chunks_iter(Axis(0), CHUNK);
            for chunk in chunks.skip(thread).step_by(threads.count()) {
                add_outer_products(&mut sum, &centring.apply(chunk, &mut buffer).t());
            }
        }
        Ok(sum)
    })?;
    let sum = sums.into_iter().reduce(|sum, part| sum + part).expect("there is a thread");
    let trace = sum.diag().sum();
    let (squares, mut found) = leading_eigenpairs(sum, count).map_err(failure)?;
    if wide {
        // Those eigenvectors weigh the rows, and the weighted sums are the directions.
        let weights = std::mem::replace(&mut found, Array2::zeros((columns, squares.len()).f()));
        let mut buffer = Vec::new();
        for (mut part, (strip, centring)) in
            found.axis_chunks_iter_mut(Axis(0), CHUNK).zip(strips())
        {
            add_product(&mut part, 1.0, &centring.apply(strip, &mut buffer).t(), &weights);
        }
    }
    Ok(((squares, found), trace))
}

/// The rows are finite and scaled, which leaves an eigensolver two ways to fail.
fn failure(error: LinalgError) -> DataError {
    match error {
        LinalgError::OutOfMemory(error) => error.into(),
        _ => DataError::NotConverged,
    }
}
