//! The kernel of Haar-random states.

use std::f64::consts::LN_2;
use std::fmt;

use num_bigint::BigUint;

use super::{MOST_QUBITS_COUNTED, check_qubits};
use crate::error::Result;
use crate::{Level, Target};

/// The spectrum of the fidelity kernel on Haar-random states of dimension d = 2ⁿ.
///
/// The constant function has the eigenvalue 1/d, and d² − 1 more modes share 1/(d(d + 1)).
///
/// ```
/// use qkernel_spectra::HaarSpectrum;
///
/// let [top, bulk] = HaarSpectrum::new(2)?.levels();
/// assert_eq!((top.eigenvalue(), bulk.eigenvalue(), bulk.multiplicity()), (0.25, 0.05, 15.0));
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HaarSpectrum {
    qubits: usize,
}

impl HaarSpectrum {
    /// The spectrum on 1 to 100,000 qubits.
    pub fn new(qubits: usize) -> Result<Self> {
        check_qubits(qubits, MOST_QUBITS_COUNTED)?;
        Ok(Self { qubits })
    }

    /// The level of the constant function, and the bulk.
    pub fn levels(&self) -> [Level; 2] {
        let (d, ln_d) = (self.purity().recip(), self.qubits as f64 * LN_2);
        if (d * (d + 1.0)).recip().is_normal() {
            [Level::new(1.0 / d, 1.0), Level::new(1.0 / (d * (d + 1.0)), d * d - 1.0)]
        } else {
            [Level::from_logarithms(-ln_d, 0.0), Level::from_logarithms(-2.0 * ln_d, 2.0 * ln_d)]
        }
    }

    /// d² − 1, exactly.
    pub fn bulk_multiplicity(&self) -> BigUint {
        (BigUint::from(1u8) << (2 * self.qubits)) - 1u8
    }

    /// The purity of the mean state, 1/d.
    pub fn purity(&self) -> f64 {
        0.5f64.powi(self.qubits as i32)
    }

    /// The target Tr(ρH) with this `mean` and `variance` over the states.
    ///
    /// # Errors
    /// If either is not finite, or the variance is negative.
    pub fn project(&self, mean: f64, variance: f64) -> Result<Target> {
        Target::new(self.levels().into_iter().zip([mean * mean, variance]), 0.0)
    }
}

impl fmt::Display for HaarSpectrum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [top, bulk] = self.levels();
        write!(f, "Haar kernel on {} qubits, with levels {top} and {bulk}", self.qubits)
    }
}
