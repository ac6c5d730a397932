//! Spectra that are known in closed form.

mod counting;
mod haar;
mod product;
mod quadrature;
mod qubit;
mod rx;

pub use counting::{DegeneracyTable, class_multiplicity};
pub use haar::HaarSpectrum;
pub use product::RxTarget;
pub use qubit::RxQubit;
pub use rx::RxSpectrum;

use qkernel_runtime::check::require;

use crate::error::Result;

/// Exact integers take time that grows with the square of their length.
const MOST_QUBITS_COUNTED: usize = 100_000;

fn check_qubits(qubits: usize, most: usize) -> Result<()> {
    let rule = format_args!("between 1 and {most}");
    Ok(require((1..=most).contains(&qubits), "the number of qubits", qubits, rule)?)
}
