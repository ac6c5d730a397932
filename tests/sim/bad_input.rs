//! Edge cases get the right answer or a clear error, and nothing panics.

use rand::seq::IndexedRandom;

use super::*;

fn on_every_engine(features: usize) -> impl Iterator<Item = FeatureMap> {
    let maps = [FeatureMap::rx(features), FeatureMap::iqp(features), FeatureMap::evo(features)];
    maps.into_iter().flat_map(|map| {
        [Engine::Auto, Engine::Statevector, Engine::Mps].map(|engine| map.clone().engine(engine))
    })
}

#[test]
fn bad_data_is_named() {
    for map in on_every_engine(2) {
        assert_refused(map.gram(&array![[0.1, f64::NAN]]), &["row 0, column 1", "NaN"]);
        let train = array![[0.0, 0.0], [f64::INFINITY, 0.0]];
        assert_refused(
            map.block(&array![[0.1, 0.2]], &train),
            &["row 1, column 0", "training", "inf"],
        );
        assert_refused(map.gram(&rows(4, 3, 0)), &["2 features", "3 columns"]);
        for bandwidth in [-0.5, f64::NAN] {
            assert_refused(
                map.clone().bandwidth(bandwidth).gram(&rows(2, 2, 0)),
                &["bandwidth", &bandwidth.to_string()],
            );
        }
    }
}

#[test]
fn the_smallest_inputs_work() {
    for map in on_every_engine(1) {
        let (none, two) = (Array2::zeros((0, 1)), array![[0.3], [0.3]]);
        assert_eq!(map.gram(&none).unwrap().dim(), (0, 0));
        assert_eq!(
            (map.block(&none, &two).unwrap().dim(), map.block(&two, &none).unwrap().dim()),
            ((0, 2), (2, 0))
        );
        assert_eq!(map.gram(&array![[0.7]]).unwrap().into_array(), array![[1.0]]);
        assert_within(&map.gram(&two).unwrap(), &Array2::ones((2, 2)), 0.0, &map);
    }
    for map in on_every_engine(6) {
        assert_within(
            &map.clone().bandwidth(0.0).gram(&rows(9, 6, 0)).unwrap(),
            &Array2::ones((9, 9)),
            0.0,
            map,
        );
    }
}

#[test]
fn what_cannot_fit_is_refused_with_the_sizes_and_advice() {
    for qubits in [60, 64, 1500] {
        let map = FeatureMap::iqp(qubits).engine(Engine::Statevector);
        assert_refused(map.gram(&rows(2, qubits, 0)), &["needs", "allowed", "try the mps engine"]);
        assert_refused(map.state(&Array1::zeros(qubits)), &["needs", "allowed"]);
    }
    let entangled = FeatureMap::evo(40).steps(30).memory_gib(0.02);
    assert_refused(entangled.gram(&rows(3, 40, 0)), &["tolerance", "smaller bandwidth"]);
    assert_refused(
        FeatureMap::iqp(100).gram(&rows(3, 100, 0)),
        &["too entangled", "looser tolerance"],
    );
    let one = Array2::zeros((1, 1));
    assert_refused(
        FeatureMap::rx(1).gram(&one.broadcast((1 << 50, 1)).unwrap()),
        &["needs", "allowed"],
    );
    assert_refused(
        FeatureMap::rx(1).gram(&one.broadcast((1 << 21, 1)).unwrap()),
        &["2097152×2097152"],
    );
    assert_refused(FeatureMap::evo(3).steps(usize::MAX).gram(&rows(2, 3, 0)), &["gates"]);
}

#[test]
fn a_row_that_no_engine_can_reach_is_named() {
    let (train, mut test) = (rows(16, 40, 0), rows(200, 40, 1));
    let labels: Vec<_> = train.column(0).iter().map(|x| x.signum()).collect();
    let model = Svm::new().fit(&FeatureMap::iqp(40).bandwidth(0.03), &train, &labels).unwrap();
    test[[137, 5]] = 9999.0;
    let message = model.predict(&test).unwrap_err().to_string();
    assert!(message.contains("row 137 of x") && message.contains("feature 5"), "{message}");
    assert!(!message.contains("smaller bandwidth"), "{message}");
}

#[test]
fn bad_circuits_are_named() {
    assert_refused(Circuit::new(2).h(0).cx(0, 2).state(), &["gate 1 (cx)", "qubit 2", "2 qubits"]);
    assert_refused(Circuit::new(2).swap(1, 1).to_qasm(), &["qubit 1 twice"]);
    assert_refused(Circuit::new(2).rx(0, f64::NAN).reference_amplitudes(), &["rx", "NaN"]);
    assert_refused(Circuit::new(2).unitary(&[0], &Array2::ones((2, 2))).state(), &["not unitary"]);
    assert_refused(Circuit::new(2).unitary(&[0], &Array2::eye(4)).state(), &["4×4 on 1"]);
    assert_refused(Circuit::new(3).pauli_rotation("XQ", &[0, 1], 0.1).state(), &["XQ"]);
    assert_refused(
        Circuit::new(3).pauli_rotation("XYZ", &[0, 1, 0], 0.1).state(),
        &["qubit 0", "twice"],
    );
    assert_refused(Circuit::new(1).rx(0, Angle::feature(0)).state(), &["from_circuit"]);

    let x = array![[0.0], [1.0], [2.0]];
    let varying = FeatureMap::custom(1, |u| Circuit::new(2 + u[0] as usize / 2));
    assert_refused(varying.gram(&x), &["row 2", "is 3", "has 2"]);
    assert_refused(
        FeatureMap::custom(1, |u| Circuit::new(u[5] as usize)).gram(&x),
        &["row 0", "panicked"],
    );
    let template = |angle| FeatureMap::from_circuit(1, Circuit::new(1).ry(0, angle).clone());
    assert_refused(template(Angle::feature(1)).gram(&x), &["feature 1"]);
    assert_refused(template(Angle::feature(0).asin()).gram(&x), &["row 2", "NaN"]);
}

#[test]
fn settings_that_a_map_lacks_are_not_ignored() {
    let x = rows(2, 2, 0);
    assert_refused(FeatureMap::iqp(2).steps(3).gram(&x), &["IQP", "steps"]);
    assert_refused(FeatureMap::iqp(2).engine(Engine::ClosedForm).gram(&x), &["closed form"]);
    assert_refused(
        FeatureMap::evo(2).initial_state(&Array2::ones((2, 2))).gram(&x),
        &["is 2", "3 qubits"],
    );
    assert_refused(
        FeatureMap::evo(2).initial_state(&Array2::ones((3, 2))).gram(&x),
        &["qubit 0", "norm 1"],
    );
    assert_refused(BiasedKernel::new(FeatureMap::iqp(2), &[2]).gram(&x), &["is 2", "2 qubits"]);
}

#[test]
fn nonsense_gives_an_error_or_a_finite_answer() {
    const NUMBERS: [f64; 10] =
        [0.0, -1.0, 1e-320, 1e-170, 1e-9, 0.5, 1e90, f64::MAX, f64::INFINITY, f64::NAN];
    const COUNTS: [usize; 7] = [0, 1, 2, 5, 1 << 23, 1 << 40, usize::MAX];
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    let (mut answers, mut states) = (0, 0);
    for _ in 0..6000 {
        let [a, b] = [(); 2].map(|()| *NUMBERS.choose(random).unwrap());
        let (count, n) = (*COUNTS.choose(random).unwrap(), random.random_range(0..7));
        let features = if random.random_bool(0.9) { n } else { count };
        let families = [
            FeatureMap::rx,
            FeatureMap::iqp,
            FeatureMap::iqp,
            FeatureMap::evo,
            FeatureMap::haar,
            FeatureMap::qiskit_zz,
        ];
        let map = families.choose(random).unwrap()(features).engine(
            *[Engine::Auto, Engine::Statevector, Engine::Mps, Engine::Graded]
                .choose(random)
                .unwrap(),
        );
        let map = match random.random_range(0..10) {
            0 => map.bandwidth(a),
            1 => map.tolerance(a),
            2 => map.memory_gib(a),
            3 => map.coupling(a),
            4 => map.layers(count),
            5 => map.steps(count),
            6 => map.feature_bandwidths(&vec![a; n]),
            7 => map.initial_state(&Array2::from_elem((n + 1, count.min(3)), a.into())),
            _ => map,
        };
        let mut x = rows(random.random_range(0..4), n, 0);
        x.iter_mut().take(random.random_range(0..9)).for_each(|value| *value *= b);
        let result = match random.random_range(0..4) {
            0 => ProjectedKernel::new(map.clone()).gamma(a).gram(&x),
            1 => BiasedKernel::new(map.clone(), &[count]).block(&x, &x),
            _ => map.gram(&x),
        };
        if let Ok(gram) = result {
            assert!(
                gram.iter().all(|k| (-ROUNDING..=1.0).contains(k)) && gram.error_bound() < 1.0,
                "{map} on {x}: {gram}"
            );
            let noise = Noise::new().depolarising(a).shots(count as u64);
            assert!(
                noise
                    .apply(&gram)
                    .iter()
                    .flatten()
                    .chain(&noise.shots_to_resolve(&gram, b))
                    .all(|k| !k.is_nan())
            );
            answers += 1;
        }
        if let Ok(state) = map.state(&Array1::from_elem(n, b)) {
            assert!((state.probabilities().unwrap().sum() - 1.0).abs() < ROUNDING, "{map} at {b}");
            assert_eq!(state.reduced(&[count]).is_ok(), state.expectation("Y", &[count]).is_ok());
            states += 1;
        }
    }
    assert!(answers > 500 && states > 500, "only {answers} matrices and {states} states");
}
