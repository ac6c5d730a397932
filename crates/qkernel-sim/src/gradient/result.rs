//! The derivatives, on their way and as the caller gets them.

use std::fmt;

use ndarray::{Array1, Array2, ArrayRef2, Axis, Zip, s};
use qkernel_runtime::{Short, debug_as_display};

use super::settings::{GradientMethod, Variables};
use crate::error::{Result, SimError};

/// The side of the squares in which a matrix is transposed, so that they stay in cache.
const TRANSPOSED_SIDE: usize = 64;

/// Gives the derivatives of a loss by the entries of a matrix. It is called once.
pub(super) type Loss<'a> = &'a mut dyn FnMut(&Array2<f64>) -> Result<Array2<f64>>;

/// G + Gᵀ, which weighs the change of row i's state in each entry (i, j).
pub(super) fn symmetrised(mut slopes: Array2<f64>) -> Array2<f64> {
    for start in (0..slopes.nrows()).step_by(TRANSPOSED_SIDE) {
        let end = slopes.nrows().min(start + TRANSPOSED_SIDE);
        let (mut left, above) =
            slopes.multi_slice_mut((s![start..end, ..start], s![..start, start..end]));
        Zip::from(left.view_mut().reversed_axes())
            .and(above)
            .for_each(|a, b| (*a, *b) = (*a + *b, *a + *b));
        let square = slopes.slice(s![start..end, start..end]).t().to_owned();
        slopes.slice_mut(s![start..end, start..end]).scaled_add(1.0, &square);
    }
    slopes
}

/// The derivatives by each parameter and by each feature's factor, or by as many as were wanted.
pub(super) struct Slopes {
    pub parameters: Array1<f64>,
    pub factors: Array1<f64>,
}

impl Slopes {
    /// From the derivatives `by_row` by each uᵢⱼ = `bandwidth`·fⱼ·xᵢⱼ.
    pub fn new(
        parameters: Array1<f64>,
        mut by_row: Array2<f64>,
        bandwidth: f64,
        x: &ArrayRef2<f64>,
    ) -> Self {
        // A value of 0 does not move, however steep a formula is there.
        by_row.zip_mut_with(x, |slope, &x| {
            *slope = if bandwidth * x == 0.0 { 0.0 } else { *slope * bandwidth * x }
        });
        Self { parameters, factors: by_row.sum_axis(Axis(0)) }
    }
}

/// A loss and its derivatives. Those that were not asked for are empty.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Gradient {
    /// The loss L.
    pub loss: f64,
    /// ∂L/∂θₖ for each parameter.
    pub parameters: Array1<f64>,
    /// ∂L/∂fⱼ for the factor of each feature, where uⱼ = c·fⱼ·xⱼ.
    pub feature_bandwidths: Array1<f64>,
    /// How they were found.
    pub method: GradientMethod,
}

impl Gradient {
    pub(super) fn new(
        loss: f64,
        slopes: Slopes,
        variables: Variables,
        method: GradientMethod,
    ) -> Result<Self> {
        let checked = |wanted: bool, slopes: Array1<f64>, name| match slopes
            .iter()
            .position(|s| !s.is_finite())
        {
            _ if !wanted => Ok(Array1::zeros(0)),
            None => Ok(slopes),
            Some(index) => Err(SimError::Unsupported(format!(
                "the derivative by {name} {index} is {}, as a formula is infinitely steep on \
                these rows; acos is at ±1, and sqrt at 0",
                slopes[index]
            ))),
        };
        Ok(Self {
            loss,
            parameters: checked(variables.has_parameters(), slopes.parameters, "parameter")?,
            feature_bandwidths: checked(
                variables.has_bandwidths(),
                slopes.factors,
                "the bandwidth of feature",
            )?,
            method,
        })
    }
}

impl fmt::Display for Gradient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (parameters, features) = (self.parameters.len(), self.feature_bandwidths.len());
        let (loss, method) = (Short(self.loss), self.method);
        write!(
            f,
            "loss {loss}, with derivatives by {parameters} parameters and {features} bandwidths ({method})"
        )
    }
}

debug_as_display!(Gradient);
