//! The observables and features of projected kernels, and amplitude encoding.

use super::*;

/// ⟨P⟩ from the plain simulator: the overlap of the state with itself after the Paulis.
fn plain_expectation(circuit: &Circuit, name: &str) -> f64 {
    let mut after = circuit.clone();
    for (letter, qubit) in name.split(' ').map(|factor| factor.split_at(1)) {
        let gate = [Circuit::x, Circuit::y, Circuit::z]["XYZ".find(letter).unwrap()];
        gate(&mut after, qubit.parse().unwrap());
    }
    let [bra, ket] = [circuit, &after].map(|circuit| circuit.reference_amplitudes().unwrap());
    bra.iter().zip(&ket).map(|(a, b)| (a.conj() * b).re).sum()
}

#[test]
fn features_are_the_plain_simulators_expectations_on_every_engine() {
    let bloch: Vec<_> =
        (0..6).flat_map(|q| ["X", "Y", "Z"].map(|pauli| format!("{pauli}{q}"))).collect();
    let chosen =
        ["Z5", "X0 X1", "Y4 Z0 X2", "Y0 Y1 Y2 Y3 Y4 Y5", "Z1 Y5"].map(String::from).to_vec();
    for (seed, engine) in (0..6).zip([Engine::Statevector, Engine::Mps].into_iter().cycle()) {
        let (map, x) = (random_map(3, 6, 50, seed).engine(engine), rows(19, 3, seed));
        let kernel = ProjectedKernel::new(map.clone()).gamma(0.3);
        for (kernel, names) in [(kernel.clone().observables(&chosen), &chosen), (kernel, &bloch)] {
            let plain = |(i, k): (usize, usize)| {
                plain_expectation(&map.circuit(&x.row(i)).unwrap(), &names[k])
            };
            let features = Array2::from_shape_fn((x.nrows(), names.len()), plain);
            assert_within(&kernel.features(&x).unwrap(), &features, 1e-9, seed);
            let gram = kernel.gram(&x).unwrap();
            assert_within(
                &gram,
                &Rbf::new().gamma(0.15).gram(&features).unwrap(),
                gram.error_bound(),
                seed,
            );
        }
    }
}

#[test]
fn features_need_no_gram_matrix_and_no_statevector() {
    let kernel = ProjectedKernel::new(FeatureMap::rx(2)).observables(["z", "X"]);
    let x = rows(100_000, 2, 0);
    assert_within(&kernel.features(&x).unwrap().slice(s![.., ..2]), &x.cos(), 0.0, "many rows");
    assert_eq!(kernel.features(&rows(0, 2, 0)).unwrap().dim(), (0, 4));

    let (wide, x) =
        (ProjectedKernel::new(FeatureMap::rx(90)).observables(["Z3 Z88"]), rows(5, 90, 1));
    let expected = (x.column(3).cos() * x.column(88).cos()).insert_axis(Axis(1));
    assert_within(&wide.features(&x).unwrap(), &expected, 1e-9, "many qubits");
}

#[test]
fn a_bad_observable_is_named() {
    let gram = |names: &[&str]| {
        ProjectedKernel::new(FeatureMap::rx(2)).observables(names).gram(&rows(2, 2, 0))
    };
    for name in ["", "ZZ", "Q0", "Z0 Z", "Z-1", "é"] {
        assert_refused(gram(&[name]), &[&format!("an observable is {name:?}"), "\"Z0 Z1\""]);
    }
    assert_refused(gram(&["Z2"]), &["qubit is 2", "below 2"]);
    assert_refused(gram(&["Z1 X1"]), &["qubit 1 is named twice"]);
    assert_refused(gram(&[]), &["number of observables is 0"]);
    assert_refused(FeatureMap::rx(2).job(&rows(2, 2, 0)).features(), &["only a projected kernel"]);
}

#[test]
fn amplitude_encoding_prepares_the_normalised_row() {
    for (features, qubits) in [(1, 1), (2, 1), (3, 2), (8, 3), (37, 6)] {
        let (map, mut x) = (FeatureMap::amplitude(features), rows(11, features, 7));
        x.slice_mut(s![0, 1..]).fill(0.0);
        let units = &x / &x.pow2().sum_axis(Axis(1)).sqrt().insert_axis(Axis(1));
        for (row, unit) in x.rows().into_iter().zip(units.rows()) {
            let state = map.circuit(&row).unwrap().reference_amplitudes().unwrap();
            let padded =
                Array1::from_shape_fn(1 << qubits, |k| unit.get(k).copied().unwrap_or(0.0).into());
            assert_same_state(&state, &padded, features);
        }
        for engine in [Engine::Auto, Engine::Statevector, Engine::Mps] {
            let gram = map.clone().bandwidth(1e-200).engine(engine).gram(&x).unwrap();
            assert_within(&gram, &units.dot(&units.t()).pow2(), gram.error_bound(), engine);
        }
    }
    let map = FeatureMap::amplitude(2);
    assert_refused(map.gram(&array![[1.0, 2.0], [0.0, 0.0]]), &["row 1", "all zeros"]);
    assert_refused(map.to_qasm(), &["amplitude", "no one circuit"]);
    let z = ProjectedKernel::new(map).observables(["Z"]).features(&array![[3.0, -4.0]]);
    assert_within(&z.unwrap(), &array![[-0.28]], 0.0, "projected");
}
