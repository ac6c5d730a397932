//! Which samples make up each batch.

use std::ops::Range;

use super::problem::Problem;

/// The samples that are only columns have batches of their own, which come first.
#[derive(Clone, Default)]
pub(crate) struct Partition {
    order: Vec<usize>,
    /// Where each batch ends in `order`.
    ends: Vec<usize>,
    pub first_row_batch: usize,
}

impl Partition {
    /// Adds the samples of `problem` that are not cached, by having `deal` push each side's.
    pub fn extended(mut self, problem: &Problem, deal: impl Fn(Range<usize>, &mut Self)) -> Self {
        let fresh = problem.fresh();
        deal(fresh.start..problem.first_row, &mut self);
        self.first_row_batch = self.len();
        deal(problem.first_row..fresh.end, &mut self);
        self
    }

    /// Adds `samples` in batches of `size`, of which the first may be smaller.
    pub fn push(&mut self, samples: impl IntoIterator<Item = usize>, size: usize) {
        let start = self.order.len();
        self.order.extend(samples);
        self.ends.extend((start + 1..self.order.len() + 1).rev().step_by(size).rev());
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
