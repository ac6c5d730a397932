//! Making an estimated matrix a valid Gram matrix again.

use std::fmt;

use faer::Mat;
use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::{Control, with_threads, zeros};

use super::Symmetric;
use crate::error::{Result, in_range};
use crate::solver::Reduction;
use crate::solver::dense::{parallelism, product};
use crate::spectrum::rounding_noise;
use crate::{Eigendecomposition, SpectraError};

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
        let matrix = Symmetric::new(gram)?;
        let (negative, mut repaired) = match self.method {
            Method::Clip => {
                let eigen = Eigendecomposition::of(gram)?;
                let negative = negative_part(&eigen.values().to_vec());
                let (size, kept) = (matrix.size(), matrix.size() - negative.len());
                let root = Mat::from_fn(size, negative.len(), |row, column| {
                    eigen.vectors()[[row, kept + column]] * (-negative[column]).sqrt()
                });
                let lift = with_threads((size * size * negative.len()) as f64, |threads| {
                    product(root.as_ref(), root.transpose(), parallelism(threads))
                });
                (negative, mirrored(&matrix, |row, column, entry| entry + lift[(column, row)])?)
            }
            Method::Shift => {
                let negative =
                    negative_part(&Reduction::of(&matrix, &Control::new())?.eigenvalues()?);
                let shift = negative.last().map_or(0.0, |smallest| -smallest);
                let lift = |row, column, entry| if row == column { entry + shift } else { entry };
                (negative, mirrored(&matrix, lift)?)
            }
        };
        repaired = no_overflow("repaired matrix", repaired)?;
        if self.unit_diagonal {
            repaired = normalise(&repaired)?;
        }
        let removed_mass = negative.iter().fold(0.0, |sum, value| sum - value);
        Ok(Repaired { gram: repaired, method: *self, removed_mass })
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
    let mut normalised =
        mirrored(&matrix, |row, column, entry| entry / (roots[row] * roots[column]))?;
    normalised.diag_mut().fill(1.0);
    no_overflow("normalised matrix", normalised)
}

/// The falling eigenvalues that are negative by more than rounding.
fn negative_part(values: &[f64]) -> Vec<f64> {
    let noise = rounding_noise(values);
    values[values.partition_point(|&value| value >= -noise)..].to_vec()
}

/// Maps the entries of one triangle, and mirrors them.
fn mirrored(matrix: &Symmetric<'_>, map: impl Fn(usize, usize, f64) -> f64) -> Result<Array2<f64>> {
    let size = matrix.size();
    let mut entries = zeros(size * size)?;
    for (index, row) in entries.chunks_exact_mut(size).enumerate() {
        for (column, (entry, &old)) in row[..=index].iter_mut().zip(matrix.row(index)).enumerate() {
            *entry = map(index, column, old);
        }
    }
    // Eight columns at a time use the whole of each cache line that is read.
    for first in (0..size).step_by(8) {
        for row in first..size {
            (first..row.min(first + 8))
                .for_each(|i| entries[i * size + row] = entries[row * size + i]);
        }
    }
    Ok(Array2::from_shape_vec((size, size), entries).expect("there are size² entries"))
}

fn no_overflow(what: &'static str, matrix: Array2<f64>) -> Result<Array2<f64>> {
    in_range(what, matrix.sum())?;
    Ok(matrix)
}
