//! Preprocessing once it is fitted to training rows.

use std::fmt;

use ndarray::{Array2, ArrayRef2};
use serde::{Deserialize, Serialize};

use super::rows::{ensure_width, map_rows};
use super::{Filler, Pca, Scaler};
use crate::error::{DataError, Result};

/// A [`Preprocessing`](super::Preprocessing) that has been fitted to training rows.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Preprocessor {
    pub(super) inputs: usize,
    pub(super) steps: Vec<Fitted>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fitted {
    Fill(Filler),
    Scale(Scaler),
    Pca(Pca),
}

impl Fitted {
    pub(super) fn apply(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        match self {
            Self::Fill(filler) => filler.apply(x),
            Self::Scale(scaler) => scaler.apply(x),
            Self::Pca(pca) => pca.apply(x),
        }
    }
}

impl Preprocessor {
    /// How many columns it takes.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// How many columns it gives.
    pub fn outputs(&self) -> usize {
        self.pca().map_or(self.inputs, |pca| pca.components().nrows())
    }

    /// Its last PCA step, if it has one.
    pub fn pca(&self) -> Option<&Pca> {
        self.steps.iter().rev().find_map(|step| match step {
            Fitted::Pca(pca) => Some(pca),
            Fitted::Fill(_) | Fitted::Scale(_) => None,
        })
    }

    /// The prepared rows.
    ///
    /// Fails if `x` has another width than the training rows, holds an infinity or a NaN that is
    /// not to be filled, or if the preprocessor was loaded from a damaged file.
    pub fn apply(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        ensure_width(x, self.inputs)?;
        let Some((first, rest)) = self.steps.split_first() else {
            return map_rows(x, self.inputs, |chunk, mut copy| copy.assign(&chunk));
        };
        rest.iter().try_fold(first.apply(x)?, |rows, step| step.apply(&rows))
    }

    /// Checks that a deserialised preprocessor is consistent, without waiting for its first use.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<()> {
        let no_rows = Array2::zeros((0, self.inputs.min(isize::MAX as usize)));
        match self.apply(&no_rows) {
            Err(DataError::Width { .. }) => Err(DataError::Damaged("its steps differ in width")),
            other => other.map(drop),
        }
    }
}

impl fmt::Display for Preprocessor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (steps, inputs, outputs) = (self.steps.len(), self.inputs, self.outputs());
        write!(f, "{steps} step(s) from {inputs} columns to {outputs}")
    }
}

impl fmt::Debug for Preprocessor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Preprocessor({self})")
    }
}
