//! Filling missing values.

use ndarray::{Array1, Array2, ArrayRef2, Zip, azip};
use qkernel_runtime::check;
use serde::{Deserialize, Serialize};

use super::rows::{ensure_width, map_rows};
use crate::error::{DataError, Result};

/// Puts `values[j]` in place of each NaN in column j.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Filler {
    values: Vec<f64>,
}

impl Filler {
    pub fn means(x: &ArrayRef2<f64>) -> Result<Self> {
        let mut means = Array1::<f64>::zeros(x.ncols());
        let mut counts = means.clone();
        // A running mean is exact for a constant column, which so stays constant.
        for row in x.rows() {
            azip!((mean in &mut means, count in &mut counts, &value in row) if value.is_finite() {
                *count += 1.0;
                *mean += value / *count - *mean / *count;
            });
        }
        check::at_least("the number of columns", x.ncols(), 1)?;
        match counts.iter().position(|&count| count == 0.0) {
            Some(column) => Err(DataError::EmptyColumn { column }),
            None => Ok(Self { values: means.to_vec() }),
        }
    }

    pub fn apply(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        ensure_width(x, self.values.len())?;
        let filled = map_rows(x, x.ncols(), |chunk, filled| {
            let entries = Zip::from(filled).and(chunk).and_broadcast(&self.values);
            entries.for_each(|to, &value, &fill| *to = if value.is_nan() { fill } else { value });
        });
        // It is an infinity that is at fault, though a NaN may come first.
        let Err(DataError::Invalid(_)) = filled else { return filled };
        let infinities = x.mapv(|value| if value.is_nan() { 0.0 } else { value });
        check::finite("the data", &infinities)?;
        Err(DataError::Damaged("a value to fill with is not finite"))
    }
}
