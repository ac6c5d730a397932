//! qkernel-sim through its public interface, against the plain simulator.

mod bad_input;
mod checkpoints;
mod circuits;
mod engines;
mod graded;
mod gradients;
mod jobs;
mod maps;
mod noise;
mod peers;
mod prepared;
mod projected;
mod qasm;

use qkernel::ndarray::ArrayRef2;
use qkernel::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const ROUNDING: f64 = 1e-12;

fn rows(count: usize, features: usize, seed: u64) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((count, features), || random.random_range(-2.0..2.0))
}

/// The fidelities by the plain simulator and a plain sum.
fn plain_block(map: &FeatureMap, x: &ArrayRef2<f64>, y: &ArrayRef2<f64>) -> Array2<f64> {
    let [x, y] = [x, y].map(|data| -> Vec<_> {
        data.rows()
            .into_iter()
            .map(|row| map.circuit(&row).unwrap().reference_amplitudes().unwrap())
            .collect()
    });
    let overlap =
        |i: usize, j: usize| x[i].iter().zip(&y[j]).map(|(a, b)| a.conj() * b).sum::<Complex64>();
    Array2::from_shape_fn((x.len(), y.len()), |(i, j)| overlap(i, j).norm_sqr())
}

#[track_caller]
fn assert_within(
    found: &ArrayRef2<f64>,
    expected: &ArrayRef2<f64>,
    bound: f64,
    case: impl std::fmt::Display,
) {
    assert_eq!(found.dim(), expected.dim(), "{case}");
    let error = (found - expected).iter().map(|d| d.abs()).max_by(f64::total_cmp).unwrap_or(0.0);
    assert!(error <= bound + ROUNDING, "{case}: off by {error:e}, more than {bound:e}");
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, qkernel::sim::SimError>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

/// A map of random gates on any qubits, whose angles are features.
fn random_map(features: usize, qubits: usize, gates: usize, seed: u64) -> FeatureMap {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut circuit = Circuit::new(qubits);
    for _ in 0..gates {
        let a = random.random_range(0..qubits);
        let b = (a + random.random_range(1..qubits)) % qubits;
        let angle = Angle::feature(random.random_range(0..features));
        match random.random_range(0..12) {
            0 => circuit.h(a),
            1 => circuit.rx(a, angle),
            2 => circuit.ry(a, angle),
            3 => circuit.p(a, angle),
            4 => circuit.cx(a, b),
            5 => circuit.cp(a, b, angle),
            6 => circuit.rzz(a, b, angle),
            7 => circuit.swap(a, b),
            8 => circuit.heisenberg(a, b, angle),
            9 => circuit.pauli_rotation("YX", &[a, b], angle),
            10 => {
                let some: Vec<_> = (0..qubits).rev().filter(|&q| q != a).collect();
                let weights = some.iter().map(|q| 0.3 * Angle::feature(q % features));
                circuit.rzz_all_pairs(&some, weights, angle)
            }
            _ => circuit.ryy(a, b, angle).t(b),
        };
    }
    FeatureMap::from_circuit(features, circuit)
}

/// The two must differ by a global phase at most.
#[track_caller]
fn assert_same_state(
    found: &Array1<Complex64>,
    expected: &Array1<Complex64>,
    case: impl std::fmt::Display,
) {
    let phase: Complex64 = expected.iter().zip(found).map(|(a, b)| a.conj() * b).sum();
    let distance = (expected * phase - found).iter().map(|z| z.norm_sqr()).sum::<f64>().sqrt();
    assert!(distance < 10.0 * ROUNDING, "{case}: the states are {distance:e} apart");
}

/// A map of every kind of gate and function, whose angles are formulas of features and parameters.
fn random_trainable_map(features: usize, qubits: usize, gates: usize, seed: u64) -> FeatureMap {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut circuit = Circuit::new(qubits);
    (0..qubits).for_each(|qubit| _ = circuit.ry(qubit, 1.0 + qubit as f64));
    for _ in 0..gates {
        let a = random.random_range(0..qubits);
        let b = (a + random.random_range(1..qubits.max(2))) % qubits;
        let (u, t) = (
            Angle::feature(random.random_range(0..features)),
            Angle::parameter(random.random_range(0..3)),
        );
        let angle = match random.random_range(0..9) {
            0 => 0.7.into(),
            1 => u,
            2 => t,
            3 => u.clone() * t - u.sin(),
            4 => (0.2 * u).acos() / (2.0 + t.cos()),
            5 => (u.pow(2.0) + 1.0).ln() + (0.1 * t).asin(),
            6 => (t.exp() + 1.0).pow(0.3 * u).sqrt(),
            7 => (0.3 * u).tan().abs() + t.atan(),
            _ => -u,
        };
        match random.random_range(0..if qubits > 1 { 22 } else { 7 }) {
            0 => circuit.h(a),
            1 => circuit.rx(a, angle),
            2 => circuit.ry(a, angle).sxdg(a),
            3 => circuit.rz(a, angle),
            4 => circuit.p(a, angle),
            5 => circuit.tdg(a),
            6 => circuit.u(a, [angle.clone(), 0.4.into(), angle]),
            7 => circuit.cx(a, b),
            8 => circuit.cz(a, b),
            9 => circuit.cp(a, b, angle),
            10 => circuit.crx(a, b, angle),
            11 => circuit.cry(a, b, angle),
            12 | 13 => circuit.crz(a, b, angle),
            14 => circuit.rxx(a, b, angle),
            15 => circuit.ryy(a, b, angle),
            16 => circuit.rzz(a, b, angle),
            17 => circuit.heisenberg(a, b, angle),
            18 => circuit.swap(a, b),
            19 => circuit.cy(a, b).ch(b, a),
            20 => circuit.append(&Circuit::new(qubits).s(a).t(b).sx(a).crx(b, a, angle).inverse()),
            _ => {
                let some: Vec<_> = (0..qubits).rev().filter(|&q| q != a).collect();
                let weights =
                    some.iter().map(|q| 0.3 * Angle::feature(q % features) + Angle::parameter(0));
                circuit.rzz_all_pairs(&some, weights, angle)
            }
        };
    }
    FeatureMap::from_circuit(features, circuit).random_parameters(seed)
}
