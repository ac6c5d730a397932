//! Symbolic circuits: their formulas, their parameters, and what they export.

use std::f64::consts::TAU;

use super::*;

#[test]
fn a_built_in_map_is_its_symbolic_circuit() {
    let x = rows(5, 6, 0);
    let maps = [
        FeatureMap::rx(6),
        FeatureMap::iqp(6).layers(3).coupling(-0.7),
        FeatureMap::pennylane_iqp(6),
        FeatureMap::evo(6).steps(3).seed(4),
        FeatureMap::qiskit_pauli(6, &["Y", "ZZ", "XZY"]),
    ];
    for map in maps {
        let circuit = map.symbolic_circuit().unwrap();
        let stored = serde_json::to_string(&FeatureMap::from_circuit(6, circuit)).unwrap();
        let own: FeatureMap = serde_json::from_str(&stored).unwrap();
        assert_eq!(own.circuit(&x.row(0)).unwrap(), map.circuit(&x.row(0)).unwrap());
        assert_within(&own.gram(&x).unwrap(), &plain_block(&map, &x, &x), 1e-9, &map);
    }
    assert_eq!(FeatureMap::iqp(784).symbolic_circuit().unwrap().gates().len(), 2 * (2 * 784 + 1));
    assert_refused(FeatureMap::haar(2).symbolic_circuit(), &["Haar", "no one circuit"]);
    assert_refused(FeatureMap::custom(1, |_| Circuit::new(1)).symbolic_circuit(), &["custom"]);
}

#[test]
fn all_pairs_as_one_gate_are_all_pairs_one_by_one() {
    let qubits = [6, 0, 3, 2, 5];
    let with = |coupling: &dyn Fn(&mut Circuit)| {
        let mut circuit = Circuit::new(7);
        for _ in 0..2 {
            (0..7).for_each(|q| _ = circuit.ry(q, 0.4 + q as f64));
            coupling(&mut circuit);
        }
        FeatureMap::from_circuit(5, circuit)
    };
    let u = Angle::feature;
    let whole = with(&|circuit| _ = circuit.rzz_all_pairs(&qubits, (0..5).map(u), -0.8));
    let apart = with(&|circuit| {
        for (j, k) in (0..5).flat_map(|j| (0..j).map(move |k| (j, k))) {
            circuit.rzz(qubits[j], qubits[k], -0.8 * u(j) * u(k));
        }
    });
    // The largest rows are too strongly coupled for the sweep of matrix-product states.
    for scale in [0.1, 1.0, 8.0, 30.0] {
        let x = scale * rows(4, 5, 1);
        for engine in [Engine::Statevector, Engine::Mps, Engine::Graded] {
            let gram = whole.clone().engine(engine).gram(&x).unwrap();
            assert_within(&gram, &plain_block(&apart, &x, &x), gram.error_bound(), scale);
        }
    }
    let state = |qubits, weights: &[f64]| {
        Circuit::new(3).rzz_all_pairs(qubits, weights.to_vec(), 1.0).state()
    };
    assert_refused(state(&[0, 1, 2], &[1.0; 2]), &["2 weights", "3 qubits"]);
    assert_refused(state(&[0, 1, 0], &[1.0; 3]), &["qubit 0 twice"]);
    assert_refused(state(&[0, 3, 1], &[1.0; 3]), &["qubit 3"]);
    assert_refused(state(&[0, 1, 2], &[1.0, f64::NAN, 1.0]), &["NaN"]);
    assert_refused(FeatureMap::iqp(2).coupling(1e300).gram(&array![[1e9, 1e9]]), &["row 0", "inf"]);
}

#[test]
fn parameters_are_constants_that_can_be_set_later() {
    let (x, u) = (rows(6, 2, 2), Angle::feature);
    let with = |[a, b]: [Angle; 2]| {
        let mut circuit = Circuit::new(2);
        circuit.ry(0, a * u(0)).rx(1, b.clone().sin()).rzz(0, 1, u(1) + b).rx(0, u(1));
        FeatureMap::from_circuit(2, circuit).bandwidth(0.5)
    };
    let trainable = with([0, 1].map(Angle::parameter));
    let (set, fixed) =
        (trainable.clone().parameters(&[0.7, -1.2]), with([0.7.into(), (-1.2).into()]));
    let stored: FeatureMap = serde_json::from_str(&serde_json::to_string(&set).unwrap()).unwrap();
    assert_eq!(stored.gram(&x).unwrap().view(), fixed.gram(&x).unwrap().view());

    assert_refused(trainable.gram(&x), &["parameters is 0", "must be 2"]);
    assert_refused(trainable.clone().parameters(&[0.1; 3]).gram(&x), &["is 3", "must be 2"]);
    assert_refused(trainable.parameters(&[0.1, f64::NAN]).gram(&x), &["parameter", "NaN"]);
    assert_refused(FeatureMap::iqp(2).parameters(&[0.1]).gram(&x), &["IQP", "parameters"]);
    assert_refused(with([0.1.into(), Angle::parameter(usize::MAX)]).gram(&x), &["parameters"]);
}

#[test]
fn a_formula_prints_and_plots_as_itself() {
    let mut circuit = Circuit::new(2);
    circuit.ry(0, Angle::feature(0)).rzz_all_pairs(&[0, 1], [0, 1].map(Angle::feature), TAU);
    assert!(circuit.to_string().starts_with("2 qubits\nry(u[0]) q[0]\nrzz_all_pairs(6.283"));
    assert_eq!(circuit.gates()[0].angle(), None);
    let svg = circuit.plot().to_svg().unwrap();
    assert!([">u[0]<", ">u[1]<", "(6.28)<"].iter().all(|text| svg.contains(text)), "{svg}");
}

#[test]
fn an_infinite_constant_is_neither_used_nor_stored() {
    for angle in [Angle::feature(0) / f64::INFINITY, f64::INFINITY.into()] {
        let map = FeatureMap::from_circuit(1, Circuit::new(1).ry(0, angle).clone());
        assert_refused(map.gram(&array![[0.5]]), &["gate 0 (ry)", "inf"]);
        assert!(serde_json::to_string(&map).unwrap_err().to_string().contains("inf"));
    }
}

#[test]
fn a_stored_map_with_an_unknown_setting_is_refused() {
    let text = r#"{"family":"rx","features":2,"bandwidth":0.3,"engine":"auto","tolerance":1e-9}"#;
    let read = serde_json::from_str::<FeatureMap>;
    assert_eq!(serde_json::to_string(&read(text).unwrap()).unwrap(), text);
    let longer = text.replace('}', r#","colour":1}"#);
    assert!(read(&longer).unwrap_err().to_string().contains("colour"));
}

/// The gates that a `unitary` is exported as, with every angle taken modulo 2π.
fn read_modulo_two_pi(program: &str, circuit: &mut Circuit) {
    for line in program.lines().skip(3).filter(|line| !line.starts_with("gphase")) {
        let parts: Vec<_> = line.split(['(', ')', '[', ']', ' ']).collect();
        let numbers: Vec<f64> = parts.iter().filter_map(|part| part.parse().ok()).collect();
        let (angle, qubit) = (numbers[0].rem_euclid(TAU), |at: usize| numbers[at] as usize);
        match parts[0] {
            "x" => circuit.x(qubit(0)),
            "p" => circuit.p(qubit(1), angle),
            "ry" => circuit.ry(qubit(1), angle),
            "cp" => circuit.cp(qubit(1), qubit(2), angle),
            "cry" => (circuit.ry(qubit(2), angle / 2.0).cx(qubit(1), qubit(2)))
                .ry(qubit(2), -angle / 2.0)
                .cx(qubit(1), qubit(2)),
            other => panic!("{other} is not known to survive a whole turn"),
        };
    }
}

#[test]
fn an_exported_unitary_survives_angles_taken_modulo_two_pi() {
    for seed in 0..20 {
        let angles = rows(4, 5, seed);
        let column = |j: usize| {
            let mut circuit = Circuit::new(2);
            (0..2).filter(|q| j >> q & 1 == 1).for_each(|q| _ = circuit.x(q));
            for a in angles.rows() {
                circuit.rx(0, a[0]).p(0, a[1]).ry(1, a[2]).rz(1, a[3]).rxx(0, 1, a[4]);
            }
            circuit.reference_amplitudes().unwrap()
        };
        let matrix = Array2::from_shape_fn((4, 4), |(i, j)| column(j)[i]);
        let mut direct = Circuit::new(2);
        direct.ry(0, 0.7).rx(1, 1.9);
        let mut read = direct.clone();
        read_modulo_two_pi(
            &Circuit::new(2).unitary(&[1, 0], &matrix).to_qasm().unwrap(),
            &mut read,
        );
        let direct = direct.unitary(&[1, 0], &matrix).state().unwrap();
        let fidelity = direct.inner_product(&read.state().unwrap()).unwrap().norm_sqr();
        assert!((fidelity - 1.0).abs() < ROUNDING, "{fidelity}");
    }
}
