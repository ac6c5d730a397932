//! The mean and the range of each column.

use ndarray::{Array1, ArrayRef2, Zip};
use qkernel_runtime::{Threads, check, ensure_fits};

use super::rows::{for_each_run, for_runs, map_shares};
use crate::error::{DataError, Result};

/// A column whose values lie within this many roundings of each other is constant.
const ROUNDINGS: f64 = 128.0;

pub(super) struct Summary {
    /// It is exact for a constant column.
    pub mean: Vec<f64>,
    pub least: Vec<f64>,
    /// The width of each column's range, or 0 if its values differ only by rounding.
    pub spans: Array1<f64>,
}

impl Summary {
    /// Fails unless `x` has values, all finite.
    pub fn of(x: &ArrayRef2<f64>, threads: Threads) -> Result<Self> {
        let (rows, columns) = x.dim();
        let shape = format_args!("{rows} × {columns}");
        check::require(!x.is_empty(), "the shape of the training rows", shape, "at least 1 × 1")?;
        ensure_fits(8.0 * x.len() as f64, format_args!("preprocessing {rows} × {columns} values"))?;
        let first = x.row(0).to_vec();
        let origin = for_runs(&first);
        let shares = map_shares(x, threads, |share| {
            let mut tally = Tally::at(&origin);
            for_each_run(
                &share,
                #[inline(always)]
                |run| {
                    for ((sum, value), origin) in tally.offsets.iter_mut().zip(run).zip(&origin) {
                        *sum += value - origin;
                    }
                    tally.widen(run, run);
                },
            );
            tally
        });
        let mut all = Tally::at(&first);
        for Tally { offsets, least, greatest } in shares {
            for start in (0..origin.len()).step_by(columns) {
                all.offsets.iter_mut().zip(&offsets[start..]).for_each(|(sum, part)| *sum += part);
                all.widen(&least[start..], &greatest[start..]);
            }
        }

        let mean: Vec<f64> =
            all.offsets.iter().zip(first).map(|(sum, first)| sum / rows as f64 + first).collect();
        let spans = Zip::from(&all.least).and(&all.greatest).map_collect(|least, greatest| {
            let rounding = (ROUNDINGS * f64::EPSILON * greatest.abs()).max(1e-300);
            if greatest - least > rounding { greatest - least } else { 0.0 }
        });
        if let Some(column) = (0..columns).find(|&j| !(mean[j].is_finite() && spans[j].is_finite()))
        {
            check::finite("the data", x)?;
            return Err(DataError::Overflow { column });
        }
        Ok(Self { mean, least: all.least, spans })
    }
}

struct Tally {
    /// Sums of differences from the first row, which lose less to rounding than sums of values.
    offsets: Vec<f64>,
    least: Vec<f64>,
    greatest: Vec<f64>,
}

impl Tally {
    fn at(origin: &[f64]) -> Self {
        Self { offsets: vec![0.0; origin.len()], least: origin.into(), greatest: origin.into() }
    }

    #[inline(always)]
    fn widen(&mut self, low: &[f64], high: &[f64]) {
        for (((least, greatest), &low), &high) in
            self.least.iter_mut().zip(&mut self.greatest).zip(low).zip(high)
        {
            *least = if *least < low { *least } else { low };
            *greatest = if *greatest > high { *greatest } else { high };
        }
    }
}
