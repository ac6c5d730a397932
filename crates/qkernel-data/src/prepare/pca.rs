//! Principal component analysis.

use std::fmt;

use faer::{Mat, MatMut, MatRef};
use ndarray::{Array2, ArrayRef2, ArrayView1, ArrayView2, Axis, Zip, aview1};
use qkernel_runtime::{Threads, ensure_fits, with_threads};
use serde::{Deserialize, Serialize};

use super::linalg::{add_outer_products, add_product, leading_eigenpairs};
use super::summary::Summary;
use super::{ensure_shape, finite_result};
use crate::error::{DataError, Result};

/// Rows are centred this many at a time, so that the copy stays in cache.
const CHUNK: usize = 256;

/// Squaring the data leaves an eigenvalue this far below the largest only ten good digits.
const TRUSTED: f64 = 1e-6;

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
        if !(1..=side).contains(&features) {
            let rule = format!("from 1 to {side} for {rows} rows of {columns} columns");
            return Err(DataError::invalid("the number of PCA features", features, rule));
        }
        let (size, square) = (x.len() as f64, side as f64 * side as f64);
        with_threads(size * side as f64 / 8.0, |threads| {
            let bytes = 8.0 * (2.0 * size + (threads.count() as f64 + 4.0) * square);
            ensure_fits(bytes, format_args!("PCA of {rows} × {columns} values"))?;
            let summary = Summary::of(x)?;
            let (column, span) = summary
                .spans()
                .into_iter()
                .enumerate()
                .fold((0, 0.0), |a, b| if b.1 > a.1 { b } else { a });
            let mean = summary.mean.to_vec();
            let factor = if span > 0.0 { span.recip() } else { 0.0 };
            let centred = Centred { x: x.view(), mean: &mean, factor };
            let mut found = Directions::of(centred, features, threads)?;

            let variance = |squares: f64| squares / (rows - 1).max(1) as f64 * span * span;
            let total_variance = variance(found.total);
            if !total_variance.is_finite() {
                return Err(DataError::Overflow { column });
            }
            found.vectors.chunks_mut(columns).for_each(orient);
            found.vectors.resize(features * columns, 0.0);
            found.squares.resize(features, 0.0);
            let variances = found.squares.into_iter().map(variance).collect();
            Ok(Self { mean, components: found.vectors, variances, total_variance })
        })
    }

    /// The coordinates of `x` along the components.
    ///
    /// Fails if `x` has another width than the training rows, or is not finite.
    pub fn apply(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        let (features, columns) = (self.variances.len(), self.mean.len());
        let finite =
            self.mean.iter().chain(&self.components).fold(true, |all, v| all & v.is_finite());
        if self.components().is_empty() || !finite {
            return Err(DataError::Damaged("PCA lacks a finite mean and components of its width"));
        }
        ensure_shape(x, columns, features)?;
        let components = MatRef::from_row_major_slice(&self.components, features, columns);
        let centred = Centred { x: x.view(), mean: &self.mean, factor: 1.0 };
        let mut scores = vec![0.0; x.nrows() * features];
        with_threads(x.len() as f64 * (1.0 + features as f64 / 8.0), |threads| {
            threads.for_each(
                centred.chunks(CHUNK).zip(scores.chunks_mut(CHUNK * features)),
                |(chunk, scores)| {
                    let scores =
                        MatMut::from_column_major_slice_mut(scores, features, chunk.x.nrows());
                    add_product(scores, 1.0, components, chunk.transposed().as_ref());
                },
            );
        });
        let scores = Array2::from_shape_vec((x.nrows(), features), scores);
        finite_result(scores.expect("there is a score for each row and feature"), x)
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
        let (features, columns, share) = (self.variances.len(), self.mean.len(), self.explained());
        write!(
            f,
            "{features} components of {columns} columns, {:.1}% of the variance",
            100.0 * share
        )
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

/// The matrix (`x` − `mean`)·`factor`, which is formed only when needed.
#[derive(Clone, Copy)]
struct Centred<'a> {
    x: ArrayView2<'a, f64>,
    mean: &'a [f64],
    factor: f64,
}

impl Centred<'_> {
    fn chunks(&self, rows: usize) -> impl Iterator<Item = Centred<'_>> + Send {
        self.x.axis_chunks_iter(Axis(0), rows).map(|x| Centred {
            x,
            mean: self.mean,
            factor: self.factor,
        })
    }

    /// The matrix with a column for each sample.
    fn transposed(&self) -> Mat<f64> {
        let mut samples = Mat::zeros(self.x.ncols(), self.x.nrows());
        for (index, row) in self.x.rows().into_iter().enumerate() {
            Zip::from(samples.col_as_slice_mut(index))
                .and(row)
                .and(self.mean)
                .for_each(|centred, value, mean| *centred = (value - mean) * self.factor);
        }
        samples
    }
}

/// Leading directions of a centred matrix, and the sums of squares along them and in all.
struct Directions {
    vectors: Vec<f64>,
    squares: Vec<f64>,
    total: f64,
}

impl Directions {
    /// Up to `count` directions: fewer if the rank is lower.
    ///
    /// An eigensolver sees the squares of the data, and so loses directions that are far weaker
    /// than the first. They are found in further rounds, from what the stronger ones leave.
    fn of(centred: Centred, count: usize, threads: Threads) -> Result<Self> {
        let (rows, columns) = centred.x.dim();
        let mut found = Self::strong(centred, count, 0.0, threads)?;
        if found.squares.len() == count || found.squares.is_empty() {
            return Ok(found);
        }
        let noise = found.total * (f64::EPSILON * (rows + columns + 100) as f64).powi(2);
        let zeros = vec![0.0; columns];
        let mut rest = Array2::zeros((rows, columns));
        Zip::from(&mut rest)
            .and(centred.x)
            .and_broadcast(aview1(centred.mean))
            .for_each(|rest, x, mean| *rest = (x - mean) * centred.factor);
        while found.squares.len() < count {
            let values = rest.as_slice_mut().expect("a new array is contiguous");
            found.remove_from(MatMut::from_column_major_slice_mut(values, columns, rows));
            let rest = Centred { x: rest.view(), mean: &zeros, factor: 1.0 };
            let weaker = Self::strong(rest, count - found.squares.len(), noise, threads)?;
            if weaker.squares.is_empty() {
                break;
            }
            found.vectors.extend(weaker.vectors);
            found.squares.extend(weaker.squares);
        }
        Ok(found)
    }

    /// Those of the leading `count` directions that one eigenproblem gives accurately.
    fn strong(centred: Centred, count: usize, noise: f64, threads: Threads) -> Result<Self> {
        let (rows, columns) = centred.x.dim();
        // With fewer rows than columns, the rows' inner products make the smaller eigenproblem.
        let wide = (rows < columns).then(|| centred.transposed());
        let (side, length) = (rows.min(columns), rows.max(columns));
        let share = length.div_ceil(threads.count());
        let sums = threads.map((0..length).step_by(share), |start| {
            let mut sum = Mat::zeros(side, side);
            let size = share.min(length - start);
            if let Some(samples) = &wide {
                add_outer_products(sum.as_mut(), samples.subrows(start, size).transpose());
            } else {
                let part = Centred {
                    x: centred.x.slice(ndarray::s![start..start + size, ..]),
                    mean: centred.mean,
                    factor: centred.factor,
                };
                part.chunks(CHUNK).for_each(|chunk| {
                    add_outer_products(sum.as_mut(), chunk.transposed().as_ref())
                });
            }
            sum
        });
        let sum = sums.into_iter().reduce(|a, b| a + b).expect("there is at least one row");
        let total = (0..side).map(|i| sum[(i, i)]).sum();
        if total <= noise {
            return Ok(Self { vectors: Vec::new(), squares: Vec::new(), total });
        }
        let (mut squares, eigenvectors) = leading_eigenpairs(sum, count)?;
        let floor = noise.max(TRUSTED * squares[0]);
        squares.retain(|&square| square > floor);
        let mut vectors = vec![0.0; columns * squares.len()];
        if let Some(samples) = &wide {
            let product = MatMut::from_column_major_slice_mut(&mut vectors, columns, squares.len());
            add_product(product, 1.0, samples.as_ref(), eigenvectors.subcols(0, squares.len()));
            for vector in vectors.chunks_mut(columns) {
                let norm = aview1(vector).dot(&aview1(vector)).sqrt();
                vector.iter_mut().for_each(|entry| *entry /= norm);
            }
        } else {
            for (index, vector) in vectors.chunks_mut(columns).enumerate() {
                vector.copy_from_slice(eigenvectors.col_as_slice(index));
            }
        }
        Ok(Self { vectors, squares, total })
    }

    /// Projects these directions out of every column of `samples`.
    fn remove_from(&self, mut samples: MatMut<f64>) {
        let vectors =
            MatRef::from_column_major_slice(&self.vectors, samples.nrows(), self.squares.len());
        // The second pass removes what rounding left in the first.
        for _ in 0..2 {
            let mut scores = Mat::zeros(vectors.ncols(), samples.ncols());
            add_product(scores.as_mut(), 1.0, vectors.transpose(), samples.as_ref());
            add_product(samples.as_mut(), -1.0, vectors, scores.as_ref());
        }
    }
}
