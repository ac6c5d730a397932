//! Any text is refused, or is a circuit that gives the same state once it is exported and read again.

#![no_main]

use ndarray::Array1;
use qkernel_sim::{Circuit, FeatureMap, State};

/// Larger circuits are only imported.
const MOST_QUBITS: usize = 6;
const MOST_GATES: usize = 2000;

/// No input of so short a program has a higher number.
const FEATURES: usize = 200;

/// Reordering the factors of a larger angle would turn a state by more than rounding.
const MOST_ANGLE: f64 = 1e6;

fn state(circuit: Circuit) -> Option<State> {
    let map = FeatureMap::from_circuit(FEATURES, circuit).random_parameters(0);
    let bound = map.circuit(&Array1::linspace(0.1, 0.9, FEATURES)).ok()?;
    let mut angles = bound.gates().iter().filter_map(|gate| gate.angle());
    angles.all(|angle| angle.abs() < MOST_ANGLE).then(|| bound.state().unwrap())
}

libfuzzer_sys::fuzz_target!(|program: &str| {
    let Ok(circuit) = Circuit::from_qasm(program) else { return };
    if circuit.qubits() <= MOST_QUBITS && circuit.gates().len() <= MOST_GATES {
        // A long formula may come out with more brackets than may be read.
        let again = match Circuit::from_qasm(&circuit.to_qasm().unwrap()) {
            Err(error) if error.to_string().contains("at most") => return,
            again => again.unwrap(),
        };
        if let (Some(first), Some(second)) = (state(circuit), state(again)) {
            assert!((first.inner_product(&second).unwrap().norm() - 1.0).abs() < 1e-9);
        }
    }
});
