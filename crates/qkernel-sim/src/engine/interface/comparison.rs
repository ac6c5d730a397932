//! One tile, as an engine gets it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use qkernel_runtime::{Task, Threads};

use super::batch::Batch;
use super::layout::Layout;
use super::output::{Output, Samples};
use crate::error::Result;
use crate::simd::{LANES, Reals};

/// What is computed at a time: batches against batches, over one slice.
pub(crate) struct Comparison<'a, 'o> {
    pub rows: &'a [&'a Batch],
    pub columns: &'a [&'a Batch],
    pub samples: Samples<'a>,
    pub slice: usize,
    pub cursor: &'a Cursor,
    pub layout: &'a Layout,
    pub output: &'a Output<'o>,
    pub task: &'a Task,
    pub threads: Threads,
    /// The tile's estimated time, which is its share of the progress.
    pub seconds: f64,
}

impl Comparison<'_, '_> {
    /// Counts a share of the tile as done, and fails if the job is to stop.
    pub fn advance(&self, share: f64) -> Result<()> {
        Ok(self.task.advance(share * self.seconds)?)
    }

    /// Sets the entries from those of each pair of batches, which have at most eight samples.
    pub fn fill_by_batches(
        &self,
        mut entries: impl FnMut(usize, usize) -> Result<[Reals; LANES]>,
    ) -> Result<()> {
        let width = self.samples.columns.len();
        let mut values = vec![0.0; self.samples.rows.len() * width];
        let mut top = 0;
        for (i, row) in self.rows.iter().enumerate() {
            let columns = if self.samples.triangle { &self.columns[..=i] } else { self.columns };
            let mut left = 0;
            for (j, column) in columns.iter().enumerate() {
                let len = column.header.samples;
                for (lane, entries) in entries(i, j)?[..row.header.samples].iter().enumerate() {
                    values[(top + lane) * width + left..][..len].copy_from_slice(&entries[..len]);
                }
                left += len;
            }
            top += row.header.samples;
            self.advance((self.rows.len() as f64).recip())?;
        }
        self.output.set(self.samples, &values);
        Ok(())
    }
}

/// Hands out runs of amplitudes to the threads that share a tile, so that a slow one takes fewer.
#[derive(Default)]
pub(crate) struct Cursor(AtomicUsize);

impl Cursor {
    /// Whether all of `len` amplitudes have been taken.
    pub fn has_passed(&self, len: usize) -> bool {
        self.0.load(Ordering::Relaxed) >= len
    }

    /// The next run, of at most `most` of the `len` amplitudes.
    pub fn take(&self, most: usize, len: usize) -> Option<Range<usize>> {
        let start = self.0.fetch_add(most, Ordering::Relaxed);
        (start < len).then(|| start..len.min(start + most))
    }
}
