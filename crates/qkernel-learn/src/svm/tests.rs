use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, Axis, array};
use qkernel_data::Split;
use qkernel_linalg::submatrix;

use super::smo::{Limits, Solver};
use super::*;
use crate::testing::{clusters, message, uniform};
use crate::{CustomKernel, Linear, Precomputed, Rbf, metrics};

/// The optimality conditions, from the weights alone, along a path that rises and falls.
#[test]
fn the_solver_reaches_the_optimum() {
    let control = Control::new();
    let limits = Limits { tolerance: 1e-7, steps: u64::MAX, control: &control };
    for (rows, stride) in [(2, 1), (7, 1), (61, 1), (61, 3), (701, 1), (1000, 2)] {
        let (x, y) = clusters(rows, 2, rows as u64);
        let gram = Rbf::new().gamma(2.0).gram(&x).unwrap();
        let members = (0..rows).filter(|row| row / 3 % stride == 0);
        let shares: Vec<_> = members.map(|row| (row, [-1.0, 2.5][y[row]])).collect();
        let mut solver = Solver::new(gram.view(), &shares);
        for c in [0.01, 1.0, 3.0, 300.0, 0.5] {
            let outcome = solver.solve(c, limits).unwrap();
            let mut weights = Array1::zeros(rows);
            solver.support().for_each(|(row, weight)| weights[row] = weight);
            assert!(outcome.gap < 1e-7 && weights.sum().abs() < 1e-9, "{outcome:?}");
            let decisions = gram.dot(&weights) + outcome.bias;
            for &(row, share) in &shares {
                let (used, margin) = (weights[row] / (c * share), share.signum() * decisions[row]);
                assert!((0.0..=1.0).contains(&used), "{used}");
                assert!(used == 0.0 || margin < 1.0 + 2e-7, "{rows} rows, C = {c}: {margin}");
                assert!(used == 1.0 || margin > 1.0 - 2e-7, "{rows} rows, C = {c}: {margin}");
            }
        }
    }
}

#[test]
fn cross_validation_equals_fits_to_each_fold() {
    let cases = [
        (2, Metric::Auc),
        (2, Metric::BalancedAccuracy),
        (3, Metric::Accuracy),
        (7, Metric::BalancedAccuracy),
    ];
    for (classes, metric) in cases {
        let (x, y) = clusters(150, classes, 1);
        let (gram, y) = (Rbf::new().gram(&x).unwrap(), Labels::from(y));
        let svm = Svm::new().tolerance(1e-9).class_weights(ClassWeights::Balanced);
        let tuned =
            svm.tune(&Precomputed).cs(&[30.0, 0.5, 3.0]).metric(metric).fit(&gram, &y).unwrap();
        assert_eq!(tuned.table().trials().len(), 3);
        for trial in tuned.table().trials() {
            for (Split { train, test }, score) in
                Split::stratified_folds(&y, 5, 0).unwrap().iter().zip(&trial.fold_scores)
            {
                let svm = svm.clone().c(trial.penalty);
                let model = svm
                    .fit(&Precomputed, &submatrix(&gram, train, train), y.select(train).unwrap())
                    .unwrap();
                let (block, truth) = (submatrix(&gram, test, train), y.select(test).unwrap());
                let expected = match metric {
                    Metric::Auc => metrics::auc(truth, &model.decisions(&block).unwrap().column(0)),
                    Metric::Accuracy => metrics::accuracy(truth, model.predict(&block).unwrap()),
                    _ => model.score(&block, truth),
                };
                assert_abs_diff_eq!(*score, expected.unwrap(), epsilon = 1e-12);
            }
        }
    }
}

#[test]
fn a_prediction_costs_one_kernel_value_for_each_support_vector() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&calls);
    let kernel = CustomKernel::new(move |a, b| {
        counter.fetch_add(1, Ordering::Relaxed);
        a.dot(b)
    });
    let x = uniform(100, 2, 2);
    let model =
        Svm::new().c(100.0).fit(&kernel, &x, x.column(0).mapv(|value| value > 0.0)).unwrap();
    assert_eq!(calls.swap(0, Ordering::Relaxed), 100 * 101 / 2);
    assert!((2..20).contains(&model.support().len()), "{model}");
    model.predict(&uniform(3, 2, 3)).unwrap();
    assert_eq!(calls.load(Ordering::Relaxed), 3 * model.support().len());
}

#[test]
fn the_callers_labels_come_back_and_a_tie_goes_to_the_first() {
    let gram = Array2::eye(3);
    for labels in [Labels::from([9, 2, 5]), Labels::from(["pear", "fig", "lime"])] {
        let model = Svm::new().fit(&Precomputed, &gram, &labels).unwrap();
        assert_eq!(model.predict(&gram).unwrap(), labels);
        let strangers = Array2::zeros((1, 3));
        assert_eq!(model.decisions(&strangers).unwrap(), array![[0.0, 0.0, 0.0]]);
        assert_eq!(model.predict(&strangers).unwrap(), labels.select(&[1]).unwrap());
        assert!(model.predict(&Array2::zeros((0, 3))).unwrap().is_empty());
    }
}

#[test]
fn equal_rows_with_opposite_labels_stop_and_say_how() {
    let svm = Svm::new().c(1e12);
    let pair = svm.fit(&Rbf::new(), &array![[0.3], [0.3]], [0, 1]).unwrap();
    assert!(pair.convergence().converged && pair.convergence().steps == 1, "{pair}");

    let x = uniform(30, 1, 4).select(Axis(0), &(0..60).map(|row| row / 2).collect::<Vec<_>>());
    let y: Vec<_> = (0..60).map(|row| row % 2).collect();
    let many = svm.fit(&Rbf::new(), &x, &y).unwrap().convergence();
    assert_eq!(many.converged, many.gap < 1e-3);
    let cut_short = svm.max_steps(5).fit(&Rbf::new(), &x, &y).unwrap();
    assert!(cut_short.to_string().contains("NOT converged after 5 steps"), "{cut_short}");
}

#[test]
fn a_block_of_the_wrong_shape_is_told_the_right_one() {
    let (x, y) = clusters(20, 2, 5);
    let model = Svm::new().fit(&Precomputed, &Linear.gram(&x).unwrap(), y).unwrap();
    for shape in [(20, 10), (10, 10)] {
        assert!(
            message(model.predict(&Array2::zeros(shape))).contains("must be 10×20, test by train")
        );
    }
}

#[test]
fn bad_input_is_named() {
    let (x, y) = clusters(12, 2, 6);
    let fit = |svm: Svm| message(svm.fit(&Linear, &x, &y));
    assert!(fit(Svm::new().c(0.0)).starts_with("C is 0"));
    assert!(fit(Svm::new().tolerance(f64::NAN)).starts_with("the tolerance is NaN"));
    assert!(fit(Svm::new().class_weights([(1, -1.0)])).starts_with("a class weight is -1"));
    assert!(fit(Svm::new().class_weights([("cat", 2.0)])).contains("class cat"));
    assert!(message(Svm::new().fit(&Linear, &x, ["owl"; 12])).contains("the class owl"));
    assert!(message(Svm::new().fit(&Linear, &x, [0, 1])).contains("12 rows but 2 labels"));
    assert!(message(Svm::new().fit(&Precomputed, &x, &y)).contains("must be square"));
    assert!(message(Svm::new().fit(&Precomputed, &uniform(12, 12, 7), &y)).contains("symmetric"));
    let continuous = uniform(1001, 1, 8);
    assert!(message(Svm::new().fit(&Linear, &continuous, continuous.column(0))).contains("ridge"));
    let model = Svm::new().fit(&Linear, &x, &y).unwrap();
    assert!(
        message(model.predict(&uniform(1, 2, 9)))
            .contains("2 columns, but the training rows have 3")
    );
}
