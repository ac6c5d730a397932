//! A large sample, dealt at random into parts when the training sets are small.
//!
//! A training set from a random part is one from the whole sample, so the parts' mean error stands
//! for the sample's. Two parts take a quarter of the time of the whole.

use ndarray::ArrayRef1;
use qkernel_runtime::{Threads, ensure_fits};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::RowWise;
use super::cavity::{Cavity, Outcome, mean_errors};
use crate::error::Result;

/// A part has at least this many rows, and this many for each training row.
const LEAST_ROWS: f64 = 500.0;
const ROWS_PER_SAMPLE: f64 = 2.5;

/// If the parts' errors differ by more than this factor, a few rows carry the error, and it
/// matters which of them share a part. The parts are then made larger.
const AGREEMENT: f64 = 1.4;

impl RowWise<'_> {
    /// [`Cavity::solve`] on each of the smallest parts that agree.
    pub(super) fn solve_in_parts(
        &mut self,
        samples: f64,
        ridge: f64,
        guess: &ArrayRef1<f64>,
    ) -> Result<Vec<Outcome>> {
        let control = self.task.control();
        let most = guess.len() as f64 / LEAST_ROWS.max(ROWS_PER_SAMPLE * samples);
        let mut count = 1 << (most as usize).max(1).ilog2();
        loop {
            let threads = self.deal(count)?;
            let solutions = threads
                .try_map(&mut self.parts, |part| part.solve(samples, ridge, guess, control))?;
            let errors: Vec<f64> = solutions.iter().map(|part| mean_errors(part)[0]).collect();
            if count == 1 || errors.iter().all(|&a| errors.iter().all(|b| a <= AGREEMENT * b)) {
                return Ok(solutions.concat());
            }
            count /= 2;
        }
    }

    /// Makes `count` parts, always the same ones. Returns the threads that share them.
    fn deal(&mut self, count: usize) -> Result<Threads> {
        let (between, within) = self.threads.split(count);
        if count != self.parts.len() {
            let rows = self.sample.labels.nrows();
            let order = shuffled(rows, 0);
            self.parts.clear();
            ensure_fits(Cavity::bytes(rows) / count as f64, "the row-wise learning curve")?;
            self.parts = between.try_map(0..count, |part| {
                let members = &order[part * rows / count..(part + 1) * rows / count];
                Cavity::new(self.sample, members, within)
            })?;
        }
        Ok(between)
    }
}

pub(super) fn shuffled(rows: usize, seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows).collect();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    order
}
