use ndarray::Array1;
use num_complex::Complex64;
use qkernel_runtime::{simd, with_threads};

use super::*;
use crate::circuit::random;
use crate::{Circuit, FeatureMap, InstructionSet};

fn amplitudes(program: &Program, set: InstructionSet) -> Vec<Complex64> {
    let mut state = vec![f64::NAN; 2 << program.qubits];
    let run = |threads| Simulator::default().run(program, &mut state, threads, &Control::new());
    simd::using(simd::detect(set).unwrap(), || with_threads(f64::INFINITY, run)).unwrap();
    let (re, im) = state.split_at(state.len() / 2);
    re.iter().zip(im).map(|(&re, &im)| Complex64::new(re, im)).collect()
}

#[track_caller]
fn assert_close(found: &[Complex64], expected: &Array1<Complex64>, case: &str) {
    assert!(found.len() >= expected.len());
    let agrees = found.iter().zip(expected).all(|(a, b)| (a - b).norm() < 1e-13);
    assert!(agrees, "{case}");
}

#[test]
fn random_circuits_agree_with_the_plain_simulator_on_every_instruction_set() {
    let small = (0..300).map(|seed| (1 + seed as usize % 10, seed as usize % 70, seed));
    for (qubits, gates, seed) in small.chain([(14, 150, 0), (15, 200, 1), (17, 200, 2)]) {
        let circuit = random::circuit(qubits, gates, seed);
        let expected = circuit.reference_amplitudes().unwrap();
        for set in InstructionSet::available() {
            let found = amplitudes(&Program::of(&circuit), set);
            assert_close(&found, &expected, &format!("{set:?} on {circuit}"));
        }
    }
}

#[test]
fn slices_make_up_the_state() {
    let maps = [FeatureMap::iqp(11), FeatureMap::iqp(9).layers(1), FeatureMap::qiskit_zz(10)];
    for map in maps.into_iter().chain([FeatureMap::iqp(16)]) {
        let row = Array1::from_shape_fn(map.features(), |j| (j as f64).sin());
        let circuit = map.bound_circuit(row.as_slice().unwrap()).unwrap();
        let (program, expected) = (Program::of(&circuit), circuit.reference_amplitudes().unwrap());
        for cut in [1, 4] {
            let slices = (0..1 << cut).map(|index| program.slice(circuit.qubits() - cut, index));
            let found = slices.flat_map(|slice| amplitudes(&slice, InstructionSet::available()[0]));
            assert_close(&found.collect::<Vec<_>>(), &expected, &format!("{map} cut at {cut}"));
        }
    }
}

#[test]
fn diagonal_gates_merge_even_when_written_with_cx() {
    let mut circuit = Circuit::new(6);
    for _ in 0..2 {
        (0..6).for_each(|q| _ = circuit.h(q).p(q, 0.3));
        for (a, b) in (0..6).flat_map(|a| (0..a).map(move |b| (b, a))) {
            circuit.cx(a, b).p(b, 0.7).cx(a, b);
        }
    }
    let program = Program::of(&circuit);
    assert_eq!(program.operations.len(), 1 + 6 + 1);
    assert!(program.can_be_sliced());
}
