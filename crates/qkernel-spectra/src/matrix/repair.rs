//! Making an estimated matrix a valid Gram matrix again.

use std::fmt;
use std::ops::Range;

use ndarray::{Array2, ArrayRef2, aview1};
use qkernel_runtime::{vectorised, with_threads};

use super::Symmetric;
use crate::error::{Result, in_range};
use crate::solver::Reduction;
use crate::solver::dense::{add_outer_products, mirror, parallelism, view, view_mut};
use crate::Resolution;
use crate::{Solver, SpectraError};

const REPAIRED: &str = "repaired matrix";

/// A way to make a symmetric matrix positive semidefinite, as after shot noise.
///
/// A matrix that is semidefinite to rounding keeps its entries.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::{Repair, Spectrum};
///
/// let noisy = array![[1.0, 1.0, 0.0], [1.0, 1.0, 1.0], [0.0, 1.0, 1.0]];
/// assert!(Spectrum::of(&noisy).is_err());
/// let repaired = Repair::clip().unit_diagonal().apply(&noisy)?;
/// assert!((repaired.removed_mass() - (2f64.sqrt() - 1.0)).abs() < 1e-14);
/// assert!(Spectrum::of(repaired.gram()).is_ok());
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repair {
    method: Method,
    unit_diagonal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Clip,
    Shift,
}

impl Repair {
    /// Sets the negative eigenvalues to 0. No semidefinite matrix is nearer, in Frobenius norm.
    pub fn clip() -> Self {
        Self { method: Method::Clip, unit_diagonal: false }
    }

    /// Adds to the diagonal just enough to lift the smallest eigenvalue to 0.
    pub fn shift() -> Self {
        Self { method: Method::Shift, unit_diagonal: false }
    }

    /// Then scales the diagonal to 1, as [`normalise`] does.
    pub fn unit_diagonal(mut self) -> Self {
        self.unit_diagonal = true;
        self
    }

    /// Repairs `gram`.
    ///
    /// # Errors
    /// If it fails [`check_gram`](crate::check_gram), or a zero diagonal entry must become 1.
    pub fn apply(&self, gram: &ArrayRef2<f64>) -> Result<Repaired> {
        Solver::new().repair(gram, *self)
    }
}

impl Solver {
    /// [`Repair::apply`], under this solver's control.
    pub fn repair(&self, gram: &ArrayRef2<f64>, repair: Repair) -> Result<Repaired> {
        let matrix = Symmetric::new(gram)?;
        let (negative, mut gram) = match repair.method {
            Method::Clip => {
                let (values, mut root) = matrix.eigenpairs(&negative_part, &self.control)?;
                let negative = values[negative_part(&values)].to_vec();
                root *= &aview1(&negative).abs().sqrt();
                let mut lower = matrix.lower(1.0)?;
                with_threads((root.len() * matrix.size()) as f64, |threads| {
                    add_outer_products(view_mut(&mut lower), view(&root), parallelism(threads));
                });
                mirror(&mut lower);
                in_range(REPAIRED, lower.sum())?;
                (negative, lower.reversed_axes())
            }
            Method::Shift => {
                let values = Reduction::of(&matrix, &self.control)?.eigenvalues()?;
                let negative = values[negative_part(&values)].to_vec();
                let least = negative.last().unwrap_or(&0.0);
                let shifted = matrix.map(REPAIRED, |index, row, new| {
                    new.copy_from_slice(row);
                    new[index] -= least;
                });
                (negative, shifted?)
            }
        };
        if repair.unit_diagonal {
            gram = normalise(&gram)?;
        }
        let removed_mass = negative.iter().fold(0.0, |sum, value| sum - value);
        Ok(Repaired { gram, method: repair, removed_mass })
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.method == Method::Clip { "clipping" } else { "shifting" };
        write!(f, "{name}{}", if self.unit_diagonal { " to a unit diagonal" } else { "" })
    }
}

/// A repaired matrix, and what was done to it.
#[derive(Clone, PartialEq)]
pub struct Repaired {
    gram: Array2<f64>,
    method: Repair,
    removed_mass: f64,
}

impl Repaired {
    /// The matrix: exactly symmetric, and positive semidefinite to rounding.
    pub fn gram(&self) -> &Array2<f64> {
        &self.gram
    }

    /// Gives up the matrix.
    pub fn into_gram(self) -> Array2<f64> {
        self.gram
    }

    /// How it was repaired.
    pub fn method(&self) -> Repair {
        self.method
    }

    /// The sum of the magnitudes of the negative eigenvalues that the matrix had.
    pub fn removed_mass(&self) -> f64 {
        self.removed_mass
    }
}

impl fmt::Display for Repaired {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, Self { method, removed_mass, .. }) = (self.gram.nrows(), self);
        write!(f, "{size}×{size} matrix, from which {method} removed a mass of {removed_mass:.3e}")
    }
}

qkernel_runtime::debug_as_display!(Repaired);

/// The matrix with entries Kᵢⱼ/√(KᵢᵢKⱼⱼ), whose diagonal is 1.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::normalise;
///
/// let third = 1.0 / 3.0;
/// assert_eq!(normalise(&array![[4.0, 2.0], [2.0, 9.0]])?, array![[1.0, third], [third, 1.0]]);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
///
/// # Errors
/// If `gram` fails [`check_gram`](crate::check_gram), or a diagonal entry is not positive.
pub fn normalise(gram: &ArrayRef2<f64>) -> Result<Array2<f64>> {
    let matrix = Symmetric::new(gram)?;
    matrix.ensure_room(1.0, "a normalised copy")?;
    if let Some((row, value)) = matrix.diagonal().enumerate().find(|&(_, value)| value <= 0.0) {
        return Err(SpectraError::DiagonalNotPositive { row, value });
    }
    let roots: Vec<f64> = matrix.diagonal().map(f64::sqrt).collect();
    matrix.map("normalised matrix", |index, row, new| {
        let entries = new.iter_mut().zip(row).zip(&roots);
        let own = roots[index];
        vectorised(
            #[inline(always)]
            || entries.for_each(|((new, old), root)| *new = old / (own * root)),
        );
        new[index] = 1.0;
    })
}

/// Where the falling eigenvalues are negative by more than rounding.
fn negative_part(values: &[f64]) -> Range<usize> {
    let noise = Resolution::of(values).rounding();
    values.partition_point(|&value| value >= -noise)..values.len()
}
