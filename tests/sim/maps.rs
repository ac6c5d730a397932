//! The families of feature maps, and how they relate.

use super::*;

#[test]
fn presets_are_the_maps_that_they_are_said_to_equal() {
    let x = rows(6, 5, 0);
    let factors = [0.1, 0.0, 2.0, 0.5, 1.0];
    let same = |a: FeatureMap, b: FeatureMap, y: &Array2<f64>| {
        assert_within(&a.gram(&x).unwrap(), &b.gram(y).unwrap(), 2e-9, a)
    };
    same(
        FeatureMap::pennylane_iqp(5).bandwidth(0.6),
        FeatureMap::iqp(5).layers(1).coupling(2.0).bandwidth(0.3),
        &x,
    );
    same(FeatureMap::ry(5).engine(Engine::Statevector), FeatureMap::rx(5), &x);
    same(
        FeatureMap::qiskit_z(5).layers(1).engine(Engine::Mps),
        FeatureMap::rx(5).bandwidth(2.0),
        &x,
    );
    same(
        FeatureMap::iqp(5).feature_bandwidths(&factors).bandwidth(0.3),
        FeatureMap::iqp(5),
        &(0.3 * &x * Array1::from(factors.to_vec())),
    );
}

#[test]
fn a_heisenberg_gate_is_its_three_pauli_rotations() {
    let mut start = Circuit::new(2);
    start.ry(0, 0.4).rx(1, 1.9).t(0);
    let whole = start.clone().heisenberg(0, 1, 0.7).reference_amplitudes().unwrap();
    let parts = start.rxx(0, 1, 0.7).ryy(0, 1, 0.7).rzz(0, 1, 0.7).reference_amplitudes().unwrap();
    assert!((whole - parts).iter().all(|z| z.norm() < 1e-15));
}

#[test]
fn a_custom_map_may_change_its_gates_from_row_to_row() {
    let map = FeatureMap::custom(2, |u| {
        let mut circuit = Circuit::new(14);
        (0..14).for_each(|q| _ = circuit.ry(q, u[q % 2]));
        // Most rows could be sliced, and the lightest cannot.
        match u[0] {
            ..-0.5 => circuit.cz(0, 13),
            ..0.5 => circuit.cx(13, 2).h(2).rxx(2, 5, u[1]),
            _ => circuit.rzz(3, 4, u[1]).h(4),
        };
        circuit
    });
    let x = rows(30, 2, 1);
    let expected = plain_block(&map, &x, &x);
    let tight = map
        .clone()
        .engine(Engine::Statevector)
        .memory_gib(0.001 + 0.0025 * rayon::current_num_threads() as f64);
    for map in [map.clone().engine(Engine::Mps), map, tight] {
        assert_within(&map.gram(&x).unwrap(), &expected, 1e-9, map);
    }
}

#[test]
fn maps_that_are_plain_data_survive_serialising() {
    let x = rows(4, 3, 2);
    let start = Array2::from_shape_fn((4, 2), |(q, k)| {
        Complex64::from_polar(0.5_f64.sqrt(), (q * k) as f64)
    });
    let evo = FeatureMap::evo(3).steps(2).initial_state(&start);
    for map in [
        evo,
        random_map(3, 4, 30, 0),
        FeatureMap::qiskit_zz(3).entanglement(Entanglement::Linear),
        FeatureMap::haar(3).seed(9),
    ] {
        let copy: FeatureMap = serde_json::from_str(&serde_json::to_string(&map).unwrap()).unwrap();
        assert_eq!(copy.gram(&x).unwrap().view(), map.gram(&x).unwrap().view());
    }
    let error = serde_json::to_string(&FeatureMap::custom(1, |_| Circuit::new(1))).unwrap_err();
    assert!(error.to_string().contains("from_circuit"));
}

#[test]
fn haar_states_depend_on_the_row_and_the_seed_alone() {
    let mut x = rows(300, 3, 3);
    x.slice_mut(s![..2, ..]).assign(&array![[0.0, 1.0, 2.0], [-0.0, 1.0, 2.0]]);
    let gram = FeatureMap::haar(3).gram(&x).unwrap();
    assert!((gram[[0, 1]] - 1.0).abs() < ROUNDING);
    // Fidelities of random states in d dimensions have the moments 1/d and 2/(d(d + 1)).
    let others = gram.slice(s![150.., ..150]);
    assert!(
        (8.0 * others.mean().unwrap() - 1.0).abs() < 0.02
            && (36.0 * others.pow2().mean().unwrap() - 1.0).abs() < 0.05
    );
    assert_ne!(FeatureMap::haar(3).seed(1).gram(&x).unwrap()[[2, 3]], gram[[2, 3]]);
    assert_refused(FeatureMap::haar(3).engine(Engine::Mps).gram(&x), &["Haar", "statevector"]);
}

/// Saved models hold only the seed, so these numbers may never change.
#[test]
fn a_seed_gives_the_same_state_in_every_release() {
    let first = |map: FeatureMap, row| map.state(&array![row]).unwrap().amplitudes().unwrap()[0];
    let found = [first(FeatureMap::evo(1), 0.0), first(FeatureMap::haar(1).seed(7), 0.5)];
    let pinned = [
        Complex64::new(-0.1525859219228226, 0.5989634765842298),
        Complex64::new(0.14143709394245382, 0.19755457683417416),
    ];
    assert!(found.iter().zip(pinned).all(|(a, b)| (a - b).norm() < 1e-14), "{found:?}");
}
