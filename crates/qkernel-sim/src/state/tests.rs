use ndarray::Array1;
use num_complex::Complex64;
use qkernel_runtime::simd::for_each_set;

use crate::Circuit;
use crate::circuit::random;

/// P|ψ⟩ by the plain simulator.
fn after_paulis(circuit: &Circuit, paulis: &str, qubits: &[usize]) -> Array1<Complex64> {
    let mut circuit = circuit.clone();
    for (letter, &qubit) in paulis.chars().zip(qubits) {
        match letter {
            'X' => circuit.x(qubit),
            'Y' => circuit.y(qubit),
            'Z' => circuit.z(qubit),
            _ => &mut circuit,
        };
    }
    circuit.reference_amplitudes().unwrap()
}

const STRINGS: [(&str, &[usize]); 7] = [
    ("Y", &[3]),
    ("XX", &[4, 0]),
    ("YY", &[1, 2]),
    ("ZY", &[2, 5]),
    ("XIZ", &[0, 1, 6]),
    ("YZX", &[6, 1, 3]),
    ("ZYYXY", &[5, 0, 2, 1, 4]),
];

#[test]
fn expectations_and_rotations_follow_from_applying_the_paulis() {
    for_each_set(|_| {
        let circuit = random::circuit(7, 80, 1);
        let (state, plain) = (circuit.state().unwrap(), circuit.reference_amplitudes().unwrap());
        for (paulis, qubits) in STRINGS {
            let applied = after_paulis(&circuit, paulis, qubits);
            let expected = plain.mapv(|z| z.conj()).dot(&applied).re;
            assert!(
                (state.expectation(paulis, qubits).unwrap() - expected).abs() < 1e-13,
                "{paulis}"
            );

            let rotated = circuit.clone().pauli_rotation(paulis, qubits, 0.8).state().unwrap();
            let turned = &plain * 0.4_f64.cos() - applied * Complex64::new(0.0, 0.4_f64.sin());
            assert!((rotated.amplitudes().unwrap() - &turned).iter().all(|z| z.norm() < 1e-13));
            let overlap = plain.mapv(|z| z.conj()).dot(&turned);
            assert!((state.inner_product(&rotated).unwrap() - overlap).norm() < 1e-13);
        }
    });
}

#[test]
fn bloch_vectors_are_pauli_expectations() {
    for_each_set(|_| {
        for qubits in [1, 2, 5, 9] {
            let state = random::circuit(qubits, 60, 2).state().unwrap();
            for ((qubit, axis), found) in state.bloch_vectors().indexed_iter() {
                let expected = state.expectation(["X", "Y", "Z"][axis], &[qubit]).unwrap();
                assert!((found - expected).abs() < 1e-13);
            }
        }
    });
}

#[test]
fn reduced_states_are_partial_traces() {
    for_each_set(|_| {
        let state = random::circuit(6, 70, 3).state().unwrap();
        let amplitudes = state.amplitudes().unwrap();
        for kept in [&[][..], &[4], &[5, 0, 2], &[0, 1, 2, 3, 4, 5]] {
            let mask: usize = kept.iter().map(|qubit| 1 << qubit).sum();
            let value = |at: usize| kept.iter().rev().fold(0, |value, q| 2 * value + (at >> q & 1));
            let mut difference = state.reduced(kept).unwrap();
            for (a, b) in (0..64).flat_map(|a| (0..64).map(move |b| (a, b))) {
                if a & !mask == b & !mask {
                    difference[[value(a), value(b)]] -= amplitudes[a] * amplitudes[b].conj();
                }
            }
            assert!(difference.iter().all(|z| z.norm() < 1e-13), "{kept:?}");
        }
    });
}
