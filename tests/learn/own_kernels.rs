//! Kernels that are written outside the library.

use approx::assert_abs_diff_eq;
use qkernel::Control;
use qkernel::learn::*;
use qkernel::ndarray::{Array1, Array2, ArrayRef2, Axis, s};
use qkernel::sim::FeatureMap;

use crate::uniform;

type Rows = ArrayRef2<f64>;
type Matrix = Result<Array2<f64>, LearnError>;

/// A kernel of ours, which the library can know only through the documented methods.
#[derive(Clone)]
struct Twin<K> {
    at: fn(f64) -> K,
    bandwidth: Option<f64>,
}

impl<K: Kernel> Twin<K> {
    fn original(&self) -> K {
        (self.at)(self.bandwidth.unwrap_or(1.0))
    }
}

impl<K: Kernel> Kernel for Twin<K> {
    fn compute_block(&self, test: &Rows, train: &Rows, control: &Control) -> Matrix {
        self.original().compute_block(test, train, control)
    }

    fn compute_gram(&self, x: &Rows, control: &Control) -> Matrix {
        self.original().compute_gram(x, control)
    }

    fn current_bandwidth(&self) -> Option<f64> {
        self.bandwidth
    }

    fn at_bandwidth(&self, c: f64) -> Option<Box<dyn Kernel>> {
        Some(Box::new(Self { bandwidth: Some(c), ..*self }))
    }
}

fn assert_tuned_alike<K: Kernel + Clone>(twin: Twin<K>) {
    let (x, test) = (uniform(90, 3, 1) * 2.0 + 0.5, uniform(20, 3, 2));
    let y = x.map_axis(Axis(1), |row| (2.0 * row[0]).sin() + row[1] * row[2]);
    let (classes, original) = (y.mapv(|value| value > 0.3), twin.original());

    let own = Svm::new().tune(&twin).fit(&x, &classes).unwrap();
    let built_in = Svm::new().tune(&original).fit(&x, &classes).unwrap();
    assert_eq!(own.table(), built_in.table());
    assert!(own.table().trials().iter().any(|trial| trial.plain), "{own}");
    assert_eq!(own.decisions(&test).unwrap(), built_in.decisions(&test).unwrap());
    assert_eq!(own.kernel().current_bandwidth(), twin.bandwidth.map(|_| own.bandwidth()));

    let (own, built_in) = (Ridge::new().tune(&twin), Ridge::new().tune(&original));
    assert_eq!(own.nested(&x, &y).unwrap(), built_in.nested(&x, &y).unwrap());
    let [own, built_in] = [own, built_in].map(|tuner| tuner.by_theory().fit(&x, &y).unwrap());
    assert_eq!((own.predicted(), own.table()), (built_in.predicted(), built_in.table()));
}

#[test]
fn a_kernel_with_its_own_bandwidth_is_tuned_exactly_as_its_built_in_twin() {
    assert_tuned_alike(Twin { at: |c| Rbf::new().bandwidth(c), bandwidth: Some(0.375) });
    assert_tuned_alike(Twin { at: |c| FeatureMap::rx(3).bandwidth(c), bandwidth: Some(0.7) });
}

#[test]
fn a_kernel_without_a_bandwidth_is_tuned_exactly_as_the_linear_one() {
    let twin = Twin { at: |_| Linear, bandwidth: None };
    assert_tuned_alike(twin.clone());
    let x = uniform(9, 2, 3);
    let error = Ridge::new().tune(&twin).bandwidths(&[2.0]).fit(&x, &x).unwrap_err();
    assert!(error.to_string().contains("one with a bandwidth"), "{error}");
}

/// The RBF kernel, with whatever `alter` does to its matrices and whatever it claims of itself.
#[derive(Clone, Copy)]
struct Altered {
    alter: fn(Array2<f64>) -> Array2<f64>,
    bandwidth: f64,
    error_bound: f64,
}

const SOUND: Altered = Altered { alter: |matrix| matrix, bandwidth: 1.0, error_bound: 0.0 };

impl Kernel for Altered {
    fn compute_block(&self, test: &Rows, train: &Rows, _: &Control) -> Matrix {
        Rbf::new().block(test, train).map(self.alter)
    }

    fn current_bandwidth(&self) -> Option<f64> {
        Some(self.bandwidth)
    }

    fn error_bound(&self) -> f64 {
        self.error_bound
    }
}

#[test]
fn without_a_way_to_set_the_bandwidth_the_rows_are_scaled() {
    let x = uniform(20, 2, 4);
    for (bandwidth, factor) in [(1.0, 0.5), (0.25, 2.0)] {
        let tuner = Ridge::new().tune(&Altered { bandwidth, ..SOUND }).bandwidths(&[0.5]);
        let expected = Rbf::new().gram(&(&x * factor)).unwrap();
        assert_abs_diff_eq!(
            tuner.fit(&x, &x).unwrap().gram(0.5).unwrap(),
            &expected,
            epsilon = 1e-14
        );
    }
}

#[test]
fn an_error_bound_excuses_as_much_asymmetry_as_it_explains() {
    let alter = |matrix: Array2<f64>| 0.01 * uniform(matrix.nrows(), matrix.ncols(), 5) + matrix;
    let x = uniform(60, 2, 6);
    let fit = |error_bound| Ridge::new().fit(&Altered { alter, error_bound, ..SOUND }, &x, &x);
    let model = fit(0.01).unwrap();
    assert!(model.score(&x, &x).unwrap() > 0.9 && model.raised_from().is_some(), "{model}");
    assert_eq!(model.kernel().error_bound(), 0.01);
    for too_small in [0.0, 0.005] {
        assert!(fit(too_small).unwrap_err().to_string().contains("must be symmetric"));
    }
    assert_eq!(Kernel::error_bound(&FeatureMap::iqp(2).tolerance(1e-4)), 1e-4);
}

#[test]
fn every_diagonal_is_that_of_the_gram_matrix() {
    let x = uniform(37, 3, 7);
    let others = [
        AnyKernel::Rbf(Rbf::new()),
        AnyKernel::Polynomial(Polynomial::new(2)),
        AnyKernel::Linear,
        AnyKernel::Custom(CustomKernel::new(|a, b| a.dot(b).exp()).bandwidth(0.5)),
    ];
    for kernel in crate::quantum::kernels(3).into_iter().chain(others) {
        let gram = kernel.gram(&x).unwrap();
        assert_abs_diff_eq!(kernel.diagonal(&x).unwrap(), gram.diag(), epsilon = 1e-9);
        assert_eq!(Precomputed.diagonal(&gram).unwrap(), gram.diag());
        assert!(kernel.diagonal(&x.slice(s![..0, ..])).unwrap().is_empty());
        let mut bad = x.clone();
        bad[[30, 1]] = f64::NAN;
        assert!(kernel.diagonal(&bad).unwrap_err().to_string().contains("row 30, column 1"));
    }
    assert!(FeatureMap::iqp(2).diagonal(&x).is_err() && Precomputed.diagonal(&x).is_err());
}

/// The RBF kernel, with a diagonal that is given outright.
#[derive(Clone)]
struct WithDiagonal(Vec<f64>);

impl Kernel for WithDiagonal {
    fn compute_block(&self, test: &Rows, train: &Rows, _: &Control) -> Matrix {
        Rbf::new().block(test, train)
    }

    fn compute_diagonal(&self, _: &Rows, _: &Control) -> Result<Array1<f64>, LearnError> {
        Ok(self.0.clone().into())
    }
}

#[test]
fn a_models_kernel_gives_the_users_diagonal_if_that_is_sound() {
    let x = uniform(2, 2, 8);
    let diagonal = |values: &[f64]| {
        let model = Ridge::new().fit(&WithDiagonal(values.to_vec()), &x, &x).unwrap();
        model.kernel().diagonal(&x).map_err(|error| error.to_string())
    };
    assert_eq!(diagonal(&[3.0, 4.0]).unwrap().to_vec(), [3.0, 4.0]);
    assert!(diagonal(&[1.0]).unwrap_err().contains("expected 2 values"));
    assert!(diagonal(&[1.0, f64::NAN]).unwrap_err().contains("row 1"));
}

#[test]
fn nonsense_from_a_kernel_is_an_error() {
    let x = uniform(30, 2, 9);
    let classes = x.column(0).mapv(|value| value > 0.0);
    let messages = |kernel: Altered| {
        [
            Svm::new().tune(&kernel).fit(&x, &classes).map(drop),
            Ridge::new().tune(&kernel).by_theory().fit(&x, &x).map(drop),
            Ridge::new().tune(&kernel).compare(&x, &x).map(drop),
            Svm::new().tune(&kernel).bandwidths(&[1.0]).nested(&x, &classes).map(drop),
        ]
        .map(|result| result.unwrap_err().to_string())
    };
    let cases = [
        (Altered { alter: |_| Array2::zeros((0, 0)), ..SOUND }, "the block is 0×0"),
        (Altered { alter: |matrix| matrix.slice_move(s![.., 1..]), ..SOUND }, "test by train"),
        (Altered { alter: |matrix| matrix * f64::NAN, ..SOUND }, "is NaN"),
        (Altered { alter: |matrix| matrix.slice_move(s![..;-1, ..]), ..SOUND }, "symmetric"),
        (Altered { bandwidth: f64::NAN, ..SOUND }, "the bandwidth is NaN"),
        (Altered { bandwidth: 0.0, ..SOUND }, "the bandwidth is inf"),
        (Altered { bandwidth: -1.0, ..SOUND }, "the bandwidth is -"),
        (Altered { error_bound: f64::NAN, ..SOUND }, "error bound is NaN"),
    ];
    for (kernel, expected) in cases {
        for message in messages(kernel) {
            assert!(message.contains(expected), "{expected}: {message}");
        }
    }
    // Matrices of the right shape that are no kernel's may give a poor model, but never a panic.
    let alterations: [fn(Array2<f64>) -> Array2<f64>; 4] =
        [|k| -k, |k| k * 0.0, |k| k * f64::MAX, |k| 1.0 - k];
    for alter in alterations {
        let kernel = Altered { alter, ..SOUND };
        let svm = Svm::new().max_steps(2000).tune(&kernel).fit(&x, &classes);
        let ridge = Ridge::new().tune(&kernel).fit(&x, &x);
        let scores = [svm.and_then(|m| m.score(&x, &classes)), ridge.and_then(|m| m.score(&x, &x))];
        assert!(scores.iter().flatten().all(|score| score.is_finite()), "{scores:?}");
    }
}
