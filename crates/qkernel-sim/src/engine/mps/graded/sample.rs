//! One sample, throughout a tile.

use std::f64::consts::SQRT_2;

use super::tails::{Rounding, Size, Tails};
use crate::engine::panels::Real;
use crate::engine::phase;
use crate::simd::Lanes;

/// The squared norm of a state is 1 within this, and so is the sum of those of its sectors.
const NORM_ROUNDING: f64 = 2e-14;

/// Each part of an amplitude is a sum of two products for each value of the bond, of rounded factors.
/// As a complex number, it has at most so many roundings for each entry of a strip.
const ENTRY_ROUNDINGS: f64 = 2.0 * SQRT_2;

pub(super) struct Sample<'a> {
    /// Its place among the samples of the tile.
    pub index: usize,
    /// Its heads and then the stems of one sector. The lanes of a strip are its eight members.
    ///
    /// A strip has an entry for each value of the bond, and before those one for the deferred
    /// coupling. An amplitude's angle is the real part of the head's times the imaginary of the stem's.
    pub strips: &'a mut [Lanes],
    pub strip_len: usize,
    pub largest_angle: f64,
    /// In the current sector.
    pub tails: Tails,
    pub run_norms: Vec<f64>,
    /// The squared norm of the sectors that are still to come, and whether no partner needs those.
    later: f64,
    pub is_settled: bool,
}

impl<'a> Sample<'a> {
    pub fn new(index: usize, strip_len: usize, strips: &'a mut [Lanes]) -> Self {
        let (largest_angle, tails, run_norms, is_settled) = Default::default();
        Self { index, strips, strip_len, largest_angle, tails, run_norms, later: 1.0, is_settled }
    }

    #[inline(always)]
    pub fn strip(&self, index: usize) -> &[Lanes] {
        &self.strips[index * self.strip_len..][..self.strip_len]
    }

    /// Moves on to a sector with these `runs`.
    pub fn enter(
        &mut self,
        runs: impl DoubleEndedIterator<Item = Size> + Clone,
        largest_angle: f64,
    ) {
        let rounding = Rounding {
            of_terms: ENTRY_ROUNDINGS * self.strip_len as f64 * f32::ROUNDING,
            of_sum: phase::roundings(largest_angle) * f32::ROUNDING,
        };
        self.later -= runs.clone().map(|run| run.squared_norm).sum::<f64>();
        (self.tails, self.run_norms) = Tails::new(runs, rounding);
        self.largest_angle = largest_angle;
    }

    /// A bound on the norm of the sectors that are still to come.
    pub fn later_norm(&self) -> f64 {
        (self.later.max(0.0) + NORM_ROUNDING).sqrt()
    }
}
