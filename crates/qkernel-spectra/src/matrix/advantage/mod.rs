//! The two measures by which Huang et al. (2021) screen a kernel for quantum advantage.

mod complexity;
mod difference;
mod operators;

use ndarray::{Array2, ArrayRef1, ArrayRef2};
use qkernel_runtime::check::same_count;
use qkernel_runtime::with_threads;

use super::checked;
use crate::Solver;
use crate::error::Result;
pub use complexity::ModelComplexity;
pub use difference::{Advantage, GeometricDifference};
use operators::{Regularised, Scaled};

/// A ridge is admissible while the training term stays below this, as in Huang et al.'s experiments.
const SMALL_TRAINING_TERM: f64 = 0.045;

/// The ridges to choose from: theirs. Rounding in K enters the measures over λ², so much smaller
/// ones could not be resolved.
const RIDGES: [f64; 7] = [1e-5, 1e-4, 1e-3, 1e-2, 0.025, 0.05, 0.1];

/// The geometric difference g(K₁‖K₂) of Huang et al. (2021), from `classical` K₁ to `quantum` K₂.
///
/// With both matrices scaled so that their trace is the number of rows M, and the spectral norm,
///
/// g² = ‖√K₂ (K₁ + λI)⁻¹ K₁ (K₁ + λI)⁻¹ √K₂‖, which is ‖√K₂ K₁⁻¹ √K₂‖ at `ridge` λ = 0.
///
/// This is the number alone, and a large ridge makes it small for any K₁. [`GeometricDifference`]
/// chooses the ridge, and has the training term and what follows from the two.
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
/// This is the number alone, and a large ridge makes it small for any labels. [`ModelComplexity`]
/// chooses the ridge, and has the training term and the bound on the error.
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
        self.with_pair(classical, quantum, 3.0, |classical, quantum| {
            Ok(Regularised::new(classical, ridge)?.measure(&quantum.root()?)?.0.sqrt())
        })
    }

    /// [`model_complexity`], under this solver's control.
    pub fn model_complexity(
        &self,
        gram: &ArrayRef2<f64>,
        y: &ArrayRef1<f64>,
        ridge: f64,
    ) -> Result<f64> {
        Ok(self.complexity(gram, y, Some(ridge))?.value)
    }

    /// Checks and scales two matrices for `work`, which needs room for so many `matrices` more.
    fn with_pair<R: Send>(
        &self,
        classical: &ArrayRef2<f64>,
        quantum: &ArrayRef2<f64>,
        matrices: f64,
        work: impl FnOnce(Scaled, Scaled) -> Result<R> + Send,
    ) -> Result<R> {
        let (classical, quantum) = (checked(classical)?, checked(quantum)?);
        same_count("rows in the second matrix", classical.size(), quantum.size())?;
        classical.ensure_room(matrices, "the geometric difference")?;
        let task = self.control.task("Geometric difference", matrices + 1.0);
        let result = with_threads((classical.size() as f64).powi(3) / 8.0, |threads| {
            let scaled = |matrix| Scaled::new(matrix, threads, &task);
            work(scaled(&classical)?, scaled(&quantum)?)
        })?;
        task.finish();
        Ok(result)
    }
}

/// The matrix at the `given` ridge, or else at the largest one whose training term for `root` is
/// small, or failing that at the least one that it allows. The term is returned with it.
fn choose_ridge<'a>(
    matrix: Scaled<'a>,
    given: Option<f64>,
    root: &Array2<f64>,
) -> Result<(Regularised<'a>, f64)> {
    let mut chosen = Regularised::new(matrix, given.unwrap_or(RIDGES[RIDGES.len() - 1]))?;
    let mut term = chosen.training_term(root)?;
    // The term rises with the ridge, so the largest that will do is found by bisection.
    let mut left =
        if given.is_some() || term < SMALL_TRAINING_TERM { 0..0 } else { 0..RIDGES.len() - 1 };
    while !left.is_empty() {
        let middle = left.start.midpoint(left.end);
        let Some(trial) = Regularised::unchecked(matrix, RIDGES[middle])? else {
            left.start = middle + 1;
            continue;
        };
        let its_term = trial.training_term(root)?;
        left =
            if its_term < SMALL_TRAINING_TERM { middle + 1..left.end } else { left.start..middle };
        if its_term < SMALL_TRAINING_TERM || term >= SMALL_TRAINING_TERM {
            (chosen, term) = (trial, its_term);
        }
    }
    Ok((chosen, term))
}
