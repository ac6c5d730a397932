//! Passes over the rows of a matrix in any memory order, as slices that loops can vectorise.

use ndarray::{ArrayRef2, ArrayView2, Axis};
use qkernel_runtime::{Threads, vectorised};

/// Rows are taken this many at a time, so that a copy of them stays in cache.
pub(super) const CHUNK: usize = 256;

#[inline(always)]
pub(super) fn for_each_row(x: &ArrayRef2<f64>, mut visit: impl FnMut(&[f64])) {
    for chunk in x.axis_chunks_iter(Axis(0), CHUNK) {
        let contiguous = chunk.strides()[1] == 1;
        let chunk = if contiguous { chunk.view().into() } else { chunk.as_standard_layout() };
        vectorised(
            #[inline(always)]
            || {
                for row in chunk.outer_iter() {
                    visit(row.as_slice().expect("its stride is 1"));
                }
            },
        );
    }
}

/// The result of `work` on each thread's share of the rows.
pub(super) fn map_shares<R: Send>(
    x: &ArrayRef2<f64>,
    threads: Threads,
    work: impl Fn(ArrayView2<f64>) -> R + Sync,
) -> Vec<R> {
    threads.map(x.axis_chunks_iter(Axis(0), x.nrows().div_ceil(threads.count()).max(1)), work)
}
