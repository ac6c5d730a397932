//! NaN, infinities, extremes and empty or huge sizes give an error or a finite result.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use qkernel::learn::*;
use qkernel::ndarray::{Array2, ArrayRef2, array};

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

fn assert_finite(result: Result<Array2<f64>, LearnError>) {
    assert!(result.iter().flatten().all(|value| value.is_finite()), "{result:?}");
}

fn use_everything(
    kernel: &AnyKernel,
    x: &ArrayRef2<f64>,
    y: &ArrayRef2<f64>,
    setting: f64,
    count: usize,
) {
    let scalar =
        |result: Result<f64, LearnError>| assert_finite(result.map(|value| array![[value]]));
    let classes: Vec<usize> = (0..x.nrows().min(20)).map(|row| row % 2).collect();
    let svm = Svm::new().max_steps(2000);
    assert_finite(kernel.gram(x));
    assert_finite(kernel.block(y, x));
    assert_finite(svm.clone().c(setting).fit(kernel, x, &classes).and_then(|m| m.decisions(x)));
    scalar(
        svm.clone().tolerance(setting).fit(kernel, x, &classes).and_then(|m| m.score(y, &classes)),
    );
    assert_finite(
        svm.clone()
            .class_weights([(0, setting)])
            .fit(kernel, x, &classes)
            .and_then(|m| m.decisions(x)),
    );
    assert_finite(Ridge::new().ridge(setting).fit(kernel, x, y).and_then(|m| m.predict_columns(x)));

    let raw = qkernel::data::Preprocessing::new();
    let tuner = svm.tune(kernel).folds(count);
    scalar(
        tuner.clone().preprocessing(raw.clone()).fit(x, &classes).map(|t| t.table().best().score),
    );
    scalar(tuner.clone().by_theory().fit(x, &classes).map(|t| t.table().best().score));
    scalar(
        tuner.clone().bandwidths(&[setting]).cs(&[setting]).nested(x, &classes).map(|n| n.margin),
    );
    scalar(tuner.compare(x, &classes).map(|c| c.rivals[0].geometric_difference));
    let tuner = Ridge::new().tune(kernel).folds(count);
    scalar(tuner.clone().preprocessing(raw).fit(x, y).map(|t| t.table().best().score));
    scalar(tuner.ridges(&[setting]).nested(x, y).map(|n| n.margin));

    assert_finite(Ridge::new().path(x, y).and_then(|path| path.leave_one_out(setting)));
    let curve = CurveExperiment::new(x, y).ridge(setting).repeats(count).at(&[1, count]);
    scalar(curve.map(|curve| curve.points()[1].standard_error));
    scalar(metrics::mean_squared_error(x, y));
    scalar(metrics::r_squared(y, y));
    if x.ncols() > 0 {
        scalar(metrics::auc(&classes, &x.column(0)));
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn nothing_panics_or_returns_nan(
        x in rows(),
        (size, scale, setting) in (number(), number(), number()),
        count in proptest::sample::select(vec![0, 1, 2, 2, 3, 3, 3, usize::MAX]),
        kind in 0..6,
    ) {
        let y = crate::uniform(x.nrows(), 2, 0) * size;
        let (kernel, x) = match kind {
            0 => (AnyKernel::Rbf(Rbf::new().gamma(scale)), x),
            1 => (AnyKernel::Polynomial(Polynomial::new(3).offset(scale)), x),
            2 => (AnyKernel::Quantum(qkernel::sim::FeatureMap::rx(x.ncols()).bandwidth(scale)), x),
            3 => (AnyKernel::Custom(CustomKernel::new(move |a, b| scale * a.dot(b).sin())), x),
            4 => (AnyKernel::Precomputed, x.dot(&x.t()) * scale),
            _ => (AnyKernel::Linear, x),
        };
        use_everything(&kernel, &x, &y, setting, count);
    }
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
