//! The model complexity with its training term.

use std::fmt;

use ndarray::{ArrayRef1, ArrayRef2, Axis};
use qkernel_runtime::{Short, with_threads};

use super::choose_ridge;
use super::operators::Scaled;
use crate::Solver;
use crate::error::{Result, in_range};
use crate::matrix::{check_targets, checked};

/// Huang et al.'s (2021) measure of how hard some labels are for a kernel.
///
/// With K scaled to the trace M, and R = (K + λI)⁻¹,
///
/// - the model complexity is s = yᵀRKRy, the squared norm of the fitted function,
/// - its training term is λ²yᵀR²y/M, the mean squared residual of that fit.
///
/// A large ridge makes s small for any labels, at the cost of the training term, so only
/// [their sum](Self::error_bound) says how well the labels can be learned.
///
/// ```
/// use ndarray::{Array2, array};
/// use qkernel_spectra::ModelComplexity;
///
/// // A constant kernel needs no complexity for these labels, because it cannot fit them.
/// let complexity = ModelComplexity::of(&Array2::ones((2, 2)), &array![1.0, -1.0])?;
/// assert!(complexity.value < 1e-4 && complexity.error_bound() > 0.99);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelComplexity {
    /// s.
    pub value: f64,
    /// λ²yᵀR²y/M.
    pub training_term: f64,
    /// λ.
    pub ridge: f64,
    /// M.
    pub rows: usize,
}

impl ModelComplexity {
    /// At the largest ridge from 10⁻⁵ to 0.1 that leaves residuals below 0.045 of the labels, in
    /// root mean square, or the least if there is none.
    ///
    /// # Errors
    /// Unless `gram` is a positive semidefinite Gram matrix, and `y` has a finite value for each row.
    pub fn of(gram: &ArrayRef2<f64>, y: &ArrayRef1<f64>) -> Result<Self> {
        Solver::new().complexity(gram, y, None)
    }

    /// At this `ridge`. It also fails if K + λI is singular to working precision.
    pub fn at(gram: &ArrayRef2<f64>, y: &ArrayRef1<f64>, ridge: f64) -> Result<Self> {
        Solver::new().complexity(gram, y, Some(ridge))
    }

    /// √(training term) + √(s/M). A multiple of this bounds the mean absolute error on new rows.
    pub fn error_bound(&self) -> f64 {
        self.training_term.sqrt() + (self.value / self.rows as f64).sqrt()
    }
}

impl Solver {
    /// [`ModelComplexity::at`] a `ridge`, or [`of`](ModelComplexity::of) without one, under this
    /// solver's control.
    pub fn complexity(
        &self,
        gram: &ArrayRef2<f64>,
        y: &ArrayRef1<f64>,
        ridge: Option<f64>,
    ) -> Result<ModelComplexity> {
        let (gram, column) = (checked(gram)?, y.view().insert_axis(Axis(1)));
        check_targets(&column, gram.size())?;
        let matrices = if ridge.is_some() { 2.0 } else { 3.0 };
        gram.ensure_room(matrices, "the model complexity")?;
        let (power, rows) = (y.dot(y).max(f64::MIN_POSITIVE), y.len());
        // With labels of norm 1, the training term is the residuals' share of them.
        let root = &column / power.sqrt();
        let task = self.control.task("Model complexity", matrices);
        let complexity = with_threads((rows as f64).powi(3) / 8.0, |threads| -> Result<_> {
            let (gram, share) = choose_ridge(Scaled::new(&gram, threads, &task)?, ridge, &root)?;
            let value = in_range("model complexity", gram.measure(&root)?.0 * power)?;
            let training_term = share * share * power / rows as f64;
            Ok(ModelComplexity { value, training_term, ridge: gram.ridge, rows })
        })?;
        task.finish();
        Ok(complexity)
    }
}

impl fmt::Display for ModelComplexity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [value, term, ridge, bound] =
            [self.value, self.training_term, self.ridge, self.error_bound()].map(Short);
        write!(
            f,
            "model complexity {value} on {} rows, with the training term {term} at ridge {ridge}: \
             the error bound is {bound}",
            self.rows
        )
    }
}
