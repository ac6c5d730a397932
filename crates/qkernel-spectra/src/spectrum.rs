//! A kernel's spectrum, estimated from its Gram matrix.

use std::fmt;

use ndarray::{Array1, ArrayRef1, ArrayRef2};

use crate::error::Result;
use crate::matrix::ROUNDING;
use crate::text::Leading;
use crate::{Eigendecomposition, SpectraError, Target};

/// The eigenvalues η of K/M, for the Gram matrix K of M samples.
#[derive(Clone)]
pub struct Spectrum {
    eigenvalues: Array1<f64>,
    eigen: Eigendecomposition,
}

impl Spectrum {
    /// The spectrum of `gram`.
    pub fn of(gram: &ArrayRef2<f64>) -> Result<Self> {
        let eigen = Eigendecomposition::of(gram)?;
        Ok(Self { eigenvalues: eigen.semidefinite_values()? / gram.nrows() as f64, eigen })
    }

    /// The eigenvalues of K/M, falling. They sum to 1 if K has a unit diagonal.
    pub fn eigenvalues(&self) -> &Array1<f64> {
        &self.eigenvalues
    }

    /// The largest eigenvalue of K/M.
    pub fn largest(&self) -> f64 {
        self.eigenvalues[0]
    }

    /// The number of samples M.
    pub fn samples(&self) -> usize {
        self.eigenvalues.len()
    }

    /// Splits the labels `y` among the modes.
    pub fn project(&self, y: &ArrayRef1<f64>) -> Result<Target> {
        self.eigen.project(y)
    }
}

impl fmt::Display for Spectrum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} samples, eigenvalues {}", self.samples(), Leading::of(&self.eigenvalues))
    }
}

crate::text::debug_as_display!(Spectrum);

/// Sets the falling eigenvalues that are rounding noise to 0, and refuses any below that.
pub(crate) fn round_to_semidefinite(values: &mut [f64]) -> Result<()> {
    let (largest, smallest) = (values[0], values[values.len() - 1]);
    if smallest < -ROUNDING * largest {
        return Err(SpectraError::NotSemidefinite { eigenvalue: smallest });
    }
    let noise = (values.len() as f64).sqrt() * f64::EPSILON * largest;
    values.iter_mut().filter(|value| **value <= noise).for_each(|value| *value = 0.0);
    Ok(())
}
