use qkernel_runtime::testing::for_each_thread_count;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use approx::assert_abs_diff_eq;
use ndarray::{Array2, Axis, array};
use qkernel_data::Split;
use qkernel_linalg::submatrix;

use super::*;
use crate::testing::{clusters, message, uniform};
use crate::{CustomKernel, Linear, Precomputed, Rbf, metrics};

#[test]
fn fits_and_searches_are_the_same_on_any_threads() {
    // So many rows and classes are shared among threads, both in a fit and in cross-validation.
    let (x, y) = clusters(700, 5, 10);
    let gram = Rbf::new().gram(&x).unwrap();
    let run = || {
        let tuned = Svm::new().tune(&Precomputed).fit(&gram, &y).unwrap();
        (tuned.table().clone(), tuned.convergence(), tuned.support().to_vec())
    };
    let expected = run();
    for_each_thread_count(|| assert_eq!(run(), expected));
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
