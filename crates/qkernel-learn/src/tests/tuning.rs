use std::sync::{Arc, Mutex};

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, ArrayRef2, Axis, array};
use qkernel_data::{Labels, Preprocessing, Split};
use qkernel_runtime::Control;
use qkernel_sim::{Engine, FeatureMap, SimError};

use crate::error::Result;
use crate::testing::{clusters, message, uniform};
use crate::{
    AnyKernel, CustomKernel, Kernel, Linear, Metric, Polynomial, Precomputed, Rbf, Ridge, Rival,
    Svm, Tuner,
};

/// The RBF kernel, noting how many rows each of its Gram matrices has.
#[derive(Clone, Default)]
struct Watched(Arc<Mutex<Vec<usize>>>);

impl Watched {
    fn grams_of(&self, rows: usize) -> usize {
        self.0.lock().unwrap().iter().filter(|&&size| size == rows).count()
    }
}

impl Kernel for Watched {
    fn compute_block(
        &self,
        a: &ArrayRef2<f64>,
        b: &ArrayRef2<f64>,
        _: &Control,
    ) -> Result<Array2<f64>> {
        Rbf::new().block(a, b)
    }

    fn compute_gram(&self, x: &ArrayRef2<f64>, _: &Control) -> Result<Array2<f64>> {
        self.0.lock().unwrap().push(x.nrows());
        Rbf::new().gram(x)
    }
}

#[test]
fn each_bandwidth_costs_one_gram_matrix_which_can_be_kept() {
    let ((x, y), kernel) = (clusters(90, 3, 1), Watched::default());
    let cs: Vec<f64> = (0..10).map(|power| 2f64.powi(power - 3)).collect();
    let tuner = Svm::new().tune(&kernel).bandwidths(&[1.0, 0.1, 30.0]).cs(&cs);
    let tuned = tuner.clone().keep_grams().fit(&x, &y).unwrap();
    assert_eq!((kernel.grams_of(90), kernel.0.lock().unwrap().len()), (3, 3));
    assert_eq!((tuned.table().trials().len(), tuned.table().by_bandwidth().len()), (30, 3));
    let expected = Rbf::new().bandwidth(0.1).gram(&x).unwrap();
    assert_abs_diff_eq!(tuned.gram(0.1).unwrap(), &expected, epsilon = 1e-12);
    let lean = tuner.fit(&x, &y).unwrap();
    assert!(lean.gram(lean.bandwidth()).is_some() && lean.gram(30.0).is_none());
}

#[test]
fn the_refitted_model_has_the_best_settings_and_the_preprocessing() {
    let (x, y) = clusters(80, 2, 2);
    let x = x * array![1e-3, 1.0, 1e4] + 7.0;
    let tuned = Svm::new().tune(&Rbf::new()).fit(&x, &y).unwrap();
    let scaled = Preprocessing::new().standardise().fit(&x).unwrap().apply(&x).unwrap();
    let svm = Svm::new().c(tuned.penalty()).class_weights(crate::ClassWeights::Balanced);
    let plain = svm.fit(&Rbf::new().bandwidth(tuned.bandwidth()), &scaled, &y).unwrap();
    assert_eq!(tuned.decisions(&x).unwrap(), plain.decisions(&scaled).unwrap());
    assert!(tuned.table().best().score > 0.75, "{tuned}");
}

#[test]
fn the_default_grid_follows_the_scale_of_the_data() {
    let (x, y) = clusters(80, 2, 3);
    let tuner = Svm::new().tune(&Rbf::new()).preprocessing(Preprocessing::new());
    let (plain, scaled) = (tuner.fit(&x, &y).unwrap(), tuner.fit(&(&x * 1e6), &y).unwrap());
    assert_abs_diff_eq!(scaled.bandwidth() * 1e6, plain.bandwidth(), epsilon = 1e-9);
    // A kernel may have a scale of its own, which only a look at it can find.
    let narrow = CustomKernel::new(|a, b| (-1e6 * (a - b).pow2().sum()).exp());
    let tuned = Svm::new().tune(&narrow).fit(&x, &y).unwrap();
    assert!(tuned.table().best().score > plain.table().best().score - 0.05, "{tuned}");
}

#[test]
fn a_fine_pattern_is_found_beyond_bandwidths_that_only_guess() {
    let x = uniform(700, 2, 4);
    let y = x.map_axis(Axis(1), |row| (9.0 * row[0]).sin() * (9.0 * row[1]).sin() > 0.0);
    let tuned = Svm::new().tune(&Rbf::new()).fit(&x, &y).unwrap();
    assert!(tuned.table().best().score > 0.82, "{tuned}");
}

#[test]
fn grids_grow_until_the_best_is_inside() {
    let x = uniform(120, 3, 5);
    let tuned = Ridge::new().tune(&Rbf::new()).fit(&x, &(x.column(0).sin() + 1e3)).unwrap();
    let curve = tuned.table().by_bandwidth();
    assert!(curve[0].bandwidth < tuned.bandwidth(), "{tuned}");
    assert!(tuned.bandwidth() < curve[curve.len() - 1].bandwidth, "{tuned}");
    assert!(tuned.penalty() < 1e-8 && tuned.table().best().score < 1e-7, "{tuned}");
}

#[test]
fn the_identity_is_not_computed() {
    let (x, y) = (uniform(200, 30, 6), uniform(200, 1, 7));
    let tuner = Ridge::new().tune(&Rbf::new().gamma(1e-4)).preprocessing(Preprocessing::new());
    let tuned = tuner.fit(&x, &y).unwrap();
    let tried: Vec<_> = tuned.table().by_bandwidth().iter().map(|trial| trial.bandwidth).collect();
    let (bandwidth, reason) = tuned.table().skipped().unwrap();
    assert!(reason.contains("identity") && tried.iter().all(|&c| c < bandwidth));
    let nearest = |c| {
        let others = Rbf::new().bandwidth(c).gram(&x).unwrap() - Array2::<f64>::eye(200);
        others.fold_axis(Axis(1), 0.0, |top, entry| entry.max(*top)).mean().unwrap()
    };
    assert!(nearest(bandwidth) < 0.05 && nearest(tried[tried.len() - 1]) > 0.02);
}

/// The RBF kernel, failing as a wide circuit does once its rows spread beyond ±1.
#[derive(Clone)]
struct Entangling;

impl Kernel for Entangling {
    fn compute_block(
        &self,
        a: &ArrayRef2<f64>,
        b: &ArrayRef2<f64>,
        _: &Control,
    ) -> Result<Array2<f64>> {
        match a.iter().any(|value| value.abs() > 1.0) {
            true => {
                Err(SimError::Entangled { cause: "a bond is too wide".into(), advice: "" }.into())
            }
            false => Rbf::new().block(a, b),
        }
    }
}

#[test]
fn a_bandwidth_that_cannot_be_simulated_is_skipped_unless_it_was_asked_for() {
    let x = uniform(200, 2, 4);
    let y = x.map_axis(Axis(1), |row| row[0] * row[1] > 0.0);
    let tuner = Svm::new().tune(&Entangling).preprocessing(Preprocessing::new().standardise());
    let tuned = tuner.fit(&x, &y).unwrap();
    let (bandwidth, reason) = tuned.table().skipped().unwrap();
    assert!(bandwidth == 1.0 && reason.contains("too entangled"), "{tuned}");
    assert!(tuned.bandwidth() < 1.0 && tuned.score(&x, &y).unwrap() > 0.9, "{tuned}");
    assert!(message(tuner.bandwidths(&[0.5, 2.0]).fit(&x, &y)).contains("too entangled"));
}

#[test]
fn a_raised_ridge_is_reported_once_and_as_it_was_used() {
    // Two directions in twelve features leave the matrix many eigenvalues near 0.
    let x = uniform(120, 2, 8).dot(&uniform(2, 12, 7));
    let map = FeatureMap::iqp(12).tolerance(1e-4).engine(Engine::Statevector);
    let tuner = Ridge::new().tune(&map).bandwidths(&[0.1]).ridges(&[1e-15, 1e-14, 1e3]);
    let tuned = tuner.fit(&x, &x.column(0)).unwrap();
    assert!((1e-13..1.0).contains(&tuned.penalty()), "{tuned}");
    assert_eq!((tuned.penalty(), tuned.table().trials().len()), (tuned.ridge(), 2));
}

#[test]
fn work_that_would_not_fit_is_refused_before_any_kernel_is_computed() {
    // One Gram matrix fits, but not a second one, nor its factor.
    let rows = (0.8 * qkernel_runtime::default_budget().0 / 8.0).sqrt() as usize;
    let (x, kernel) = (uniform(rows, 1, 1), Watched::default());
    for message in [
        message(Svm::new().tune(&kernel).fit(&x, x.column(0).mapv(|value| value > 0.0))),
        message(Ridge::new().tune(&kernel).fit(&x, &x)),
        message(Ridge::new().fit(&kernel, &x, &x)),
    ] {
        assert!(message.starts_with(&format!("learning from {rows} rows needs")), "{message}");
    }
    assert!(kernel.0.lock().unwrap().is_empty());
}

#[test]
fn every_classical_kernel_can_be_tuned_even_with_a_constant_column() {
    let (mut x, y) = clusters(60, 3, 7);
    x.push_column(Array1::from_elem(60, 4.0).view()).unwrap();
    for kernel in [AnyKernel::new(&Linear), AnyKernel::new(&Polynomial::new(2))] {
        assert!(Svm::new().tune(&kernel).fit(&x, &y).unwrap().score(&x, &y).unwrap() > 0.7);
        let target = x.column(1);
        assert!(
            Ridge::new().tune(&kernel).fit(&x, &target).unwrap().score(&x, &target).unwrap() > 0.99
        );
    }
    let blank = Svm::new().tune(&Rbf::new()).fit(&Array2::ones((60, 2)), &y).unwrap();
    assert_abs_diff_eq!(blank.table().best().score, 1.0 / 3.0, epsilon = 1e-12);
}

#[test]
fn nested_scores_are_those_of_searches_that_never_saw_the_fold() {
    let (x, y) = clusters(70, 2, 8);
    let (y, tuner) = (Labels::from(y), Svm::new().tune(&Rbf::new()).seed(3));
    let nested = tuner.nested(&x, &y).unwrap();
    for (fold, Split { train, test }) in
        Split::stratified_folds(&y, 5, 3).unwrap().iter().enumerate()
    {
        let tuned = tuner
            .clone()
            .folds(4)
            .fit(&x.select(Axis(0), train), y.select(train).unwrap())
            .unwrap();
        let score = tuned.score(&x.select(Axis(0), test), y.select(test).unwrap()).unwrap();
        assert_eq!((nested.fold_scores[fold], nested.bandwidths[fold]), (score, tuned.bandwidth()));
    }
}

#[test]
fn nesting_on_a_precomputed_matrix_equals_nesting_on_its_rows() {
    let x = uniform(50, 2, 9);
    let (y, gram) = (x.column(0).cos(), Rbf::new().gram(&x).unwrap());
    let on_rows =
        Ridge::new().tune(&Rbf::new()).bandwidths(&[1.0]).ridges(&[0.01, 1.0]).nested(&x, &y);
    let on_gram = Ridge::new().tune(&Precomputed).ridges(&[0.01, 1.0]).nested(&gram, &y);
    assert_abs_diff_eq!(on_rows.unwrap().score, on_gram.unwrap().score, epsilon = 1e-12);
}

#[test]
fn the_theory_predicts_what_cross_validation_measures() {
    let x = uniform(300, 8, 10);
    let y = (1.2 * x.sum_axis(Axis(1))).sin() + 0.2 * &uniform(300, 1, 11).column(0);
    let tuner = Ridge::new().tune(&Rbf::new());
    let (measured, guided) = (tuner.fit(&x, &y).unwrap(), tuner.by_theory().fit(&x, &y).unwrap());
    let (best, predicted) = (measured.table().best().score, guided.predicted().unwrap().best());
    assert_eq!(predicted.bandwidth, guided.bandwidth());
    assert!((predicted.score / best - 1.0).abs() < 0.2, "{guided}\n{measured}");
    assert!(guided.table().best().score < 1.1 * best, "{guided}\n{measured}");

    let (x, y) = clusters(90, 3, 12);
    assert!(
        Svm::new().tune(&Rbf::new()).by_theory().fit(&x, &y).unwrap().score(&x, &y).unwrap() > 0.7
    );
}

#[test]
fn a_comparison_is_paired_and_knows_a_winner_from_a_tie() {
    let x = uniform(150, 6, 13);
    let wave = |value: f64| (40.0 * value).sin();
    let y = x.column(0).mapv(wave);
    let informed = CustomKernel::new(move |a, b| wave(a[0]) * wave(b[0]));
    let comparison = Ridge::new().tune(&informed).bandwidths(&[1.0]).compare(&x, &y).unwrap();
    assert!(comparison.quantum_is_better(), "{comparison}");
    assert!(comparison.rivals[0].geometric_difference > 5.0, "{comparison}");
    assert!(!comparison.to_string().contains("can learn any labels"), "{comparison}");

    let (x, y) = clusters(60, 2, 14);
    let with_itself = Svm::new().tune(&Rbf::new()).compare(&x, &y).unwrap();
    let Rival { advantage, margin, geometric_difference, ref scores, .. } = with_itself.rivals[0];
    assert_eq!((advantage, margin, scores), (0.0, 0.0, &with_itself.quantum));
    assert!((geometric_difference - 1.0).abs() < 0.01 && !with_itself.quantum_is_better());
}

#[test]
fn bad_input_is_named() {
    let (x, y) = clusters(30, 3, 15);
    let fit = |tuner: Tuner<Svm>| message(tuner.fit(&x, &y));
    let tuner = || Svm::new().tune(&Rbf::new());
    assert!(fit(tuner().folds(8)).starts_with("class 2 has 7 row(s)"));
    assert!(fit(tuner().folds(1)).contains("at least 2"));
    assert!(fit(tuner().bandwidths(&[])).contains("number of bandwidths is 0"));
    assert!(fit(tuner().bandwidths(&[0.1, -1.0])).starts_with("a bandwidth is -1"));
    assert!(fit(tuner().cs(&[f64::NAN])).starts_with("C is NaN"));
    assert!(
        fit(tuner().metric(Metric::Auc)).contains("AUC, but must be one that scores 3 classes")
    );
    assert!(fit(Svm::new().tune(&Linear).bandwidths(&[1.0])).contains("one with a bandwidth"));
    let scaling = Preprocessing::new().standardise();
    assert!(
        fit(Svm::new().tune(&Precomputed).preprocessing(scaling))
            .contains("none for a Gram matrix")
    );
}
