//! Statevectors, and what can be read off them.

#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayRef1};
use num_complex::Complex64;
use qkernel_runtime::check::require;
use qkernel_runtime::{Buffer, Control, InstructionSet, ensure_fits, simd, with_threads, zeros};

use crate::circuit::{Circuit, Pauli, check_subset};
use crate::engine::statevector::amplitudes::{
    MIN_QUBITS, Planes, planes, stored_bytes, stored_len,
};
use crate::engine::statevector::reduced;
use crate::engine::statevector::simulator::{Program, Simulator};
use crate::error::{Result, SimError};
use crate::map::{Family, FeatureMap};
use crate::settings::instructions;

/// A state of no more qubits gives a second thread too little to do.
const ONE_THREAD_QUBITS: usize = 15;

/// The 2ⁿ amplitudes of n qubits, in double precision. Clones share them.
///
/// ```
/// # use qkernel_sim::Circuit;
/// let state = Circuit::new(2).h(0).cx(0, 1).state()?;
/// assert!((state.probabilities()?[3] - 0.5).abs() < 1e-12);
/// assert!((state.reduced(&[0])?[[0, 0]].re - 0.5).abs() < 1e-12);
/// # Ok::<(), qkernel_sim::SimError>(())
/// ```
#[derive(Clone)]
pub struct State {
    qubits: usize,
    /// As the statevector engine lays them out, padding included.
    values: Arc<Buffer>,
}

impl Circuit {
    /// The state that the circuit prepares, from the tuned engine on all cores.
    ///
    /// Fails if a gate is invalid, or the state would take more than 60% of free memory.
    pub fn state(&self) -> Result<State> {
        self.validate()?;
        State::filled(self.qubits(), |values| {
            let program = Program::of(self);
            let operations = if self.qubits() > ONE_THREAD_QUBITS { program.work() } else { 0.0 };
            with_threads(operations, |threads| {
                Simulator::default().run(&program, values, threads, &Control::new())
            })
        })
    }

    /// As [`state`](Self::state), on the instructions of `set`.
    pub fn state_on(&self, set: InstructionSet) -> Result<State> {
        simd::using(instructions(Some(set))?, || self.state())
    }
}

impl FeatureMap {
    /// ψ(`row`) as a statevector. Fails if that would take more than 60% of free memory.
    pub fn state(&self, row: &ArrayRef1<f64>) -> Result<State> {
        let u = self.scaled_row(row)?;
        if let Family::Haar = self.family {
            let fill = |state: &mut [f64]| self.write_haar_state(&u, state, &Control::new());
            return State::filled(self.features(), fill);
        }
        let circuit = self.bound_circuit(&u)?;
        simd::using(instructions(self.settings.instruction_set)?, || circuit.state())
    }
}

impl State {
    fn filled(qubits: usize, fill: impl FnOnce(&mut [f64]) -> Result<()>) -> Result<Self> {
        ensure_fits(stored_bytes(qubits), format_args!("a statevector of {qubits} qubits"))?;
        let mut values = Buffer::zeros(stored_len(qubits) as usize)?;
        fill(&mut values)?;
        Ok(Self { qubits, values: Arc::new(values) })
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.qubits
    }

    /// A copy of the amplitudes. Qubit 0 is the least significant bit of an index.
    ///
    /// Fails if the copy does not fit in memory.
    pub fn amplitudes(&self) -> Result<Array1<Complex64>> {
        self.collect(|amplitude| amplitude)
    }

    /// The squared size of each amplitude.
    pub fn probabilities(&self) -> Result<Array1<f64>> {
        self.collect(|amplitude| amplitude.norm_sqr())
    }

    /// ⟨self|other⟩. Fails if the widths differ.
    pub fn inner_product(&self, other: &Self) -> Result<Complex64> {
        let (width, rule) = (other.qubits, format_args!("this state's {}", self.qubits));
        require(width == self.qubits, "the other state's number of qubits", width, rule)?;
        Ok(reduced::pauli_overlap(self.padded(), other.padded(), 0, 0))
    }

    /// ⟨P⟩, where letter k of `paulis` (I, X, Y or Z) acts on `qubits[k]`.
    pub fn expectation(&self, paulis: &str, qubits: &[usize]) -> Result<f64> {
        check_subset(qubits, self.qubits)?;
        let factors = Pauli::parse(paulis, qubits).map_err(SimError::Unsupported)?;
        Ok(reduced::expectation(self.padded(), &factors))
    }

    /// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of each qubit, one qubit a row.
    pub fn bloch_vectors(&self) -> Array2<f64> {
        let vector = |qubit| reduced::bloch_vector(self.padded(), qubit);
        let operations = (4 * self.qubits * self.values.len()) as f64;
        with_threads(operations, |threads| threads.map(0..self.qubits, vector)).into()
    }

    /// The density matrix of `qubits`, of which the first is the least significant bit of an index.
    pub fn reduced(&self, qubits: &[usize]) -> Result<Array2<Complex64>> {
        check_subset(qubits, self.qubits)?;
        let bytes = reduced::bytes(self.qubits, qubits.len());
        ensure_fits(bytes, format_args!("the reduced state of {} qubits", qubits.len()))?;
        let planes = planes(&self.values, self.qubits);
        reduced::density_matrix(planes, qubits, &Control::new())
    }

    fn padded(&self) -> Planes<'_> {
        planes(&self.values, self.qubits.max(MIN_QUBITS))
    }

    fn collect<T: bytemuck::Pod + Send>(
        &self,
        value: impl Fn(Complex64) -> T + Sync,
    ) -> Result<Array1<T>> {
        const RUN: usize = 1 << 17;
        let [re, im] = planes(&self.values, self.qubits);
        ensure_fits((re.len() * size_of::<T>()) as f64, "a copy of the state")?;
        let mut values = zeros(re.len())?;
        let runs = values.chunks_mut(RUN).zip(re.chunks(RUN).zip(im.chunks(RUN)));
        with_threads(8.0 * re.len() as f64, |threads| {
            threads.for_each(runs, |(values, (re, im))| {
                let amplitudes = re.iter().zip(im).map(|(&re, &im)| Complex64::new(re, im));
                values.iter_mut().zip(amplitudes).for_each(|(slot, z)| *slot = value(z));
            });
        });
        Ok(values.into())
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "State({} qubits)", self.qubits)
    }
}

/// The first sixteen amplitudes.
impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [re, im] = planes(&self.values, self.qubits);
        write!(f, "{} qubits", self.qubits)?;
        for (index, (re, im)) in re.iter().zip(im).enumerate().take(16) {
            write!(f, "\n|{index:0width$b}⟩ {re:+.6} {im:+.6}i", width = self.qubits)?;
        }
        if re.len() > 16 { write!(f, "\n…") } else { Ok(()) }
    }
}
