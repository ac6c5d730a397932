//! Learning from matrices with a device's noise.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use qkernel::learn::*;
use qkernel::prelude::*;

type Task = Dataset<Array1<f64>>;

/// The built-in data, and their Gram matrix and test block as a device would measure them.
fn measured(noise: Noise, bandwidth: f64) -> (Task, Task, Array2<f64>, Array2<f64>) {
    let (train, test) = datasets::fashion_mnist(8).unwrap();
    let map = FeatureMap::iqp(8).bandwidth(bandwidth);
    let [gram, block] = [map.gram(&train.x), map.block(&test.x, &train.x)]
        .map(|exact| noise.apply(&exact.unwrap()).unwrap());
    (train, test, gram, block)
}

#[test]
fn ridge_regression_takes_noisy_matrices_as_they_are() {
    for (shots, least) in [(100, 0.58), (1000, 0.63), (100_000, 0.68)] {
        let (train, test, gram, block) = measured(Noise::new().shots(shots), 0.05);
        let model = Ridge::new().fit(&Precomputed, &gram, &train.y).unwrap();
        let score = model.score(&block, &test.y).unwrap();
        assert!(score > least, "{score} from {shots} shots");
        assert_eq!(model.raised_from(), Some(1e-3));
        assert!(model.to_string().contains("raised from 0.001"), "{model}");
        let from_path = Ridge::new().path(&gram, &train.y).unwrap().model(1e-3).unwrap();
        assert_eq!(from_path.ridge(), model.ridge());

        let tuned = Ridge::new().tune(&Precomputed).fit(&gram, &train.y).unwrap();
        let error = 1.0 - tuned.score(&block, &test.y).unwrap();
        assert!(error < 1.0 - least && tuned.to_string().contains("noise"), "{error}\n{tuned}");
        assert_relative_eq!(tuned.table().best().score, error, max_relative = 0.15);

        let curve = CurveExperiment::new(&gram, &train.y).repeats(2).at(&[600]).unwrap();
        assert_relative_eq!(curve.points()[0].test_error, 1.0 - score, max_relative = 0.25);
        assert!(curve.to_string().contains("raised"), "{curve}");
    }
}

#[test]
fn the_route_that_the_message_advises_learns() {
    let (train, test, gram, block) = measured(Noise::new().shots(1000), 0.05);
    let message = Spectrum::of(&gram).unwrap_err().to_string();
    assert!(message.contains("`Repair::denoise()`") && message.contains("`block`"), "{message}");
    let repaired = Repair::denoise().apply(&gram).unwrap();
    let (gram, block) = (repaired.gram(), repaired.block(&block).unwrap());

    let plain = Ridge::new().fit(&Precomputed, gram, &train.y).unwrap();
    let tuned = Ridge::new().tune(&Precomputed).fit(gram, &train.y).unwrap();
    let target = Spectrum::of(gram).unwrap().project(&train.y).unwrap();
    let predicted = LearningCurve::new(&target).ridge(1e-3).point(799.0).unwrap().test_error;
    for (model, foretold) in [(&plain, predicted), (&tuned, tuned.table().best().score)] {
        let score = model.score(&block, &test.y).unwrap();
        assert!(score > 0.64, "{score}");
        assert_relative_eq!(foretold, 1.0 - score, max_relative = 0.15);
    }
}

#[test]
fn depolarising_noise_is_undone_in_the_matrix_and_the_block() {
    let (_, _, gram, block) = measured(Noise::new(), 0.1);
    let (_, _, noisy_gram, noisy_block) = measured(Noise::new().depolarising(0.2), 0.1);
    let repaired = Repair::symmetrise().undo_depolarising(8).apply(&noisy_gram).unwrap();
    assert_abs_diff_eq!(repaired.depolarising().unwrap(), 0.36, epsilon = 1e-9);
    assert_abs_diff_eq!(*repaired.gram(), gram, epsilon = 1e-9);
    assert_abs_diff_eq!(repaired.block(&noisy_block).unwrap(), block, epsilon = 1e-9);
}

#[test]
fn a_raised_ridge_is_saved_with_its_model() {
    let gram = array![[1.0, 1.0, 0.0], [1.0, 1.0, 1.0], [0.0, 1.0, 1.0]];
    let model = Ridge::new().fit(&Precomputed, &gram, &[1.0, 2.0, 3.0]).unwrap();
    assert_abs_diff_eq!(model.ridge(), 2.0 * (2f64.sqrt() - 1.0), epsilon = 1e-12);
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    model.save(&file).unwrap();
    assert_eq!(RidgeModel::load(&file).unwrap().to_string(), model.to_string());
}

#[test]
fn a_matrix_of_distances_is_not_taken_for_a_noisy_kernel() {
    let distances = array![[0.0, 1.0, 2.0], [1.0, 0.0, 1.0], [2.0, 1.0, 0.0]];
    let error = Ridge::new().fit(&Precomputed, &distances, &[1.0, 2.0, 3.0]).unwrap_err();
    assert!(error.to_string().contains("not positive semidefinite"), "{error}");
}
