//! Which samples make up each batch.

use std::ops::Range;

use crate::engine::interface::{Backend, Problem};

/// The samples that are only columns have batches of their own, which come first.
#[derive(Clone, Default)]
pub(super) struct Partition {
    order: Vec<usize>,
    /// Where each batch ends in `order`.
    ends: Vec<usize>,
    pub first_row_batch: usize,
}

impl Partition {
    /// Adds the samples of `problem` that are not cached, in the `engine`'s batches of `size`.
    pub fn extended(mut self, problem: &Problem, engine: &dyn Backend, size: usize) -> Self {
        for side in problem.sides() {
            self.first_row_batch = self.len();
            for batch in engine.batches(side, size) {
                self.order.extend(batch);
                self.ends.push(self.order.len());
            }
        }
        self
    }

    /// The batches of the samples that are only columns.
    pub fn columns(mut self) -> Self {
        self.order.truncate(self.start_of(self.first_row_batch));
        self.ends.truncate(self.first_row_batch);
        self
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn samples(&self, batches: Range<usize>) -> &[usize] {
        &self.order[self.start_of(batches.start)..self.start_of(batches.end)]
    }

    pub fn members(&self, batch: usize) -> &[usize] {
        self.samples(batch..batch + 1)
    }

    fn start_of(&self, batch: usize) -> usize {
        batch.checked_sub(1).map_or(0, |before| self.ends[before])
    }
}
