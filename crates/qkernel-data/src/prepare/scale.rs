//! Scaling each column on its own.

use ndarray::{Array1, Array2, ArrayRef2, Axis, aview1};
use qkernel_runtime::{check, with_threads, zeros};
use serde::{Deserialize, Serialize};

use super::rows::{CHUNK, for_each_run, for_runs, map_shares};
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
        with_threads(4.0 * x.len() as f64, |threads| {
            let Summary { mean, spans, .. } = Summary::of(x, threads)?;
            // Deviations are squared in units of the span, where they neither overflow nor underflow.
            let per_span: Vec<f64> =
                spans.iter().map(|&span| if span > 0.0 { span.recip() } else { 0.0 }).collect();
            let [means, per_span] = [&mean, &per_span].map(|values| for_runs(values));
            let shares = map_shares(x, threads, |share| {
                let mut squares = vec![0.0; means.len()];
                for_each_run(
                    &share,
                    #[inline(always)]
                    |run| {
                        for (((sum, value), mean), per_span) in
                            squares.iter_mut().zip(run).zip(&means).zip(&per_span)
                        {
                            *sum += ((value - mean) * per_span).powi(2);
                        }
                    },
                );
                squares
            });
            let parts = shares.iter().flat_map(|share| share.chunks(x.ncols()));
            let squares =
                parts.fold(Array1::<f64>::zeros(x.ncols()), |sum, part| sum + aview1(part));
            let rows = x.nrows() as f64;
            let mut deviations = (squares / rows).sqrt() * spans;
            // As in scikit-learn, a deviation that summing the column could cause counts as none.
            deviations.zip_mut_with(&aview1(&mean), |deviation, mean| {
                if *deviation <= rows * f64::EPSILON * mean.abs() {
                    *deviation = 0.0;
                }
            });
            Ok(Self::new(mean, deviations, 0.0))
        })
    }

    pub fn range(x: &ArrayRef2<f64>, low: f64, high: f64) -> Result<Self> {
        let is_range = low < high && (high - low).is_finite();
        check::require(is_range, "the range", [low, high], "finite, with the lower end first")?;
        let summary = with_threads(2.0 * x.len() as f64, |threads| Summary::of(x, threads))?;
        let units = summary.spans / (high - low);
        match units.iter().position(|unit| !unit.is_finite()) {
            Some(column) => Err(DataError::Overflow { column }),
            None => Ok(Self::new(summary.least, units, low)),
        }
    }

    fn new(origin: Vec<f64>, units: Array1<f64>, offset: f64) -> Self {
        let unit = units.iter().map(|&unit| if unit > 0.0 { unit } else { 1.0 }).collect();
        Self { origin, unit, offset }
    }

    pub fn apply(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        let Self { origin, unit, offset } = self;
        let finite = origin.iter().chain(unit).chain([offset]).all(|value| value.is_finite());
        if origin.is_empty()
            || origin.len() != unit.len()
            || !finite
            || unit.iter().any(|&unit| unit <= 0.0)
        {
            return Err(DataError::Damaged("a scaler lacks an origin or a positive unit"));
        }
        ensure_shape(x, origin.len(), origin.len())?;
        let [origin, unit] = [origin, unit].map(|values| for_runs(values));
        let mut values = zeros(x.len())?;
        let chunks = x.axis_chunks_iter(Axis(0), CHUNK).zip(values.chunks_mut(CHUNK * x.ncols()));
        let finite = with_threads(4.0 * x.len() as f64, |threads| {
            threads.map(chunks, |(chunk, output)| {
                let mut rest = &mut *output;
                for_each_run(
                    &chunk,
                    #[inline(always)]
                    |run| {
                        let scaled = rest.split_off_mut(..run.len()).expect("there is room");
                        for (((scaled, value), origin), unit) in
                            scaled.iter_mut().zip(run).zip(&origin).zip(&unit)
                        {
                            *scaled = (value - origin) / unit + offset;
                        }
                    },
                );
                check::all_finite(output)
            })
        });
        let result =
            Array2::from_shape_vec(x.dim(), values).expect("there is a result for each value");
        if finite.contains(&false) { finite_result(result, x) } else { Ok(result) }
    }
}
