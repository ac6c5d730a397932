//! Agreement with scikit-learn, on the fixture that `data/make_scikit_learn.py` writes.

use approx::assert_abs_diff_eq;
use qkernel::learn::*;
use qkernel::ndarray::{Array2, aview1, s};
use serde::Deserialize;

type Rows = Vec<Vec<f64>>;

#[derive(Deserialize)]
struct Fixture {
    train: Rows,
    test: Rows,
    svm: Vec<SvmCase>,
    ridge: Vec<RidgeCase>,
    metrics: MetricsCase,
}

#[derive(Deserialize)]
struct SvmCase {
    kernel: String,
    y: Vec<i32>,
    c: f64,
    balanced: bool,
    weights: Vec<(i32, f64)>,
    decisions: Rows,
    predictions: Vec<i32>,
    support: Vec<usize>,
}

#[derive(Deserialize)]
struct RidgeCase {
    kernel: String,
    y: Rows,
    ridge: f64,
    predictions: Rows,
    mean_squared_error: f64,
    r_squared: f64,
}

#[derive(Deserialize)]
struct MetricsCase {
    truth: Vec<i32>,
    guesses: Vec<i32>,
    scores: Vec<f64>,
    accuracy: f64,
    balanced_accuracy: f64,
    auc: f64,
}

fn matrix(rows: &Rows) -> Array2<f64> {
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

impl Fixture {
    fn load() -> Self {
        serde_json::from_slice(&std::fs::read(crate::fixture("scikit_learn.json")).unwrap())
            .unwrap()
    }

    /// The kernel with training and test rows, and then the same precomputed.
    fn both_ways(&self, name: &str) -> [(AnyKernel, Array2<f64>, Array2<f64>); 2] {
        let kernel = match name {
            "rbf" => AnyKernel::Rbf(Rbf::new().gamma(0.3)),
            "linear" => AnyKernel::Linear,
            "polynomial" => AnyKernel::Polynomial(Polynomial::new(3).gamma(0.2).offset(1.5)),
            _ => panic!("unknown kernel {name}"),
        };
        let (train, test) = (matrix(&self.train), matrix(&self.test));
        let (gram, block) = (kernel.gram(&train).unwrap(), kernel.block(&test, &train).unwrap());
        [(kernel, train, test), (AnyKernel::Precomputed, gram, block)]
    }
}

#[test]
fn the_svm_agrees() {
    let fixture = Fixture::load();
    for case in &fixture.svm {
        let given = case.weights.iter().map(|&(class, weight)| (class.into(), weight)).collect();
        let weights =
            if case.balanced { ClassWeights::Balanced } else { ClassWeights::Given(given) };
        let svm = Svm::new().c(case.c).class_weights(weights).tolerance(1e-10);
        for (kernel, train, test) in fixture.both_ways(&case.kernel) {
            let model = svm.fit(&kernel, &train, &case.y).unwrap();
            assert!(model.convergence().converged);
            // scikit-learn rounds kernel values to single precision while it fits.
            let decisions = model.decisions(&test).unwrap();
            assert_abs_diff_eq!(decisions, matrix(&case.decisions), epsilon = 5e-5);
            assert_eq!(model.predict(&test).unwrap(), (&case.predictions).into());
            assert_eq!(model.support(), case.support);
        }
    }
}

#[test]
fn ridge_regression_agrees() {
    let fixture = Fixture::load();
    for case in &fixture.ridge {
        let (y, rows) = (matrix(&case.y), fixture.train.len());
        let (known, truth) = (y.slice(s![..rows, ..]), y.slice(s![rows.., ..]));
        for (kernel, train, test) in fixture.both_ways(&case.kernel) {
            let model = Ridge::new().ridge(case.ridge).fit(&kernel, &train, &known).unwrap();
            let predictions = model.predict_columns(&test).unwrap();
            assert_abs_diff_eq!(predictions, matrix(&case.predictions), epsilon = 1e-10);
            let error = metrics::mean_squared_error(&truth, &predictions).unwrap();
            assert_abs_diff_eq!(error, case.mean_squared_error, epsilon = 1e-10);
            assert_abs_diff_eq!(
                model.score(&test, &truth).unwrap(),
                case.r_squared,
                epsilon = 1e-10
            );
        }
    }
}

#[test]
fn the_metrics_agree() {
    let MetricsCase { truth, guesses, scores, accuracy, balanced_accuracy, auc } =
        Fixture::load().metrics;
    let positive: Vec<bool> = truth.iter().map(|&class| class > 0).collect();
    let ours = [
        metrics::accuracy(&truth, &guesses),
        metrics::balanced_accuracy(&truth, &guesses),
        metrics::auc(positive, &aview1(&scores)),
    ];
    assert_abs_diff_eq!(
        ours.map(Result::unwrap)[..],
        [accuracy, balanced_accuracy, auc][..],
        epsilon = 1e-14
    );
}
