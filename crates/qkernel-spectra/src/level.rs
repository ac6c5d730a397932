//! An eigenvalue with its multiplicity.

use std::f64::consts::LN_10;
use std::fmt;

use qkernel_runtime::Short;
use qkernel_runtime::check::{non_negative, require};

use crate::error::Result;

/// An eigenvalue η and the number m of modes that share it.
///
/// At a thousand qubits η underflows and m overflows, while their logarithms and the trace mη
/// stay in range. A level keeps all of these.
///
/// ```
/// use qkernel_spectra::Level;
///
/// let level = Level::from_logarithms(-2000.0, 1999.0);
/// assert_eq!((level.eigenvalue(), level.multiplicity()), (0.0, f64::INFINITY));
/// assert_eq!(level.trace(), (-1f64).exp());
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    eigenvalue: f64,
    multiplicity: f64,
    ln_eigenvalue: f64,
    ln_multiplicity: f64,
}

impl Level {
    /// `multiplicity` modes with one `eigenvalue`.
    pub fn new(eigenvalue: f64, multiplicity: f64) -> Self {
        let (ln_eigenvalue, ln_multiplicity) = (eigenvalue.abs().ln(), multiplicity.ln());
        Self { eigenvalue, multiplicity, ln_eigenvalue, ln_multiplicity }
    }

    /// The level with these natural logarithms. The multiplicity is rounded to an integer.
    pub fn from_logarithms(ln_eigenvalue: f64, ln_multiplicity: f64) -> Self {
        let (eigenvalue, multiplicity) = (ln_eigenvalue.exp(), ln_multiplicity.exp().round());
        Self { eigenvalue, multiplicity, ln_eigenvalue, ln_multiplicity }
    }

    /// η, which is 0 where it underflows.
    pub fn eigenvalue(&self) -> f64 {
        self.eigenvalue
    }

    /// m, which is infinite where it overflows.
    pub fn multiplicity(&self) -> f64 {
        self.multiplicity
    }

    /// ln η, which is −∞ only for a true zero.
    pub fn ln_eigenvalue(&self) -> f64 {
        self.ln_eigenvalue
    }

    /// ln m.
    pub fn ln_multiplicity(&self) -> f64 {
        self.ln_multiplicity
    }

    /// mη, the level's part of the kernel's trace.
    pub fn trace(&self) -> f64 {
        if self.eigenvalue.is_normal() && self.multiplicity.is_finite() {
            self.eigenvalue * self.multiplicity
        } else {
            (self.ln_eigenvalue + self.ln_multiplicity).exp()
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        non_negative("an eigenvalue", self.eigenvalue)?;
        let counted = self.multiplicity > 0.0 && self.ln_multiplicity.is_finite();
        Ok(require(counted, "a multiplicity", self.multiplicity, "positive and finite")?)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A number beyond the range of `f64` is written from its logarithm.
        let decimal = |value: f64, ln: f64| {
            if value.is_normal() || !ln.is_finite() {
                return Short(value).to_string();
            }
            let exponent = (ln / LN_10 + 1e-5).floor();
            format!("{}e{exponent}", Short((ln - exponent * LN_10).exp()))
        };
        let eigenvalue = decimal(self.eigenvalue, self.ln_eigenvalue);
        if self.multiplicity < 1e9 {
            write!(f, "{eigenvalue} × {}", self.multiplicity)
        } else {
            write!(f, "{eigenvalue} × {}", decimal(self.multiplicity, self.ln_multiplicity))
        }
    }
}
