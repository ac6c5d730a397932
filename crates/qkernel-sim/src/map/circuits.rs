//! The circuit of each family, for a scaled row u.

use std::f64::consts::PI;
use std::panic::{AssertUnwindSafe, catch_unwind};

use num_complex::Complex64;

use super::{Entanglement, Family, FeatureMap};
use crate::circuit::{Circuit, Kind, Pauli};
use crate::error::{Result, SimError};

impl FeatureMap {
    /// The width, unless only a closure knows it.
    pub(crate) fn fixed_qubits(&self) -> Option<usize> {
        match &self.family {
            Family::Evo => Some(self.features + 1),
            Family::Circuit(circuit) => Some(circuit.qubits()),
            Family::Closure(_) => None,
            _ => Some(self.features),
        }
    }

    /// How many gates a row's circuit has, roughly for Pauli strings, and 0 if that is unknown.
    pub(crate) fn gate_count(&self) -> f64 {
        let (n, repeats) = (self.features as f64, self.repeats() as f64);
        match &self.family {
            Family::Rx | Family::Ry => n,
            Family::Iqp | Family::PennylaneIqp => repeats * n * (n + 3.0) / 2.0,
            Family::Evo => n + 1.0 + repeats * n,
            Family::QiskitPauli(strings) => {
                let tuples = |len: usize| match self.entanglement.unwrap_or_default() {
                    Entanglement::Full => {
                        (0..len).map(|k| (n - k as f64).max(0.0) / (k + 1) as f64).product()
                    }
                    _ => n,
                };
                let gates = |string: &String| {
                    tuples(string.len()) * (2 * string.len()).saturating_sub(3).max(1) as f64
                };
                repeats * (n + strings.iter().map(gates).sum::<f64>())
            }
            Family::Circuit(circuit) => circuit.gates().len() as f64,
            Family::Haar | Family::Closure(_) => 0.0,
        }
    }

    fn repeats(&self) -> usize {
        let usual = if matches!(self.family, Family::Iqp | Family::QiskitPauli(_)) { 2 } else { 1 };
        self.layers.or(self.steps).unwrap_or(usual)
    }

    pub(crate) fn checked_circuit(&self, u: &[f64]) -> Result<Circuit> {
        let circuit = self.build(u)?;
        circuit.validate()?;
        Ok(circuit)
    }

    pub(super) fn build(&self, u: &[f64]) -> Result<Circuit> {
        let mut circuit =
            Circuit::with_room(self.fixed_qubits().unwrap_or(0), self.gate_count() as usize);
        let features = || u.iter().copied().enumerate();
        let repeats = 0..self.repeats();
        match &self.family {
            Family::Rx => features().for_each(|(j, u)| _ = circuit.rx(j, u)),
            Family::Ry => features().for_each(|(j, u)| _ = circuit.ry(j, u)),
            Family::Iqp => repeats
                .for_each(|_| iqp_layer(&mut circuit, u, 2.0, 2.0 * self.coupling.unwrap_or(1.0))),
            Family::PennylaneIqp => repeats.for_each(|_| iqp_layer(&mut circuit, u, 1.0, 1.0)),
            Family::Evo => {
                for (qubit, [a, b]) in self.start_state().into_iter().enumerate() {
                    circuit.push(
                        Kind::Unitary1(Box::new([[a, -b.conj()], [b, a.conj()]])),
                        &[qubit],
                        None,
                    );
                }
                let steps = repeats.len() as f64;
                for (j, u) in repeats.flat_map(|_| features()) {
                    circuit.heisenberg(j, j + 1, 2.0 * u / steps);
                }
            }
            Family::QiskitPauli(strings) => {
                repeats.for_each(|_| {
                    pauli_layer(&mut circuit, u, strings, self.entanglement.unwrap_or_default())
                });
            }
            Family::Circuit(template) => return template.bind(u),
            Family::Closure(build) => {
                // Unwinding out of one rank would leave the others of an MPI job waiting.
                return catch_unwind(AssertUnwindSafe(|| build(u))).map_err(|payload| {
                    let text = payload.downcast_ref::<String>().map(String::as_str);
                    SimError::Panicked(
                        text.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default().into(),
                    )
                });
            }
            Family::Haar => {
                return Err(SimError::Unsupported(
                    "the Haar embedding has no circuit, and runs only on the statevector engine"
                        .into(),
                ));
            }
        }
        Ok(circuit)
    }

    fn start_state(&self) -> Vec<[Complex64; 2]> {
        let given = self
            .initial_state
            .as_ref()
            .map(|rows| rows.iter().map(|row| [row[0], row[1]]).collect());
        let qubits: Vec<_> = given.unwrap_or_else(|| self.gaussian_qubits(self.features + 1));
        let normalised = |[a, b]: [Complex64; 2]| {
            let norm = (a.norm_sqr() + b.norm_sqr()).sqrt();
            [a / norm, b / norm]
        };
        qubits.into_iter().map(normalised).collect()
    }
}

fn iqp_layer(circuit: &mut Circuit, u: &[f64], single: f64, pair: f64) {
    (0..u.len()).for_each(|j| _ = circuit.h(j));
    (0..u.len()).for_each(|j| _ = circuit.rz(j, single * u[j]));
    for j in 0..u.len() {
        (j + 1..u.len()).for_each(|k| _ = circuit.rzz(j, k, pair * u[j] * u[k]));
    }
}

fn pauli_layer(circuit: &mut Circuit, u: &[f64], strings: &[String], entanglement: Entanglement) {
    (0..u.len()).for_each(|j| _ = circuit.h(j));
    for string in strings {
        let letters: Vec<_> = string.chars().rev().filter_map(Pauli::from_letter).collect();
        let mut factors = Vec::new();
        for_each_tuple(u.len(), letters.len(), entanglement, |tuple| {
            let angle =
                if let [j] = *tuple { u[j] } else { tuple.iter().map(|&j| PI - u[j]).product() };
            factors.clear();
            factors.extend(letters.iter().copied().zip(tuple.iter().copied()));
            circuit.rotate_about(&factors, (2.0 * angle).into());
        });
    }
}

fn for_each_tuple(
    n: usize,
    len: usize,
    entanglement: Entanglement,
    mut visit: impl FnMut(&[usize]),
) {
    let Some(last_start) = n.checked_sub(len) else { return };
    let mut tuple: Vec<_> = (0..len).collect();
    if entanglement == Entanglement::Full {
        visit(&tuple);
        while let Some(k) = (0..len).rfind(|&k| tuple[k] < last_start + k) {
            let first = tuple[k] + 1;
            tuple[k..].iter_mut().zip(first..).for_each(|(slot, qubit)| *slot = qubit);
            visit(&tuple);
        }
        return;
    }
    let wraps = entanglement == Entanglement::Circular && len < n;
    for start in (last_start + 1..n).filter(|_| wraps).chain(0..=last_start) {
        tuple.iter_mut().zip(start..).for_each(|(slot, qubit)| *slot = qubit % n);
        visit(&tuple);
    }
}
