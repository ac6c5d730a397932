//! Sample sizes, ridges and exponents.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array2, array};
use qkernel_spectra::{RxSpectrum, Target};
use qkernel_theory::{LearningCurve, SamplesNeeded, ScalingLaw, TheoryError};

use crate::target;

#[test]
fn the_sample_size_is_the_first_that_reaches_the_error() {
    // This curve falls, peaks at 203 samples, and falls again.
    let curve =
        LearningCurve::new(&target(&[(0.3, 3.0, 0.9), (1e-4, 200.0, 0.05)], 0.01)).noise(0.02);
    let errors = curve.at(&(0..5000).collect::<Vec<_>>()).unwrap().test_errors();
    for wanted in [2.0, 0.5, 0.1, 0.03, 0.012] {
        let first = errors.iter().position(|&error| error <= wanted).unwrap();
        assert_eq!(curve.samples_for(wanted).unwrap().samples(), Some(first as f64));
    }
    assert_eq!(curve.samples_for(0.009), Ok(SamplesNeeded::Never { floor: 0.01 }));
}

#[test]
fn unit_bandwidth_needs_exponentially_many_samples() {
    let constant = RxSpectrum::new(200, 1.0).unwrap().project(|_, _| 1.0).unwrap();
    let needed = LearningCurve::new(&constant).samples_for(0.25).unwrap().samples().unwrap();
    assert_relative_eq!(needed, 2f64.powi(200), max_relative = 1e-9);
}

#[test]
fn a_sample_cannot_speak_beyond_its_size() {
    let identity = Target::sampled(&array![0.5, 0.5], &array![0.5, 0.5]).unwrap();
    let answer = LearningCurve::new(&identity).samples_for(0.5).unwrap();
    assert!(matches!(answer, SamplesNeeded::MoreThan(last) if last.samples == 1.0), "{answer}");
}

#[test]
fn the_best_ridge_is_the_bayesian_one() {
    // For a target drawn from the kernel's own prior, the best ridge is the noise variance.
    let prior = target(&[(0.5, 1.0, 0.5), (0.03, 10.0, 0.3), (1e-3, 200.0, 0.2)], 0.0);
    for (noise, samples) in [(1e-4, 211.0), (0.05, 30.0), (3.0, 1e4)] {
        let best = LearningCurve::new(&prior).noise(noise).best_ridge(samples).unwrap();
        assert_relative_eq!(best.ridge, noise, max_relative = 1e-4);
    }
    assert_eq!(LearningCurve::new(&prior).best_ridge(30.0).unwrap().ridge, 0.0);
}

#[test]
fn the_exponent_of_the_rx_kernel_depends_on_the_grid() {
    let qubits = [12, 4, 8];
    for (bandwidths, exponent) in
        [(&[0.01, 0.05, 0.1][..], 0.526), (&[0.01, 0.05, 0.1, 0.5, 1.0], 0.744)]
    {
        let largest = Array2::from_shape_fn((bandwidths.len(), 3), |(row, column)| {
            RxSpectrum::new(qubits[column], bandwidths[row]).unwrap().largest()
        });
        let fit = ScalingLaw::new().fit(bandwidths, &qubits, &largest).unwrap();
        assert_abs_diff_eq!(fit.exponent(), exponent, epsilon = 5e-4);
        for decay in fit.decays() {
            let exact =
                4.0 + 0.8f64.ln() / RxSpectrum::new(1, decay.bandwidth).unwrap().ln_largest();
            assert_relative_eq!(decay.crossing.unwrap(), exact, max_relative = 1e-9);
        }
    }
}

#[test]
fn a_bandwidth_whose_eigenvalue_does_not_fall_is_left_out() {
    let (law, largest) =
        (ScalingLaw::new().threshold(0.5), array![[1.0, 0.5], [1.0, 0.25], [0.5, 0.6]]);
    let fit = law.fit(&[0.1, 0.2, 0.3], &[2, 6], &largest).unwrap();
    assert_eq!(fit.decays()[2].crossing, None);
    assert_relative_eq!(fit.bandwidth_for(4.0), 0.2, max_relative = 1e-13);
    let error = law.fit(&[0.1, 0.1, 0.3], &[2, 2], &largest).unwrap_err();
    assert_eq!(error, TheoryError::TooFewPoints { what: "numbers of qubits", found: 1 });
}
