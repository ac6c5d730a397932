//! The circuit of each family, in formulas of the scaled row u.

use std::f64::consts::PI;
use std::panic::{AssertUnwindSafe, catch_unwind};

use num_complex::Complex64;

use super::{Entanglement, Family, FeatureMap, amplitude};
use crate::circuit::matrix::from_zero;
use crate::circuit::{Angle, Circuit, Compiled, Kind, Pauli};
use crate::error::{Result, SimError};

impl FeatureMap {
    /// The width, unless only a closure knows it.
    pub(crate) fn fixed_qubits(&self) -> Option<usize> {
        match &self.family {
            Family::Evo => Some(self.features + 1),
            Family::Circuit(circuit) => Some(circuit.qubits()),
            Family::Amplitude => Some(amplitude::qubits(self.features)),
            Family::Closure(_) => None,
            _ => Some(self.features),
        }
    }

    /// How many gates on one or two qubits a row's circuit stands for: roughly for Pauli strings,
    /// and 0 if that is unknown.
    pub(crate) fn gate_count(&self) -> f64 {
        let (n, repeats) = (self.features as f64, self.repeats() as f64);
        match &self.family {
            Family::Rx | Family::Ry => n,
            Family::Iqp | Family::PennylaneIqp => repeats * n * (n + 3.0) / 2.0,
            Family::Evo => n + 1.0 + repeats * n,
            Family::QiskitPauli(strings) => {
                let tuples = |len: usize| match self.entanglement.unwrap_or_default() {
                    _ if let (Some(pairs), 2) = (&self.pairs, len) => pairs.len() as f64,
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
            Family::Circuit(circuit) => circuit.gate_count() as f64,
            Family::Amplitude => 2.0 * (amplitude::qubits(self.features) as f64).exp2(),
            Family::Haar | Family::Closure(_) => 0.0,
        }
    }

    fn repeats(&self) -> usize {
        let usual = if matches!(self.family, Family::Iqp | Family::QiskitPauli(_)) { 2 } else { 1 };
        self.layers.or(self.steps).unwrap_or(usual)
    }

    /// The circuit for every row, with formulas of u for angles, to print, plot or build on.
    ///
    /// The Haar embedding has none, and amplitude encoding and a closure have one for each row only.
    ///
    /// ```
    /// # use qkernel_sim::FeatureMap;
    /// let text = FeatureMap::iqp(2).layers(1).symbolic_circuit()?.to_string();
    /// assert!(text.ends_with("rz(2.0*u[1]) q[1]\nrzz_all_pairs(2.0, u[0], u[1]) q[0], q[1]"));
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn symbolic_circuit(&self) -> Result<Circuit> {
        self.validate()?;
        self.build()
    }

    /// The map must be valid.
    pub(crate) fn compile(&self) -> Result<Compiled> {
        Compiled::new(self.build()?, self.features, &self.parameters)
    }

    /// The valid circuit for one scaled row. For many rows, [`compile`](Self::compile) it once.
    pub(crate) fn bound_circuit(&self, u: &[f64]) -> Result<Circuit> {
        let circuit = match self.family {
            Family::Closure(_) => self.call_closure(u)?,
            Family::Amplitude => amplitude::circuit(u)?,
            _ => return self.compile()?.bind(u),
        };
        circuit.validate()?;
        Ok(circuit)
    }

    /// Whether one circuit with formulas serves all its rows.
    pub(crate) fn is_symbolic(&self) -> bool {
        !matches!(self.family, Family::Closure(_) | Family::Haar | Family::Amplitude)
    }

    /// Whether each qubit of EVO meets the next just once.
    pub(crate) fn is_one_step_of_evo(&self) -> bool {
        matches!(self.family, Family::Evo) && self.repeats() == 1
    }

    pub(super) fn call_closure(&self, u: &[f64]) -> Result<Circuit> {
        let Family::Closure(closure) = &self.family else { unreachable!("the map is a closure") };
        // Unwinding out of one rank would leave the others of an MPI job waiting.
        catch_unwind(AssertUnwindSafe(|| closure(u))).map_err(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied());
            SimError::Panicked(text.unwrap_or_default().into())
        })
    }

    fn build(&self) -> Result<Circuit> {
        let mut circuit = Circuit::new(self.fixed_qubits().unwrap_or(0));
        let (n, u) = (self.features, Angle::feature);
        let mut first_repeated = 0;
        match &self.family {
            Family::Rx => (0..n).for_each(|j| _ = circuit.rx(j, u(j))),
            Family::Ry => (0..n).for_each(|j| _ = circuit.ry(j, u(j))),
            Family::Iqp => iqp_layer(&mut circuit, 2.0, 2.0 * self.coupling.unwrap_or(1.0)),
            Family::PennylaneIqp => iqp_layer(&mut circuit, 1.0, 1.0),
            Family::Evo => {
                for (qubit, start) in self.start_state().into_iter().enumerate() {
                    circuit.push(Kind::Unitary1(Box::new(from_zero(start))), &[qubit], None);
                }
                first_repeated = circuit.gates().len();
                let steps = self.repeats() as f64;
                (0..n).for_each(|j| _ = circuit.heisenberg(j, j + 1, u(j) * 2.0 / steps));
            }
            Family::QiskitPauli(strings) if self.entanglement == Some(Entanglement::Sca) => {
                (0..self.repeats())
                    .for_each(|layer| self.pauli_layer(&mut circuit, strings, layer));
                return Ok(circuit);
            }
            Family::QiskitPauli(strings) => self.pauli_layer(&mut circuit, strings, 0),
            Family::Circuit(own) => return Ok(Circuit::clone(own)),
            Family::Closure(_) | Family::Haar | Family::Amplitude => {
                let name = self.name();
                let refusal = format!("the {name} map has no one circuit for all its rows");
                return Err(SimError::Unsupported(refusal));
            }
        }
        circuit.repeat_from(first_repeated, self.repeats());
        Ok(circuit)
    }

    fn pauli_layer(&self, circuit: &mut Circuit, strings: &[String], layer: usize) {
        let (qubits, entanglement) =
            (Vec::from_iter(0..self.features), self.entanglement.unwrap_or_default());
        let factor = |&j: &usize| PI - Angle::feature(j);
        qubits.iter().for_each(|&j| _ = circuit.h(j));
        for string in strings {
            let letters: Vec<_> = string.chars().rev().filter_map(Pauli::from_letter).collect();
            let listed = self.pairs.as_ref().filter(|_| letters.len() == 2);
            if letters == [Pauli::Z; 2] && entanglement == Entanglement::Full && listed.is_none() {
                circuit.rzz_all_pairs(&qubits, qubits.iter().map(factor), 2.0);
                continue;
            }
            let mut rotate = |tuple: &[usize]| {
                let angle = match *tuple {
                    [j] => 2.0 * Angle::feature(j),
                    _ => tuple.iter().fold(Angle::from(2.0), |product, j| product * factor(j)),
                };
                let paulis: Vec<_> = letters.iter().copied().zip(tuple.iter().copied()).collect();
                circuit.rotate_about(&paulis, angle);
            };
            match listed {
                Some(pairs) => pairs.iter().for_each(|pair| rotate(pair)),
                None => entanglement.for_each_tuple(qubits.len(), letters.len(), layer, rotate),
            }
        }
    }

    pub(crate) fn start_state(&self) -> Vec<[Complex64; 2]> {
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

fn iqp_layer(circuit: &mut Circuit, single: f64, pair: f64) {
    let qubits: Vec<_> = (0..circuit.qubits()).collect();
    qubits.iter().for_each(|&j| _ = circuit.h(j));
    qubits.iter().for_each(|&j| _ = circuit.rz(j, single * Angle::feature(j)));
    circuit.rzz_all_pairs(&qubits, (0..qubits.len()).map(Angle::feature), pair);
}
