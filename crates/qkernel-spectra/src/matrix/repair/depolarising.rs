//! Global depolarising noise, as a measured diagonal shows it.

use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::check::{at_least, require};
use qkernel_runtime::ensure_fits;

use crate::error::Result;
use crate::matrix::ROUNDING;

/// The noise that turns a fidelity k into (1 − `rate`)·k + `rate`·`mixed`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Depolarising {
    pub rate: f64,
    /// The fidelity of the maximally mixed state, 2⁻ⁿ.
    mixed: f64,
}

impl Depolarising {
    /// The noise that lowers a diagonal of 1 to the mean of that of `gram`.
    pub fn of(gram: &ArrayRef2<f64>, qubits: usize) -> Result<Self> {
        at_least("the number of qubits", qubits, 1)?;
        let (mixed, mean) = ((-(qubits as f64)).exp2(), gram.diag().mean().unwrap_or(1.0));
        let rule = format_args!("above {mixed:e} and at most 1 for fidelities of {qubits} qubits");
        require(mixed < mean && mean <= 1.0 + ROUNDING, "the mean of the diagonal", mean, rule)?;
        let rate = ((1.0 - mean) / (1.0 - mixed)).max(0.0);
        require(rate < 1.0, "the depolarising rate", rate, "below 1")?;
        Ok(Self { rate, mixed })
    }

    pub fn undo(self, fidelities: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        ensure_fits(8.0 * fidelities.len() as f64, "undoing the depolarising noise")?;
        Ok(fidelities.mapv(|k| (k - self.rate * self.mixed) / (1.0 - self.rate)))
    }
}
