//! The matrix and the labels that a target was estimated from.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayRef2, Axis};

use crate::error::Result;
use crate::matrix::ROUNDING;
use crate::{Resolution, SpectraError, Target};

/// A Gram matrix with its eigenvalues. Clones share their numbers.
#[derive(Clone, PartialEq)]
pub struct Diagonalised {
    /// The lower triangle, stored by columns.
    pub lower: Arc<Array2<f64>>,
    /// Those of the matrix itself, falling, as the solver gave them.
    pub values: Arc<[f64]>,
}

/// What the row-wise learning curve needs beyond a target's levels.
#[derive(PartialEq)]
pub struct Sample {
    /// The Gram matrix.
    pub gram: Diagonalised,
    /// A row for each of its rows, and a column for each output.
    pub labels: Array2<f64>,
}

impl Diagonalised {
    /// How small a ridge the matrix can resolve.
    pub fn resolution(&self) -> Resolution {
        Resolution::of(&self.values)
    }

    /// The eigenvalues, with those that are 0 but for rounding set to 0.
    pub(crate) fn semidefinite_values(&self) -> Result<Array1<f64>> {
        let mut values = self.values.to_vec();
        round_to_semidefinite(&mut values)?;
        Ok(values.into())
    }

    /// The target of `labels`, whose `weights` have a row for each eigenvalue.
    pub(crate) fn target(&self, labels: &ArrayRef2<f64>, weights: &Array2<f64>) -> Result<Target> {
        let eigenvalues = self.semidefinite_values()? / self.values.len() as f64;
        let target = Target::sampled(&eigenvalues, &weights.pow2().sum_axis(Axis(1)))?;
        Ok(target.with_sample(Sample { gram: self.clone(), labels: labels.to_owned() }))
    }
}

/// Sets the falling eigenvalues that are rounding noise to 0, and refuses any below that.
pub(crate) fn round_to_semidefinite(values: &mut [f64]) -> Result<()> {
    let (largest, smallest) = (values[0], values[values.len() - 1]);
    if smallest < -ROUNDING * largest {
        return Err(SpectraError::NotSemidefinite { eigenvalue: smallest });
    }
    let rounding = Resolution::of(values).rounding();
    values.iter_mut().filter(|value| **value <= rounding).for_each(|value| *value = 0.0);
    Ok(())
}
