//! Huang's measures with their training terms, against their definitions.

use approx::assert_relative_eq;
use ndarray::Array2;
use qkernel_spectra::{
    Advantage, Eigendecomposition, GeometricDifference, ModelComplexity, geometric_difference,
    model_complexity,
};

use crate::measures::function_of;
use crate::{labels, rx_gram};

const RIDGES: [f64; 7] = [1e-5, 1e-4, 1e-3, 1e-2, 0.025, 0.05, 0.1];

fn training_term(classical: &Array2<f64>, quantum: &Array2<f64>, ridge: f64) -> f64 {
    let (middle, root) =
        (function_of(classical, |t| (t + ridge).powi(-2)), function_of(quantum, f64::sqrt));
    ridge * Eigendecomposition::of(&root.dot(&middle).dot(&root)).unwrap().eigenvalues()[0].sqrt()
}

#[test]
fn the_ridge_is_the_largest_with_a_small_training_term() {
    let pairs = [(8, 0.5, 9, 0.9), (8, 0.25, 9, 0.9), (9, 0.9, 9, 0.8), (2, 0.5, 9, 0.9)];
    let verdicts = pairs.map(|(features, bandwidth, others, other_bandwidth)| {
        let (classical, quantum) =
            (rx_gram(90, features, bandwidth), rx_gram(90, others, other_bandwidth));
        let term = |ridge| training_term(&classical, &quantum, ridge);
        let ridge = RIDGES.into_iter().rfind(|&ridge| term(ridge) < 0.045).unwrap_or(RIDGES[0]);
        let found = GeometricDifference::of(&classical, &quantum).unwrap();
        assert_eq!(found.ridge, ridge);
        assert_relative_eq!(found.training_term, term(ridge), max_relative = 1e-6);
        assert_eq!(found.value, geometric_difference(&classical, &quantum, ridge).unwrap());
        found.advantage()
    });
    use Advantage::*;
    assert_eq!(verdicts[1..], [Possible, RuledOut, Undecided]);
}

#[test]
fn a_constant_kernel_is_not_said_to_learn_any_labels() {
    let (ones, identity) = (Array2::ones((400, 400)), Array2::eye(400));
    let found = GeometricDifference::at(&ones, &identity, 1e-3).unwrap();
    assert_relative_eq!(found.value, 0.05, max_relative = 1e-3);
    assert_relative_eq!(found.training_term, 1.0, max_relative = 1e-6);
    assert_eq!(found.advantage(), Advantage::Undecided);
    assert!(found.to_string().contains("too large for any conclusion"), "{found}");
}

#[test]
fn the_saturating_labels_are_g_squared_times_as_complex() {
    let (classical, quantum) = (rx_gram(91, 8, 0.25), rx_gram(91, 9, 0.9));
    for ridge in [0.0, 1e-3] {
        let found = GeometricDifference::at(&classical, &quantum, ridge).unwrap();
        let complexity = |gram, ridge| model_complexity(gram, found.labels(), ridge).unwrap();
        assert_relative_eq!(complexity(&quantum, 0.0), 1.0, max_relative = 1e-8);
        assert_relative_eq!(
            complexity(&classical, ridge),
            found.value.powi(2),
            max_relative = 1e-8
        );
        let (classes, labels) = (found.classes(), found.labels());
        assert_eq!(classes.sum(), -1.0);
        assert!(
            (0..91).all(|i| (0..91).all(|j| classes[i] <= classes[j] || labels[i] > labels[j]))
        );
    }
}

#[test]
fn the_complexitys_training_term_is_the_mean_squared_residual() {
    let y = labels(90, 4) * 50.0;
    for gram in [rx_gram(90, 8, 0.5), rx_gram(90, 8, 0.2), rx_gram(90, 2, 0.5)] {
        let residual =
            |ridge: f64| function_of(&gram, |t| ridge / (t + ridge)).dot(&y).pow2().mean().unwrap();
        let is_small = |&ridge: &f64| residual(ridge) < 0.045f64.powi(2) * y.pow2().mean().unwrap();
        let ridge = RIDGES.into_iter().rfind(is_small).unwrap_or(RIDGES[0]);
        let found = ModelComplexity::of(&gram, &y).unwrap();
        assert_eq!(found, ModelComplexity::at(&gram, &y, ridge).unwrap());
        assert_eq!(found.value, model_complexity(&gram, &y, ridge).unwrap());
        assert_relative_eq!(found.training_term, residual(ridge), max_relative = 1e-6);
    }
}

#[test]
fn the_complexity_grows_as_the_square_of_the_labels() {
    let (gram, y) = (rx_gram(40, 8, 0.5), labels(40, 4));
    let plain = model_complexity(&gram, &y, 1e-3).unwrap();
    for scale in [0.0, 1e-120, 1e120] {
        let scaled = model_complexity(&gram, &(&y * scale), 1e-3).unwrap();
        assert_relative_eq!(scaled, plain * scale * scale, max_relative = 1e-10, epsilon = 0.0);
    }
}
