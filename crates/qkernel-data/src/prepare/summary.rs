//! The mean and the range of each column.

use ndarray::{Array1, ArrayRef2, Axis, Zip, azip};
use qkernel_runtime::{check, ensure_fits};

use crate::error::{DataError, Result};

/// A column whose values lie within this many roundings of each other is constant.
const ROUNDINGS: f64 = 128.0;

/// So is a column of a narrower range than this, whose reciprocal could overflow.
const LEAST_SPAN: f64 = 1e-300;

pub(super) struct Summary {
    /// It is exact for a constant column.
    pub mean: Array1<f64>,
    pub least: Array1<f64>,
    /// The width of each column's range, or 0 if its values differ only by rounding.
    pub spans: Array1<f64>,
}

impl Summary {
    /// Fails unless `x` has values, all finite.
    pub fn of(x: &ArrayRef2<f64>) -> Result<Self> {
        let (rows, columns) = x.dim();
        let shape = format_args!("{rows} × {columns}");
        check::require(!x.is_empty(), "the shape of the training rows", shape, "at least 1 × 1")?;
        ensure_fits(8.0 * x.len() as f64, format_args!("preprocessing {rows} × {columns} values"))?;
        // Differences from the first row lose less to rounding in a sum than the values would.
        let (first, mut offsets) = (x.row(0), Array1::<f64>::zeros(columns));
        for row in x.rows() {
            azip!((offset in &mut offsets, value in row, first in first) *offset += value - first);
        }
        let mean = offsets / rows as f64 + first;
        let least = x.fold_axis(Axis(0), f64::INFINITY, |least, value| least.min(*value));
        let greatest = x.fold_axis(Axis(0), f64::NEG_INFINITY, |most, value| most.max(*value));
        let spans = Zip::from(&least).and(&greatest).map_collect(|least, greatest| {
            let rounding = (ROUNDINGS * f64::EPSILON * greatest.abs()).max(LEAST_SPAN);
            if greatest - least > rounding { greatest - least } else { 0.0 }
        });
        if let Some(column) = (0..columns).find(|&j| !(mean[j].is_finite() && spans[j].is_finite()))
        {
            check::finite("the data", x)?;
            return Err(DataError::Overflow { column });
        }
        Ok(Self { mean, least, spans })
    }
}
