//! A pilot sample: a few rows and their nearest neighbours, on which a kernel is cheap to judge.

use ndarray::{Array2, ArrayRef2, Axis};

use crate::statistics::{quantile, squared_distance};

/// How many rows the sample has before their neighbours are added.
const PILOT_ROWS: usize = 12;

/// The error that the sample's similarities may have.
pub(super) const TOLERANCE: f64 = 1e-6;

/// Rows that are less similar than this tell nothing of each other.
const UNRELATED_BELOW: f64 = 0.05;

/// Rows that are more similar than this are equal but for rounding, and say nothing of a bandwidth.
const EQUAL_FROM: f64 = 1.0 - 1e-14;

/// A kernel has levelled off if a step of the bandwidth makes neighbours differ less than this many
/// times as much. While it is nearly linear, the factor is at least 4.
const LEVEL_GROWTH: f64 = 1.5;

/// Evenly spaced rows, and then the nearest row to each that differs from it.
///
/// Random pairs would not do: with few features they differ long before neighbours do.
pub(super) fn sample(x: &ArrayRef2<f64>) -> Array2<f64> {
    let count = x.nrows().min(PILOT_ROWS);
    let mut rows: Vec<usize> = (0..count).map(|k| k * x.nrows() / count).collect();
    for k in 0..count {
        let own = x.row(rows[k]);
        let distances = x.outer_iter().map(|row| squared_distance(row, own));
        let others = distances.enumerate().filter(|&(_, distance)| distance > 0.0);
        rows.push(others.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(rows[k], |(row, _)| row));
    }
    x.select(Axis(0), &rows)
}

/// Statistics of the cosine similarities k(x, x′)/√(k(x, x)k(x′, x′)) in a pilot sample.
#[derive(Clone, Copy)]
pub(super) struct Similarities {
    /// 1 less the median similarity of two rows.
    pub spread: f64,
    /// The median similarity of a row to its nearest neighbour.
    neighbours: f64,
    /// Its upper quartile.
    close_neighbours: f64,
}

impl Similarities {
    /// What the Gram matrix of a [`sample`] shows.
    pub(super) fn of(gram: &ArrayRef2<f64>) -> Self {
        let similarity = |i: usize, j: usize| {
            let norm = gram[[i, i]].sqrt() * gram[[j, j]].sqrt();
            if norm > 0.0 { gram[[i, j]] / norm } else { 1.0 }
        };
        let count = gram.nrows() / 2;
        let pairs = (0..count).flat_map(|i| (0..i).map(move |j| similarity(i, j)));
        let pairs: Vec<f64> = pairs.filter(|&similarity| similarity < EQUAL_FROM).collect();
        let neighbours: Vec<f64> = (0..count).map(|i| similarity(i, count + i)).collect();
        Self {
            spread: 1.0 - quantile(pairs, 0.5).unwrap_or(1.0),
            neighbours: quantile(neighbours.clone(), 0.5).unwrap_or(1.0),
            close_neighbours: quantile(neighbours, 0.75).unwrap_or(1.0),
        }
    }

    /// Whether neighbours are about as alike as at the smaller bandwidth `before`. Kernels of few
    /// qubits, and polynomials, level off like this and never become the identity.
    pub(super) fn is_level_with(self, before: Self) -> bool {
        1.0 - self.neighbours < LEVEL_GROWTH * (1.0 - before.neighbours)
    }

    /// Whether hardly any row resembles any other, so that nothing can be learnt.
    pub(super) fn is_identity(self) -> bool {
        self.close_neighbours < UNRELATED_BELOW
    }
}
