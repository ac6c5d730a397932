//! Scaling each column on its own.

use ndarray::{Array1, Array2, ArrayRef2, Zip, aview1};
use serde::{Deserialize, Serialize};

use super::summary::Summary;
use super::{ensure_shape, finite_result};
use crate::error::{DataError, Result};

/// Maps column j to (x − `origin[j]`)/`unit[j]` + `offset`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Scaler {
    origin: Vec<f64>,
    unit: Vec<f64>,
    offset: f64,
}

impl Scaler {
    pub fn standard(x: &ArrayRef2<f64>) -> Result<Self> {
        let summary = Summary::of(x)?;
        let spans = summary.spans();
        // Deviations are squared in units of the span, where they neither overflow nor underflow.
        let per_span = spans.mapv(|span| if span > 0.0 { span.recip() } else { 0.0 });
        let mut squares = Array1::<f64>::zeros(x.ncols());
        for row in x.rows() {
            Zip::from(&mut squares)
                .and(row)
                .and(&summary.mean)
                .and(&per_span)
                .for_each(|sum, value, mean, per_span| *sum += ((value - mean) * per_span).powi(2));
        }
        let deviations = (squares / x.nrows() as f64).sqrt() * spans;
        Ok(Self::new(summary.mean, deviations, 0.0))
    }

    pub fn range(x: &ArrayRef2<f64>, low: f64, high: f64) -> Result<Self> {
        if !(low < high && (high - low).is_finite()) {
            let range = format!("[{low:?}, {high:?}]");
            return Err(DataError::invalid("the range", range, "finite, with the lower end first"));
        }
        let summary = Summary::of(x)?;
        let units = summary.spans() / (high - low);
        match units.iter().position(|unit| !unit.is_finite()) {
            Some(column) => Err(DataError::Overflow { column }),
            None => Ok(Self::new(summary.least, units, low)),
        }
    }

    fn new(origin: Array1<f64>, units: Array1<f64>, offset: f64) -> Self {
        let unit = units.iter().map(|&unit| if unit > 0.0 { unit } else { 1.0 }).collect();
        Self { origin: origin.to_vec(), unit, offset }
    }

    pub fn apply(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        let Self { origin, unit, offset } = self;
        let finite = origin.iter().chain(unit).chain([offset]).all(|value| value.is_finite());
        if origin.len() != unit.len() || !finite || unit.iter().any(|&unit| unit <= 0.0) {
            return Err(DataError::Damaged("a scaler lacks an origin or a positive unit"));
        }
        ensure_shape(x, origin.len(), origin.len())?;
        let columns = Zip::from(x).and_broadcast(aview1(origin)).and_broadcast(aview1(unit));
        finite_result(columns.map_collect(|x, origin, unit| (x - origin) / unit + offset), x)
    }
}
