//! A cheap look at a kernel through a few rows and their nearest neighbours.

use ndarray::{Array2, ArrayRef2, Axis};

use crate::statistics::{quantile, squared_distance};

const ANCHORS: usize = 12;

/// Rows that are less alike than this tell nothing of each other.
const UNLIKE: f64 = 0.05;

/// While a kernel is nearly linear, each bandwidth makes rows at least four times less alike.
const LEVEL: f64 = 1.5;

pub(super) struct Probe {
    /// The anchors, and then the nearest row to each that differs from it.
    rows: Array2<f64>,
}

/// Similarities k(x, x′)/√(k(x, x)k(x′, x′)) in a small sample.
#[derive(Clone, Copy)]
pub(super) struct Look {
    /// 1 less the median similarity of two rows.
    pub spread: f64,
    /// The median similarity of a row to its nearest neighbour.
    neighbours: f64,
    /// Its upper quartile.
    close_neighbours: f64,
}

impl Probe {
    /// Random pairs would not do: with few features they differ long before neighbours do.
    pub(super) fn new(x: &ArrayRef2<f64>) -> Self {
        let count = x.nrows().min(ANCHORS);
        let mut rows: Vec<usize> = (0..count).map(|k| k * x.nrows() / count).collect();
        for k in 0..count {
            let anchor = x.row(rows[k]);
            let distances = x.outer_iter().map(|row| squared_distance(row, anchor));
            let others = distances.enumerate().filter(|&(_, distance)| distance > 0.0);
            rows.push(others.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(rows[k], |(row, _)| row));
        }
        Self { rows: x.select(Axis(0), &rows) }
    }

    pub(super) fn rows(&self) -> &Array2<f64> {
        &self.rows
    }
}

impl Look {
    /// What the Gram matrix of a probe's rows shows.
    pub(super) fn of(gram: &ArrayRef2<f64>) -> Self {
        let similarity = |i: usize, j: usize| {
            let norm = gram[[i, i]].sqrt() * gram[[j, j]].sqrt();
            if norm > 0.0 { gram[[i, j]] / norm } else { 1.0 }
        };
        let count = gram.nrows() / 2;
        let pairs = (0..count).flat_map(|i| (0..i).map(move |j| similarity(i, j)));
        // Equal rows say nothing about the bandwidth.
        let pairs: Vec<f64> = pairs.filter(|&similarity| similarity < 1.0 - 1e-14).collect();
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
        1.0 - self.neighbours < LEVEL * (1.0 - before.neighbours)
    }

    /// Whether hardly any row resembles any other, so that nothing can be learnt.
    pub(super) fn is_identity(self) -> bool {
        self.close_neighbours < UNLIKE
    }
}
