//! The two measures by which Huang et al. (2021) screen a kernel for quantum advantage.

use faer::{Mat, MatMut, Par};
use ndarray::{Array2, ArrayRef1, ArrayRef2, Axis, aview1};
use qkernel_runtime::{Task, Threads, with_threads};

use super::{Symmetric, check_targets};
use crate::error::{Result, in_range, non_negative, require, same_count};
use crate::linalg::Cholesky;
use crate::solver::dense::{cholesky_solve, parallelism, product, view};
use crate::solver::krylov::{Operator, Search, Wanted};
use crate::solver::{Quotient, triangle};
use crate::sample::round_to_semidefinite;
use crate::{Solver, SpectraError};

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
    Solver::new().geometric_difference(classical, quantum, ridge)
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
    Solver::new().model_complexity(gram, y, ridge)
}

impl Solver {
    /// [`geometric_difference`], under this solver's control.
    pub fn geometric_difference(
        &self,
        classical: &ArrayRef2<f64>,
        quantum: &ArrayRef2<f64>,
        ridge: f64,
    ) -> Result<f64> {
        let (classical, quantum) = (Symmetric::new(classical)?, Symmetric::new(quantum)?);
        let size = classical.size();
        same_count("rows in the second matrix", size, quantum.size())?;
        classical.ensure_room(3.0, "the geometric difference")?;
        let task = self.control.task("Geometric difference", 4.0);
        let largest = with_threads((size as f64).powi(3) / 8.0, |threads| {
            let classical = Regularised::new(Scaled::new(&classical, threads, &task)?, ridge)?;
            let root = Scaled::new(&quantum, threads, &task)?.root()?;
            let operator: Box<Operator> = if ridge == 0.0 {
                let quotient = Quotient::new(view(&classical.factor), root, threads);
                Box::new(move |vectors| quotient.apply(vectors))
            } else {
                Box::new(move |vectors| {
                    let mut image = product(view(&root), vectors, parallelism(threads));
                    classical.apply(image.as_mut());
                    product(view(&root).transpose(), image.as_ref(), parallelism(threads))
                })
            };
            let (wanted, control) = (Wanted::Values, task.control());
            Search { size, count: 1, wanted, patience: size, control }.run(&operator)
        })?;
        task.finish();
        Ok(largest.ok_or(SpectraError::NotConverged)?.0[0].max(0.0).sqrt())
    }

    /// [`model_complexity`], under this solver's control.
    pub fn model_complexity(
        &self,
        gram: &ArrayRef2<f64>,
        y: &ArrayRef1<f64>,
        ridge: f64,
    ) -> Result<f64> {
        let gram = Symmetric::new(gram)?;
        check_targets(&y.view().insert_axis(Axis(1)), gram.size())?;
        gram.ensure_room(2.0, "the model complexity")?;
        let task = self.control.task("Model complexity", 2.0);
        let mut image = Mat::from_fn(y.len(), 1, |row, _| y[row]);
        with_threads((gram.size() as f64).powi(3) / 8.0, |threads| -> Result<()> {
            Regularised::new(Scaled::new(&gram, threads, &task)?, ridge)?.apply(image.as_mut());
            Ok(())
        })?;
        task.finish();
        Ok(in_range("model complexity", y.dot(&aview1(image.col_as_slice(0))))?.max(0.0))
    }
}

/// A matrix divided by the mean of its diagonal. Each factorisation is one unit of `task`.
struct Scaled<'a> {
    gram: &'a Symmetric<'a>,
    mean: f64,
    threads: Threads,
    task: &'a Task,
}

impl<'a> Scaled<'a> {
    fn new(gram: &'a Symmetric<'a>, threads: Threads, task: &'a Task) -> Result<Self> {
        let size = gram.size() as f64;
        let mean: f64 = gram.diagonal().map(|value| value / size).sum();
        require(mean > 0.0, "the mean of the diagonal", "positive", mean)?;
        in_range("normalised matrix", (gram.unit() / mean).powi(2) * size)?;
        Ok(Self { gram, mean, threads, task })
    }

    /// A pivot this small is rounding, and its inverse would be noise.
    fn rounding(&self) -> f64 {
        self.gram.size() as f64 * f64::EPSILON
    }

    fn cholesky(&self, shift: f64) -> Result<Option<Cholesky>> {
        let lower = self.gram.lower(self.mean)?;
        let factor = Cholesky::new(lower, shift, self.threads);
        self.task.advance(1.0)?;
        Ok(factor)
    }

    /// A matrix G, stored by columns, for which GGᵀ is this one to rounding.
    fn root(&self) -> Result<Array2<f64>> {
        match self.cholesky(0.0)? {
            Some(factor) => Ok(factor.into_lower()),
            None => self.singular_root(),
        }
    }

    /// The same for a matrix that may be singular. It fails unless that is semidefinite.
    fn singular_root(&self) -> Result<Array2<f64>> {
        if let Some(factor) = self.cholesky(self.rounding())? {
            return Ok(factor.into_lower());
        }
        let (mut values, vectors) =
            self.gram.eigenpairs(&|all| 0..all.len(), self.task.control())?;
        round_to_semidefinite(&mut values)?;
        Ok(vectors * aview1(&values).mapv(|value| (value / self.mean).sqrt()))
    }
}

/// The operator (K + λI)⁻¹ K (K + λI)⁻¹.
struct Regularised<'a> {
    matrix: Scaled<'a>,
    factor: Array2<f64>,
    ridge: f64,
}

impl<'a> Regularised<'a> {
    fn new(matrix: Scaled<'a>, ridge: f64) -> Result<Self> {
        non_negative("the ridge", ridge)?;
        let factor = matrix.cholesky(ridge)?.filter(|l| l.least_pivot() > matrix.rounding());
        // A ridge can hide a negative eigenvalue, and a failure can be due to one.
        if factor.is_none() || ridge > 0.0 {
            matrix.singular_root()?;
        }
        let factor = factor.ok_or(SpectraError::Singular { ridge })?.into_lower();
        Ok(Self { matrix, factor, ridge })
    }

    fn apply(&self, mut vectors: MatMut<'_, f64>) {
        let Scaled { gram, mean, threads, .. } = self.matrix;
        let factor = view(&self.factor);
        cholesky_solve(factor, vectors.as_mut(), Par::Seq);
        if self.ridge > 0.0 {
            let images = triangle::with_product(gram, threads, |product| product(vectors.as_ref()));
            vectors.copy_from(images * (gram.unit() / mean));
            cholesky_solve(factor, vectors, Par::Seq);
        }
    }
}
