//! Making a measured matrix a valid Gram matrix again.

mod depolarising;
mod repaired;

use std::fmt;
use std::ops::Range;

use ndarray::{Array2, ArrayRef2, CowArray, Ix2, aview1};
use qkernel_linalg::{Reduction, Symmetric, add_outer_products_on, mirror_lower, zeros};
use qkernel_runtime::check::require;
use qkernel_runtime::{Short, ensure_fits, with_threads};

use super::{checked, normalise};
use crate::error::{Result, in_range};
use crate::{Resolution, Solver, SpectraError};
use depolarising::Depolarising;
pub use repaired::Repaired;

const REPAIRED: &str = "repaired matrix";

/// A way to mend a Gram matrix that was measured with noise.
///
/// Each first takes the mean of the matrix and its transpose, then undoes depolarising noise if
/// asked, and then treats the eigenvalues. A matrix that is symmetric and semidefinite to rounding
/// keeps its entries. [`Repaired::block`] treats test rows to match.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::{Repair, Spectrum};
///
/// let noisy = array![[1.0, 1.0, 0.0], [1.0, 1.0, 1.0], [0.0, 1.0, 1.0]];
/// assert!(Spectrum::of(&noisy).is_err());
/// let repaired = Repair::denoise().apply(&noisy)?;
/// assert!((repaired.noise() - (2f64.sqrt() - 1.0)).abs() < 1e-14);
/// assert!(Spectrum::of(repaired.gram()).is_ok());
/// assert!(repaired.block(&noisy)?.abs_diff_eq(repaired.gram(), 1e-14));
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repair {
    method: Method,
    depolarised_qubits: Option<usize>,
    unit_diagonal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Symmetrise,
    Denoise,
    Clip,
    Shift,
}

impl Repair {
    fn new(method: Method) -> Self {
        Self { method, depolarised_qubits: None, unit_diagonal: false }
    }

    /// Keeps only the eigenvalues above ε, where −ε is the least. Noise in the entries fills the
    /// spectrum from −ε to ε, so this is the repair for a matrix that is to be learned from.
    pub fn denoise() -> Self {
        Self::new(Method::Denoise)
    }

    /// Leaves the eigenvalues as they are, so the result need not be semidefinite.
    #[doc(alias = "symmetrize")]
    pub fn symmetrise() -> Self {
        Self::new(Method::Symmetrise)
    }

    /// Sets the negative eigenvalues to 0. No semidefinite matrix is nearer, in Frobenius norm.
    ///
    /// The positive half of the noise stays, and a fit would take it for signal.
    pub fn clip() -> Self {
        Self::new(Method::Clip)
    }

    /// Adds to the diagonal just enough to lift the smallest eigenvalue to 0.
    ///
    /// All the noise stays, and a fit would take it for signal.
    pub fn shift() -> Self {
        Self::new(Method::Shift)
    }

    /// First undoes global depolarising noise on so many `qubits`, after Hubregtsen et al. (2022).
    ///
    /// That noise turns a fidelity k into (1 − p)k + p/2ⁿ. The diagonal would be 1 without it, so
    /// p is found from its mean. It must have been measured, and not just set to 1.
    #[doc(alias = "undo_depolarizing")]
    pub fn undo_depolarising(mut self, qubits: usize) -> Self {
        self.depolarised_qubits = Some(qubits);
        self
    }

    /// Then scales the diagonal to 1, as [`normalise`] does.
    pub fn unit_diagonal(mut self) -> Self {
        self.unit_diagonal = true;
        self
    }

    /// Repairs `gram`.
    ///
    /// # Errors
    /// If it is empty, not square or not finite, if nothing stands above the noise, or if a zero
    /// diagonal entry must become 1.
    pub fn apply(&self, gram: &ArrayRef2<f64>) -> Result<Repaired> {
        Solver::new().repair(gram, *self)
    }
}

impl Solver {
    /// [`Repair::apply`], under this solver's control.
    pub fn repair(&self, gram: &ArrayRef2<f64>, repair: Repair) -> Result<Repaired> {
        let (mut known, (mut gram, asymmetry)) = match checked(gram) {
            Err(SpectraError::NotSymmetric { .. }) => (None, symmetrised(gram)?),
            checked => (Some(checked?), (gram.view().into(), 0.0)),
        };
        let depolarising =
            repair.depolarised_qubits.map(|qubits| Depolarising::of(&gram, qubits)).transpose()?;
        if let Some(depolarising) = depolarising {
            (known, gram) = (None, depolarising.undo(&gram)?.into());
        }
        let matrix = known.map_or_else(|| checked(&gram), Ok)?;

        let selection = if repair.method == Method::Clip { negative_part } else { signal_part };
        let (values, vectors) = match repair.method {
            Method::Symmetrise => (Vec::new(), None),
            Method::Shift => (Reduction::of(&matrix, &self.control)?.eigenvalues()?, None),
            Method::Clip | Method::Denoise => {
                let (values, vectors) = matrix.eigenpairs(&selection, &self.control)?;
                (values, Some(vectors))
            }
        };
        let negative = if values.is_empty() { &[] } else { &values[negative_part(&values)] };
        let noise = negative.last().map_or(0.0, |least| -least);
        // Without noise the entries are kept, and not rebuilt with rounding errors.
        let vectors = vectors.filter(|_| noise > 0.0);

        let mut gram = match &vectors {
            // Clipping cancels the negative part, and denoising builds the matrix from its signal.
            Some(vectors) if repair.method == Method::Clip => {
                add_modes(matrix.lower(1.0)?, negative, vectors)?
            }
            Some(vectors) => {
                let rule = format_args!("above the noise of {}", Short(noise));
                require(values[0] > noise, "the largest eigenvalue", values[0], rule)?;
                let empty = zeros(matrix.size(), matrix.size())?.reversed_axes();
                add_modes(empty, &values[..vectors.ncols()], vectors)?
            }
            None => shifted(&matrix, noise)?,
        };
        let diagonal = repair.unit_diagonal.then(|| gram.diag().to_owned());
        if repair.unit_diagonal {
            gram = normalise(&gram)?;
        }
        let removed_mass = negative.iter().fold(0.0, |sum, value| sum - value);
        Ok(Repaired {
            gram,
            repair,
            removed_mass,
            noise,
            asymmetry,
            depolarising,
            vectors,
            diagonal,
        })
    }
}

/// The symmetric matrix with this `lower` triangle, plus `vectors`·diag|`values`|·`vectors`ᵀ.
fn add_modes(mut lower: Array2<f64>, values: &[f64], vectors: &Array2<f64>) -> Result<Array2<f64>> {
    let root = vectors * &aview1(values).abs().sqrt();
    with_threads((root.len() * root.nrows()) as f64, |threads| {
        add_outer_products_on(&mut lower, &root, threads);
    });
    mirror_lower(&mut lower);
    in_range(REPAIRED, lower.sum())?;
    Ok(lower.reversed_axes())
}

/// `matrix` with `shift` added to its diagonal.
fn shifted(matrix: &Symmetric<'_>, shift: f64) -> Result<Array2<f64>> {
    matrix.ensure_room(1.0, "the repair")?;
    Ok(matrix.map(REPAIRED, |index, row, new| {
        new.copy_from_slice(row);
        new[index] += shift;
    })?)
}

/// The mean of `gram` and its transpose, and their largest difference.
fn symmetrised(gram: &ArrayRef2<f64>) -> Result<(CowArray<'_, f64, Ix2>, f64)> {
    ensure_fits(8.0 * gram.len() as f64, "a symmetric copy of the matrix")?;
    let mut asymmetry = 0f64;
    let mean = Array2::from_shape_fn(gram.dim(), |(i, j)| {
        asymmetry = asymmetry.max(gram[[i, j]] - gram[[j, i]]);
        gram[[i, j]].midpoint(gram[[j, i]])
    });
    Ok((mean.into(), asymmetry))
}

/// Where the falling eigenvalues are negative by more than rounding.
fn negative_part(values: &[f64]) -> Range<usize> {
    let rounding = Resolution::of(values).rounding();
    values.partition_point(|&value| value >= -rounding)..values.len()
}

/// Where they stand above the noise. Without noise no eigenvector is needed.
fn signal_part(values: &[f64]) -> Range<usize> {
    let noise = Resolution::of(values).noise();
    0..values.partition_point(|&value| noise > 0.0 && value > noise)
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.method {
            Method::Symmetrise => "symmetrising",
            Method::Denoise => "denoising",
            Method::Clip => "clipping",
            Method::Shift => "shifting",
        };
        write!(f, "{name}{}", if self.unit_diagonal { " to a unit diagonal" } else { "" })
    }
}
