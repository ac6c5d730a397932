//! The curves and their limits.

use approx::assert_relative_eq;
use ndarray::array;
use proptest::prelude::*;
use qkernel_runtime::{Control, Stopped};
use qkernel_spectra::{RxSpectrum, Target};
use qkernel_theory::{LearningCurve, StagedCurve, TheoryError};

use crate::{proptest_config, target};

fn decades(range: std::ops::Range<f64>) -> impl Strategy<Value = f64> {
    range.prop_map(|exponent| 10f64.powf(exponent))
}

fn ridge() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), decades(-60.0..5.0)]
}

proptest! {
    #![proptest_config(proptest_config(3000))]

    #[test]
    fn kappa_solves_its_equation(
        levels in prop::collection::vec((decades(-40.0..3.0), decades(0.0..6.0).prop_map(f64::round), 0.0..1.0), 1..30),
        ridge in ridge(),
        samples in decades(-2.0..9.0),
    ) {
        let curve = LearningCurve::new(&target(&levels, 0.0)).ridge(ridge);
        let point = curve.point(samples).unwrap();
        if point.kappa > 0.0 {
            let sum: f64 = levels.iter().map(|(eta, m, _)| m * eta / (samples * eta + point.kappa)).sum();
            assert_relative_eq!(ridge / point.kappa + sum, 1.0, max_relative = 1e-13);
        } else {
            prop_assert!(ridge == 0.0 && samples >= levels.iter().map(|level| level.1).sum());
        }
        assert_relative_eq!(curve.error_per_level(samples).unwrap().sum(), point.test_error, max_relative = 1e-12, epsilon = 0.0);
    }

    #[test]
    fn the_last_stage_is_the_curve_of_one_mode(
        trace in decades(-6.0..1.0), ridge in ridge(), ratio in prop_oneof![Just(1.0), decades(-3.0..3.0)],
    ) {
        let stages = StagedCurve::new(&array![0.5, trace], &array![0.2, 0.7]).out_of_rkhs_power(0.1);
        let staged = stages.ridge(ridge).noise(0.3).at(1, &[ratio]).unwrap().points()[0];
        let curve = LearningCurve::new(&target(&[(trace, 1.0, 0.7)], 0.1)).ridge(ridge).noise(0.3);
        let solved = curve.point(ratio).unwrap();
        let [staged, solved] = [staged, solved].map(|p| array![p.kappa, p.gamma, p.test_error, p.training_error.unwrap()]);
        assert_relative_eq!(staged, solved, max_relative = 1e-11, epsilon = 0.0);
    }
}

#[test]
fn the_in_sample_curve_falls_where_the_held_out_one_is_flat() {
    let identity =
        Target::sampled(&array![0.25, 0.25, 0.25, 0.25], &array![0.1, 0.2, 0.3, 0.4]).unwrap();
    let curve = LearningCurve::new(&identity);
    assert_relative_eq!(
        curve.clone().in_sample().point(3.0).unwrap().test_error,
        0.25,
        max_relative = 1e-13
    );
    let point = curve.clone().ridge(1.0).point(3.0).unwrap();
    let found =
        array![point.test_error, point.training_error.unwrap(), point.kappa, 1.0 - point.gamma];
    assert_relative_eq!(found, array![1.0, 0.25, 2.0, 1.0], max_relative = 1e-13);
    assert_relative_eq!(
        curve.error_per_level(3.0).unwrap(),
        identity.powers(),
        max_relative = 1e-13
    );
    assert_eq!(
        curve.at(&[4]),
        Err(TheoryError::BeyondSample { requested: 4.0, estimated_from: 4 })
    );
    assert_eq!(curve.noise(0.1).at(&[1]), Err(TheoryError::NoiseCountedTwice { variance: 0.1 }));
}

#[test]
fn a_singular_sample_without_ridge_is_the_limit_of_small_ridges() {
    let target =
        Target::sampled(&array![0.7, 0.3, 0.0, 0.0, 0.0], &array![0.4, 0.3, 0.1, 0.1, 0.1])
            .unwrap();
    let [limit, small] = [0.0, 1e-12]
        .map(|ridge| LearningCurve::new(&target).ridge(ridge).at(&[0, 1, 3, 4]).unwrap());
    assert_relative_eq!(limit.test_errors(), small.test_errors(), max_relative = 1e-9);
}

#[test]
fn many_qubits_approach_the_staged_curve() {
    let errors = [20, 200, 1000].map(|qubits| {
        let spectrum = RxSpectrum::new(qubits, (qubits as f64).sqrt().recip()).unwrap();
        let target = spectrum.project(|qubit, x| if qubit == 0 { x } else { 1.0 }).unwrap();
        let staged = StagedCurve::new(&spectrum.stage_traces().unwrap(), target.stage_powers());
        let limit = staged.out_of_rkhs_power(target.out_of_rkhs_power()).at(1, &[5.0]).unwrap();
        let exact = LearningCurve::new(&target).at(&[5 * qubits]).unwrap();
        (exact.test_errors()[0] / limit.test_errors()[0] - 1.0).abs()
    });
    assert!(errors[0] > errors[1] && errors[1] > errors[2] && errors[2] < 0.01, "{errors:?}");
}

#[test]
fn a_curve_prints_as_a_table_and_can_be_cancelled() {
    let curve = LearningCurve::new(&target(&[(0.02, 50.0, 1.0)], 0.0));
    let table = curve.at(&[25]).unwrap().to_string();
    assert_eq!(
        table.lines().nth(1),
        Some("        25         0.5               0         0.5         0.5")
    );
    let control = Control::new();
    control.cancel();
    assert_eq!(curve.control(&control).at(&[25]), Err(Stopped::Cancelled.into()));
}
