//! The row-wise learning curve, against its plain formulas and against ridge regression.

use std::sync::{Arc, Mutex};

use approx::assert_relative_eq;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use qkernel::Stopped;
use qkernel::prelude::*;
use qkernel::spectra::{Eigendecomposition, Target};
use qkernel::theory::{Method, SamplesNeeded, TheoryError};

use crate::{normal, uniform};

fn fashion(rows: usize, features: usize, bandwidth: f64) -> (Array2<f64>, Array1<f64>) {
    let train = datasets::fashion_mnist(features).unwrap().0.select(0..rows).unwrap();
    (FeatureMap::iqp(features).bandwidth(bandwidth).gram(&train.x).unwrap().into_array(), train.y)
}

fn curve_of(gram: &Array2<f64>, y: &Array1<f64>, ridge: f64) -> LearningCurve {
    LearningCurve::new(&Spectrum::of(gram).unwrap().project(y).unwrap()).ridge(ridge)
}

/// Asserts that predictions are within `share` and three standard errors of regression.
#[track_caller]
fn assert_foretold(gram: &Array2<f64>, y: &Array1<f64>, ridge: f64, sizes: &[usize], share: f64) {
    let predicted = curve_of(gram, y, ridge).at(sizes).unwrap();
    let measured = CurveExperiment::new(gram, y).ridge(ridge).repeats(40).at(sizes).unwrap();
    for (error, point) in predicted.test_errors().iter().zip(measured.points()) {
        let margin = share * point.test_error + 3.0 * point.standard_error;
        assert!((error - point.test_error).abs() < margin, "{predicted}\n{measured}");
    }
}

/// The test and training errors by plain iteration of the formulas.
fn plain_errors(gram: &Array2<f64>, y: &Array1<f64>, ridge: f64, samples: f64) -> [f64; 2] {
    let (rows, q) = (y.len(), samples / (y.len() - 1) as f64);
    let (mut r, mut v, mut a) = (Array1::ones(rows), Array1::zeros(rows), gram.clone());
    for _ in 0..60 {
        let eigen = Eigendecomposition::of(&(gram + &Array2::from_diag(&r))).unwrap();
        a = (eigen.eigenvectors() / eigen.eigenvalues()).dot(&eigen.eigenvectors().t());
        v = a.diag().recip() - &r;
        r = (ridge + (1.0 - q) * &v) / q;
    }
    let mut w = (&a / &a.diag().insert_axis(Axis(1))).pow2();
    w.diag_mut().fill(0.0);
    let biases = (a.dot(y) / a.diag()).pow2();
    let e = (0..500).fold(biases.clone(), |e, _| &biases + (1.0 - q) / q * w.dot(&e));
    [e.mean().unwrap(), ((ridge / (ridge + v)).pow2() * &e).mean().unwrap()]
}

#[test]
fn it_solves_its_equations() {
    for (bandwidth, ridge) in [(0.05, 1e-4), (0.05, 0.1), (0.2, 1e-3)] {
        let (gram, y) = fashion(100, 6, bandwidth);
        for point in curve_of(&gram, &y, ridge).at(&[5, 30, 80]).unwrap().points() {
            let [test, training] = plain_errors(&gram, &y, ridge, point.samples);
            assert_eq!(point.method, Method::RowWise);
            assert_relative_eq!(point.test_error, test, max_relative = 0.015);
            assert_relative_eq!(point.training_error.unwrap(), training, max_relative = 0.03);
        }
    }
}

#[test]
fn it_holds_on_real_data_where_the_replica_curve_does_not() {
    for (features, bandwidth, ridge) in [(8, 0.05, 1e-6), (4, 0.2, 1e-3), (8, 0.05, 1.0)] {
        let (gram, y) = fashion(800, features, bandwidth);
        assert_foretold(&gram, &y, ridge, &[100, 250, 600], 0.2);
    }
    let (gram, y) = fashion(800, 8, 0.05);
    let curve = curve_of(&gram, &y, 1e-6);
    let (row_wise, replica) = (curve.point(400.0).unwrap(), curve.replica().point(400.0).unwrap());
    assert!(replica.method == Method::Replica && replica.test_error < row_wise.test_error / 4.0);
}

#[test]
fn it_holds_on_a_sample_that_is_dealt_into_parts() {
    let mut x = normal(2000, 5, 1);
    // Sorted rows must not end up in parts of their own.
    x.column_mut(0).assign(&Array1::linspace(-2.0, 2.0, 2000));
    let y = x.column(0).sin() + x.column(1).pow2() + 0.3 * &normal(2000, 1, 2).column(0);
    let gram = FeatureMap::rx(5).bandwidth(0.5).gram(&x).unwrap().into_array();
    assert_foretold(&gram, &y, 0.01, &[60, 150, 350], 0.05);
}

#[test]
fn it_holds_when_rows_repeat() {
    let (gram, y) = fashion(200, 8, 0.2);
    let pairs: Vec<usize> = (0..400).map(|row| row % 200).collect();
    let uneven: Vec<usize> = (0..400).map(|row| row * row % 157 % (1 + row % 150)).collect();
    for (rows, noise) in [(&pairs, 0.0), (&pairs, 0.5), (&uneven, 0.5)] {
        let gram = gram.select(Axis(0), rows).select(Axis(1), rows);
        let y = y.select(Axis(0), rows) + noise * &normal(400, 1, 3).column(0);
        assert_foretold(&gram, &y, 1e-6, &[100, 200, 300], 0.1);
        let predicted = curve_of(&gram, &y, 0.1).point(200.0).unwrap().training_error.unwrap();
        let measured = CurveExperiment::new(&gram, &y).ridge(0.1).repeats(40).at(&[200]).unwrap();
        assert_relative_eq!(predicted, measured.points()[0].training_error, max_relative = 0.1);
    }
}

#[test]
fn resampling_stands_in_where_every_row_has_a_near_copy() {
    let train =
        datasets::fashion_mnist(8).unwrap().0.select((0..600).map(|row| row % 300)).unwrap();
    let x = train.x + 0.01 * normal(600, 8, 4);
    let gram = FeatureMap::iqp(8).bandwidth(0.2).gram(&x).unwrap().into_array();
    assert_foretold(&gram, &train.y, 1e-3, &[100, 300, 450], 0.2);
    // Resampling is too noisy to refute a prediction that is only about a quarter too low.
    assert_foretold(&gram, &train.y, 1e-3, &[200], 0.3);
    let curve = curve_of(&gram, &train.y, 1e-3).at(&[20, 300]).unwrap();
    assert!(curve.to_string().ends_with("by the row-wise theory and resampling"), "{curve}");
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn with_one_row_held_out_it_is_leave_one_out(
        (rows, features, seed) in (2..40usize, 1..6usize, 0..1000u64),
        ridge in prop_oneof![Just(0.0), (-6.0..2.0).prop_map(|power| 10f64.powf(power))],
        scale in prop::sample::select(vec![1.0, 1e-100, 1e100]),
        distinct in 1..60usize,
    ) {
        let members: Vec<usize> = (0..rows).map(|row| row % distinct).collect();
        let x = uniform(rows, features, seed).select(Axis(0), &members);
        // Without a ridge the kernel is of low rank, with a gap to its zero eigenvalues.
        let gram = if ridge > 0.0 { Rbf::new().gram(&x).unwrap() } else { x.dot(&x.t()) } * scale;
        let (y, ridge) = (uniform(rows, 2, seed + 1), ridge * scale);
        let target = Spectrum::of(&gram).unwrap().project_columns(&y).unwrap();
        let curve = LearningCurve::new(&target).ridge(ridge);
        let expected = Ridge::new().path(&gram, &y).unwrap().leave_one_out_errors(&[ridge]).unwrap();
        let all = curve.at(&(0..rows).collect::<Vec<_>>()).unwrap().test_errors();
        prop_assert!(all.iter().all(|error| error.is_finite() && *error >= 0.0));
        let within = if ridge > 0.0 { 1e-7 } else { 1e-3 };
        assert_relative_eq!(all[rows - 1], 2.0 * expected[0], max_relative = within);
    }
}

#[test]
fn many_sizes_agree_with_each_alone() {
    for (features, bandwidth, ridge) in [(8, 0.05, 1e-6), (8, 0.2, 1e-3), (2, 0.5, 1e-6)] {
        let (gram, y) = fashion(300, features, bandwidth);
        let curve = curve_of(&gram, &y, ridge);
        let all = curve.at(&(0..300).rev().collect::<Vec<_>>()).unwrap();
        for point in all.points().iter().step_by(7) {
            let alone = curve.point(point.samples).unwrap();
            assert_relative_eq!(point.test_error, alone.test_error, max_relative = 0.04);
        }
    }
}

#[test]
fn the_questions_are_put_to_the_row_wise_curve() {
    for (features, bandwidth) in [(8, 0.05), (8, 0.2), (2, 0.5), (8, 1.0)] {
        let (gram, y) = fashion(300, features, bandwidth);
        let best = curve_of(&gram, &y, 0.0).best_ridge(299.0).unwrap();
        let ridges = Array1::logspace(10.0, -8.0, 4.0, 49).to_vec();
        let path = Ridge::new().path(&gram, &y).unwrap();
        let errors = path.leave_one_out_errors(&ridges).unwrap();
        let least = errors.into_iter().fold(f64::INFINITY, f64::min);
        assert_relative_eq!(best.test_error, least, max_relative = 0.01);
        let at_best = path.leave_one_out_errors(&[best.ridge]).unwrap()[0];
        assert_relative_eq!(best.test_error, at_best, max_relative = 1e-6);
    }
    let (gram, y) = fashion(300, 8, 0.2);
    let curve = curve_of(&gram, &y, 1e-3);
    let error = |samples| curve.point(samples).unwrap().test_error;
    let needed = curve.samples_for(0.62).unwrap().samples().unwrap();
    assert!(error(needed) <= 0.62 && error(needed - 1.0) > 0.62);
    assert_relative_eq!(curve.error_per_level(99.0).unwrap().sum(), error(99.0), epsilon = 1e-12);
}

#[test]
fn no_curve_answers_past_its_sample() {
    let x = uniform(300, 6, 4);
    let y = &x.column(0) + 0.3 * &normal(300, 1, 5).column(0);
    let curve = curve_of(&Rbf::new().gram(&x).unwrap(), &y, 1.0);
    for curve in [curve.clone(), curve.clone().replica(), curve.in_sample()] {
        let answer = curve.samples_for(0.02).unwrap();
        assert!(
            matches!(answer, SamplesNeeded::MoreThan(last) if last.samples == 299.0),
            "{answer}"
        );
        assert!(matches!(curve.at(&[338]), Err(TheoryError::BeyondSample { .. })));
    }
}

#[test]
fn every_route_to_a_target_says_which_curve_it_gets() {
    let (gram, y) = fashion(60, 4, 0.1);
    let by_vectors = Eigendecomposition::of(&gram).unwrap().project(&y).unwrap();
    let by_levels = Target::sampled(&by_vectors.eigenvalues(), by_vectors.powers()).unwrap();
    let at = |target| LearningCurve::new(target).ridge(0.01).at(&[30]).unwrap();
    let expected = curve_of(&gram, &y, 0.01).at(&[30]).unwrap().test_errors();
    assert_relative_eq!(at(&by_vectors).test_errors(), expected, max_relative = 1e-9);
    assert!(at(&by_vectors).to_string().contains("row-wise"));
    assert!(at(&by_levels).to_string().contains("replica"));
}

#[test]
fn it_reports_progress_and_stops() {
    let (gram, y) = fashion(100, 4, 0.1);
    let (curve, seen) = (curve_of(&gram, &y, 0.01), Arc::new(Mutex::new(Vec::new())));
    let record = Arc::clone(&seen);
    let control = Control::new().on_progress(move |p| record.lock().unwrap().push(p.fraction));
    curve.clone().control(&control).at(&[5, 30, 90]).unwrap();
    let seen = seen.lock().unwrap();
    assert!(seen.len() > 2 && seen.is_sorted() && seen.last() == Some(&1.0), "{seen:?}");

    let cancelled = TheoryError::Stopped(Stopped::Cancelled);
    let midway = || {
        let button = Control::new();
        curve.clone().control(&button.clone().on_progress(move |_| button.cancel()))
    };
    assert_eq!(midway().at(&[5, 30, 90]).unwrap_err(), cancelled);
    assert_eq!(midway().samples_for(0.0).unwrap_err(), cancelled);
    assert_eq!(midway().best_ridge(50.0).unwrap_err(), cancelled);
}
