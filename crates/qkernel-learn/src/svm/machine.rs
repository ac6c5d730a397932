//! One machine for each pair of classes, and their votes.

use ndarray::{ArrayRef1, ArrayView2};

use crate::dual::{Convergence, Solver, Variable};
use crate::error::Result;

/// Two classes, of which a positive decision favours the second.
pub(super) type Pair = (usize, usize);

/// The rows of one class, each with the factor on its C.
pub(super) type Members = Vec<(usize, f64)>;

/// The fit of one pair of classes.
pub(super) struct Machine {
    /// Each support vector's row and weight αy.
    pub support: Vec<(usize, f64)>,
    pub bias: f64,
    pub convergence: Convergence,
}

/// Every pair of `classes` classes: (0, 1), (0, 2), …, (1, 2), …
pub(super) fn pairs(classes: usize) -> impl Iterator<Item = Pair> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

/// The solver that tells `first` from `second` at C = 1. Its variables are the `held_out` rows,
/// which only get decision values, and then the rows of the two classes.
pub(super) fn solver<'a>(
    gram: ArrayView2<'a, f64>,
    [first, second]: [&Members; 2],
    held_out: &[usize],
) -> Result<Solver<'a>> {
    let variable = |row, sign, bound| Variable { row, sign, linear: -1.0, bound, start: 0.0 };
    let held_out = held_out.iter().map(|&row| Variable { linear: 0.0, ..variable(row, 1.0, 0.0) });
    let first = first.iter().map(|&(row, weight)| variable(row, -1.0, weight));
    let second = second.iter().map(|&(row, weight)| variable(row, 1.0, weight));
    Solver::new(gram, &held_out.chain(first).chain(second).collect::<Vec<_>>())
}

/// Counts a machine's decision. With two classes it is kept whole, which the AUC needs.
pub(super) fn vote(votes: &mut [f64], (first, second): Pair, decision: f64) {
    match votes {
        [_, margin] => *margin = decision,
        _ => votes[if decision > 0.0 { second } else { first }] += 1.0,
    }
}

/// The first class that has the most votes.
pub(super) fn winner(votes: &ArrayRef1<f64>) -> usize {
    (1..votes.len()).fold(0, |best, class| if votes[class] > votes[best] { class } else { best })
}
