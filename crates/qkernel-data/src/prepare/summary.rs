//! The mean and the range of each column.

use ndarray::{Array1, ArrayRef2, ArrayView1, Zip};
use qkernel_runtime::{Threads, check, ensure_fits};

use super::rows::map_shares;
use crate::error::{DataError, Result};

/// A column whose values lie within this many roundings of each other is constant.
const ROUNDINGS: f64 = 128.0;

/// So is a column of a narrower range than this, whose reciprocal could overflow.
const LEAST_SPAN: f64 = 1e-300;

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
        let first = x.row(0);
        let shares = map_shares(x, threads, |share| {
            let mut tally = Tally::at(first);
            share.rows().into_iter().for_each(|row| tally.add(row, first));
            tally
        });
        let all = shares.into_iter().fold(Tally::at(first), Tally::merge);

        let mean = (all.offsets / rows as f64 + first).to_vec();
        let spans = Zip::from(&all.least).and(&all.greatest).map_collect(|least, greatest| {
            let rounding = (ROUNDINGS * f64::EPSILON * greatest.abs()).max(LEAST_SPAN);
            if greatest - least > rounding { greatest - least } else { 0.0 }
        });
        if let Some(column) = (0..columns).find(|&j| !(mean[j].is_finite() && spans[j].is_finite()))
        {
            check::finite("the data", x)?;
            return Err(DataError::Overflow { column });
        }
        Ok(Self { mean, least: all.least.to_vec(), spans })
    }
}

struct Tally {
    /// Sums of differences from the first row, which lose less to rounding than sums of values.
    offsets: Array1<f64>,
    least: Array1<f64>,
    greatest: Array1<f64>,
}

impl Tally {
    fn at(first: ArrayView1<f64>) -> Self {
        let offsets = Array1::zeros(first.len());
        Self { offsets, least: first.to_owned(), greatest: first.to_owned() }
    }

    fn add(&mut self, row: ArrayView1<f64>, first: ArrayView1<f64>) {
        let tallies = Zip::from(&mut self.offsets).and(&mut self.least).and(&mut self.greatest);
        tallies.and(row).and(first).for_each(|offset, least, greatest, &value, first| {
            *offset += value - first;
            // `f64::min` spends time on NaN, which the offset shows anyway.
            *least = if *least < value { *least } else { value };
            *greatest = if *greatest > value { *greatest } else { value };
        });
    }

    fn merge(mut self, other: Self) -> Self {
        self.offsets += &other.offsets;
        self.least.zip_mut_with(&other.least, |own, other| *own = own.min(*other));
        self.greatest.zip_mut_with(&other.greatest, |own, other| *own = own.max(*other));
        self
    }
}
