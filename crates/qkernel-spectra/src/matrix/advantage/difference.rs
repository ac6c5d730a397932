//! The geometric difference with its training term, and what follows from the two.

use std::fmt;

use ndarray::{Array1, ArrayRef2};
use qkernel_runtime::Short;

use super::{SMALL_TRAINING_TERM, choose_ridge};
use crate::Solver;
use crate::error::Result;

/// Huang et al.'s (2021) test of whether a classical kernel K₁ can do what a quantum one K₂ can.
///
/// With both scaled to the trace M, and R = (K₁ + λI)⁻¹,
///
/// - the geometric difference is g = √‖√K₂ R K₁ R √K₂‖,
/// - its training term is g_tra = λ√‖√K₂ R² √K₂‖.
///
/// On any labels, the bound on K₁'s error is at most g + g_tra times K₂'s. A large ridge makes g
/// small for any K₁, because the fit then gives up on the labels, which g_tra shows.
///
/// ```
/// use ndarray::Array2;
/// use qkernel_spectra::{Advantage, GeometricDifference};
///
/// let (constant, identity) = (Array2::ones((100, 100)), Array2::eye(100));
/// let geometry = GeometricDifference::of(&constant, &identity)?;
/// assert!(geometry.value < 0.11 && geometry.training_term > 0.99);
/// assert_eq!(geometry.advantage(), Advantage::Undecided);
/// assert_eq!(GeometricDifference::of(&identity, &identity)?.advantage(), Advantage::RuledOut);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct GeometricDifference {
    /// g, which is 1 for equal kernels and no ridge.
    pub value: f64,
    /// g_tra.
    pub training_term: f64,
    /// λ.
    pub ridge: f64,
    labels: Array1<f64>,
}

/// What a [`GeometricDifference`] says of an advantage of the quantum kernel on these rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advantage {
    /// The training term is below 0.045, and g is nearer to 1 than to √M: at most M^¼.
    /// The classical kernel can learn whatever labels the quantum one can.
    RuledOut,
    /// The training term is below 0.045, and g is larger. Some labels favour the quantum kernel,
    /// which says nothing of yours.
    Possible,
    /// The training term is 0.045 or more: the classical kernel does not even fit all that the
    /// quantum one can, and g says nothing.
    Undecided,
}

impl GeometricDifference {
    /// At the largest ridge from 10⁻⁵ to 0.1 whose training term is below 0.045, or the least if
    /// there is none.
    ///
    /// # Errors
    /// If a matrix is not a positive semidefinite Gram matrix, or their sizes differ.
    pub fn of(classical: &ArrayRef2<f64>, quantum: &ArrayRef2<f64>) -> Result<Self> {
        Solver::new().geometry(classical, quantum, None)
    }

    /// At this `ridge`. It also fails if K₁ + λI is singular to working precision.
    pub fn at(classical: &ArrayRef2<f64>, quantum: &ArrayRef2<f64>, ridge: f64) -> Result<Self> {
        Solver::new().geometry(classical, quantum, Some(ridge))
    }

    /// What follows from g and its training term.
    pub fn advantage(&self) -> Advantage {
        if self.training_term >= SMALL_TRAINING_TERM {
            Advantage::Undecided
        } else if self.value.powi(4) <= self.labels.len() as f64 {
            Advantage::RuledOut
        } else {
            Advantage::Possible
        }
    }

    /// The labels that saturate g: √K₂v, for the top eigenvector v of the matrix in g.
    ///
    /// Their model complexity is g² under K₁ at this ridge, and 1 under K₂ without one. The largest
    /// in size is positive.
    pub fn labels(&self) -> &Array1<f64> {
        &self.labels
    }

    /// Those labels as classes: +1 above their median, and −1 up to it.
    pub fn classes(&self) -> Array1<f64> {
        let mut sorted = self.labels.to_vec();
        let middle = (sorted.len() - 1) / 2;
        let median = *sorted.select_nth_unstable_by(middle, f64::total_cmp).1;
        self.labels.mapv(|label| if label > median { 1.0 } else { -1.0 })
    }
}

impl Solver {
    /// [`GeometricDifference::at`] a `ridge`, or [`of`](GeometricDifference::of) without one, under
    /// this solver's control.
    pub fn geometry(
        &self,
        classical: &ArrayRef2<f64>,
        quantum: &ArrayRef2<f64>,
        ridge: Option<f64>,
    ) -> Result<GeometricDifference> {
        self.with_pair(classical, quantum, 4.0, |classical, quantum| {
            let root = quantum.root()?;
            let (classical, training_term) = choose_ridge(classical, ridge, &root)?;
            let (square, labels) = classical.measure(&root)?;
            let extreme = labels.fold(0f64, |top, &y| if y.abs() > top.abs() { y } else { top });
            let (value, labels) = (square.sqrt(), labels * extreme.signum());
            Ok(GeometricDifference { value, training_term, ridge: classical.ridge, labels })
        })
    }
}

impl fmt::Display for Advantage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::RuledOut => "the classical kernel can learn any labels that the quantum one can",
            Self::Possible => "some labels would favour the quantum kernel",
            Self::Undecided => "the training term is too large for any conclusion",
        })
    }
}

impl fmt::Display for GeometricDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [value, term, ridge] = [self.value, self.training_term, self.ridge].map(Short);
        let root = Short((self.labels.len() as f64).sqrt());
        write!(
            f,
            "geometric difference {value:.3} against √M = {root:.3}, with the training term \
             {term:.3} at ridge {ridge}: {}",
            self.advantage()
        )
    }
}

qkernel_runtime::debug_as_display!(GeometricDifference);
