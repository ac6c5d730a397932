//! A repaired matrix, and the same repair for test rows.

use std::fmt;

use ndarray::{Array1, Array2, ArrayRef2};
use qkernel_linalg::product;
use qkernel_runtime::check::{finite, same_count};
use qkernel_runtime::{Short, ensure_fits};

use super::{Depolarising, Method, Repair};
use crate::error::{Result, in_range};

/// A repaired matrix, and what was done to it.
#[derive(Clone, PartialEq)]
pub struct Repaired {
    pub(super) gram: Array2<f64>,
    pub(super) repair: Repair,
    pub(super) removed_mass: f64,
    pub(super) noise: f64,
    pub(super) asymmetry: f64,
    pub(super) depolarising: Option<Depolarising>,
    /// The eigenvectors that denoising kept, or those that clipping dropped.
    pub(super) vectors: Option<Array2<f64>>,
    /// The diagonal before it was scaled to 1, if it was.
    pub(super) diagonal: Option<Array1<f64>>,
}

impl Repaired {
    /// The matrix. It is exactly symmetric, and unless it was only symmetrised it is positive
    /// semidefinite to rounding.
    pub fn gram(&self) -> &Array2<f64> {
        &self.gram
    }

    /// Gives up the matrix.
    pub fn into_gram(self) -> Array2<f64> {
        self.gram
    }

    /// A measured test-by-train `block`, treated as the Gram matrix was.
    ///
    /// The same depolarising noise is undone, and each row is projected on the eigenvectors that
    /// were kept. For a unit diagonal, a test row's own entry is taken to be the training rows' mean.
    ///
    /// # Errors
    /// Unless it is finite, with a column for each row of the Gram matrix.
    pub fn block(&self, block: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        let what = "columns in a test-by-train block, one for each training row";
        same_count(what, self.gram.nrows(), block.ncols())?;
        ensure_fits(24.0 * block.len() as f64, "repairing the block")?;
        finite("the block", block)?;
        let mut block = match self.depolarising {
            Some(depolarising) => depolarising.undo(block)?,
            None => block.to_owned(),
        };
        if let Some(vectors) = &self.vectors {
            let along = product(&product(&block, vectors), &vectors.t());
            block = if self.repair.method == Method::Clip { block - along } else { along };
        }
        if let Some(diagonal) = &self.diagonal {
            block /= &(diagonal.sqrt() * diagonal.mean().unwrap_or(1.0).sqrt());
        }
        in_range("repaired block", block.sum())?;
        Ok(block)
    }

    /// How it was repaired.
    pub fn method(&self) -> Repair {
        self.repair
    }

    /// The sum of the magnitudes of the negative eigenvalues that were removed.
    pub fn removed_mass(&self) -> f64 {
        self.removed_mass
    }

    /// ε, the magnitude of the least of them, or 0 if there were none.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    /// The largest difference between mirrored entries, or 0 if that was rounding.
    pub fn asymmetry(&self) -> f64 {
        self.asymmetry
    }

    /// The rate p of the depolarising noise that was undone, if that was asked for.
    pub fn depolarising(&self) -> Option<f64> {
        self.depolarising.map(|depolarising| depolarising.rate)
    }
}

impl fmt::Display for Repaired {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, method) = (self.gram.nrows(), self.repair);
        let [mass, noise, asymmetry] = [self.removed_mass, self.noise, self.asymmetry].map(Short);
        write!(f, "{size}×{size} matrix, from which {method} removed a mass of {mass}")?;
        if let (Method::Denoise, Some(kept)) = (self.repair.method, &self.vectors) {
            write!(f, "; {} eigenvalues stand above the noise of {noise}", kept.ncols())?;
        }
        if self.asymmetry > 0.0 {
            write!(f, "; mirrored entries differed by up to {asymmetry}")?;
        }
        if let Some(rate) = self.depolarising() {
            write!(f, "; depolarising at a rate of {} was undone", Short(rate))?;
        }
        Ok(())
    }
}

qkernel_runtime::debug_as_display!(Repaired);
