//! Passes over the rows of a matrix in any memory order, shared among threads.
//!
//! The arithmetic is ndarray's. Threads and huge pages make a pass that writes a large result over
//! four times as fast as the same expression on the whole matrix.

use ndarray::{Array2, ArrayRef2, ArrayView2, ArrayViewMut2, Axis, Zip, aview1};
use qkernel_linalg::zeros;
use qkernel_runtime::Threads;

use crate::error::Result;

/// A chunk has about this many entries, so that a copy of it stays in cache. It has at least so
/// many rows, since a product with fewer does not run at full speed.
const CHUNK_ENTRIES: usize = 1 << 13;
const LEAST_CHUNK_ROWS: usize = 64;

/// The result of `work` on each thread's share of the rows.
pub(super) fn map_shares<R: Send>(
    x: &ArrayRef2<f64>,
    threads: Threads,
    work: impl Fn(ArrayView2<f64>) -> R + Sync,
) -> Vec<R> {
    threads.map(x.axis_chunks_iter(Axis(0), x.nrows().div_ceil(threads.count()).max(1)), work)
}

/// A matrix of so many `columns`, whose rows `write` makes from those of `x`, a chunk at a time.
/// Beside it is what `write` returned for each chunk.
pub(super) fn map_chunks<R: Send>(
    x: &ArrayRef2<f64>,
    columns: usize,
    threads: Threads,
    write: impl Fn(ArrayView2<f64>, ArrayViewMut2<f64>) -> R + Sync,
) -> Result<(Array2<f64>, Vec<R>)> {
    let chunk_rows = (CHUNK_ENTRIES / x.ncols().max(1)).max(LEAST_CHUNK_ROWS);
    let mut result = zeros(x.nrows(), columns)?;
    let outputs = result.axis_chunks_iter_mut(Axis(0), chunk_rows);
    let chunks = x.axis_chunks_iter(Axis(0), chunk_rows).zip(outputs);
    let returned = threads.map(chunks, |(input, output)| write(input, output));
    Ok((result, returned))
}

/// Maps a row to (row − `mean`)·`factor`.
#[derive(Clone, Copy)]
pub(super) struct Centring<'a> {
    pub mean: &'a [f64],
    pub factor: f64,
}

impl Centring<'_> {
    /// The centred rows of a chunk, on this thread.
    pub fn of_chunk(self, chunk: ArrayView2<f64>) -> Array2<f64> {
        let entries = Zip::from(chunk).and_broadcast(aview1(self.mean));
        entries.map_collect(|value, mean| (value - mean) * self.factor)
    }

    /// All the centred rows of `x`, and the sum of their squares.
    pub fn of_all(self, x: ArrayView2<f64>, threads: Threads) -> Result<(Array2<f64>, f64)> {
        let (centred, squares) = map_chunks(&x, x.ncols(), threads, |chunk, mut centred| {
            centred.assign(&self.of_chunk(chunk));
            centred.flatten().dot(&centred.flatten())
        })?;
        Ok((centred, squares.iter().sum()))
    }
}
