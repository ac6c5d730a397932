//! The plain simulator: one gate at a time, by the definition. The engines are tested against it.

use ndarray::Array1;
use num_complex::Complex64;
use qkernel_runtime::ensure_fits;

use super::matrix::{Square, diagonal};
use super::{Action, Circuit};
use crate::error::Result;

impl Circuit {
    /// The amplitudes of [`state`](Self::state) from a short, slow simulator, to check it against.
    pub fn reference_amplitudes(&self) -> Result<Array1<Complex64>> {
        self.validate()?;
        ensure_fits(32.0 * (self.qubits() as f64).exp2(), "the plain simulator")?;
        let mut state = vec![Complex64::ZERO; 1 << self.qubits()];
        state[0] = Complex64::ONE;
        for gate in self.spelt_out().gates() {
            state = match gate.action() {
                Action::One(matrix) => apply(&matrix, gate.qubits(), &state),
                Action::Phases(phases) => apply(&diagonal(phases), gate.qubits(), &state),
                Action::Two(matrix) => apply(&matrix, gate.qubits(), &state),
                Action::AllPairs(..) => unreachable!("the circuit is spelt out"),
            };
        }
        Ok(state.into())
    }
}

fn apply<const N: usize>(
    matrix: &Square<N>,
    qubits: &[usize],
    state: &[Complex64],
) -> Vec<Complex64> {
    let bits = || qubits.iter().enumerate();
    let amplitude = |index: usize| {
        let row: usize = bits().map(|(bit, qubit)| (index >> qubit & 1) << bit).sum();
        let source = |column: usize| {
            bits().fold(index, |at, (bit, qubit)| at & !(1 << qubit) | (column >> bit & 1) << qubit)
        };
        (0..N).map(|column| matrix[row][column] * state[source(column)]).sum()
    };
    (0..state.len()).map(amplitude).collect()
}
