//! Sequential minimal optimisation, with shrinking.
//!
//! A step raises one weight and lowers another by as much, which keeps their sum. Once most weights
//! have settled at a bound, the active rest form a smaller problem of the same kind. Its rows are
//! gathered so that they stay in cache, and it is solved in the same way.

use std::iter::repeat_n;

use pulp::Simd;
use qkernel_runtime::check::all_finite;
use qkernel_runtime::{OutOfMemory, vectorised};

use super::Limits;
use super::passes::{BLOCKED, Vectors, padded};
use super::rows::Rows;
use crate::error::Result;

/// A problem of no more variables than this already fits in cache, and is not shrunk.
const CACHED_VARIABLES: usize = 128;

/// Shrinking pays for its gathering only if no more than this share of the variables is active.
const MOST_ACTIVE_SHARE: f64 = 0.4;

/// The active set may prove ill chosen, so it is chosen anew once its gap has fallen to this share.
const SHRUNK_GAP_SHARE: f64 = 0.03;

/// Pairs that are flatter than this share of the largest diagonal entry count as this curved.
const LEAST_CURVATURE: f64 = 1e-12;

/// The control is checked after taking over this many weights from a smaller problem.
const WEIGHTS_PER_CHECK: usize = 256;

pub(super) struct Smo<'a> {
    rows: Rows<'a>,
    pub weights: Vec<f64>,
    /// Each weight lies between 0 and its bound, which has the variable's sign.
    pub bounds: Vec<f64>,
    pub vectors: Vectors,
    largest_diagonal: f64,
}

impl<'a> Smo<'a> {
    pub(super) fn new(
        rows: Rows<'a>,
        weights: Vec<f64>,
        bounds: Vec<f64>,
        gradient: &[f64],
    ) -> Result<Self> {
        let mask = || padded(repeat_n(BLOCKED, weights.len()), BLOCKED);
        let vectors = Vectors {
            gradient: padded(gradient.iter().copied(), 0.0)?,
            rise_mask: mask()?,
            fall_mask: mask()?,
            diagonal: rows.diagonal()?,
            copies: rows.copies,
        };
        // The least curvature must be above 0 even for a matrix of zeros.
        let largest_diagonal = vectors.diagonal.iter().fold(1e-250, |top, k| k.abs().max(top));
        let mut smo = Self { rows, weights, bounds, vectors, largest_diagonal };
        (0..smo.len()).for_each(|k| smo.set_masks(k));
        Ok(smo)
    }

    pub(super) fn len(&self) -> usize {
        self.weights.len()
    }

    pub(super) fn gradient(&self, k: usize) -> f64 {
        self.vectors.gradient[k]
    }

    fn may_rise(&self, k: usize) -> bool {
        self.weights[k] < self.bounds[k].max(0.0)
    }

    fn may_fall(&self, k: usize) -> bool {
        self.weights[k] > self.bounds[k].min(0.0)
    }

    #[inline(always)]
    pub(super) fn set_masks(&mut self, k: usize) {
        self.vectors.rise_mask[k] = if self.may_rise(k) { 0.0 } else { BLOCKED };
        self.vectors.fall_mask[k] = if self.may_fall(k) { 0.0 } else { BLOCKED };
    }

    /// Each slot's gradient if its weight may rise, and if it may fall, or else ∓[`BLOCKED`].
    fn masked_gradients(&self) -> impl Iterator<Item = (f64, f64)> {
        let Vectors { gradient, rise_mask, fall_mask, .. } = &self.vectors;
        let masks = rise_mask.iter().zip(fall_mask.iter());
        gradient.iter().zip(masks).map(|(own, (rise, fall))| (own - rise, own + fall))
    }

    /// The highest gradient of a weight that may rise, and the lowest of one that may fall.
    /// The solution is optimal once the first does not exceed the second.
    fn extremes(&self) -> (f64, f64) {
        self.masked_gradients().fold((-BLOCKED, BLOCKED), |(top, bottom), (rise, fall)| {
            (if rise > top { rise } else { top }, if fall < bottom { fall } else { bottom })
        })
    }

    /// The largest violation of the optimality conditions, or the rounding error that may hide one.
    pub(super) fn gap(&self) -> f64 {
        let (top, bottom) = self.extremes();
        let largest = self.weights.iter().fold(0.0, |largest, weight| weight.abs().max(largest));
        let rounding = f64::EPSILON * largest * self.largest_diagonal;
        if all_finite(&self.vectors.gradient) {
            (top - bottom).max(rounding)
        } else {
            f64::INFINITY
        }
    }

    /// The mean gradient of the weights that are at no bound. If there are none, any bias between
    /// the extremes is optimal.
    pub(super) fn bias(&self) -> f64 {
        let free = (0..self.len()).filter(|&k| self.may_rise(k) && self.may_fall(k));
        let (count, sum) = free.fold((0.0, 0.0), |(n, sum), k| (n + 1.0, sum + self.gradient(k)));
        if count > 0.0 {
            return sum / count;
        }
        match self.extremes() {
            (top, BLOCKED) if top > -BLOCKED => top,
            (top, bottom) if top == -BLOCKED && bottom < BLOCKED => bottom,
            (top, bottom) => top.midpoint(bottom),
        }
    }

    /// Returns the number of steps taken.
    pub(super) fn solve(&mut self, limits: Limits) -> Result<u64> {
        let mut steps = 0;
        loop {
            limits.control.check()?;
            // Looking for the active set costs a few steps, so it is done only now and then.
            let most = (self.len() as u64 / 5).clamp(100, 1000).min(limits.steps - steps);
            let taken = vectorised!(|simd| self.take_steps(simd, most, limits.tolerance))?;
            steps += taken;
            if taken < most || steps == limits.steps {
                return Ok(steps);
            }
            steps += self.shrink(Limits { steps: limits.steps - steps, ..limits })?;
        }
    }

    /// Takes `most` steps, or fewer if the problem is then solved or rounding leaves none to take.
    #[inline(always)]
    fn take_steps<S: Simd>(&mut self, simd: S, most: u64, within: f64) -> Result<u64, OutOfMemory> {
        let least_curvature = LEAST_CURVATURE * self.largest_diagonal;
        let mut i = self.vectors.update(simd, [(0.0, &[]); 2]);
        for step in 0..most {
            if i >= self.len() || !self.may_rise(i) {
                return Ok(step);
            }
            self.rows.fetch(i)?;
            let (top, row) = (self.gradient(i), self.rows.get(i));
            let own = self.vectors.diagonal[self.rows.position(i)];
            let (j, bottom) = self.vectors.partner(simd, (top, row, own), least_curvature);
            let is_violated = top - bottom >= within;
            if !is_violated || j >= self.len() || !self.may_fall(j) {
                return Ok(step);
            }
            let position = self.rows.position(j);
            let curvature = own + self.vectors.diagonal[position] - 2.0 * row[position];
            let (ceiling, floor) = (self.bounds[i].max(0.0), self.bounds[j].min(0.0));
            let (room_above, room_below) = (ceiling - self.weights[i], self.weights[j] - floor);
            let length = (top - self.gradient(j)) / curvature.max(least_curvature);
            let length = length.min(room_above).min(room_below);
            let raised = if length == room_above { ceiling } else { self.weights[i] + length };
            let lowered = if length == room_below { floor } else { self.weights[j] - length };
            if !(raised > self.weights[i] || lowered < self.weights[j]) {
                return Ok(step);
            }
            i = self.set(simd, [(i, raised), (j, lowered)])?;
        }
        Ok(most)
    }

    /// Improves the weights that could now take part in a step, if they are few enough to gain by
    /// being on their own. Returns the number of steps taken.
    fn shrink(&mut self, limits: Limits) -> Result<u64> {
        if self.len() <= CACHED_VARIABLES {
            return Ok(0);
        }
        let (top, bottom) = self.extremes();
        let is_active = |(k, (rise, fall))| ((rise >= bottom) | (fall <= top)).then_some(k);
        let active = || (0..self.len()).zip(self.masked_gradients()).filter_map(is_active);
        if active().count() as f64 > MOST_ACTIVE_SHARE * self.len() as f64 {
            return Ok(0);
        }
        let active: Vec<usize> = active().collect();
        let pick = |values: &[f64]| active.iter().map(|&k| values[k]).collect::<Vec<_>>();
        let (rows, gradient) = (self.rows.select(&active), pick(&self.vectors.gradient));
        let mut part = Self::new(rows, pick(&self.weights), pick(&self.bounds), &gradient)?;
        let tolerance = limits.tolerance.max(SHRUNK_GAP_SHARE * (top - bottom));
        let steps = part.solve(Limits { tolerance, ..limits })?;
        let moved = active.iter().copied().zip(part.weights);
        let moved: Vec<_> = moved.filter(|&(k, weight)| weight != self.weights[k]).collect();
        for weights in moved.chunks(WEIGHTS_PER_CHECK) {
            limits.control.check()?;
            self.assign(weights)?;
        }
        Ok(steps)
    }

    /// Gives each of these slots its weight.
    pub(super) fn assign(&mut self, weights: &[(usize, f64)]) -> Result<(), OutOfMemory> {
        vectorised!(|simd| {
            for pair in weights.chunks(2) {
                self.set(simd, [pair[0], pair[pair.len() - 1]])?;
            }
            Ok(())
        })
    }

    /// Sets two weights, and returns the slot whose weight then gains most by rising.
    #[inline(always)]
    fn set<S: Simd>(&mut self, simd: S, pair: [(usize, f64); 2]) -> Result<usize, OutOfMemory> {
        let [(i, first), (j, second)] = pair;
        let first_change = first - std::mem::replace(&mut self.weights[i], first);
        let second_change = second - std::mem::replace(&mut self.weights[j], second);
        for k in [i, j] {
            self.set_masks(k);
            self.rows.fetch(k)?;
        }
        let changes = [(first_change, self.rows.get(i)), (second_change, self.rows.get(j))];
        Ok(self.vectors.update(simd, changes))
    }
}
