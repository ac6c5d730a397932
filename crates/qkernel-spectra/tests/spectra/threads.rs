//! Matrices large enough to be shared among threads, against plain formulas.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2, Axis};
use num_complex::Complex64;
use qkernel_runtime::testing::on_every_machine;
use qkernel_spectra::*;

use crate::{random, rx_gram, sine_basis, with_eigenvalues};

#[test]
fn normalising_undoes_a_scaling_of_the_rows() {
    let gram = rx_gram(1003, 3, 0.5);
    let scales = random(1003, 1, 4) + 2.0;
    let scaled = &gram * &scales.dot(&scales.t());
    on_every_machine(|| assert_abs_diff_eq!(normalise(&scaled).unwrap(), gram, epsilon = 1e-15));
}

#[test]
fn clipping_leaves_the_positive_eigenvalues() {
    let values = Array1::linspace(2.0, -1.0, 401);
    let (noisy, clipped) = (with_eigenvalues(&values), with_eigenvalues(&values.clamp(0.0, 2.0)));
    on_every_machine(|| {
        assert_abs_diff_eq!(
            Repair::clip().apply(&noisy).unwrap().gram(),
            &clipped,
            epsilon = 1e-13
        );
    });
}

#[test]
fn huangs_measures_of_matrices_that_commute_follow_from_their_eigenvalues() {
    let (size, ridge) = (523, 0.01);
    let [first, second] = [1.0, 0.5].map(|decay| {
        let values = Array1::from_shape_fn(size, |k| (k as f64 + 1.0).powf(-decay));
        &values / values.mean().unwrap()
    });
    let (classical, quantum) = (with_eigenvalues(&first), with_eigenvalues(&second));
    let inverse = &first / (&first + ridge).pow2();
    let square = (&second * &inverse).fold(0.0, |largest, &value| value.max(largest));
    let y = sine_basis(size).sum_axis(Axis(1));
    on_every_machine(|| {
        let difference = geometric_difference(&classical, &quantum, ridge).unwrap();
        assert_relative_eq!(difference, square.sqrt(), max_relative = 1e-11);
        let complexity = model_complexity(&classical, &y, ridge).unwrap();
        assert_relative_eq!(complexity, inverse.sum(), max_relative = 1e-11);
    });
}

#[test]
fn the_covariance_of_basis_states_holds_their_frequencies() {
    // State k is drawn 2k + 1 times in every 64 rows.
    let amplitude = |(row, k): (usize, usize)| Complex64::from(f64::from((row % 64).isqrt() == k));
    let states = Array2::from_shape_fn((64 * 40, 8), amplitude);
    let expected = Array1::from_shape_fn(64, |rank| (15.0 - 2.0 * rank as f64).max(0.0) / 64.0);
    on_every_machine(|| {
        assert_abs_diff_eq!(covariance_spectrum(&states).unwrap(), expected, epsilon = 1e-14);
    });
}
