//! One row's circuit as the few operations that the engine has kernels for.

use std::array::from_fn;

use num_complex::Complex64;

use super::diagonal::Diagonal;
use super::fuse::{Fused, Fusion, fuse, negligible};
use crate::circuit::matrix::{Euler, Square};
use crate::circuit::{AllPairs, Circuit, pairs};
use crate::engine::statevector::amplitudes::MIN_QUBITS;
use crate::engine::statevector::costs::*;

/// Operations on a sum of product states.
pub(crate) struct Program {
    /// At least [`MIN_QUBITS`]; those that the circuit lacks stay in |0⟩.
    pub(super) qubits: usize,
    pub(super) start: Vec<ProductState>,
    pub(super) operations: Vec<Operation>,
}

pub(super) struct ProductState {
    pub scale: Complex64,
    pub qubits: Vec<[Complex64; 2]>,
}

pub(super) enum Operation {
    Diagonal(Diagonal),
    Rotation(Rotation),
    Pair([usize; 2], Box<Square<4>>),
}

/// The real matrix [[cos, −sin], [sin, cos]]. Any one-qubit gate is one between two diagonals.
#[derive(Clone, Copy)]
pub(super) struct Rotation {
    pub qubit: usize,
    pub cos: f64,
    pub sin: f64,
}

impl Program {
    /// `circuit` must be valid and bound, and have fewer qubits than `usize` has bits.
    pub fn of(circuit: &Circuit) -> Self {
        let Fusion { mut start, gates } = fuse(circuit);
        let qubits = circuit.qubits().max(MIN_QUBITS);
        start.resize(qubits, [Complex64::ONE, Complex64::ZERO]);
        let mut layers = Layers::new(qubits);
        let scale = gates.into_iter().map(|gate| layers.add(gate)).product();
        let operations = layers.layers.into_iter().flat_map(|(diagonal, others)| {
            diagonal.map(Operation::Diagonal).into_iter().chain(others)
        });
        let start = vec![ProductState { scale, qubits: start }];
        Self { qubits, start, operations: operations.collect() }
    }

    /// About how many multiply-adds it takes, counting time spent on memory as such.
    pub fn work(&self) -> f64 {
        let each = self.operations.iter().map(|operation| match operation {
            Operation::Diagonal(_) => DIAGONAL_WORK,
            Operation::Rotation(_) => ROTATION_WORK,
            Operation::Pair(_, matrix) if two_levels(matrix).is_some() => TWO_LEVEL_GATE_WORK,
            Operation::Pair(..) => TWO_QUBIT_GATE_WORK,
        });
        let mut per_amplitude = each.sum::<f64>() + PRODUCT_STATE_WORK * self.start.len() as f64;
        if self.qubits > CACHED_QUBITS {
            per_amplitude = UNCACHED_FACTOR * per_amplitude + UNCACHED_WORK;
        }
        per_amplitude * ((self.qubits as f64).exp2() + SETUP_AMPLITUDES)
    }
}

/// The two basis states that a gate mixes, if it leaves the other two alone, as CX and SWAP do.
pub(super) fn two_levels(matrix: &Square<4>) -> Option<[usize; 2]> {
    let unit = |i, j| if i == j { Complex64::ONE } else { Complex64::ZERO };
    let mut moved = (0..4).filter(|&i| !(0..4).all(|j| negligible(matrix[i][j] - unit(i, j))));
    let levels = [moved.next()?, moved.next()?];
    moved.next().is_none().then_some(levels)
}

/// Layers of one diagonal followed by other operations. Everything goes into the earliest layer
/// that it commutes its way to, which is what merges the diagonal gates.
struct Layers {
    layers: Vec<(Option<Diagonal>, Vec<Operation>)>,
    /// For each qubit, the earliest layer open to a phase, and to another operation.
    for_phase: Vec<usize>,
    for_other: Vec<usize>,
}

impl Layers {
    fn new(qubits: usize) -> Self {
        Self { layers: Vec::new(), for_phase: vec![0; qubits], for_other: vec![0; qubits] }
    }

    /// Adds `gate` divided by a phase, and returns that phase.
    fn add(&mut self, gate: Fused) -> Complex64 {
        match gate {
            Fused::One(qubit, matrix) => {
                let Euler { phase, after, cos, sin, before } = Euler::of(&matrix);
                self.add_phase(qubit, before);
                if !negligible(sin.into()) {
                    self.add_other(&[qubit], Operation::Rotation(Rotation { qubit, cos, sin }));
                }
                self.add_phase(qubit, after);
                phase
            }
            Fused::Phases([a, b], [neither, first, second, both]) => {
                let diagonal = self.diagonal(&[a, b]);
                diagonal.singles[a] *= first * neither.conj();
                diagonal.singles[b] *= second * neither.conj();
                diagonal.pairs.push((a.min(b), a.max(b), both * neither * (first * second).conj()));
                neither
            }
            Fused::AllPairs(all, theta) => self.add_all_pairs(all, theta),
            Fused::Two(qubits, mut matrix) => {
                // Without its phase on 00, a Heisenberg gate touches only 01 and 10.
                let keeps_00 = matrix[0][1..].iter().all(|&entry| negligible(entry));
                let phase = if keeps_00 { matrix[0][0] } else { Complex64::ONE };
                if keeps_00 {
                    *matrix = from_fn(|i| from_fn(|j| matrix[i][j] / phase));
                }
                self.add_other(&qubits, Operation::Pair(qubits, matrix));
                phase
            }
        }
    }

    /// Rzz(t) is exp(−it/2) times exp(it) for each of its qubits that is 1, and exp(−2it) if both are.
    fn add_all_pairs(&mut self, all: &AllPairs, theta: f64) -> Complex64 {
        let (diagonal, mut phase) = (self.diagonal(&all.qubits), Complex64::ONE);
        diagonal.pairs.reserve(all.pair_count());
        for ([a, b], angle) in pairs(all.qubits.len()).map(|pair| all.rzz(theta, pair)) {
            let half = Complex64::cis(angle / 2.0);
            let whole = half * half;
            diagonal.singles[a] *= whole;
            diagonal.singles[b] *= whole;
            diagonal.pairs.push((a.min(b), a.max(b), (whole * whole).conj()));
            phase *= half.conj();
        }
        phase
    }

    fn add_phase(&mut self, qubit: usize, phase: Complex64) {
        if phase != Complex64::ONE {
            self.diagonal(&[qubit]).singles[qubit] *= phase;
        }
    }

    fn diagonal(&mut self, qubits: &[usize]) -> &mut Diagonal {
        let layer = qubits.iter().fold(0, |layer, &qubit| self.for_phase[qubit].max(layer));
        qubits.iter().for_each(|&qubit| self.for_other[qubit] = self.for_other[qubit].max(layer));
        let width = self.for_phase.len();
        self.layer(layer).0.get_or_insert_with(|| Diagonal::identity(width))
    }

    fn add_other(&mut self, qubits: &[usize], operation: Operation) {
        let layer = qubits.iter().fold(0, |layer, &qubit| self.for_other[qubit].max(layer));
        for &qubit in qubits {
            (self.for_other[qubit], self.for_phase[qubit]) = (layer, layer + 1);
        }
        self.layer(layer).1.push(operation);
    }

    fn layer(&mut self, index: usize) -> &mut (Option<Diagonal>, Vec<Operation>) {
        if index == self.layers.len() {
            self.layers.push((None, Vec::new()));
        }
        &mut self.layers[index]
    }
}
