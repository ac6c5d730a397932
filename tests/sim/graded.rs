//! The graded engine keeps its bound wherever its sums stop early.

use qkernel::sim::InstructionSet;

use super::checkpoints::interrupt;
use super::*;

/// A map that keeps its rows near one product state, on enough qubits for several sectors.
fn near_map(random: &mut ChaCha8Rng) -> FeatureMap {
    let n = random.random_range(7..=19);
    let map = match random.random_range(0..6) {
        0 | 1 => FeatureMap::iqp(n).coupling(random.random_range(-3.0..3.0)),
        2 => FeatureMap::pennylane_iqp(n).layers(2),
        3 => FeatureMap::evo(n.min(14)).steps(2).seed(random.random()),
        4 => ladder(n.min(15), |qubit| 0.4 * qubit as f64),
        // Here most qubits are nearer to 1, and a coupling of some of them is deferred.
        _ => {
            let mut circuit = ladder(n.min(15), |_| 2.5).symbolic_circuit().unwrap();
            let some: Vec<_> = (1..circuit.qubits()).collect();
            circuit.rzz_all_pairs(&some, some.iter().map(|&q| 9.0 * Angle::feature(q)), -2.0);
            FeatureMap::from_circuit(circuit.qubits(), circuit)
        }
    };
    let sets = InstructionSet::available();
    // The best set has one more precision, so it gets half of the cases.
    let set = sets[if random.random() { 0 } else { random.random_range(0..sets.len()) }];
    map.bandwidth(10_f64.powf(random.random_range(-2.1..-1.1))).instruction_set(set)
}

/// Each qubit starts at its own `tilt` from |0⟩.
fn ladder(qubits: usize, tilt: fn(usize) -> f64) -> FeatureMap {
    let mut circuit = Circuit::new(qubits);
    (0..qubits).for_each(|q| _ = circuit.rx(q, Angle::feature(q)));
    (1..qubits).for_each(|q| _ = circuit.rzz(q - 1, q, Angle::feature(q)));
    (0..qubits).for_each(|q| _ = circuit.ry(q, tilt(q)).rz(q, 1.0));
    FeatureMap::from_circuit(qubits, circuit)
}

/// Two rows are heavy, one is 0, and twins have the same tails, which is where the bound is tight.
fn hard_rows(count: usize, features: usize, seed: u64) -> Array2<f64> {
    let mut x = rows(count, features, seed);
    x.row_mut(0).mapv_inplace(|value| 4.0 * value);
    x[[1, features - 1]] = 25.0;
    x.row_mut(2).fill(0.0);
    for twin in [0, 3, 4] {
        let row = 1.001 * &x.row(twin);
        x.row_mut(count - 1 - twin).assign(&row);
    }
    x
}

fn exact(map: &FeatureMap, x: &ArrayRef2<f64>) -> Gram {
    let dense = map.clone().engine(Engine::Statevector).tolerance(0.0);
    dense.instruction_set(InstructionSet::available()[0]).gram(x).unwrap()
}

#[test]
fn the_bound_holds_for_matrices_blocks_extensions_and_kept_states() {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    let mut tight = 0;
    for _ in 0..40 {
        let tolerance = 10_f64.powi(random.random_range(-11..0));
        let map = near_map(random).engine(Engine::Graded).tolerance(tolerance);
        let most_rows = if map.features() > 16 { 40 } else { 110 };
        let x = hard_rows(random.random_range(12..most_rows), map.features(), random.random());
        let (truth, gram) = (exact(&map, &x), map.gram(&x).unwrap());
        assert_within(
            &truth.slice(s![..1, 3..4]),
            &plain_block(&map, &x.slice(s![..1, ..]), &x.slice(s![3..4, ..])),
            0.0,
            &map,
        );

        let cut = random.random_range(1..x.nrows());
        let (train, test) = x.view().split_at(Axis(0), cut);
        let kept = map.job(&train).prepare().unwrap();
        assert!(kept.memory_gib() > 0.0);
        for (found, expected) in [
            (&gram, truth.view()),
            (&map.gram(&train).unwrap().extend(&test).unwrap(), truth.view()),
            (&map.block(&test, &train).unwrap(), truth.slice(s![cut.., ..cut])),
            (&kept.block(&x.slice(s![..5, ..])).unwrap(), truth.slice(s![..5, ..cut])),
        ] {
            assert_eq!(found.engine(), Engine::Graded);
            assert!(found.error_bound() <= tolerance, "{map}");
            assert_within(found, &expected, found.error_bound(), &map);
        }
        assert_eq!(gram.t(), gram.view());
        tight += usize::from(!gram.abs_diff_eq(&truth, gram.error_bound() / 100.0));
    }
    assert!(tight > 10, "only {tight} cases came near their bound");
}

#[test]
fn a_stopped_job_of_many_tiles_goes_on_within_the_bound() {
    let (x, map) = (hard_rows(90, 14, 1), FeatureMap::iqp(14).bandwidth(0.04));
    let job = map.clone().engine(Engine::Graded).memory_gib(0.012).job(&x);
    let folder = tempfile::tempdir().unwrap();
    interrupt(&job, folder.path());
    let resumed = job.clone().checkpoint(&folder).run().unwrap();
    assert!(resumed.error_bound() <= 1e-9);
    assert_within(&resumed, &exact(&map, &x), resumed.error_bound(), &map);
    assert_within(&resumed, &job.run().unwrap(), 0.0, &map);
}

#[test]
fn small_eigenvalues_survive_at_small_bandwidths() {
    let x = rows(400, 12, 4);
    for c in [0.002, 0.01] {
        let map = FeatureMap::iqp(12).bandwidth(c).engine(Engine::Graded);
        let [found, truth] = [map.gram(&x).unwrap(), exact(&map, &x)]
            .map(|gram| qkernel::spectra::Eigendecomposition::of(&gram).unwrap());
        assert!(found.eigenvalues().abs_diff_eq(truth.eigenvalues(), 1e-10), "{map}");
    }
}

#[test]
fn a_lone_huge_feature_keeps_its_digits() {
    let mut x = rows(6, 10, 8) / 50.0;
    (x[[0, 0]], x[[1, 4]], x[[2, 9]]) = (200.0, -900.0, 400.0);
    x.slice_mut(s![3..5, ..]).fill(0.0);
    (x[[3, 1]], x[[4, 8]]) = (1e90, -1e60);
    for tolerance in [1e-11, 1e-3] {
        let map = FeatureMap::iqp(10).engine(Engine::Graded).tolerance(tolerance);
        let (block, plain) =
            (map.block(&x, &(&x * 1.0001)).unwrap(), plain_block(&map, &x, &(&x * 1.0001)));
        assert_within(&block, &plain, block.error_bound(), &map);
    }
}

#[test]
fn the_planner_picks_it_for_any_circuit_near_a_product_state() {
    let x = rows(600, 18, 2);
    let engine = |map: &FeatureMap| map.job(&x).plan().unwrap().engine;
    let iqp = FeatureMap::iqp(18).bandwidth(0.04);
    assert_eq!(engine(&iqp), Engine::Graded);
    // These states are as near to another product state.
    let mut tilted = iqp.symbolic_circuit().unwrap();
    (0..18).for_each(|q| _ = tilted.ry(q, 1.0).rz(q, q as f64));
    assert_eq!(engine(&FeatureMap::from_circuit(18, tilted).bandwidth(0.04)), Engine::Graded);
    assert_eq!(engine(&iqp.bandwidth(1.0)), Engine::Statevector);
}

#[test]
fn what_it_cannot_do_is_refused() {
    let graded = |features| FeatureMap::iqp(features).engine(Engine::Graded);
    assert_refused(graded(65).gram(&rows(2, 65, 3)), &["graded", "64 qubits"]);
    assert_refused(ProjectedKernel::new(graded(3)).gram(&rows(2, 3, 3)), &["graded", "fidelity"]);
    assert_refused(graded(40).layers(1).bandwidth(0.01).gram(&rows(2, 40, 3)), &["product state"]);
}
