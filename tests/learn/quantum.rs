//! Every learner on every kind of quantum kernel.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use approx::assert_abs_diff_eq;
use qkernel::data::datasets;
use qkernel::learn::*;
use qkernel::ndarray::{Array2, Axis, array};
use qkernel::sim::{BiasedKernel, Circuit, FeatureMap, ProjectedKernel};

use crate::uniform;

/// One of each kind that is plain data.
pub fn kernels(features: usize) -> [AnyKernel; 5] {
    let iqp = FeatureMap::iqp(features).bandwidth(0.4);
    [
        AnyKernel::Quantum(FeatureMap::rx(features)),
        AnyKernel::Quantum(FeatureMap::evo(features).bandwidth(0.4)),
        AnyKernel::Projected(ProjectedKernel::new(iqp.clone()).gamma(0.7)),
        AnyKernel::Biased(BiasedKernel::new(iqp.clone(), &[0, 1])),
        AnyKernel::Quantum(iqp),
    ]
}

/// Two features on three qubits.
pub fn custom_map() -> FeatureMap {
    FeatureMap::custom(2, |u| {
        let mut circuit = Circuit::new(3);
        circuit.ry(0, u[0]).ry(1, u[1]).cx(0, 2).ry(2, u[0] * u[1]);
        circuit
    })
}

#[test]
fn every_kind_learns_with_every_learner() {
    let target = |x: &Array2<f64>| x.map_axis(Axis(1), |row| row[0] + 0.5 * row[1] * row[1]);
    let (train, test) = (uniform(80, 2, 1), uniform(50, 2, 2));
    let classes = |x| target(x).mapv(|value| value > 0.2);
    for kernel in kernels(2).into_iter().chain([AnyKernel::Quantum(custom_map())]) {
        let svm = Svm::new().tune(&kernel).fit(&train, classes(&train)).unwrap();
        assert!(svm.score(&test, classes(&test)).unwrap() > 0.85, "{svm}");
        for tuner in [Ridge::new().tune(&kernel), Ridge::new().tune(&kernel).by_theory()] {
            let ridge = tuner.fit(&train, &target(&train)).unwrap();
            assert!(ridge.score(&test, &target(&test)).unwrap() > 0.95, "{ridge}");
        }
    }
}

#[test]
fn fitting_to_rows_equals_fitting_to_their_matrix() {
    let (train, test, map) = (uniform(30, 2, 3), uniform(7, 2, 4), custom_map());
    let (gram, block) = (map.gram(&train).unwrap(), map.block(&test, &train).unwrap());
    let y: Vec<usize> = (0..30).map(|row| row % 3).collect();
    let svm = Svm::new().tolerance(1e-9);
    let on_rows = svm.fit(&map, &train, &y).unwrap().decisions(&test).unwrap();
    let on_matrix = svm.fit(&Precomputed, &gram, &y).unwrap().decisions(&block).unwrap();
    assert_abs_diff_eq!(on_rows, on_matrix, epsilon = 1e-7);
}

#[test]
fn tuning_replaces_the_maps_bandwidth() {
    let (x, map) = (uniform(20, 3, 5), FeatureMap::iqp(3).bandwidth(7.0));
    let tuned = Ridge::new().tune(&map).bandwidths(&[0.2]).fit(&x, &x.column(0)).unwrap();
    let expected = map.bandwidth(0.2).gram(&x).unwrap().into_array();
    assert_eq!(tuned.gram(0.2), Some(&expected));
    let AnyKernel::Quantum(tuned_map) = tuned.kernel() else { panic!("{tuned}") };
    assert_eq!(tuned_map.gram(&x).unwrap().into_array(), expected);
}

#[test]
fn equal_rows_without_a_ridge_give_their_mean() {
    let x = array![[0.3], [0.3]];
    let model = Ridge::new().ridge(0.0).fit(&FeatureMap::iqp(1), &x, &[1.0, 3.0]).unwrap();
    assert_abs_diff_eq!(*model.weights(), array![[1.0], [1.0]], epsilon = 1e-9);
}

#[test]
fn a_map_of_another_width_is_refused_with_both_numbers() {
    let x = uniform(10, 3, 6);
    let error =
        Ridge::new().tune(&FeatureMap::iqp(2)).fit(&x, &x.column(0)).unwrap_err().to_string();
    assert!(error.contains("2 features") && error.contains("3 columns"), "{error}");
}

#[test]
fn tuning_rescues_iqp_on_fashion_mnist_but_does_not_beat_a_classical_kernel() {
    let (train, test) = datasets::fashion_mnist(10).unwrap();
    let train = train.select(0..300).unwrap();
    let tuner = Svm::new().tune(&FeatureMap::iqp(10));
    let score = |tuner: &Tuner<Svm>| {
        tuner.fit(&train.x, &train.y).unwrap().score(&test.x, &test.y).unwrap()
    };
    let (tuned, untuned) = (score(&tuner), score(&tuner.clone().bandwidths(&[1.0])));
    assert!(tuned > 0.88 && tuned > untuned + 0.15, "{tuned} against {untuned}");

    let comparison = tuner.compare(&train.x, &train.y).unwrap();
    assert!(!comparison.quantum_is_better(), "{comparison}");
    assert_eq!(comparison.rivals.iter().map(|rival| rival.name).collect::<Vec<_>>(), ["RBF", "Rx"]);
    assert!(comparison.rivals.iter().all(|rival| rival.advantage.abs() < 0.05), "{comparison}");
}

#[test]
fn a_loose_tolerance_learns_as_well_as_a_tight_one() {
    // Two directions in twelve features leave the matrix many eigenvalues near 0.
    let rows = |count, seed| uniform(count, 2, seed).dot(&uniform(2, 12, 7));
    let (train, test) = (rows(120, 8), rows(50, 9));
    let target = |x: &Array2<f64>| x.map_axis(Axis(1), |row| row[0] + row[1] * row[2]);
    let classes = |x| target(x).mapv(|value| value > 0.0);
    let map = FeatureMap::iqp(12).bandwidth(0.1).tolerance(1e-4);
    assert!(map.gram(&train).unwrap().error_bound() > 1e-9);

    let svm = Svm::new().tune(&map).fit(&train, classes(&train)).unwrap();
    assert!(svm.score(&test, classes(&test)).unwrap() > 0.85, "{svm}");
    for tuner in [Ridge::new().tune(&map), Ridge::new().tune(&map).by_theory()] {
        let ridge = tuner.fit(&train, &target(&train)).unwrap();
        assert!(ridge.score(&test, &target(&test)).unwrap() > 0.99, "{ridge}");
    }
    let ridgeless = Ridge::new().ridge(0.0).fit(&map, &train, &target(&train)).unwrap();
    assert!(ridgeless.score(&test, &target(&test)).unwrap() > 0.99, "{ridgeless}");
    let comparison = Ridge::new().tune(&map).bandwidths(&[0.1]).compare(&train, &target(&train));
    assert!(comparison.unwrap().rivals.iter().all(|rival| rival.geometric_difference > 0.0));
}

#[test]
fn a_model_prepares_its_rows_once_for_all_single_predictions() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&calls);
    let map = FeatureMap::custom(2, move |u| {
        counter.fetch_add(1, Ordering::Relaxed);
        Circuit::new(2).ry(0, u[0]).rxx(0, 1, u[1]).clone()
    });
    let (train, test) = (uniform(30, 2, 6), uniform(40, 2, 7));
    let model = Ridge::new().fit(&map, &train, &train.column(0).to_owned()).unwrap();
    let together = model.predict(&test).unwrap();
    calls.store(0, Ordering::Relaxed);
    for (row, expected) in test.axis_chunks_iter(Axis(0), 1).zip(together) {
        assert_abs_diff_eq!(model.predict(&row).unwrap()[0], expected, epsilon = 1e-9);
    }
    // One more stands in for the rows to come while the engine is chosen.
    assert_eq!(calls.load(Ordering::Relaxed), 30 + 1 + 40);
}
