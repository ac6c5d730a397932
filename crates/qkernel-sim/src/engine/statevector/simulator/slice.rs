//! Part of a state without the rest: the amplitudes whose top qubits have given values.
//!
//! Overlaps add over slices, so states that do not fit in memory need not be prepared many times.
//! This works for a diagonal, a layer of one-qubit gates and another diagonal, which covers IQP and
//! Qiskit's ZZ map. Each value that the top qubits had before their gates leaves one product state.

use num_complex::Complex64;

use super::diagonal::Diagonal;
use super::program::{Operation, ProductState, Program, Rotation};

struct Sandwich<'a> {
    first: Option<&'a Diagonal>,
    rotations: Vec<Rotation>,
    last: Option<&'a Diagonal>,
}

impl Program {
    pub fn can_be_sliced(&self) -> bool {
        self.sandwich().is_some()
    }

    /// The program for the `index`th run of 2^`qubits` amplitudes, if [`Self::can_be_sliced`].
    pub fn slice(&self, qubits: usize, index: usize) -> Self {
        let Sandwich { first, rotations, last } = self.sandwich().expect("the planner has checked");
        let (free, target) = ((1 << qubits) - 1, index << qubits);
        let identity = Diagonal::identity(self.qubits);
        let restricted = |diagonal: &Diagonal| Diagonal {
            singles: diagonal.singles[..qubits].to_vec(),
            pairs: diagonal.pairs.iter().filter(|pair| pair.1 < qubits).copied().collect(),
        };
        let mut inner_last = last.map(restricted);
        let scale = match (last, &mut inner_last) {
            (Some(last), Some(inner)) => last.fix(free, target, &mut inner.singles),
            _ => Complex64::ONE,
        };

        let whole = &self.start[0];
        let transition = |qubit: usize, source: usize| {
            let (from, to) = (source >> qubit & 1, target >> qubit & 1);
            let rotation = rotations.iter().find(|rotation| rotation.qubit == qubit);
            let (cos, sin) = rotation.map_or((1.0, 0.0), |rotation| (rotation.cos, rotation.sin));
            whole.qubits[qubit][from] * [[cos, -sin], [sin, cos]][to][from]
        };
        let term = |source: usize| {
            let path: Complex64 = (qubits..self.qubits).map(|q| transition(q, source)).product();
            (path != Complex64::ZERO).then(|| {
                let mut factors = vec![Complex64::ONE; qubits];
                let constant = first.unwrap_or(&identity).fix(free, source, &mut factors);
                let states = whole.qubits.iter().zip(factors).map(|(&[a, b], f)| [a, b * f]);
                ProductState {
                    scale: whole.scale * scale * path * constant,
                    qubits: states.collect(),
                }
            })
        };
        let start =
            (0..1 << (self.qubits - qubits)).filter_map(|top| term(top << qubits)).collect();

        let inner = rotations.iter().filter(|rotation| rotation.qubit < qubits).copied();
        let operations = (first.map(restricted).map(Operation::Diagonal).into_iter())
            .chain(inner.map(Operation::Rotation))
            .chain(inner_last.map(Operation::Diagonal));
        Self { qubits, start, operations: operations.collect() }
    }

    fn sandwich(&self) -> Option<Sandwich<'_>> {
        let mut sandwich = Sandwich { first: None, rotations: Vec::new(), last: None };
        let mut turned = 0;
        for (index, operation) in self.operations.iter().enumerate() {
            match operation {
                Operation::Diagonal(diagonal) if index == 0 => sandwich.first = Some(diagonal),
                Operation::Diagonal(diagonal) if index + 1 == self.operations.len() => {
                    sandwich.last = Some(diagonal);
                }
                Operation::Rotation(rotation) if turned >> rotation.qubit & 1 == 0 => {
                    turned |= 1_usize << rotation.qubit;
                    sandwich.rotations.push(*rotation);
                }
                _ => return None,
            }
        }
        Some(sandwich)
    }
}
