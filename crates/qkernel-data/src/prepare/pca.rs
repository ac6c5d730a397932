//! Principal component analysis.

use std::fmt;

use ndarray::{Array2, ArrayRef2, ArrayView1, ArrayView2, Zip, aview1};
use qkernel_linalg::multiply;
use qkernel_runtime::{Threads, check, ensure_fits};
use serde::{Deserialize, Serialize};

use super::directions::Directions;
use super::rows::{ensure_width, map_rows};
use super::summary::Summary;
use crate::error::{DataError, Result};

/// The covariance matrix and its eigensolver take at most the room of this many such matrices.
const SQUARE_COPIES: f64 = 7.0;

/// The leading principal components of some rows: x ↦ (x − mean)·Vᵀ, without whitening.
///
/// The rows of V are the covariance matrix's leading unit eigenvectors, signed so that the largest
/// entry of each is positive, as in scikit-learn. A component beyond the rank of the rows would be
/// arbitrary, so it is zero.
///
/// ```
/// use ndarray::array;
/// use qkernel_data::Pca;
///
/// let pca = Pca::fit(&array![[0.0, 0.0], [3.0, 4.0], [6.0, 8.0]], 1)?;
/// assert!((pca.variances()[0] - 25.0).abs() < 1e-12);
/// assert!((pca.apply(&array![[6.0, 8.0]])?[[0, 0]] - 5.0).abs() < 1e-12);
/// # Ok::<(), qkernel_data::DataError>(())
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pca {
    mean: Vec<f64>,
    /// One component after another.
    components: Vec<f64>,
    variances: Vec<f64>,
    total_variance: f64,
}

impl Pca {
    /// The leading `features` components of `x`, by an exact method.
    ///
    /// Fails if `x` is not finite, or unless `features` is from 1 to the lesser of its dimensions.
    pub fn fit(x: &ArrayRef2<f64>, features: usize) -> Result<Self> {
        let (rows, columns) = x.dim();
        let side = rows.min(columns);
        let rule = format_args!("from 1 to {side} for {rows} rows of {columns} columns");
        let in_range = (1..=side).contains(&features);
        check::require(in_range, "the number of PCA features", features, rule)?;
        let bytes = 8.0 * (2.0 * x.len() as f64 + SQUARE_COPIES * side as f64 * side as f64);
        ensure_fits(bytes, format_args!("PCA of {rows} × {columns} values"))?;
        let Summary { mean, spans, .. } = Summary::of(x)?;
        // In units of the widest column, squares neither overflow nor underflow.
        let column = (0..columns).max_by(|&a, &b| spans[a].total_cmp(&spans[b])).unwrap_or(0);
        let span = spans[column];
        let factor = if span > 0.0 { span.recip() } else { 0.0 };
        let centred = map_rows(x, columns, |chunk, centred| {
            let entries = Zip::from(centred).and(chunk).and_broadcast(&mean);
            entries.for_each(|centred, value, mean| *centred = (value - mean) * factor);
        })?;
        let mut found = Directions::of(centred, features)?;

        let variance = |squares: f64| squares / (rows - 1).max(1) as f64 * span * span;
        let total_variance = variance(found.total);
        if !total_variance.is_finite() {
            return Err(DataError::Overflow { column });
        }
        for (vector, squares) in found.vectors.chunks_mut(columns).zip(&mut found.squares) {
            // Values far from zero were rounded coarsely, and that spread is not the data's.
            let reach: f64 =
                vector.iter().zip(&mean).map(|(entry, mean)| (entry * mean).abs()).sum();
            if *squares <= rows as f64 * (f64::EPSILON * reach * factor).powi(2) {
                vector.fill(0.0);
                *squares = 0.0;
            }
            orient(vector);
        }
        found.vectors.resize(features * columns, 0.0);
        found.squares.resize(features, 0.0);
        let variances = found.squares.into_iter().map(variance).collect();
        Ok(Self { mean: mean.to_vec(), components: found.vectors, variances, total_variance })
    }

    /// The coordinates of `x` along the components.
    ///
    /// Fails if `x` has another width than the training rows, or is not finite.
    pub fn apply(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        let components = self.components();
        let finite = check::all_finite(&self.mean) && check::all_finite(&self.components);
        if components.is_empty() || !finite {
            return Err(DataError::Damaged("PCA lacks a finite mean and components of its width"));
        }
        ensure_width(x, self.mean.len())?;
        map_rows(x, components.nrows(), |chunk, scores| {
            let centred = &chunk - &self.mean();
            multiply(&mut scores.reversed_axes(), &components, &centred.t(), Threads::ONE);
        })
    }

    /// The mean of the training rows.
    pub fn mean(&self) -> ArrayView1<'_, f64> {
        aview1(&self.mean)
    }

    /// The components, one to a row, by falling variance.
    pub fn components(&self) -> ArrayView2<'_, f64> {
        let shape = (self.variances.len(), self.mean.len());
        aview1(&self.components)
            .into_shape_with_order(shape)
            .unwrap_or(ndarray::aview2::<_, 0>(&[]))
    }

    /// The variance of the training rows along each component, with divisor rows − 1.
    pub fn variances(&self) -> ArrayView1<'_, f64> {
        aview1(&self.variances)
    }

    /// The share of the training rows' variance that the components keep; 1 if there was none.
    pub fn explained(&self) -> f64 {
        (self.variances().sum() / self.total_variance).min(1.0)
    }
}

impl fmt::Display for Pca {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (features, columns) = self.components().dim();
        let percent = 100.0 * self.explained();
        write!(f, "{features} components of {columns} columns, {percent:.1}% of the variance")
    }
}

impl fmt::Debug for Pca {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pca({self})")
    }
}

/// Makes the largest entry positive. Of entries that tie to rounding, the first decides.
fn orient(vector: &mut [f64]) {
    let largest = vector.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    if vector.iter().find(|entry| entry.abs() >= (1.0 - 1e-9) * largest) < Some(&0.0) {
        vector.iter_mut().for_each(|entry| *entry = -*entry);
    }
}
