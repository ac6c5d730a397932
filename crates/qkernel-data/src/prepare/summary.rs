//! The mean and the extremes of each column.

use ndarray::{Array1, ArrayRef2, Zip};
use qkernel_runtime::ensure_fits;

use crate::error::{DataError, Result, ensure_finite};

pub(super) struct Summary {
    pub mean: Array1<f64>,
    pub least: Array1<f64>,
    pub greatest: Array1<f64>,
}

impl Summary {
    /// Fails unless `x` has values, all finite. The mean of a constant column is exact.
    pub fn of(x: &ArrayRef2<f64>) -> Result<Self> {
        let (rows, columns) = x.dim();
        if x.is_empty() {
            let shape = format!("{rows} × {columns}");
            return Err(DataError::invalid(
                "the shape of the training rows",
                shape,
                "at least 1 × 1",
            ));
        }
        ensure_fits(8.0 * x.len() as f64, format_args!("preprocessing {rows} × {columns} values"))?;
        let first = x.row(0);
        let (mut least, mut greatest) = (first.to_owned(), first.to_owned());
        let mut sum = Array1::<f64>::zeros(columns);
        for row in x.rows() {
            Zip::from(&mut sum).and(&mut least).and(&mut greatest).and(row).and(first).for_each(
                |sum, least, greatest, &value, &first| {
                    *sum += value - first;
                    *least = if value < *least { value } else { *least };
                    *greatest = if value > *greatest { value } else { *greatest };
                },
            );
        }
        let mean = sum / rows as f64 + first;
        let overflows = |&j: &usize| !(mean[j].is_finite() && (greatest[j] - least[j]).is_finite());
        if let Some(column) = (0..columns).find(overflows) {
            ensure_finite(x)?;
            return Err(DataError::Overflow { column });
        }
        Ok(Self { mean, least, greatest })
    }

    /// The width of each column's range, or 0 if its values differ only by rounding.
    pub fn spans(&self) -> Array1<f64> {
        Zip::from(&self.least).and(&self.greatest).map_collect(|least, greatest| {
            let rounding = (4.0 * f64::EPSILON * greatest.abs()).max(1e-300);
            if greatest - least > rounding { greatest - least } else { 0.0 }
        })
    }
}
