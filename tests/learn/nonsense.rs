//! NaN, infinities, extremes and empty or huge sizes give an error or a finite result.

use std::cell::RefCell;
use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use qkernel::learn::*;
use qkernel::ndarray::{Array2, ArrayRef2, Axis, array};

fn number() -> impl Strategy<Value = f64> {
    let odd = [
        f64::NAN,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::MAX,
        1e150,
        -1e150,
        1e-160,
        5e-324,
        0.0,
        -1.0,
    ];
    prop_oneof![3 => 0.01..3.0, 1 => proptest::sample::select(odd.to_vec())]
}

/// Mostly sound rows, at any scale and with at most one odd entry.
fn rows() -> impl Strategy<Value = Array2<f64>> {
    (0..14usize, 0..4usize, any::<u64>(), number(), number()).prop_map(
        |(rows, columns, seed, scale, entry)| {
            let mut x = crate::uniform(rows, columns, seed) * scale;
            x.last_mut().into_iter().for_each(|last| *last = entry);
            x
        },
    )
}

/// Makes every kind of call, and returns the name of each with whether it succeeded.
fn use_everything(
    kernel: &AnyKernel,
    x: &ArrayRef2<f64>,
    y: &ArrayRef2<f64>,
    setting: f64,
    count: usize,
) -> Vec<(&'static str, bool)> {
    let classes: Vec<usize> = (0..x.nrows().min(20)).map(|row| row % 2).collect();
    let svm = Svm::new().max_steps(2000);
    let decisions = |svm: Svm| svm.fit(kernel, x, &classes).and_then(|model| model.decisions(x));
    let ridge = Ridge::new().ridge(setting);
    let matrices = [
        ("gram", kernel.gram(x)),
        ("block", kernel.block(y, x)),
        ("diagonal", kernel.diagonal(x).map(|diagonal| diagonal.insert_axis(Axis(1)))),
        ("C", decisions(svm.clone().c(setting))),
        ("class weights", decisions(svm.clone().class_weights([(0, setting)]))),
        ("ridge", ridge.fit(kernel, x, y).and_then(|model| model.predict_columns(x))),
        ("path", Ridge::new().path(x, y).and_then(|path| path.leave_one_out(setting))),
    ];

    let raw = qkernel::data::Preprocessing::new;
    let (tuner, ridge_tuner) =
        (svm.tune(kernel).folds(count), Ridge::new().tune(kernel).folds(count));
    let best = |tuner: Tuner<Svm>| tuner.fit(x, &classes).map(|tuned| tuned.table().best().score);
    let model = svm.tolerance(setting).fit(kernel, x, &classes);
    let nested = tuner.clone().bandwidths(&[setting]).cs(&[setting]).nested(x, &classes);
    let tuned_ridge = ridge_tuner.clone().preprocessing(raw()).fit(x, y);
    let curve = CurveExperiment::new(x, y).ridge(setting).repeats(count).at(&[1, count]);
    let numbers = [
        ("tolerance", model.and_then(|model| model.score(y, &classes))),
        ("tuned SVM", best(tuner.clone().preprocessing(raw()))),
        ("by theory", best(tuner.clone().by_theory())),
        ("nested SVM", nested.map(|nested| nested.margin)),
        ("comparison", tuner.compare(x, &classes).map(|c| c.rivals[0].geometric_difference)),
        ("tuned ridge", tuned_ridge.map(|tuned| tuned.table().best().score)),
        ("nested ridge", ridge_tuner.ridges(&[setting]).nested(x, y).map(|nested| nested.margin)),
        ("curve", curve.map(|curve| curve.points()[1].standard_error)),
        ("mean squared error", metrics::mean_squared_error(x, y)),
        ("R²", metrics::r_squared(y, y)),
    ];
    let auc = (x.ncols() > 0).then(|| ("AUC", metrics::auc(&classes, &x.column(0))));

    let numbers = numbers.into_iter().chain(auc).map(|(name, x)| (name, x.map(|x| array![[x]])));
    let outcomes = matrices.into_iter().chain(numbers).map(|(name, result)| {
        assert!(result.iter().flatten().all(|value| value.is_finite()), "{name}: {result:?}");
        (name, result.is_ok())
    });
    outcomes.collect()
}

#[test]
fn nothing_panics_or_returns_nan() {
    const CASES: u32 = 400;
    let config = Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    };
    let counts = proptest::sample::select(vec![0, 1, 2, 2, 3, 3, 3, usize::MAX]);
    let inputs = (rows(), (number(), number(), number()), counts, 0..6);
    let successes = RefCell::new(BTreeMap::new());
    let run = TestRunner::new(config).run(&inputs, |(x, (size, scale, setting), count, kind)| {
        let y = crate::uniform(x.nrows(), 2, 0) * size;
        let (kernel, x) = match kind {
            0 => (AnyKernel::Rbf(Rbf::new().gamma(scale)), x),
            1 => (AnyKernel::Polynomial(Polynomial::new(3).offset(scale)), x),
            2 => (AnyKernel::Quantum(qkernel::sim::FeatureMap::rx(x.ncols()).bandwidth(scale)), x),
            3 => (AnyKernel::Custom(CustomKernel::new(move |a, b| scale * a.dot(b).sin())), x),
            4 => (AnyKernel::Precomputed, x.dot(&x.t()) * scale),
            _ => (AnyKernel::Linear, x),
        };
        for (name, succeeded) in use_everything(&kernel, &x, &y, setting, count) {
            *successes.borrow_mut().entry(name).or_insert(0) += u32::from(succeeded);
        }
        Ok(())
    });
    run.unwrap();
    // An error is never NaN, so each call must also succeed now and then, and fail now and then.
    let successes = successes.into_inner();
    println!("{successes:?}");
    assert!(successes.values().all(|count| (10..CASES - 10).contains(count)), "{successes:?}");
}

#[test]
fn huge_sizes_are_refused_before_any_work() {
    let one = array![[0.5]];
    let model = Ridge::new().fit(&Linear, &one, &[1.0]).unwrap();
    let classifier = Svm::new().fit(&Linear, &array![[0.0], [1.0]], [0, 1]).unwrap();
    for shape in [(1 << 40, 1), (1 << 25, 1 << 25), (12, 1 << 40)] {
        let huge = one.broadcast(shape).unwrap();
        for kernel in [AnyKernel::Rbf(Rbf::new()), AnyKernel::Precomputed] {
            use_everything(&kernel, &huge, &huge, 1.0, 3);
        }
        assert!(model.predict(&huge).is_err() && classifier.predict(&huge).is_err());
    }
}
