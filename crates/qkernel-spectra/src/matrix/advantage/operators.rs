//! The operators in Huang et al.'s measures.

use faer::{Mat, MatMut, MatRef, Par};
use ndarray::{Array1, Array2, ArrayRef1, aview1};
use qkernel_runtime::{Control, Task, Threads};

use crate::SpectraError;
use crate::error::{Result, in_range, non_negative, require};
use crate::matrix::Symmetric;
use crate::sample::round_to_semidefinite;
use qkernel_linalg::Cholesky;
use qkernel_linalg::solver::dense::{cholesky_solve, parallelism, product, view};
use qkernel_linalg::solver::krylov::{Operator, Search, Wanted};
use qkernel_linalg::solver::triangle;

/// A matrix divided by the mean of its diagonal. Each factorisation is one unit of `task`.
#[derive(Clone, Copy)]
pub struct Scaled<'a> {
    gram: &'a Symmetric<'a>,
    mean: f64,
    threads: Threads,
    task: &'a Task,
}

impl<'a> Scaled<'a> {
    pub fn new(gram: &'a Symmetric<'a>, threads: Threads, task: &'a Task) -> Result<Self> {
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
    pub fn root(&self) -> Result<Array2<f64>> {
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
pub struct Regularised<'a> {
    matrix: Scaled<'a>,
    pub factor: Array2<f64>,
    pub ridge: f64,
}

impl<'a> Regularised<'a> {
    /// Fails unless the matrix is semidefinite, and regular with the ridge.
    pub fn new(matrix: Scaled<'a>, ridge: f64) -> Result<Self> {
        let regularised = Self::unchecked(matrix, ridge)?;
        // A ridge can hide a negative eigenvalue, and a failure can be due to one.
        if regularised.is_none() || ridge > 0.0 {
            matrix.singular_root()?;
        }
        regularised.ok_or(SpectraError::Singular { ridge })
    }

    /// The same matrix with another ridge, unless that leaves it singular.
    pub fn with_ridge(&self, ridge: f64) -> Result<Option<Self>> {
        Self::unchecked(self.matrix, ridge)
    }

    fn unchecked(matrix: Scaled<'a>, ridge: f64) -> Result<Option<Self>> {
        non_negative("the ridge", ridge)?;
        let factor = matrix.cholesky(ridge)?.filter(|l| l.least_pivot() > matrix.rounding());
        Ok(factor.map(|factor| Self { matrix, factor: factor.into_lower(), ridge }))
    }

    pub fn apply(&self, mut vectors: MatMut<'_, f64>) {
        let Scaled { gram, mean, threads, .. } = self.matrix;
        let factor = view(&self.factor);
        cholesky_solve(factor, vectors.as_mut(), Par::Seq);
        if self.ridge > 0.0 {
            let images = triangle::with_product(gram, threads, |product| product(vectors.as_ref()));
            vectors.copy_from(images * (gram.unit() / mean));
            cholesky_solve(factor, vectors, Par::Seq);
        }
    }

    /// Multiplies by λ²(K + λI)⁻², the square of what takes labels to their training residuals.
    pub fn apply_residual(&self, mut vectors: MatMut<'_, f64>) {
        for _ in 0..2 {
            cholesky_solve(view(&self.factor), vectors.as_mut(), Par::Seq);
            vectors *= self.ridge;
        }
    }

    /// The largest eigenvalue of Gᵀ·`middle`·G for the `root` G, and G times its eigenvector.
    pub fn largest_between(
        &self,
        root: &Array2<f64>,
        middle: fn(&Self, MatMut<'_, f64>),
    ) -> Result<(f64, Array1<f64>)> {
        let Scaled { threads, task, .. } = self.matrix;
        let operator = |vectors: MatRef<'_, f64>| {
            let mut image = product(view(root), vectors, parallelism(threads));
            middle(self, image.as_mut());
            product(view(root).transpose(), image.as_ref(), parallelism(threads))
        };
        let (value, vector) = largest(root.nrows(), &operator, task.control())?;
        Ok((value, root.dot(&vector)))
    }

    /// yᵀ·`middle`·y.
    pub fn form(&self, y: &ArrayRef1<f64>, middle: fn(&Self, MatMut<'_, f64>)) -> Result<f64> {
        let mut image = Mat::from_fn(y.len(), 1, |row, _| y[row]);
        middle(self, image.as_mut());
        Ok(in_range("model complexity", y.dot(&aview1(image.col_as_slice(0))))?.max(0.0))
    }
}

/// The largest eigenpair of a semidefinite `operator`.
pub fn largest(size: usize, operator: &Operator, control: &Control) -> Result<(f64, Array1<f64>)> {
    let search = Search { size, count: 1, wanted: Wanted::Values, patience: size, control };
    let (values, vectors) = search.run(operator)?.ok_or(SpectraError::NotConverged)?;
    Ok((values[0].max(0.0), vectors.column(0).to_owned()))
}
