//! Against what Qiskit, sQUlearn and PennyLane gave for the cases of `data/make_peers.py`.

use std::sync::LazyLock;

use qkernel::learn::{Matern, OuterKernel};
use qkernel::sim::Variables;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::*;

static PEERS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("data/peers.json")).unwrap());

fn cases(name: &str) -> &'static [Value] {
    let cases = PEERS[name].as_array().unwrap();
    assert!(cases.len() >= 4);
    cases
}

fn field<T: DeserializeOwned>(case: &Value, name: &str) -> T {
    T::deserialize(&case[name]).unwrap()
}

fn matrix(case: &Value, name: &str) -> Array2<f64> {
    let rows: Vec<Vec<f64>> = field(case, name);
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

#[track_caller]
fn assert_state(circuit: &Circuit, case: &Value, name: impl std::fmt::Display) {
    let expected: Vec<Complex64> = field(case, "state");
    assert_same_state(&circuit.state().unwrap().amplitudes().unwrap(), &expected.into(), name);
}

#[test]
fn imported_programs_give_qiskits_states() {
    for (index, case) in cases("programs").iter().enumerate() {
        let program: String = field(case, "program");
        let circuit = match field::<Option<Vec<f64>>>(case, "x") {
            None => Circuit::from_qasm(&program).unwrap(),
            Some(x) => {
                let parameters: Vec<f64> = field(case, "parameters");
                let map = FeatureMap::from_qasm(&program).unwrap().parameters(&parameters);
                map.circuit(&Array1::from(x)).unwrap()
            }
        };
        assert_state(&circuit, case, index);
    }
}

#[test]
fn qiskits_zz_map_gets_its_coupling_back_however_it_is_written() {
    for case in &cases("programs")[..3] {
        let circuit = Circuit::from_qasm(&field::<String>(case, "program")).unwrap();
        let joint = circuit.gates().iter().filter(|gate| gate.qubits().len() > 1);
        assert_eq!(
            Vec::from_iter(joint.map(|gate| gate.name())),
            ["rzz_all_pairs"; 2],
            "{circuit}"
        );
    }
}

#[test]
fn every_entanglement_gives_qiskits_state() {
    for case in cases("entanglements") {
        let paulis: Vec<String> = field(case, "paulis");
        let map = FeatureMap::qiskit_pauli(4, &Vec::from_iter(paulis.iter().map(String::as_str)));
        let map = match case["entanglement"].is_string() {
            true => map.entanglement(field(case, "entanglement")),
            false => map.pairs(&field::<Vec<_>>(case, "entanglement")),
        };
        let x = Array1::from(field::<Vec<f64>>(case, "x"));
        assert_state(&map.layers(6).circuit(&x).unwrap(), case, &case["entanglement"]);
    }
}

#[test]
fn the_trainable_presets_give_squlearns_kernels() {
    for case in cases("presets") {
        let (name, [features, qubits, layers]): (String, [usize; 3]) =
            (field(case, "name"), field(case, "sizes"));
        let preset = match name.as_str() {
            "chebyshev" => FeatureMap::chebyshev,
            "hubregtsen" => FeatureMap::hubregtsen,
            _ => FeatureMap::yz_cx,
        };
        let map = preset(features, qubits, layers).parameters(&field::<Vec<_>>(case, "parameters"));
        let (x, name) = (matrix(case, "x"), format!("{name} {features} {qubits} {layers}"));
        assert_within(&map.gram(&x).unwrap(), &matrix(case, "fidelity"), 0.0, &name);
        // sQUlearn's γ is 0.4.
        let projected = ProjectedKernel::new(map).gamma(0.8);
        assert_within(&projected.gram(&x).unwrap(), &matrix(case, "projected"), 0.0, &name);
        let matern = OuterKernel::new(projected.observables(["X", "Z"]), &Matern::new(1.5));
        assert_within(&matern.gram(&x).unwrap(), &matrix(case, "matern"), 0.0, &name);
    }
}

#[test]
fn gradients_are_pennylanes() {
    let (case, mut circuit) = (&PEERS["gradients"], Circuit::new(4));
    for layer in 0..2 {
        let theta = |index| Angle::parameter(8 * layer + index);
        (0..4).for_each(|q| _ = circuit.h(q).rz(q, Angle::feature(q)).ry(q, theta(q)));
        (0..4).for_each(|q| _ = circuit.crz(q, (q + 1) % 4, theta(4 + q)));
    }
    let map = FeatureMap::from_circuit(4, circuit)
        .parameters(&field::<Vec<_>>(case, "parameters"))
        .feature_bandwidths(&field::<Vec<_>>(case, "factors"));
    let (x, weights) = (matrix(case, "x"), matrix(case, "weights"));
    let projected = ProjectedKernel::new(map.clone()).gamma(0.5);
    for (name, job) in [("fidelity", map.job(&x)), ("projected", projected.job(&x))] {
        let loss = |gram: &Array2<f64>| ((gram.pow2() * &weights).sum(), 2.0 * gram * &weights);
        let gradient = job.gradient(Variables::All, loss).unwrap();
        let ours = [gradient.loss]
            .into_iter()
            .chain(gradient.parameters)
            .chain(gradient.feature_bandwidths);
        let [ours, theirs] = [ours.collect(), field::<Vec<f64>>(case, name)]
            .map(|all| Array1::from(all).insert_axis(Axis(0)));
        assert_within(&ours, &theirs, 0.0, name);
    }
}
