//! What regression is fitted to.

use std::fmt;

use ndarray::{
    Array1, Array2, ArrayBase, ArrayRef, ArrayRef1, ArrayRef2, Axis, CowArray, Data, Ix1, Ix2,
};
use qkernel_data::{Classes, DataError, Labels};
use qkernel_runtime::{check, ensure_fits};

use crate::error::Result;

/// Few tasks have more classes than this that are numbers.
const MANY_NUMBERED_CLASSES: usize = 20;

/// Regression targets. A vector, numeric [`Labels`], or a matrix with a column for each output
/// converts to it, so you need not name it.
#[derive(Clone)]
pub struct Targets<'a>(Source<'a>);

#[derive(Clone)]
enum Source<'a> {
    Array(ndarray::ArrayView2<'a, f64>),
    Labels(&'a Labels),
}

impl<'a> Targets<'a> {
    /// A row for each sample and a column for each output, all finite.
    pub(crate) fn checked(self) -> Result<CowArray<'a, f64, Ix2>> {
        let values = match self.0 {
            Source::Array(values) => values,
            Source::Labels(labels) => return Ok(labels.numbers()?.insert_axis(Axis(1)).into()),
        };
        check::at_least("the number of outputs", values.ncols(), 1)?;
        ensure_fits(8.0 * values.len() as f64, "a copy of the targets")?;
        if let Some((row, _, value)) = check::first_not_finite(&values) {
            return Err(DataError::LabelNotFinite { row, value }.into());
        }
        Ok(values.into())
    }

    /// A copy of them, stored by rows, for exactly `rows` samples.
    pub(crate) fn for_rows(self, rows: usize) -> Result<Array2<f64>> {
        let values = self.checked()?;
        ensure_labelled(rows, values.nrows())?;
        Ok(values.as_standard_layout().into_owned())
    }
}

/// Refuses no rows at all, or a number of labels that differs from theirs.
pub(crate) fn ensure_labelled(rows: usize, labels: usize) -> Result<()> {
    if rows != labels {
        return Err(DataError::LabelCount { rows, labels }.into());
    }
    Ok(check::at_least("the number of rows", rows, 1)?)
}

/// The mean of each column of `y` if `centre` is set, and otherwise zeros.
pub(crate) fn offsets(y: &ArrayRef2<f64>, centre: bool) -> Array1<f64> {
    y.mean_axis(Axis(0)).filter(|_| centre).unwrap_or_else(|| Array1::zeros(y.ncols()))
}

/// `y` over its largest size, so that its products neither overflow nor vanish.
pub(crate) fn at_unit_size(y: Array2<f64>) -> Array2<f64> {
    let largest = y.fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    y / largest
}

/// The mean squared error of predicting each column's mean.
pub(crate) fn target_variance(y: &ArrayRef2<f64>) -> f64 {
    y.var_axis(Axis(0), 0.0).mean().unwrap_or(0.0)
}

/// Whether numbers show two of the three signs of a regression's targets: fractions, many values,
/// and more values than half the rows.
pub(crate) fn are_targets(classes: &Classes) -> bool {
    let Labels::Numbers(values) = &classes.labels else { return false };
    let signs = [
        values.iter().any(|value| value.fract() != 0.0),
        values.len() > MANY_NUMBERED_CLASSES,
        2 * values.len() > classes.of_row.len(),
    ];
    values.len() > 2 && signs.into_iter().filter(|&sign| sign).count() >= 2
}

impl<'a> From<&'a ArrayRef<f64, Ix2>> for Targets<'a> {
    fn from(values: &'a ArrayRef2<f64>) -> Self {
        Self(Source::Array(values.view()))
    }
}

impl<'a> From<&'a ArrayRef<f64, Ix1>> for Targets<'a> {
    fn from(values: &'a ArrayRef1<f64>) -> Self {
        Self(Source::Array(values.view().insert_axis(Axis(1))))
    }
}

impl<'a, S: Data<Elem = f64>> From<&'a ArrayBase<S, Ix2>> for Targets<'a> {
    fn from(values: &'a ArrayBase<S, Ix2>) -> Self {
        Self::from(&**values)
    }
}

impl<'a, S: Data<Elem = f64>> From<&'a ArrayBase<S, Ix1>> for Targets<'a> {
    fn from(values: &'a ArrayBase<S, Ix1>) -> Self {
        Self::from(&**values)
    }
}

impl<'a> From<&'a [f64]> for Targets<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self(Source::Array(ndarray::aview1(values).insert_axis(Axis(1))))
    }
}

impl<'a, const N: usize> From<&'a [f64; N]> for Targets<'a> {
    fn from(values: &'a [f64; N]) -> Self {
        Self::from(values.as_slice())
    }
}

impl<'a> From<&'a Vec<f64>> for Targets<'a> {
    fn from(values: &'a Vec<f64>) -> Self {
        Self::from(values.as_slice())
    }
}

impl<'a> From<&'a Labels> for Targets<'a> {
    fn from(labels: &'a Labels) -> Self {
        Self(Source::Labels(labels))
    }
}

impl fmt::Debug for Targets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Targets").finish_non_exhaustive()
    }
}
