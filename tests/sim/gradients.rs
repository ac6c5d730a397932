//! Gradients, against differences of the plain simulator's matrices.

use std::time::Duration;

use qkernel::sim::{Gradient, GradientMethod, Job, SimError, Variables};
use qkernel_runtime::Stopped;
use qkernel_runtime::testing::on_every_machine;

use super::*;

/// Σ wᵢⱼ·sin Kᵢⱼ, for weights that are not symmetric.
fn loss(gram: &Array2<f64>) -> (f64, Array2<f64>) {
    let weights = rows(gram.nrows(), gram.ncols(), 99);
    ((gram.sin() * &weights).sum(), gram.cos() * weights)
}

fn gradient(job: Job) -> Gradient {
    job.gradient(Variables::All, loss).unwrap()
}

/// The derivatives by the parameters and then the factors, by differences of the fourth order.
fn differences(map: &FeatureMap, gram: impl Fn(&FeatureMap) -> Array2<f64>) -> Vec<f64> {
    const STEP: f64 = 1e-4;
    let count = map.parameter_count();
    let values = [map.current_parameters(), &map.current_feature_bandwidths()].concat();
    let slope = |index: usize| {
        let at = |steps: f64| {
            let mut values = values.clone();
            values[index] += steps * STEP;
            loss(&gram(
                &map.clone().parameters(&values[..count]).feature_bandwidths(&values[count..]),
            ))
            .0
        };
        (8.0 * (at(1.0) - at(-1.0)) - at(2.0) + at(-2.0)) / (12.0 * STEP)
    };
    (0..values.len()).map(slope).collect()
}

fn all_of(gradient: &Gradient) -> Vec<f64> {
    gradient.parameters.iter().chain(&gradient.feature_bandwidths).copied().collect()
}

#[track_caller]
fn assert_slopes(found: &Gradient, expected: &[f64], share: f64, case: impl std::fmt::Debug) {
    let (found, largest) = (all_of(found), expected.iter().fold(1e-2, |a: f64, b| a.max(b.abs())));
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= share * largest);
    assert!(is_near && found.len() == expected.len(), "{case:?}:\n{found:?} is not\n{expected:?}");
}

#[test]
fn the_adjoint_method_differentiates_every_gate_and_function() {
    for (seed, qubits) in (0..).zip([1, 2, 3, 4, 5, 6, 7, 7, 7, 8]) {
        let map = random_trainable_map(3, qubits, 45, seed)
            .bandwidth(0.6)
            .feature_bandwidths(&[1.0, 0.3, 1.4]);
        let x = rows(3 + 2 * seed as usize, 3, seed);
        let expected = differences(&map, |map| plain_block(map, &x, &x));
        on_every_machine(|| {
            let found = gradient(map.job(&x));
            assert_eq!(found.method, GradientMethod::Adjoint);
            assert_slopes(&found, &expected, 1e-8, seed);
            assert!((found.loss - loss(&plain_block(&map, &x, &x)).0).abs() < 1e-10);
        });
    }
}

#[test]
fn it_differentiates_projected_kernels_of_any_observables() {
    for (seed, qubits) in (0..).zip([2, 4, 6, 7]) {
        let (map, x) = (random_trainable_map(2, qubits, 40, seed), rows(9, 2, seed));
        let last = qubits - 1;
        for names in [vec![], vec!["Y".into(), format!("Y0 X{last}"), format!("Z{last} Z0")]] {
            let kernel = |map: &FeatureMap| match ProjectedKernel::new(map.clone()).gamma(0.7) {
                kernel if names.is_empty() => kernel,
                kernel => kernel.observables(&names),
            };
            let expected = differences(&map, |map| kernel(map).gram(&x).unwrap().into_array());
            on_every_machine(|| {
                assert_slopes(&gradient(kernel(&map).job(&x)), &expected, 1e-8, seed)
            });
        }
    }
}

#[test]
fn many_rows_and_any_budget_give_the_same_gradient() {
    let (map, x) = (random_trainable_map(2, 11, 40, 3), rows(397, 2, 4));
    let projected = |map| ProjectedKernel::new(map).job(&x);
    for job in [&(|map: FeatureMap| map.job(&x)) as &(dyn Fn(_) -> Job + Sync), &projected] {
        let exact = |map: &FeatureMap| job(map.clone().engine(Engine::Statevector)).run().unwrap();
        let whole = gradient(job(map.clone()));
        assert_eq!(whole.method, GradientMethod::Adjoint);
        assert_slopes(&whole, &differences(&map, |map| exact(map).into_array()), 1e-7, "whole");
        qkernel_runtime::testing::for_each_thread_count(|| {
            // All states take 12 MiB, and the matrices 6.
            let tight =
                gradient(job(map.clone().engine(Engine::Statevector).memory_gib(15.0 / 1024.0)));
            assert_eq!(tight.method, GradientMethod::Adjoint);
            assert_slopes(&tight, &all_of(&whole), 1e-11, "tight");
        });
    }
}

#[test]
fn the_closed_forms_agree_with_the_adjoint_method() {
    let (x, factors) = (rows(13, 5, 1), [0.5, 0.0, 1.0, 2.0, 0.1]);
    for map in [FeatureMap::rx(5), FeatureMap::ry(5), FeatureMap::evo(5).seed(3)] {
        let map = map.bandwidth(0.4).feature_bandwidths(&factors);
        let exact = gradient(map.clone().engine(Engine::Statevector).job(&x));
        assert_eq!(exact.method, GradientMethod::Adjoint);
        on_every_machine(|| {
            let found = gradient(map.job(&x));
            assert_eq!(found.method, GradientMethod::ClosedForm);
            assert_slopes(&found, &all_of(&exact), 1e-11, &map);
        });
    }
    let orthogonal = array![[0.0], [std::f64::consts::PI]];
    assert_slopes(&gradient(FeatureMap::rx(1).job(&orthogonal)), &[0.0], 1e-11, "orthogonal");
}

#[test]
fn rx_and_evo_have_exact_gradients_at_any_width() {
    for map in [FeatureMap::rx(120).bandwidth(0.1), FeatureMap::evo(120).bandwidth(0.03)] {
        let x = rows(6, 120, 2);
        let found = gradient(map.job(&x));
        assert_eq!(found.method, GradientMethod::ClosedForm);
        assert_slopes(
            &found,
            &differences(&map, |map| map.gram(&x).unwrap().into_array()),
            1e-8,
            &map,
        );
    }
}

#[test]
fn differences_serve_every_other_map() {
    let x = rows(5, 4, 3);
    let factors = [0.5, 1.0, 0.2, 0.7];
    let closure =
        FeatureMap::custom(4, |u| FeatureMap::iqp(4).circuit(&Array1::from(u.to_vec())).unwrap());
    for map in [closure, FeatureMap::amplitude(4)].map(|map| map.feature_bandwidths(&factors)) {
        let found = gradient(map.job(&x));
        assert_eq!(found.method, GradientMethod::Differences);
        assert_slopes(&found, &differences(&map, |map| plain_block(map, &x, &x)), 1e-8, &map);
    }
    let (map, biased) = (random_trainable_map(4, 3, 20, 1), |map: &FeatureMap| {
        BiasedKernel::new(map.clone(), &[1])
    });
    let expected = differences(&map, |map| biased(map).gram(&x).unwrap().into_array());
    assert_slopes(&gradient(biased(&map).job(&x)), &expected, 1e-8, "biased");

    let (map, x) = (FeatureMap::iqp(14).bandwidth(0.05), rows(5, 14, 4));
    let exact = all_of(&gradient(map.job(&x)));
    assert_slopes(&gradient(map.engine(Engine::Mps).job(&x)), &exact, 1e-5, "matrix products");
    let wide = gradient(FeatureMap::iqp(40).bandwidth(0.005).job(&rows(3, 40, 5)));
    assert_eq!((wide.method, wide.feature_bandwidths.len()), (GradientMethod::Differences, 40));
}

#[test]
fn only_the_variables_that_are_asked_for_must_have_derivatives() {
    let (map, x) =
        (FeatureMap::chebyshev(1, 2, 1).random_parameters(1), array![[1.0], [0.2], [-0.5]]);
    let found = map.gradient(&x, Variables::Parameters, loss).unwrap();
    assert_eq!((found.parameters.len(), found.feature_bandwidths.len()), (7, 0));
    assert_refused(map.gradient(&x, Variables::All, loss), &["bandwidth of feature 0", "acos"]);

    let root = FeatureMap::from_circuit(1, Circuit::new(1).rx(0, Angle::feature(0).sqrt()).clone());
    let x = array![[0.0], [2.0]];
    assert_slopes(
        &gradient(root.job(&x)),
        &differences(&root, |map| plain_block(map, &x, &x)),
        1e-8,
        "root",
    );
}

#[test]
fn what_has_no_gradient_is_named() {
    let (map, x, all) = (FeatureMap::iqp(2), rows(3, 2, 0), Variables::All);
    assert_refused(FeatureMap::haar(2).gradient(&x, all, loss), &["Haar", "no gradient"]);
    assert_refused(map.job(&x).against(&x).gradient(all, loss), &["Gram matrix"]);
    assert_refused(map.gradient(&rows(0, 2, 0), all, loss), &["number of rows is 0"]);
    assert_refused(map.gradient(&x, all, |_| (0.0, rows(3, 2, 0))), &["(3, 2)", "(3, 3)"]);
    assert_refused(map.gradient(&x, all, |gram| (f64::NAN, gram.to_owned())), &["loss is NaN"]);
    assert_refused(map.gradient(&x, all, |gram| (0.0, gram / 0.0)), &["derivative is inf"]);
    assert_refused(
        FeatureMap::hubregtsen(2, 2, 1).gradient(&x, all, loss),
        &["parameters is 0", "2"],
    );
    assert_refused(map.gradient(&rows(200_000, 2, 0), all, loss), &["200000 rows", "mini-batches"]);

    let hasty = Control::new().time_limit(Duration::from_millis(20));
    let long = FeatureMap::iqp(16).job(&rows(2000, 16, 0)).control(&hasty).gradient(all, loss);
    assert!(matches!(long, Err(SimError::Stopped(Stopped::TimeLimit(_)))));
}
