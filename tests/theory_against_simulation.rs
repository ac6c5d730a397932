//! The closed forms and the learning curves, held against simulated states and real regression.

use std::f64::consts::PI;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use qkernel::learn::CurveExperiment;
use qkernel::ndarray::{Array1, Array2, Axis};
use qkernel::num_complex::Complex64;
use qkernel::sim::FeatureMap;
use qkernel::spectra::{
    Concentration, HaarSpectrum, Level, RxSpectrum, Spectrum, covariance_spectrum,
    largest_eigenvalues,
};
use qkernel::theory::{LearningCurve, ScalingLaw};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

fn uniform(rows: usize, features: usize) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    Array2::from_shape_simple_fn((rows, features), || random.random_range(-PI..PI))
}

/// Standard normal label noise.
fn noise(rows: usize) -> Array1<f64> {
    ChaCha8Rng::seed_from_u64(1).sample_iter(StandardNormal).take(rows).collect()
}

/// One factor of the paper's target exp(−|x|²/n²).
fn gaussian(qubits: usize) -> impl Fn(usize, f64) -> f64 {
    move |_, x| (-(x / qubits as f64).powi(2)).exp()
}

fn product_target(x: &Array2<f64>, factor: impl Fn(usize, f64) -> f64) -> Array1<f64> {
    x.map_axis(Axis(1), |row| row.iter().enumerate().map(|(qubit, &x)| factor(qubit, x)).product())
}

fn states(map: &FeatureMap, x: &Array2<f64>) -> Array2<Complex64> {
    let states: Vec<_> =
        x.outer_iter().map(|row| map.state(&row).unwrap().amplitudes().unwrap()).collect();
    Array2::from_shape_fn((states.len(), states[0].len()), |(row, index)| states[row][index])
}

fn every_mode(levels: &[Level]) -> Array1<f64> {
    levels
        .iter()
        .flat_map(|level| vec![level.eigenvalue(); level.multiplicity() as usize])
        .collect()
}

/// The largest relative difference between the `exact` numbers and the first of those `found`.
fn distance(found: &Array1<f64>, exact: &Array1<f64>) -> f64 {
    found.iter().zip(exact).map(|(found, exact)| (found / exact - 1.0).abs()).fold(0.0, f64::max)
}

#[test]
fn sampled_rx_spectra_approach_the_closed_form() {
    for bandwidth in [0.2, 1.0] {
        let (map, exact) =
            (FeatureMap::rx(3).bandwidth(bandwidth), RxSpectrum::new(3, bandwidth).unwrap());
        let modes = every_mode(&exact.levels().unwrap());
        let [few, many] = [60, 1500].map(|rows| {
            let spectrum = Spectrum::of(&map.gram(&uniform(rows, 3)).unwrap()).unwrap();
            assert!(spectrum.eigenvalues()[27] < 1e-14, "the rank is 3³");
            distance(spectrum.eigenvalues(), &modes)
        });
        let most =
            distance(&covariance_spectrum(&states(&map, &uniform(40_000, 3))).unwrap(), &modes);
        assert!(few > 2.0 * many && many > 2.0 * most && most < 0.05, "{few}, {many}, {most}");
    }
}

#[test]
fn the_covariance_operator_has_the_gram_matrixs_eigenvalues() {
    let map = FeatureMap::iqp(3).bandwidth(0.4);
    for rows in [20, 200] {
        let x = uniform(rows, 3);
        let covariance = covariance_spectrum(&states(&map, &x)).unwrap();
        let gram = Spectrum::of(&map.gram(&x).unwrap()).unwrap();
        covariance
            .iter()
            .zip(gram.eigenvalues())
            .for_each(|(a, b)| assert_abs_diff_eq!(a, b, epsilon = 1e-13));
        assert_abs_diff_eq!(covariance.sum(), 1.0, epsilon = 1e-13);
    }
}

#[test]
fn haar_states_have_one_large_eigenvalue_and_a_flat_bulk() {
    let (map, exact) = (FeatureMap::haar(2), HaarSpectrum::new(2).unwrap());
    let found = covariance_spectrum(&states(&map, &uniform(20_000, 2))).unwrap();
    assert!(distance(&found, &every_mode(&exact.levels())) < 0.08, "{found}");
    let entries = Concentration::of(&map.gram(&uniform(500, 2)).unwrap()).unwrap();
    assert_relative_eq!(entries.off_diagonal_mean, exact.purity(), max_relative = 0.01);
}

#[test]
fn predicted_curves_match_ridge_regression() {
    let (x, sizes) = (uniform(1000, 40), [100, 500]);
    for (bandwidth, ridge, variance, within) in [
        (1.0, 1e-10, 0.0, 0.01),
        (1.0, 1.0, 0.0, 0.01),
        (0.1, 1e-10, 0.0, 0.15),
        (0.05, 1e-10, 0.0, 0.3),
        (0.1, 0.1, 0.01, 0.15),
    ] {
        let gram = FeatureMap::rx(40).bandwidth(bandwidth).gram(&x).unwrap();
        let y = product_target(&x, gaussian(40)) + noise(1000) * f64::sqrt(variance);
        let measured = CurveExperiment::new(&gram, &y).ridge(ridge).repeats(10).at(&sizes).unwrap();

        let exact = RxSpectrum::new(40, bandwidth).unwrap().project(gaussian(40)).unwrap();
        let exact = LearningCurve::new(&exact).ridge(ridge).noise(variance).at(&sizes).unwrap();
        let sampled = Spectrum::of(&gram).unwrap().project(&y).unwrap();
        let sampled = LearningCurve::new(&sampled).ridge(ridge).at(&sizes).unwrap();

        let test_errors = measured.points().iter().map(|point| point.test_error).collect();
        let training_errors = measured.points().iter().map(|point| point.training_error).collect();
        for (curve, test_noise) in [(exact, variance), (sampled, 0.0)] {
            let context = format!("c = {bandwidth}, ridge {ridge}\n{curve}\n{measured}");
            assert!(
                distance(&(curve.test_errors() + test_noise), &test_errors) < within,
                "{context}"
            );
            // Without a real ridge the measured training error is rounding.
            assert!(
                ridge < 1e-3 || distance(&curve.training_errors(), &training_errors) < within,
                "{context}"
            );
        }
    }
}

#[test]
fn at_unit_bandwidth_the_curve_is_flat() {
    let (x, sizes) = (uniform(400, 40), [1, 100, 390]);
    let (gram, y) =
        (FeatureMap::rx(40).bandwidth(1.0).gram(&x).unwrap(), product_target(&x, gaussian(40)));
    let curve = LearningCurve::new(&Spectrum::of(&gram).unwrap().project(&y).unwrap());
    let untrained = Array1::from_elem(3, y.pow2().mean().unwrap());
    assert!(distance(&curve.at(&sizes).unwrap().test_errors(), &untrained) < 1e-4);
    assert!(curve.in_sample().at(&sizes).unwrap().test_errors()[2] < 0.03 * untrained[0]);
}

#[test]
fn the_last_cosine_is_learned_on_binary_inputs_once_the_bandwidth_is_small() {
    let x = uniform(1200, 50).mapv(|x| if x > 0.0 { PI } else { 0.0 });
    let factor = |qubit, x: f64| if qubit == 49 { x.cos() } else { 1.0 };
    for bandwidth in [1.0, 0.25] {
        let gram = FeatureMap::rx(50).bandwidth(bandwidth).gram(&x).unwrap();
        let measured = CurveExperiment::new(&gram, &product_target(&x, factor))
            .ridge(1e-10)
            .at(&[100, 600])
            .unwrap();
        let target = RxSpectrum::on_binary_inputs(50, bandwidth).unwrap().project(factor).unwrap();
        for point in measured.points() {
            let predicted =
                LearningCurve::new(&target).ridge(1e-10).point(point.samples as f64).unwrap();
            assert_relative_eq!(predicted.test_error, point.test_error, max_relative = 0.05);
        }
    }
}

#[test]
fn the_ridgeless_curve_of_a_singular_matrix_matches_regression_past_its_rank() {
    let x = uniform(600, 3);
    let gram = FeatureMap::rx(3).bandwidth(1.0).gram(&x).unwrap();
    let y = product_target(&x, gaussian(3)) + noise(600) * 0.3;
    let measured = CurveExperiment::new(&gram, &y).ridge(0.0).repeats(40).at(&[150]).unwrap();
    let predicted = LearningCurve::new(&Spectrum::of(&gram).unwrap().project(&y).unwrap())
        .point(150.0)
        .unwrap();
    assert_relative_eq!(predicted.test_error, measured.points()[0].test_error, max_relative = 0.06);
    assert_relative_eq!(
        predicted.training_error.unwrap(),
        measured.points()[0].training_error,
        max_relative = 0.06
    );
}

#[test]
fn small_iqp_bandwidths_scale_with_the_root_of_the_width() {
    let (bandwidths, qubits) = ([0.001, 0.003, 0.01], [4, 6, 8]);
    let largest = Array2::from_shape_fn((3, 3), |(row, column)| {
        let map = FeatureMap::iqp(qubits[column]).bandwidth(bandwidths[row]);
        largest_eigenvalues(&map.gram(&uniform(200, qubits[column])).unwrap(), 1).unwrap()[0]
    });
    let fit = ScalingLaw::new().fit(&bandwidths, &qubits, &largest).unwrap();
    assert_abs_diff_eq!(fit.exponent(), 0.5, epsilon = 0.02);
}
