//! The operators in Huang et al.'s measures.
//!
//! Both measures are the norm of GᵀRKRG, with R = (K + λI)⁻¹, and both training terms come from
//! that of λ²GᵀR²G. The *root* G is that of the quantum kernel, or a single column of labels.

use ndarray::{Array1, Array2, ArrayRef2, aview1};
use qkernel_linalg::{Cholesky, Symmetric, largest_eigenpair, product_on};
use qkernel_runtime::check::{non_negative, require};
use qkernel_runtime::{Task, Threads};

use crate::SpectraError;
use crate::error::{Result, in_range};
use crate::sample::round_to_semidefinite;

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
        let mean = (&gram.view().diag() / size).sum();
        require(mean > 0.0, "the mean of the diagonal", mean, "positive")?;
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

/// A matrix K with a ridge λ. Its operators take and give one vector in each row.
pub struct Regularised<'a> {
    matrix: Scaled<'a>,
    factor: Cholesky,
    pub ridge: f64,
}

impl<'a> Regularised<'a> {
    /// Fails unless the matrix is semidefinite, and regular with the ridge.
    pub fn new(matrix: Scaled<'a>, ridge: f64) -> Result<Self> {
        non_negative("the ridge", ridge)?;
        let regularised = Self::unchecked(matrix, ridge)?;
        // A ridge can hide a negative eigenvalue, and a failure can be due to one.
        if regularised.is_none() || ridge > 0.0 {
            matrix.singular_root()?;
        }
        regularised.ok_or(SpectraError::Singular { ridge })
    }

    /// For a matrix that is known to be semidefinite. Gives nothing if the ridge leaves it singular.
    pub fn unchecked(matrix: Scaled<'a>, ridge: f64) -> Result<Option<Self>> {
        let factor = matrix.cholesky(ridge)?.filter(|l| l.least_pivot() > matrix.rounding());
        Ok(factor.map(|factor| Self { matrix, factor, ridge }))
    }

    /// Multiplies by (K + λI)⁻¹.
    fn solve(&self, vectors: Array2<f64>) -> Array2<f64> {
        self.factor.solve(vectors.reversed_axes()).reversed_axes()
    }

    /// The norm of GᵀRKRG for the `root` G, and G times its top eigenvector.
    pub fn measure(&self, root: &Array2<f64>) -> Result<(f64, Array1<f64>)> {
        let Scaled { gram, mean, threads, .. } = self.matrix;
        self.largest_between(root, &|vectors| {
            let solved = self.solve(vectors);
            if self.ridge == 0.0 {
                return solved;
            }
            self.solve(gram.scaled_product(&solved, threads) * (gram.unit() / mean))
        })
    }

    /// The norm of λRG, which takes labels to their training residuals.
    pub fn training_term(&self, root: &Array2<f64>) -> Result<f64> {
        let twice = |vectors| self.solve(self.solve(vectors) * self.ridge) * self.ridge;
        Ok(self.largest_between(root, &twice)?.0.sqrt())
    }

    /// The largest eigenvalue of Gᵀ·`middle`·G, and G times its eigenvector.
    fn largest_between(
        &self,
        root: &Array2<f64>,
        middle: &dyn Fn(Array2<f64>) -> Array2<f64>,
    ) -> Result<(f64, Array1<f64>)> {
        let Scaled { threads, task, .. } = self.matrix;
        let operator = |vectors: &ArrayRef2<f64>| {
            product_on(&middle(product_on(vectors, &root.t(), threads)), root, threads)
        };
        let (value, vector) = largest_eigenpair(root.ncols(), &operator, task.control())?;
        Ok((value.max(0.0), root.dot(&vector)))
    }
}
