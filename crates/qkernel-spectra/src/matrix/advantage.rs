//! The two measures by which Huang et al. (2021) screen a kernel for quantum advantage.

use faer::{Mat, MatMut, Par};
use ndarray::{ArrayRef1, ArrayRef2, Axis};
use qkernel_runtime::{Threads, with_threads};

use super::{Symmetric, check_targets};
use crate::SpectraError;
use crate::error::{Result, in_range, non_negative, require, same_count};
use crate::solver::dense::{cholesky, cholesky_solve, parallelism, product};
use crate::solver::{Quotient, eigenpairs, krylov};
use crate::spectrum::round_to_semidefinite;

/// The geometric difference g(K₁‖K₂) of Huang et al. (2021), from `classical` K₁ to `quantum` K₂.
///
/// With both matrices scaled so that their trace is the number of rows M, and the spectral norm,
///
/// g² = ‖√K₂ (K₁ + λI)⁻¹ K₁ (K₁ + λI)⁻¹ √K₂‖, which is ‖√K₂ K₁⁻¹ √K₂‖ at `ridge` λ = 0.
///
/// If g is far below √M, then K₁ learns whatever K₂ can learn from these rows.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::geometric_difference;
///
/// let (identity, ones) = (array![[1.0, 0.0], [0.0, 1.0]], array![[1.0, 1.0], [1.0, 1.0]]);
/// assert!((geometric_difference(&identity, &ones, 0.0)? - 2f64.sqrt()).abs() < 1e-12);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
///
/// # Errors
/// If a matrix is not a positive semidefinite Gram matrix, their sizes differ, or K₁ + λI is
/// singular to working precision.
pub fn geometric_difference(
    classical: &ArrayRef2<f64>,
    quantum: &ArrayRef2<f64>,
    ridge: f64,
) -> Result<f64> {
    let (classical, quantum) = (Symmetric::new(classical)?, Symmetric::new(quantum)?);
    let size = classical.size();
    same_count("rows in the second matrix", size, quantum.size())?;
    classical.ensure_room(7.0, "the geometric difference")?;
    with_threads((size as f64).powi(3), |threads| {
        let par = parallelism(threads);
        let classical = Regularised::new(&classical, ridge, threads)?;
        let root = square_root(normalised(&quantum)?, threads)?;
        let operator: Box<krylov::Operator> = if ridge == 0.0 {
            let quotient = Quotient::new(classical.factor.as_ref(), root, threads);
            Box::new(move |vectors| quotient.apply(vectors))
        } else {
            Box::new(move |vectors| {
                let mut image = product(root.as_ref(), vectors, par);
                classical.apply(image.as_mut(), par);
                product(root.transpose(), image.as_ref(), par)
            })
        };
        let largest = krylov::largest(size, 1, size, &operator, threads)?;
        Ok(largest.ok_or(SpectraError::NotConverged)?[0].max(0.0).sqrt())
    })
}

/// The model complexity s of Huang et al. (2021): the squared norm of the function that fits `y`.
///
/// With K scaled so that its trace is the number of rows M,
///
/// s = yᵀ (K + λI)⁻¹ K (K + λI)⁻¹ y, which is yᵀK⁻¹y at `ridge` λ = 0.
///
/// The prediction error is bounded by a multiple of √(s/M).
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::model_complexity;
///
/// let s = model_complexity(&array![[1.0, 0.5], [0.5, 1.0]], &array![1.0, -1.0], 0.0)?;
/// assert!((s - 4.0).abs() < 1e-12);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
///
/// # Errors
/// As for [`geometric_difference`], and unless `y` has one finite value for each row.
pub fn model_complexity(gram: &ArrayRef2<f64>, y: &ArrayRef1<f64>, ridge: f64) -> Result<f64> {
    let gram = Symmetric::new(gram)?;
    check_targets(&y.view().insert_axis(Axis(1)), gram.size())?;
    gram.ensure_room(6.0, "the model complexity")?;
    with_threads((gram.size() as f64).powi(3) / 3.0, |threads| {
        let par = parallelism(threads);
        let mut image = Mat::from_fn(y.len(), 1, |row, _| y[row]);
        Regularised::new(&gram, ridge, threads)?.apply(image.as_mut(), par);
        let complexity = y.iter().zip(image.col_as_slice(0)).map(|(a, b)| a * b).sum();
        Ok(in_range("model complexity", complexity)?.max(0.0))
    })
}

/// The operator (K + λI)⁻¹ K (K + λI)⁻¹.
struct Regularised {
    gram: Mat<f64>,
    factor: Mat<f64>,
    ridge: f64,
}

impl Regularised {
    fn new(gram: &Symmetric<'_>, ridge: f64, threads: Threads) -> Result<Self> {
        let par = parallelism(threads);
        non_negative("the ridge", ridge)?;
        let gram = normalised(gram)?;
        // A pivot this small is rounding, and its inverse would be noise.
        let least_pivot = gram.nrows() as f64 * f64::EPSILON;
        let factor = cholesky(gram.as_ref(), ridge, par)
            .filter(|l| (0..l.nrows()).all(|i| l[(i, i)] * l[(i, i)] > least_pivot));
        // A ridge can hide a negative eigenvalue, and a failure can be due to one.
        let in_doubt = factor.is_none() || ridge > 0.0;
        if in_doubt && cholesky(gram.as_ref(), least_pivot, par).is_none() {
            round_to_semidefinite(&mut eigenpairs(gram.as_ref(), 1.0, threads)?.0)?;
        }
        Ok(Self { factor: factor.ok_or(SpectraError::Singular { ridge })?, gram, ridge })
    }

    fn apply(&self, mut vectors: MatMut<'_, f64>, par: Par) {
        cholesky_solve(self.factor.as_ref(), vectors.as_mut(), par);
        if self.ridge > 0.0 {
            let image = product(self.gram.as_ref(), vectors.as_ref(), par);
            vectors.copy_from(&image);
            cholesky_solve(self.factor.as_ref(), vectors, par);
        }
    }
}

/// The matrix scaled to a mean diagonal of 1.
fn normalised(gram: &Symmetric<'_>) -> Result<Mat<f64>> {
    let size = gram.size();
    let mean: f64 = gram.diagonal().map(|value| value / size as f64).sum();
    require(mean > 0.0, "the mean of the diagonal", "positive", mean)?;
    in_range("normalised matrix", (gram.unit() / mean).powi(2) * size as f64)?;
    let entries = gram.view();
    Ok(Mat::from_fn(size, size, |row, column| entries[(row, column)] / mean))
}

/// A matrix G with GGᵀ = `gram`.
fn square_root(gram: Mat<f64>, threads: Threads) -> Result<Mat<f64>> {
    if let Some(factor) = cholesky(gram.as_ref(), 0.0, parallelism(threads)) {
        return Ok(factor);
    }
    let (mut values, vectors) = eigenpairs(gram.as_ref(), 1.0, threads)?;
    round_to_semidefinite(&mut values)?;
    Ok(Mat::from_fn(gram.nrows(), gram.ncols(), |i, j| vectors[[i, j]] * values[j].sqrt()))
}
