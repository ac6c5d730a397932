//! No engine is further from the truth than the bound that it reports.

use qkernel::sim::InstructionSet;

use super::*;

fn any_map(random: &mut ChaCha8Rng) -> FeatureMap {
    let n = random.random_range(2..=12);
    let map = match random.random_range(0..7) {
        0 | 1 => FeatureMap::iqp(n)
            .layers(random.random_range(1..=3))
            .coupling(random.random_range(-2.0..2.0)),
        2 => FeatureMap::pennylane_iqp(n).layers(2),
        3 | 4 => FeatureMap::evo(n).steps(random.random_range(1..=9)).seed(random.random()),
        5 => FeatureMap::qiskit_pauli(n.min(7), &["Y", "ZZ", "XZY"])
            .entanglement(Entanglement::Circular),
        _ => random_map(3, n, 50, random.random()),
    };
    let sets = InstructionSet::available();
    map.bandwidth(10_f64.powf(random.random_range(-2.5..0.2)))
        .instruction_set(sets[random.random_range(0..sets.len())])
}

/// Some rows are much heavier than the rest, and some have zeros.
fn uneven_rows(random: &mut ChaCha8Rng, features: usize) -> Array2<f64> {
    let mut x = rows(random.random_range(2..20), features, random.random());
    x.row_mut(0).mapv_inplace(|value| 4.0 * value);
    x.row_mut(1).slice_mut(s![random.random_range(0..3.min(features))..]).fill(0.0);
    x
}

#[test]
fn the_error_never_exceeds_the_bound_nor_the_bound_the_tolerance() {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    let mut truncated = 0;
    for _ in 0..120 {
        let tolerance = 10_f64.powi(random.random_range(-12..0));
        let map = any_map(random);
        let x = uneven_rows(random, map.features());
        let exact = map.clone().engine(Engine::Statevector).gram(&x).unwrap();
        assert_within(
            &exact.slice(s![..2, ..2]),
            &plain_block(&map, &x.slice(s![..2, ..]), &x.slice(s![..2, ..])),
            0.0,
            &map,
        );
        for engine in [Engine::Mps, Engine::Graded, Engine::Statevector, Engine::Auto] {
            let map = map.clone().engine(engine).tolerance(tolerance);
            let (gram, block) =
                (map.gram(&x).unwrap(), map.block(&x.slice(s![1.., ..]), &x).unwrap());
            assert!(gram.error_bound().max(block.error_bound()) <= tolerance, "{map}");
            assert_within(&gram, &exact, gram.error_bound(), format!("{map}, {engine}"));
            assert_within(
                &block,
                &exact.slice(s![1.., ..]),
                block.error_bound(),
                format!("{map}, {engine}"),
            );
            assert_eq!(gram.t(), gram.view());
            truncated += usize::from(engine == Engine::Mps && gram.error_bound() > 0.0);
        }
    }
    assert!(truncated > 40, "only {truncated} cases were approximate");
}

#[test]
fn projected_and_biased_kernels_follow_from_reduced_states_on_both_engines() {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    for _ in 0..30 {
        let map = any_map(random).tolerance(10_f64.powi(random.random_range(-10..-2)));
        let (x, qubits) = (uneven_rows(random, map.features()), map.qubits().unwrap());
        let mut subset = vec![qubits - 1, 0, qubits / 2];
        subset.truncate(random.random_range(1..=qubits.min(3)));
        let states: Vec<_> = x.rows().into_iter().map(|row| map.state(&row).unwrap()).collect();
        let reduced = |kept: &[usize]| -> Vec<_> {
            states.iter().map(|state| state.reduced(kept).unwrap()).collect()
        };
        let singles: Vec<_> = (0..qubits).map(|q| reduced(&[q])).collect();
        let joint = reduced(&subset);
        let distance = |i: usize, j: usize| -> f64 {
            singles.iter().map(|rho| (&rho[i] - &rho[j]).mapv(|z| z.norm_sqr()).sum()).sum()
        };
        let shape = (x.nrows(), x.nrows());
        let projected = Array2::from_shape_fn(shape, |(i, j)| (-3.0 * distance(i, j)).exp());
        let biased = Array2::from_shape_fn(shape, |(i, j)| joint[i].dot(&joint[j]).diag().sum().re);
        for engine in [Engine::Statevector, Engine::Mps] {
            let map = map.clone().engine(engine);
            let gram = ProjectedKernel::new(map.clone()).gamma(3.0).gram(&x).unwrap();
            assert_within(
                &gram,
                &projected,
                gram.error_bound(),
                format!("projected {map}, {engine}"),
            );
            let kernel = BiasedKernel::new(map, &subset);
            for gram in [kernel.gram(&x).unwrap(), kernel.block(&x, &x).unwrap()] {
                assert_within(&gram, &biased, gram.error_bound(), format!("{kernel}, {engine}"));
            }
        }
    }
}

#[test]
fn local_kernels_reach_a_hundred_qubits() {
    // Qubits whose features are 0 stay in |0⟩, so a narrow map has the same kernels.
    let narrow = rows(5, 10, 2);
    let mut wide = Array2::zeros((5, 100));
    wide.slice_mut(s![.., ..;10]).assign(&narrow);
    let (large, small) = (
        FeatureMap::iqp(100).bandwidth(0.05),
        FeatureMap::iqp(10).bandwidth(0.05).engine(Engine::Statevector),
    );
    let projected = ProjectedKernel::new(large.clone()).gram(&wide).unwrap();
    assert_within(
        &projected,
        &ProjectedKernel::new(small.clone()).gram(&narrow).unwrap(),
        1e-9,
        "projected",
    );
    let biased = BiasedKernel::new(large, &[90, 10]).gram(&wide).unwrap();
    assert_within(
        &biased,
        &BiasedKernel::new(small, &[9, 1]).gram(&narrow).unwrap(),
        1e-9,
        "biased",
    );
}

#[test]
fn one_step_of_evo_is_exact_at_every_bandwidth_and_tolerance() {
    let x = rows(9, 11, 3);
    for bandwidth in [0.0, 1e-6, 0.05, 1.0, 30.0] {
        let map = FeatureMap::evo(11).bandwidth(bandwidth).engine(Engine::Mps).tolerance(0.1);
        let gram = map.gram(&x).unwrap();
        assert_eq!(gram.error_bound(), 0.0);
        assert_within(&gram, &plain_block(&map, &x, &x), 0.0, map);
    }
}

#[test]
fn rx_has_its_closed_form_at_any_width() {
    let mut x = rows(19, 3001, 4);
    // Angles of π have huge tangents, which the engine multiplies.
    x.slice_mut(s![..2, ..40]).fill(50.0 * std::f64::consts::PI);
    // Angles of 0 have infinite cotangents, and these rows are close enough for that to show.
    let tiny = 1e-3 * &x.slice(s![2..6, ..]);
    x.slice_mut(s![2..6, ..]).assign(&tiny);
    x.slice_mut(s![..4, 40..90]).fill(0.0);
    x.slice_mut(s![4, ..90]).fill(-1e-300);
    let entry = |(i, j)| (&x.row(i) - &x.row(j)).mapv(|d: f64| (0.01 * d).cos().powi(2)).product();
    for map in [FeatureMap::rx(3001), FeatureMap::ry(3001)] {
        let gram = map.bandwidth(0.02).gram(&x).unwrap();
        assert_eq!(gram.engine(), Engine::ClosedForm);
        assert_within(&gram, &Array2::from_shape_fn((19, 19), entry), 0.0, "Rx");
    }
}

#[test]
fn the_planner_takes_the_engine_that_is_far_cheaper() {
    let engine = |map: FeatureMap| map.job(&rows(200, map.features(), 5)).plan().unwrap().engine;
    assert_eq!(engine(FeatureMap::iqp(6)), Engine::Statevector);
    assert_eq!(engine(FeatureMap::iqp(16)), Engine::Statevector);
    assert_eq!(engine(FeatureMap::iqp(20).bandwidth(0.02)), Engine::Graded);
    assert_eq!(engine(FeatureMap::iqp(60).bandwidth(0.01)), Engine::Mps);
    assert_eq!(engine(FeatureMap::evo(22)), Engine::Mps);
}

#[test]
fn a_large_feature_alone_does_not_hide_the_rows_that_entangle() {
    let mut x = Array2::zeros((120, 18));
    (0..118).for_each(|i| x[[i, i % 18]] = 20.0 + i as f64 / 6.0);
    x.slice_mut(s![118.., ..]).assign(&(1.0 + rows(2, 18, 6) / 4.0));
    let map = FeatureMap::iqp(18).bandwidth(0.5);
    assert_eq!(map.job(&x).plan().unwrap().engine, Engine::Statevector);
    let last = x.slice(s![118.., ..]);
    let gram = map.gram(&x).unwrap();
    assert_within(&gram.slice(s![118.., 118..]), &plain_block(&map, &last, &last), 0.0, &map);

    // A huge feature among small ones is within reach, and within the bound.
    let mut x = rows(3, 10, 8) / 50.0;
    (x[[0, 0]], x[[1, 4]], x[[2, 9]]) = (200.0, -900.0, 400.0);
    let map = FeatureMap::iqp(10).engine(Engine::Mps).tolerance(1e-11);
    let gram = map.block(&x, &(&x + 1e-4)).unwrap();
    assert_within(&gram, &plain_block(&map, &x, &(&x + 1e-4)), gram.error_bound(), &map);

    // With nothing beside it, the rows are product states, at any width.
    let wide = Array2::from_shape_fn((9, 200), |(i, j)| if i == j { 500.0 } else { 0.0 });
    assert_eq!(FeatureMap::iqp(200).gram(&wide).unwrap().error_bound(), 0.0);
}

#[test]
fn every_engine_and_kernel_agrees_on_every_instruction_set() {
    let (x, iqp) = (rows(21, 9, 7), FeatureMap::iqp(9).bandwidth(0.2));
    let dense = iqp.clone().engine(Engine::Statevector);
    let maps = [
        FeatureMap::rx(9),
        FeatureMap::evo(9).engine(Engine::Mps),
        iqp.engine(Engine::Mps),
        dense.clone().tolerance(1e-4),
        dense,
    ];
    for map in maps {
        let plain = plain_block(&map, &x, &x);
        let local = |map: &FeatureMap| {
            let biased = BiasedKernel::new(map.clone(), &[5, 1]).gram(&x).unwrap();
            [ProjectedKernel::new(map.clone()).gram(&x).unwrap(), biased]
        };
        let exact = local(&map.clone().engine(Engine::Statevector));
        for set in InstructionSet::available() {
            let (map, case) = (map.clone().instruction_set(set), format!("{map} on {set:?}"));
            let (gram, few) =
                (map.gram(&x).unwrap(), map.block(&x.slice(s![..2, ..]), &x).unwrap());
            assert_within(&gram, &plain, gram.error_bound(), &case);
            assert_within(&few, &plain.slice(s![..2, ..]), few.error_bound(), &case);
            for (found, exact) in local(&map).iter().zip(&exact) {
                assert_within(found, exact, found.error_bound(), &case);
            }
        }
    }
}

#[test]
fn narrow_states_are_right_whether_or_not_they_fill_their_lanes() {
    let random = &mut ChaCha8Rng::seed_from_u64(2);
    let sets = InstructionSet::available();
    for case in 0..90 {
        let qubits = 1 + case % 9;
        let map = if qubits == 1 || case % 2 == 0 {
            FeatureMap::iqp(qubits).layers(1 + case % 3)
        } else {
            random_map(3, qubits, 25, random.random())
        };
        // The largest angles are beyond a series.
        let map = map.bandwidth([0.1, 1.0, 30.0][case / 30]).engine(Engine::Statevector);
        let x = rows(random.random_range(5..40), map.features(), random.random());
        let gram = map.clone().instruction_set(sets[case % sets.len()]).gram(&x).unwrap();
        assert_within(&gram, &plain_block(&map, &x, &x), 0.0, &map);
    }
}

#[test]
fn a_plan_from_rough_probes_is_near_one_from_exact_ones() {
    let job = |engine| FeatureMap::iqp(40).bandwidth(0.07).engine(engine).job(&rows(40, 40, 9));
    // Only a forced engine has the patience for exact probes on the standard machine.
    let [rough, exact] =
        [Engine::Auto, Engine::Mps].map(|it| job(it).standardised(1e9).unwrap().unwrap().0);
    assert!(rough != exact && (0.5..2.0).contains(&(rough / exact)), "{rough} for {exact}");
}
