//! Statevectors, and what can be read off them.

pub(crate) mod reduced;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, Array2};
use num_complex::Complex64;
use pulp::Arch;
use qkernel_runtime::{Buffer, Control, ensure_fits, with_threads, zeros};

use crate::circuit::{Circuit, Pauli, check_distinct};
use crate::error::{Result, SimError, require};
use crate::simd::InstructionSet;
use crate::statevector::{MIN_QUBITS, Program, Simulator};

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

/// The real and the imaginary parts of some amplitudes.
pub(crate) type Planes<'a> = [&'a [f64]; 2];

/// The planes of `qubits` qubits in the engine's layout, without the padding.
pub(crate) fn planes(values: &[f64], qubits: usize) -> Planes<'_> {
    let (re, im) = values.split_at(values.len() / 2);
    [&re[..1 << qubits], &im[..1 << qubits]]
}

/// How many doubles the engine's layout has for a state, as a float that cannot overflow.
pub(crate) fn stored_len(qubits: usize) -> f64 {
    (qubits.max(MIN_QUBITS) as f64 + 1.0).exp2()
}

pub(crate) fn check_subset(subset: &[usize], qubits: usize) -> Result<()> {
    let rule = format_args!("the state has {qubits} qubits");
    subset.iter().try_for_each(|&qubit| require(qubit < qubits, "a qubit", qubit, rule))?;
    check_distinct(subset).map_err(SimError::Unsupported)
}

impl Circuit {
    /// The state that the circuit prepares, from the tuned engine on all cores.
    ///
    /// Fails if a gate is invalid, or the state would take more than 60% of free memory.
    pub fn state(&self) -> Result<State> {
        self.simulate(Arch::new())
    }

    /// As [`state`](Self::state), on the instructions of `set`.
    pub fn state_on(&self, set: InstructionSet) -> Result<State> {
        self.simulate(InstructionSet::arch(Some(set))?)
    }

    pub(crate) fn simulate(&self, arch: Arch) -> Result<State> {
        self.validate()?;
        State::filled(self.qubits(), |values| {
            let program = Program::compile(self);
            // A state of one block gives a second thread nothing to do.
            let operations = if self.qubits() > 15 { program.cost() } else { 0.0 };
            with_threads(operations, |threads| {
                Simulator::new(arch, threads).run(&program, values, &Control::new())
            })
        })
    }
}

impl State {
    pub(crate) fn filled(
        qubits: usize,
        fill: impl FnOnce(&mut [f64]) -> Result<()>,
    ) -> Result<Self> {
        let len = stored_len(qubits);
        ensure_fits(8.0 * len, format_args!("a statevector of {qubits} qubits"))?;
        let mut values = Buffer::zeros(len as usize)?;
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
        let rule = format_args!("this state has {}", self.qubits);
        require(
            other.qubits == self.qubits,
            "the other state's number of qubits",
            other.qubits,
            rule,
        )?;
        Ok(reduced::pauli_overlap(Arch::new(), self.padded(), other.padded(), 0, 0))
    }

    /// ⟨P⟩, where letter k of `paulis` (I, X, Y or Z) acts on `qubits[k]`.
    pub fn expectation(&self, paulis: &str, qubits: &[usize]) -> Result<f64> {
        check_subset(qubits, self.qubits)?;
        let factors = Pauli::parse(paulis, qubits).map_err(SimError::Unsupported)?;
        let all_but =
            |pauli| factors.iter().filter(|f| f.0 != pauli).map(|f| 1 << f.1).sum::<usize>();
        let (flips, signs) = (all_but(Pauli::Z), all_but(Pauli::X));
        let overlap =
            reduced::pauli_overlap(Arch::new(), self.padded(), self.padded(), flips, signs);
        // Y = iXZ.
        Ok((overlap * Complex64::I.powu((flips & signs).count_ones())).re)
    }

    /// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of each qubit, one qubit a row.
    pub fn bloch_vectors(&self) -> Array2<f64> {
        let vector = |qubit| reduced::bloch_vector(Arch::new(), self.padded(), qubit);
        let operations = (4 * self.qubits * self.values.len()) as f64;
        with_threads(operations, |threads| threads.map(0..self.qubits, vector)).into()
    }

    /// The density matrix of `qubits`, of which the first is the least significant bit of an index.
    pub fn reduced(&self, qubits: &[usize]) -> Result<Array2<Complex64>> {
        check_subset(qubits, self.qubits)?;
        let bytes = reduced::bytes(self.qubits, qubits.len());
        ensure_fits(bytes, format_args!("the reduced state of {} qubits", qubits.len()))?;
        let planes = planes(&self.values, self.qubits);
        reduced::density_matrix(Arch::new(), planes, qubits, &Control::new())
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
