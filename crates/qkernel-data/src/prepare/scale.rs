//! Scaling each column on its own.

use ndarray::{Array1, Array2, ArrayRef2, Zip, azip};
use qkernel_runtime::check;
use serde::{Deserialize, Serialize};

use super::rows::{ensure_width, map_rows};
use super::summary::Summary;
use crate::error::{DataError, Result};

/// Maps column j to (x − `origin[j]`)/`unit[j]` + `offset`, and then into the range to `clip` to.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Scaler {
    origin: Vec<f64>,
    unit: Vec<f64>,
    offset: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    clip: Option<[f64; 2]>,
}

impl Scaler {
    pub fn standard(x: &ArrayRef2<f64>) -> Result<Self> {
        let Summary { mean, spans, .. } = Summary::of(x)?;
        // Deviations are squared in units of the span, where they neither overflow nor underflow.
        let per_span = spans.mapv(|span| if span > 0.0 { span.recip() } else { 0.0 });
        let mut squares = Array1::<f64>::zeros(x.ncols());
        for row in x.rows() {
            azip!((sum in &mut squares, value in row, mean in &mean, per_span in &per_span) {
                *sum += ((value - mean) * per_span).powi(2);
            });
        }
        let rows = x.nrows() as f64;
        let mut deviations = (squares / rows).sqrt() * spans;
        // As in scikit-learn, a deviation that summing the column could cause counts as none.
        deviations.zip_mut_with(&mean, |deviation, mean| {
            if *deviation <= rows * f64::EPSILON * mean.abs() {
                *deviation = 0.0;
            }
        });
        Ok(Self::new(mean, deviations, 0.0))
    }

    pub fn range(x: &ArrayRef2<f64>, low: f64, high: f64) -> Result<Self> {
        let is_range = low < high && (high - low).is_finite();
        check::require(is_range, "the range", [low, high], "finite, with the lower end first")?;
        let summary = Summary::of(x)?;
        let units = summary.spans / (high - low);
        match units.iter().position(|unit| !unit.is_finite()) {
            Some(column) => Err(DataError::Overflow { column }),
            None => Ok(Self::new(summary.least, units, low)),
        }
    }

    pub fn clipped(self, low: f64, high: f64) -> Self {
        Self { clip: Some([low, high]), ..self }
    }

    pub fn weights(x: &ArrayRef2<f64>, weights: &[f64]) -> Result<Self> {
        check::same_count("weights, one for each column", x.ncols(), weights.len())?;
        for &weight in weights {
            check::require(
                weight > 0.0 && weight.is_normal(),
                "a weight",
                weight,
                "finite and above 0",
            )?;
        }
        check::finite("the data", x)?;
        Ok(Self::new(
            Array1::zeros(x.ncols()),
            weights.iter().map(|weight| weight.recip()).collect(),
            0.0,
        ))
    }

    fn new(origin: Array1<f64>, units: Array1<f64>, offset: f64) -> Self {
        let unit = units.iter().map(|&unit| if unit > 0.0 { unit } else { 1.0 }).collect();
        Self { origin: origin.to_vec(), unit, offset, clip: None }
    }

    pub fn apply(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        let Self { origin, unit, offset, clip } = self;
        let finite = origin.iter().chain(unit).chain([offset]).all(|value| value.is_finite());
        let positive = !unit.is_empty() && unit.iter().all(|&unit| unit > 0.0);
        if !finite || !positive || origin.len() != unit.len() {
            return Err(DataError::Damaged("a scaler lacks an origin or a positive unit"));
        }
        ensure_width(x, origin.len())?;
        map_rows(x, x.ncols(), |chunk, mut scaled| {
            let entries =
                Zip::from(&mut scaled).and(chunk).and_broadcast(origin).and_broadcast(unit);
            entries.for_each(|to, value, origin, unit| *to = (value - origin) / unit + offset);
            if let &Some([low, high]) = clip {
                // What is not finite stays so, to be refused.
                scaled.mapv_inplace(|value| {
                    if value.is_finite() { value.max(low).min(high) } else { value }
                });
            }
        })
    }
}
