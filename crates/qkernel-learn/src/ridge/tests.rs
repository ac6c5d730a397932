use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2, Axis, array, s};
use qkernel_data::Split;
use qkernel_linalg::submatrix;
use qkernel_runtime::testing::for_each_thread_count;
use qkernel_spectra::Spectrum;
use qkernel_theory::LearningCurve;

use super::*;
use crate::metrics::mean_squared_error;
use crate::testing::{message, uniform};
use crate::{Linear, Precomputed, Rbf};

/// What a fit to the training rows of `split` predicts for its test rows.
fn refit(ridge: &Ridge, gram: &Array2<f64>, y: &Array2<f64>, split: &Split) -> Array2<f64> {
    let Split { train, test } = split;
    let model = ridge.fit(&Precomputed, &submatrix(gram, train, train), &y.select(Axis(0), train));
    model.unwrap().predict_columns(&submatrix(gram, test, train)).unwrap()
}

#[test]
fn leave_one_out_equals_refits() {
    let (x, y) = (uniform(5, 2, 1), uniform(5, 2, 2) + 3.0);
    let with_twins = x.select(Axis(0), &[0, 1, 2, 3, 1]);
    let grams = [Rbf::new().gram(&x), Rbf::new().gram(&with_twins), Linear.gram(&x)];
    for gram in grams.map(Result::unwrap) {
        for (lambda, centre) in [(0.1, false), (0.1, true), (0.0, false), (0.0, true)] {
            let ridge = Ridge::new().ridge(lambda).centre_targets(centre);
            let path = ridge.path(&gram, &y).unwrap();
            let closed = path.leave_one_out(lambda).unwrap();
            for split in Split::random_folds(5, 5, 0).unwrap() {
                let expected = refit(&ridge, &gram, &y, &split);
                assert_abs_diff_eq!(closed.select(Axis(0), &split.test), expected, epsilon = 1e-9);
            }
            let error = path.leave_one_out_errors(&[lambda]).unwrap()[0];
            assert_relative_eq!(error, mean_squared_error(&y, &closed).unwrap(), epsilon = 1e-9);
        }
    }
}

#[test]
fn cross_validation_equals_fits_to_each_fold() {
    let (gram, y) = (Rbf::new().gram(&uniform(133, 3, 3)).unwrap(), uniform(133, 2, 4) + 10.0);
    // Many folds share one eigendecomposition, and a few have a band each.
    for (centre, folds) in [(false, 5), (true, 5), (false, 12), (true, 12)] {
        let ridge = Ridge::new().centre_targets(centre);
        let tuned = ridge
            .tune(&Precomputed)
            .ridges(&[1e-6, 0.01, 5.0])
            .folds(folds)
            .fit(&gram, &y)
            .unwrap();
        for trial in tuned.table().trials() {
            for (split, score) in
                Split::random_folds(133, folds, 0).unwrap().iter().zip(&trial.fold_scores)
            {
                let predicted = refit(&ridge.clone().ridge(trial.penalty), &gram, &y, split);
                let expected = mean_squared_error(&y.select(Axis(0), &split.test), &predicted);
                assert_relative_eq!(*score, expected.unwrap(), max_relative = 1e-6);
            }
        }
    }
}

#[test]
fn a_path_gives_the_model_of_a_plain_fit() {
    let (gram, y) = (Rbf::new().gram(&uniform(40, 3, 5)).unwrap(), uniform(40, 3, 6));
    let plain = Ridge::new().ridge(0.02).fit(&Precomputed, &gram, &y).unwrap();
    let from_path = Ridge::new().path(&gram, &y).unwrap().model(0.02).unwrap();
    assert_abs_diff_eq!(plain.weights(), from_path.weights(), epsilon = 1e-9);
    assert_abs_diff_eq!(gram.dot(plain.weights()) + 0.02 * plain.weights(), y, epsilon = 1e-11);
    assert!(message(plain.predict(&gram)).contains("predict_columns"));
}

#[test]
fn equal_rows_without_a_ridge_give_the_answer_of_least_norm() {
    let x = array![[0.3], [0.3]];
    let model = Ridge::new().ridge(0.0).fit(&Rbf::new(), &x, &[1.0, 3.0]).unwrap();
    assert_abs_diff_eq!(*model.weights(), array![[1.0], [1.0]], epsilon = 1e-12);
    assert_abs_diff_eq!(model.predict(&x).unwrap(), array![2.0, 2.0], epsilon = 1e-12);
}

#[test]
fn rounding_is_forgiven_but_an_indefinite_matrix_is_not() {
    let fit = |low: f64| {
        Ridge::new().ridge(0.0).fit(&Precomputed, &array![[1.0, 0.0], [0.0, low]], &[2.0, 5.0])
    };
    assert_abs_diff_eq!(*fit(-1e-17).unwrap().weights(), array![[2.0], [0.0]], epsilon = 1e-12);
    assert!(message(fit(-0.4)).contains("not positive semidefinite"));
}

#[test]
fn a_measured_curve_holds_out_the_other_rows() {
    // With K = I nothing carries over to a held-out row, and a training row keeps λ/(1 + λ) of y.
    let (gram, y) = (Array2::eye(30), Array1::from_elem(30, 2.0));
    let curve = CurveExperiment::new(&gram, &y).ridge(1.0).at(&[29, 1]).unwrap();
    for (point, samples) in curve.points().iter().zip([29, 1]) {
        assert_eq!((point.samples, point.test_error, point.standard_error), (samples, 4.0, 0.0));
        assert_abs_diff_eq!(point.training_error, 1.0, epsilon = 1e-12);
    }
    assert!(message(CurveExperiment::new(&gram, &y).at(&[30])).contains("from 1 to 29"));
}

#[test]
fn a_size_gives_the_same_point_alone_or_among_others() {
    let x = uniform(60, 4, 7);
    let y = x.column(0).sin();
    for (gram, ridge) in [(Rbf::new().gram(&x), 1e-4), (Linear.gram(&x), 0.0)] {
        let gram = gram.unwrap();
        let measure =
            |sizes: &[usize]| CurveExperiment::new(&gram, &y).ridge(ridge).at(sizes).unwrap();
        let (alone, among) = (measure(&[3]).points()[0], measure(&[50, 3]).points()[1]);
        assert_relative_eq!(alone.test_error, among.test_error, max_relative = 1e-9);
    }
}

#[test]
fn measured_curves_agree_with_predicted_ones() {
    let x = uniform(400, 10, 8);
    let y = x.sum_axis(Axis(1)).sin() + 0.2 * &uniform(400, 1, 9).column(0);
    let (gram, sizes) = (Rbf::new().gamma(0.1).gram(&x).unwrap(), [30, 100, 300]);
    let target = Spectrum::of(&gram).unwrap().project(&y).unwrap();
    let predicted = LearningCurve::new(&target).ridge(0.05).at(&sizes).unwrap();
    let measured = CurveExperiment::new(&gram, &y).ridge(0.05).repeats(40).at(&sizes).unwrap();
    for (measured, predicted) in measured.points().iter().zip(predicted.points()) {
        assert_relative_eq!(measured.test_error, predicted.test_error, max_relative = 0.1);
        assert!(
            0.0 < measured.standard_error && measured.standard_error < 0.05 * measured.test_error
        );
    }
}

#[test]
fn bad_input_is_named() {
    let x = uniform(3, 2, 10);
    assert!(
        message(Ridge::new().ridge(-1.0).fit(&Linear, &x, &[0.0; 3]))
            .starts_with("the ridge is -1")
    );
    assert!(message(Ridge::new().fit(&Linear, &x, &[0.0, f64::NAN, 0.0])).contains("row 1 is NaN"));
    assert!(message(Ridge::new().fit(&Linear, &x, &[0.0; 4])).contains("3 rows but 4 labels"));
    let words = qkernel_data::Labels::from(["a", "b", "a"]);
    assert!(message(Ridge::new().fit(&Linear, &x, &words)).contains("words"));
}

#[test]
fn noise_raises_the_ridge_alike_in_fits_and_folds() {
    let x = uniform(100, 2, 21);
    let y = x.map_axis(Axis(1), |row| row[0] + row[1] * row[1]).insert_axis(Axis(1));
    let noise = uniform(100, 100, 22) * 5e-5;
    let gram = Rbf::new().gamma(0.3).gram(&x).unwrap() + &noise + noise.t();
    let least = -2.0 * qkernel_spectra::Eigendecomposition::of(&gram).unwrap().eigenvalues()[99];
    let folds = Split::random_folds(100, 4, 0).unwrap();
    for ridge in [0.0, 1e-8, 0.51 * least, 0.97 * least, 1.5 * least, 9.0 * least] {
        let model = Ridge::new().ridge(ridge).fit(&Precomputed, &gram, &y).unwrap();
        assert_eq!(model.ridge(), ridge.max(least));
        assert_eq!(model.raised_from(), (ridge < least).then_some(ridge));
        let fitted = gram.dot(model.weights()) + model.ridge() * model.weights();
        assert_abs_diff_eq!(fitted, y, epsilon = 1e-9);

        let plain = Ridge::new().ridge(model.ridge()).centre_targets(false);
        let tuner = plain.tune(&Precomputed).ridges(&[ridge.max(1e-9)]).folds(4);
        let scores = tuner.fit(&gram, &y).unwrap().table().best().fold_scores.clone();
        let held = y.select(Axis(0), &folds[0].test);
        let error = mean_squared_error(&held, &refit(&plain, &gram, &y, &folds[0])).unwrap();
        assert_relative_eq!(scores[0], error, max_relative = 1e-6);
    }
}

#[test]
fn fits_searches_and_curves_are_the_same_on_any_threads() {
    // From 1,000 rows on, the Cholesky factorisation is shared among threads too.
    let (x, y) = (uniform(1003, 4, 23), uniform(1003, 2, 24));
    let gram = Rbf::new().gram(&x).unwrap();
    let (part, part_y) = (gram.slice(s![..401, ..401]), y.slice(s![..401, ..]));
    let run = || {
        let model = Ridge::new().ridge(0.1).fit(&Precomputed, &gram, &y).unwrap();
        assert_abs_diff_eq!(gram.dot(model.weights()) + 0.1 * model.weights(), y, epsilon = 1e-10);
        let tuned =
            Ridge::new().tune(&Precomputed).ridges(&[0.01, 1.0]).fit(&part, &part_y).unwrap();
        let scores = tuned.table().trials().iter().flat_map(|trial| trial.fold_scores.clone());
        let errors = [1, 5].map(|repeats| {
            let experiment = CurveExperiment::new(&gram, &y).repeats(repeats);
            experiment.at(&[400]).unwrap().points()[0].test_error
        });
        Array1::from_iter(scores.chain(errors))
    };
    let expected = run();
    for_each_thread_count(|| assert_relative_eq!(run(), expected, max_relative = 1e-9));
}
