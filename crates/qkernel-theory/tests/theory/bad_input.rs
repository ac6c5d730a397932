//! Any input gives a number or a clear error: never a panic or a NaN.

use ndarray::{Array1, Array2};
use proptest::prelude::*;
use qkernel_runtime::testing::Successes;
use qkernel_spectra::{Level, Spectrum, Target};
use qkernel_theory::{LearningCurve, ScalingLaw, StagedCurve};

use crate::{proptest_config, target};

fn number() -> impl Strategy<Value = f64> {
    let valid =
        prop::sample::select(vec![0.0, 1.0, 2.0, 1e-320, 1e-300, 1e-160, 1e160, 1e300, f64::MAX]);
    let invalid = prop::sample::select(vec![-1.0, f64::NAN, f64::INFINITY]);
    prop_oneof![15 => 0.0..3.0, 15 => valid, 1 => invalid]
}

#[test]
fn the_row_wise_curve() {
    let tally = Successes::new(None);
    proptest!(proptest_config(4000), |(
        entries in prop::collection::vec((number(), number(), number()), 1..6),
        [ridge, samples, scale] in [number(), number(), number()]
    )| {
        let x = Array2::from_shape_fn((entries.len(), 2), |(row, column)| [entries[row].0, entries[row].1][column]);
        let y: Array1<f64> = entries.iter().map(|entry| entry.2).collect();
        if let Ok(target) = Spectrum::of(&(x.dot(&x.t()) * scale)).and_then(|spectrum| spectrum.project(&y)) {
            let curve = LearningCurve::new(&target).ridge(ridge);
            tally.no_nan(curve.at_real(&[samples, samples / 2.0, 0.0]).map(|curve| curve.points().to_vec()));
            tally.no_nan(curve.error_per_level(samples));
            tally.no_nan(curve.samples_for(samples));
            tally.no_nan(curve.best_ridge(samples));
        }
    });
    tally.require(4, 30);
}

#[test]
fn every_entry_point() {
    let tally = Successes::new(None);
    proptest!(proptest_config(4000), |(
        levels in prop::collection::vec((number(), number(), number()), 0..4),
        [ridge, noise, samples, outside] in [number(), number(), number(), number()],
        stage in 0..4usize
    )| {
        let values: Array1<f64> = levels.iter().map(|level| level.0).collect();
        let powers: Array1<f64> = levels.iter().map(|level| level.2).collect();
        let exact = Target::new(levels.iter().map(|&(eta, m, w)| (Level::new(eta, m), w)), outside);
        for (target, noise) in [(exact, noise), (Target::sampled(&values, &powers), 0.0)] {
            let Ok(target) = target else { continue };
            let curve = LearningCurve::new(&target).ridge(ridge).noise(noise);
            tally.no_nan(curve.point(samples));
            tally.no_nan(curve.error_per_level(samples));
            if stage == 0 {
                tally.no_nan(curve.samples_for(samples));
                tally.no_nan(curve.best_ridge(samples));
            }
        }
        let staged = StagedCurve::new(&values, &powers).ridge(ridge).noise(noise).out_of_rkhs_power(outside);
        tally.no_nan(staged.at(stage, &[samples]).map(|curve| curve.points().to_vec()));
        tally.no_nan(staged.cumulative_power());
        let largest = Array2::from_shape_fn((levels.len(), 2), |(row, column)| [levels[row].1, levels[row].2][column]);
        tally.no_nan(ScalingLaw::new().threshold(ridge).fit(&values.to_vec(), &[stage, usize::MAX], &largest));
    });
    tally.require(7, 30);
}

#[test]
fn errors_name_the_value_and_the_rule() {
    let curve = LearningCurve::new(&target(&[(1.0, 1.0, 1.0)], 0.0));
    let message = |curve: LearningCurve, samples| curve.point(samples).unwrap_err().to_string();
    assert_eq!(
        message(curve.clone().ridge(-1.0), 1.0),
        "the ridge is -1.0, but must be finite and at least 0"
    );
    assert!(message(curve.clone().noise(f64::NAN), 1.0).starts_with("the noise variance"));
    assert!(message(curve, -2.0).starts_with("the number of samples"));
}
