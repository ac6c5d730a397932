//! Passes over the rows of a matrix in any memory order, as slices that loops can vectorise.

use ndarray::{ArrayRef2, ArrayView2, ArrayViewMut2, Axis};
use qkernel_runtime::{Threads, vectorised};

/// Rows are taken this many at a time, so that a copy of them stays in cache.
pub(super) const CHUNK: usize = 256;

/// Narrow rows are joined into runs, since a short loop spends its time starting and ending.
fn rows_in_run(columns: usize) -> usize {
    if columns < 128 { 32 } else { 1 }
}

/// A value for each column, repeated to the length of the longest run.
pub(super) fn for_runs(values: &[f64]) -> Vec<f64> {
    values.repeat(rows_in_run(values.len()))
}

/// Visits all of `x` in order, in runs of whole rows.
#[inline(always)]
pub(super) fn for_each_run(x: &ArrayRef2<f64>, mut visit: impl FnMut(&[f64])) {
    let run = rows_in_run(x.ncols());
    for chunk in x.axis_chunks_iter(Axis(0), CHUNK) {
        let ready = run == 1 && chunk.strides()[1] == 1;
        let chunk = if ready { chunk.view().into() } else { chunk.as_standard_layout() };
        vectorised!(|_| {
            for rows in chunk.axis_chunks_iter(Axis(0), run) {
                visit(rows.as_slice().expect("the run is contiguous"));
            }
        },);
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

/// Maps a row to (row − `mean`)·`factor`.
#[derive(Clone, Copy)]
pub(super) struct Centring<'a> {
    pub mean: &'a [f64],
    pub factor: f64,
}

impl Centring<'_> {
    /// The centred rows of `x` in `buffer`, which grows if it must.
    pub fn apply<'b>(self, x: ArrayView2<f64>, buffer: &'b mut Vec<f64>) -> ArrayViewMut2<'b, f64> {
        if buffer.len() < x.len() {
            *buffer = vec![0.0; x.len()];
        }
        self.write(x, buffer);
        ArrayViewMut2::from_shape(x.dim(), buffer).expect("there is room for every row")
    }

    /// Writes the centred rows of `x` at the start of `entries`.
    pub fn write(self, x: ArrayView2<f64>, mut entries: &mut [f64]) {
        let mean = for_runs(self.mean);
        for_each_run(
            &x,
            #[inline(always)]
            |run| {
                let centred =
                    entries.split_off_mut(..run.len()).expect("there is room for every row");
                for ((centred, value), mean) in centred.iter_mut().zip(run).zip(&mean) {
                    *centred = (value - mean) * self.factor;
                }
            },
        );
    }
}
