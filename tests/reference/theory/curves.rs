//! The learning curves.

use qkernel::ndarray::aview1;
use qkernel::spectra::{Level, RxSpectrum, Target};
use qkernel::theory::{LearningCurve, Prediction, StagedCurve};
use serde::Deserialize;

use super::{REFERENCE, RX_CURVE, THROUGH_ZERO, TIGHT, Tolerance, cases};

/// A number, or the text `inf`.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Number {
    Finite(f64),
    Text(String),
}

impl Number {
    fn value(&self) -> f64 {
        match self {
            Self::Finite(value) => *value,
            Self::Text(text) => text.parse().unwrap(),
        }
    }
}

#[derive(Debug, Deserialize)]
struct Point {
    #[serde(rename = "P", alias = "alpha")]
    samples: f64,
    kappa: f64,
    gamma: f64,
    generalization_error: Number,
    training_error: Option<f64>,
}

impl Point {
    fn check_test_error(&self, found: &Prediction, tolerance: Tolerance, name: &str) {
        tolerance.check(found.kappa, self.kappa, &(name, self));
        tolerance.check(found.gamma, self.gamma, &(name, self));
        tolerance.check(found.test_error, self.generalization_error.value(), &(name, self));
    }

    fn check(&self, curve: &LearningCurve, tolerance: Tolerance, name: &str) {
        let found = curve.point(self.samples).unwrap();
        self.check_test_error(&found, tolerance, name);
        match (found.training_error, self.training_error) {
            (Some(found), Some(expected)) => tolerance.check(found, expected, &(name, self)),
            (found, expected) => assert_eq!(found, expected, "{name}"),
        }
    }
}

#[derive(Debug, Deserialize)]
pub struct Replica {
    name: String,
    modes: Vec<(f64, String, f64)>,
    ridge: f64,
    noise_variance: f64,
    out_of_rkhs_power: f64,
    #[serde(flatten)]
    point: Point,
}

#[test]
fn replica_cases() {
    for case in cases(&REFERENCE.replica_cases) {
        let levels =
            case.modes.iter().map(|(eta, m, w)| (Level::new(*eta, m.parse().unwrap()), *w));
        let target = Target::new(levels, case.out_of_rkhs_power).unwrap();
        let curve = LearningCurve::new(&target).ridge(case.ridge).noise(case.noise_variance);
        case.point.check(&curve, TIGHT, &case.name);
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Staged {
    stage_trace_masses: Vec<f64>,
    stage_powers: Vec<f64>,
    stage: usize,
    ridge: f64,
    noise_variance: f64,
    cumulative_power: f64,
    curve: Vec<Point>,
}

#[test]
fn staged_curves() {
    for case in cases(&REFERENCE.staged_curves) {
        let stages =
            StagedCurve::new(&aview1(&case.stage_trace_masses), &aview1(&case.stage_powers))
                .ridge(case.ridge)
                .noise(case.noise_variance);
        TIGHT.check(stages.cumulative_power().unwrap()[case.stage], case.cumulative_power, case);
        for point in cases(&case.curve) {
            let found = stages.at(case.stage, &[point.samples]).unwrap();
            point.check_test_error(&found.points()[0], TIGHT, &format!("stage {}", case.stage));
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeldOut {
    #[serde(rename = "M")]
    size: usize,
    #[serde(rename = "eigenvalues_of_K_over_M")]
    eigenvalues: Vec<f64>,
    squared_weights: Vec<f64>,
    ridge: f64,
    #[serde(rename = "P")]
    samples: f64,
    held_out_error: f64,
}

#[test]
fn held_out_error_from_sample_spectrum() {
    for case in cases(&REFERENCE.held_out_error_from_sample_spectrum) {
        let target =
            Target::sampled(&aview1(&case.eigenvalues), &aview1(&case.squared_weights)).unwrap();
        assert_eq!(target.samples(), Some(case.size));
        let found = LearningCurve::new(&target).ridge(case.ridge).point(case.samples).unwrap();
        TIGHT.check(found.test_error, case.held_out_error, case);
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gaussian {
    n: usize,
    c: f64,
    ridge: f64,
    noise_variance: f64,
    projections_b1_b2_b3: [f64; 3],
    one_qubit_residual_power: f64,
    total_power: f64,
    out_of_rkhs_power: f64,
    power_in_stages_0_to_4: [f64; 5],
    curve: Vec<Point>,
}

#[test]
fn rx_curves_of_the_gaussian_target() {
    for case in cases(&REFERENCE.rx_curves_target_exp_minus_norm2_over_n2) {
        let name = format!("n = {}, c = {}", case.n, case.c);
        let factor = |_, x: f64| (-(x / case.n as f64).powi(2)).exp();
        let target = RxSpectrum::new(case.n, case.c).unwrap().project(factor).unwrap();
        for (found, expected) in
            target.factor_weights()[0].into_iter().zip(case.projections_b1_b2_b3)
        {
            THROUGH_ZERO.check(found, expected, &name);
        }
        for (&found, expected) in target.stage_powers().iter().zip(case.power_in_stages_0_to_4) {
            THROUGH_ZERO.check(found, expected, &name);
            RX_CURVE.check(found, expected, &name);
        }
        TIGHT.check(target.total_power(), case.total_power, &name);
        for tolerance in [THROUGH_ZERO, RX_CURVE] {
            tolerance.check(target.factor_residuals()[0], case.one_qubit_residual_power, &name);
            tolerance.check(target.out_of_rkhs_power(), case.out_of_rkhs_power, &name);
        }
        let curve = LearningCurve::new(&target).ridge(case.ridge).noise(case.noise_variance);
        cases(&case.curve).iter().for_each(|point| point.check(&curve, RX_CURVE, &name));
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cosine {
    n: usize,
    c: f64,
    inputs: String,
    ridge: f64,
    noise_variance: f64,
    out_of_rkhs_power: f64,
    curve: Vec<Point>,
}

#[test]
fn rx_curves_of_the_last_cosine() {
    for case in cases(&REFERENCE.rx_curves_target_cos_last_coordinate) {
        let name = format!("n = {}, c = {}, {}", case.n, case.c, case.inputs);
        let spectrum = match case.inputs.as_str() {
            "uniform on {0,pi}^n" => RxSpectrum::on_binary_inputs(case.n, case.c),
            "uniform on [-pi,pi]^n" => RxSpectrum::new(case.n, case.c),
            other => panic!("unknown inputs: {other}"),
        };
        let factor = |qubit, x: f64| if qubit + 1 == case.n { x.cos() } else { 1.0 };
        let target = spectrum.unwrap().project(factor).unwrap();
        THROUGH_ZERO.check(target.out_of_rkhs_power(), case.out_of_rkhs_power, &name);
        let curve = LearningCurve::new(&target).ridge(case.ridge).noise(case.noise_variance);
        cases(&case.curve).iter().for_each(|point| point.check(&curve, RX_CURVE, &name));
    }
}
