//! A fitted ridge regression.

use std::fmt;

use ndarray::{Array1, Array2, ArrayRef2, Axis};
use qkernel_linalg::product;
use qkernel_runtime::{Short, check};
use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure_no_overflow};
use crate::metrics::r_squared;
use crate::model::{Basis, Stored, model_methods};
use crate::targets::Targets;

/// A fitted [`Ridge`](super::Ridge).
#[derive(Clone)]
pub struct RidgeModel(Parts);

#[derive(Clone, Serialize, Deserialize)]
struct Parts {
    basis: Basis,
    weights: Array2<f64>,
    /// What is added to each output.
    offsets: Array1<f64>,
    ridge: f64,
    /// The ridge that was asked for, if `ridge` is above it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    raised_from: Option<f64>,
}

impl RidgeModel {
    pub(super) fn new(
        basis: Basis,
        weights: Array2<f64>,
        offsets: Array1<f64>,
        asked: f64,
        ridge: f64,
    ) -> Result<Self> {
        ensure_no_overflow("ridge regression", &weights)?;
        Ok(Self(Parts {
            basis,
            weights,
            offsets,
            ridge,
            raised_from: (ridge > asked).then_some(asked),
        }))
    }

    /// The prediction for each row.
    ///
    /// Fails if `x` is not finite or not as wide as the training rows, or with several outputs.
    pub fn predict(&self, x: &ArrayRef2<f64>) -> Result<Array1<f64>> {
        let (outputs, rule) =
            (self.0.offsets.len(), "1 for `predict`; `predict_columns` gives them all");
        check::require(outputs == 1, "the number of outputs", outputs, rule)?;
        Ok(self.predict_columns(x)?.remove_axis(Axis(1)))
    }

    /// The predictions for each row, with a column for each output.
    pub fn predict_columns(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        let Parts { basis, weights, offsets, .. } = &self.0;
        basis.evaluate(x, offsets.len(), &|block| Ok(product(block, weights) + offsets))
    }

    /// [R²](r_squared) on the rows of `x` and their targets.
    pub fn score<'a>(&self, x: &ArrayRef2<f64>, y: impl Into<Targets<'a>>) -> Result<f64> {
        r_squared(&y.into().for_rows(x.nrows())?, &self.predict_columns(x)?)
    }

    /// (K + λI)⁻¹y, with a row for each training row and a column for each output.
    pub fn weights(&self) -> &Array2<f64> {
        &self.0.weights
    }

    /// The λ of the fit. It is above the one that was set if [`Ridge::fit`](super::Ridge::fit) had
    /// to raise it.
    pub fn ridge(&self) -> f64 {
        self.0.ridge
    }

    /// The λ that was set, if the noise or the rounding in the Gram matrix called for a larger one.
    pub fn raised_from(&self) -> Option<f64> {
        self.0.raised_from
    }
}

model_methods!(RidgeModel);

impl Stored for Parts {
    const KIND: &str = "ridge";

    fn is_consistent(&self) -> bool {
        self.basis.is_consistent()
            && self.weights.dim() == (self.basis.kept.len(), self.offsets.len())
    }
}

impl fmt::Display for RidgeModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((rows, outputs), kernel) = (self.0.weights.dim(), self.kernel());
        let ridge = Short(self.0.ridge);
        write!(
            f,
            "ridge regression of {outputs} output(s) on {rows} rows; {kernel}; ridge {ridge}"
        )?;
        self.0.raised_from.map_or(Ok(()), |asked| {
            write!(f, ", raised from {} to outweigh the noise in the matrix", Short(asked))
        })
    }
}
