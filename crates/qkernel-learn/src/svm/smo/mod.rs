//! Sequential minimal optimisation of a two-class SVM on a dense Gram matrix.
//!
//! With signed weights βᵢ = yᵢαᵢ, the dual problem is to maximise yᵀβ − ½βᵀKβ subject to Σβᵢ = 0,
//! each βᵢ lying between 0 and yᵢCᵢ. A step raises one weight and lowers another. Once most weights
//! have settled at a bound, the rest form a smaller problem of the same kind, whose rows are
//! gathered so that they stay in cache, and which is solved in the same way.

mod passes;
mod rows;

use ndarray::ArrayView2;
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::{Control, Stopped};

use passes::{Aligned, BARRED, Slopes};
use rows::Rows;

/// A problem of no more rows than this already fits in cache.
const SMALL: usize = 128;

/// The largest share of its rows that a problem hands to a smaller one.
const WORTH_GATHERING: f64 = 0.4;

/// A smaller problem may prove ill chosen, so it is reviewed when its gap has shrunk by this factor.
const REVIEW: f64 = 0.03;

/// Pairs that are flatter than this share of the largest diagonal entry count as this curved.
const LEAST_CURVATURE: f64 = 1e-12;

/// When to stop.
#[derive(Clone, Copy)]
pub(super) struct Limits<'a> {
    pub tolerance: f64,
    pub steps: u64,
    pub control: &'a Control,
}

/// How a solve ended.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outcome {
    pub steps: u64,
    /// The largest violation of the optimality conditions, or the rounding error that may hide one.
    pub gap: f64,
    pub bias: f64,
}

/// One problem, solved for one C after another, each from the solution before it.
pub(super) struct Solver<'a> {
    problem: Problem<'a>,
    /// yᵢCᵢ/C for each row.
    shares: Vec<f64>,
    c: f64,
}

impl<'a> Solver<'a> {
    /// `shares` pairs rows of `gram`, in rising order, with their class weights, negated for the
    /// first class. A row of weight 0 takes no part in the fit, but gets a decision value.
    pub(super) fn new(gram: ArrayView2<'a, f64>, shares: &[(usize, f64)]) -> Self {
        let (members, shares) = if 2 * shares.len() > gram.nrows() {
            // Reading past the few rows of other classes is cheaper than gathering.
            let mut all = vec![0.0; gram.nrows()];
            shares.iter().for_each(|&(row, share)| all[row] = share);
            ((0..gram.nrows()).collect(), all)
        } else {
            shares.iter().copied().unzip()
        };
        let gradient = Aligned::collect(shares.iter().map(|&share| sign(share)));
        let zeros = vec![0.0; shares.len()];
        let problem = Problem::new(Rows::new(gram, members), zeros.clone(), zeros, gradient);
        Self { problem, shares, c: 0.0 }
    }

    pub(super) fn solve(&mut self, c: f64, limits: Limits) -> Result<Outcome, Stopped> {
        self.move_bounds(c);
        let problem = &mut self.problem;
        let steps = problem.solve(limits)?;
        let (top, bottom) = problem.extremes();
        let largest = problem.weights.iter().fold(0.0, |largest, weight| weight.abs().max(largest));
        let rounding = f64::EPSILON * largest * problem.scale;
        let free = (0..problem.len()).filter(|&k| problem.may_rise(k) && problem.may_fall(k));
        let (count, sum) = free.fold((0.0, 0.0), |(n, sum), k| (n + 1.0, sum + problem.slope(k)));
        let bias = if count > 0.0 { sum / count } else { top.midpoint(bottom) };
        let overflowed = !problem.slopes.gradient.iter().all(|slope| slope.is_finite());
        let gap = if overflowed { f64::INFINITY } else { (top - bottom).max(rounding) };
        Ok(Outcome { steps, gap, bias })
    }

    /// Stretches the solution with the bounds, so that a weight at its bound stays there.
    fn move_bounds(&mut self, c: f64) {
        let problem = &mut self.problem;
        let held = |k: usize| problem.weights[k] != 0.0 && problem.weights[k] == problem.bounds[k];
        let stretch = self.c > 0.0 && (c < self.c || (0..problem.len()).any(held));
        for (k, &share) in self.shares.iter().enumerate() {
            if stretch && share != 0.0 {
                problem.weights[k] = problem.weights[k] / problem.bounds[k] * (c * share);
            }
            if stretch {
                let output = sign(share) - problem.slope(k);
                problem.slopes.gradient[k] = sign(share) - c / self.c * output;
            }
            problem.bounds[k] = c * share;
            problem.set_bars(k);
        }
        self.c = c;
    }

    /// Each support vector's row and weight.
    pub(super) fn support(&self) -> impl Iterator<Item = (usize, f64)> {
        let rows = self.problem.rows.members().iter().copied();
        rows.zip(self.problem.weights.iter().copied()).filter(|&(_, weight)| weight != 0.0)
    }

    /// (Kβ)ᵢ for each of `rows`, which rise and were given a weight of 0.
    pub(super) fn outputs(&self, rows: &[usize]) -> impl Iterator<Item = (usize, f64)> {
        let mut members =
            self.problem.rows.members().iter().zip(self.problem.slopes.gradient.iter());
        rows.iter().filter_map(move |row| {
            members.find(|(member, _)| *member == row).map(|(_, slope)| (*row, -slope))
        })
    }
}

fn sign(share: f64) -> f64 {
    if share == 0.0 { 0.0 } else { share.signum() }
}

struct Problem<'a> {
    rows: Rows<'a>,
    weights: Vec<f64>,
    /// Each weight lies between 0 and its bound.
    bounds: Vec<f64>,
    slopes: Slopes,
    /// The largest diagonal entry.
    scale: f64,
}

impl<'a> Problem<'a> {
    fn new(rows: Rows<'a>, weights: Vec<f64>, bounds: Vec<f64>, gradient: Aligned) -> Self {
        let bars = || Aligned::filled(weights.len(), BARRED);
        let diagonal = rows.diagonal();
        let scale = diagonal.iter().fold(1e-250, |scale, entry| entry.abs().max(scale));
        let slopes = Slopes { gradient, rise_bar: bars(), fall_bar: bars(), diagonal };
        let mut problem = Self { rows, weights, bounds, slopes, scale };
        (0..problem.len()).for_each(|k| problem.set_bars(k));
        problem
    }

    fn len(&self) -> usize {
        self.weights.len()
    }

    fn slope(&self, k: usize) -> f64 {
        self.slopes.gradient[k]
    }

    fn may_rise(&self, k: usize) -> bool {
        self.weights[k] < self.bounds[k].max(0.0)
    }

    fn may_fall(&self, k: usize) -> bool {
        self.weights[k] > self.bounds[k].min(0.0)
    }

    #[inline(always)]
    fn set_bars(&mut self, k: usize) {
        self.slopes.rise_bar[k] = if self.may_rise(k) { 0.0 } else { BARRED };
        self.slopes.fall_bar[k] = if self.may_fall(k) { 0.0 } else { BARRED };
    }

    /// The highest slope of a weight that may rise, and the lowest of one that may fall.
    /// The solution is optimal once the first does not exceed the second.
    fn extremes(&self) -> (f64, f64) {
        let Slopes { gradient, rise_bar, fall_bar, .. } = &self.slopes;
        let rows = gradient.iter().zip(rise_bar.iter().zip(fall_bar.iter()));
        rows.fold((-BARRED, BARRED), |(top, bottom), (slope, (rise_bar, fall_bar))| {
            let (rising, falling) = (slope - rise_bar, slope + fall_bar);
            (
                if rising > top { rising } else { top },
                if falling < bottom { falling } else { bottom },
            )
        })
    }

    /// Returns the number of steps taken.
    fn solve(&mut self, limits: Limits) -> Result<u64, Stopped> {
        let mut steps = 0;
        loop {
            limits.control.check()?;
            let most = (self.len() as u64 / 5).clamp(100, 1000).min(limits.steps - steps);
            let burst = Burst { problem: self, most, tolerance: limits.tolerance };
            let taken = Arch::new().dispatch(burst);
            steps += taken;
            if taken < most || steps == limits.steps {
                return Ok(steps);
            }
            steps += self.solve_unsettled(Limits { steps: limits.steps - steps, ..limits })?;
        }
    }

    /// Improves the weights that could now take part in a step, if they are few enough to gain by
    /// being on their own.
    fn solve_unsettled(&mut self, limits: Limits) -> Result<u64, Stopped> {
        if self.len() <= SMALL {
            return Ok(0);
        }
        let (top, bottom) = self.extremes();
        let Slopes { gradient, rise_bar, fall_bar, .. } = &self.slopes;
        let could_move =
            |&k: &usize| (gradient[k] - rise_bar[k] >= bottom) | (gradient[k] + fall_bar[k] <= top);
        if (0..self.len()).filter(could_move).count() as f64 > WORTH_GATHERING * self.len() as f64 {
            return Ok(0);
        }
        let unsettled: Vec<usize> = (0..self.len()).filter(could_move).collect();
        let pick = |values: &[f64]| unsettled.iter().map(|&k| values[k]).collect();
        let mut part = Problem::new(
            self.rows.select(&unsettled),
            pick(&self.weights),
            pick(&self.bounds),
            Aligned::collect(unsettled.iter().map(|&k| gradient[k])),
        );
        let tolerance = limits.tolerance.max(REVIEW * (top - bottom));
        let steps = part.solve(Limits { tolerance, ..limits })?;
        let moved = unsettled.iter().copied().zip(part.weights);
        let moved: Vec<_> = moved.filter(|&(k, weight)| weight != self.weights[k]).collect();
        for moves in moved.chunks(256) {
            limits.control.check()?;
            Arch::new().dispatch(Moves { problem: self, moves });
        }
        Ok(steps)
    }

    /// Sets two weights, and returns the row whose weight then gains most by rising.
    #[inline(always)]
    fn set<S: Simd>(&mut self, simd: S, [(i, first), (j, second)]: [(usize, f64); 2]) -> usize {
        let first_change = first - std::mem::replace(&mut self.weights[i], first);
        let second_change = second - std::mem::replace(&mut self.weights[j], second);
        for k in [i, j] {
            self.set_bars(k);
            self.rows.fetch(k);
        }
        let changes = [(first_change, self.rows.get(i)), (second_change, self.rows.get(j))];
        self.slopes.update(simd, changes)
    }
}

/// Takes `most` steps, or fewer if the problem is then solved or rounding leaves no step to take.
struct Burst<'a, 'b> {
    problem: &'a mut Problem<'b>,
    most: u64,
    tolerance: f64,
}

impl WithSimd for Burst<'_, '_> {
    type Output = u64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> u64 {
        let Self { problem, most, tolerance } = self;
        let least_curvature = LEAST_CURVATURE * problem.scale;
        let mut i = problem.slopes.update(simd, [(0.0, &[]); 2]);
        for step in 0..most {
            if i >= problem.len() || !problem.may_rise(i) {
                return step;
            }
            problem.rows.fetch(i);
            let row = problem.rows.get(i);
            let (j, bottom) = problem.slopes.partner(simd, (i, row), least_curvature);
            let violated = problem.slope(i) - bottom >= tolerance;
            if !violated || j >= problem.len() || !problem.may_fall(j) {
                return step;
            }
            let curvature = problem.slopes.diagonal[i] + problem.slopes.diagonal[j] - 2.0 * row[j];
            let (ceiling, floor) = (problem.bounds[i].max(0.0), problem.bounds[j].min(0.0));
            let (room_above, room_below) =
                (ceiling - problem.weights[i], problem.weights[j] - floor);
            let length = (problem.slope(i) - problem.slope(j)) / curvature.max(least_curvature);
            let length = length.min(room_above).min(room_below);
            let raised = if length == room_above { ceiling } else { problem.weights[i] + length };
            let lowered = if length == room_below { floor } else { problem.weights[j] - length };
            if !(raised > problem.weights[i] || lowered < problem.weights[j]) {
                return step;
            }
            i = problem.set(simd, [(i, raised), (j, lowered)]);
        }
        most
    }
}

/// Takes over the weights that a smaller problem has changed.
struct Moves<'a, 'b> {
    problem: &'a mut Problem<'b>,
    moves: &'a [(usize, f64)],
}

impl WithSimd for Moves<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for pair in self.moves.chunks(2) {
            self.problem.set(simd, [pair[0], pair[pair.len() - 1]]);
        }
    }
}
