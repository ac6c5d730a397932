//! The trainable circuits of the literature, as sQUlearn builds them by default.

use super::FeatureMap;
use crate::circuit::{Angle, Circuit, check_gate_count};

/// No layer of these circuits has more gates for each qubit, beside those that encode features.
const GATES_PER_QUBIT: f64 = 3.0;

impl FeatureMap {
    /// Kreplin and Roth's Chebyshev circuit, sQUlearn's `ChebyshevPQC`. Between two layers of
    /// Ry(θ), each layer has Rx(θ·acos u) on every qubit and a ring of CRz(θ).
    ///
    /// The features take turns, and must all get one. They must lie from −1 to 1.
    ///
    /// ```
    /// # use qkernel_sim::FeatureMap;
    /// let map = FeatureMap::chebyshev(2, 4, 1).random_parameters(0);
    /// assert_eq!((map.qubits()?, map.parameter_count()), (4, 16));
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn chebyshev(features: usize, qubits: usize, layers: usize) -> Self {
        Self::layered(features, qubits, layers, 1, |circuit, theta| {
            let mut u = in_turn(features);
            (0..qubits).for_each(|qubit| _ = circuit.ry(qubit, theta()));
            for _ in 0..layers {
                (0..qubits).for_each(|qubit| _ = circuit.rx(qubit, theta() * u().acos()));
                let ring = if qubits > 2 { qubits } else { qubits - 1 };
                for qubit in (0..ring).step_by(2).chain((1..ring).step_by(2)) {
                    circuit.crz(qubit, (qubit + 1) % qubits, theta());
                }
            }
            (0..qubits).for_each(|qubit| _ = circuit.ry(qubit, theta()));
        })
    }

    /// Hubregtsen et al.'s circuit, sQUlearn's `HubregtsenEncodingCircuit`. After H on every qubit,
    /// each layer has Rz(u), Ry(θ) and, from three qubits on, a ring of CRz(θ).
    ///
    /// If there are more features than qubits, a layer has further rounds of Rx(u) and Rz(u).
    pub fn hubregtsen(features: usize, qubits: usize, layers: usize) -> Self {
        let rounds = features.div_ceil(qubits.max(1));
        Self::layered(features, qubits, layers, rounds, |circuit, theta| {
            (0..qubits).for_each(|qubit| _ = circuit.h(qubit));
            for _ in 0..layers {
                let mut u = in_turn(features);
                for round in 0..rounds {
                    let rotation = if round % 2 == 0 { Circuit::rz } else { Circuit::rx };
                    (0..qubits).for_each(|qubit| _ = rotation(circuit, qubit, u()));
                }
                (0..qubits).for_each(|qubit| _ = circuit.ry(qubit, theta()));
                for qubit in (0..qubits).filter(|_| qubits > 2) {
                    circuit.crz(qubit, (qubit + 1) % qubits, theta());
                }
            }
        })
    }

    /// Haug et al.'s YZ-CX circuit, sQUlearn's `YZ_CX_EncodingCircuit`, whose c is the bandwidth.
    /// Each layer has Ry(θ + u) and Rz(θ + u) on every qubit, and CX on alternate pairs of a ring.
    ///
    /// The features take turns, and must all get one.
    pub fn yz_cx(features: usize, qubits: usize, layers: usize) -> Self {
        Self::layered(features, qubits, layers, 1, |circuit, theta| {
            let mut u = in_turn(features);
            for layer in 0..layers {
                for qubit in 0..qubits {
                    let u = u();
                    circuit.ry(qubit, theta() + u.clone()).rz(qubit, theta() + u);
                }
                for qubit in (layer % 2..qubits).step_by(2).filter(|_| qubits > 1) {
                    circuit.cx(qubit, (qubit + 1) % qubits);
                }
            }
        })
    }

    /// The map that `build` makes with one new parameter after another, if its sizes are sound. Each
    /// layer encodes so many `rounds` of features on every qubit.
    fn layered(
        features: usize,
        qubits: usize,
        layers: usize,
        rounds: usize,
        build: impl FnOnce(&mut Circuit, &mut dyn FnMut() -> Angle),
    ) -> Self {
        let (mut circuit, size) = (Circuit::new(qubits), qubits as f64 * layers as f64);
        if let Err(error) = check_gate_count(size * (GATES_PER_QUBIT + rounds as f64)) {
            circuit.fail(error.to_string());
        } else if features as f64 > size * rounds as f64 {
            circuit.fail(format!(
                "{layers} layer(s) of {qubits} qubit(s) cannot hold {features} features"
            ));
        } else if features > 0 {
            build(&mut circuit, &mut numbered(Angle::parameter, usize::MAX));
        }
        Self::from_circuit(features, circuit)
    }
}

fn in_turn(features: usize) -> impl FnMut() -> Angle {
    numbered(Angle::feature, features)
}

/// Gives input 0, 1 and so on, and starts again after `count` of them.
fn numbered(input: fn(usize) -> Angle, count: usize) -> impl FnMut() -> Angle {
    let mut indices = (0..count).cycle();
    move || input(indices.next().expect("there is one at least"))
}
