use approx::assert_abs_diff_eq;
use ndarray::{ArrayRef1, array, s};
use qkernel_runtime::simd::for_each_set;
use qkernel_runtime::testing::for_each_thread_count;

use super::exp::decay;
use super::*;
use crate::error::LearnError;
use crate::testing::{message, uniform};

fn by_pairs(
    test: &ArrayRef2<f64>,
    train: &ArrayRef2<f64>,
    kernel: impl Fn(&ArrayRef1<f64>, &ArrayRef1<f64>) -> f64,
) -> Array2<f64> {
    Array2::from_shape_fn((test.nrows(), train.nrows()), |(i, j)| {
        kernel(&test.row(i), &train.row(j))
    })
}

#[test]
fn the_exponential_is_as_good_as_the_librarys() {
    let distances: Vec<f64> = (0..30_001).map(|step| 0.009_991 * f64::from(step)).collect();
    for_each_set(|set| {
        let mut values = distances.clone();
        decay(&mut values, 1.0);
        for (distance, value) in distances.iter().zip(values) {
            assert!((value / (-distance).exp() - 1.0).abs() < 5e-16, "{set:?}: {distance}");
        }
        let mut edges = [f64::NAN, -1e-9, 0.0, 1e3, f64::INFINITY];
        decay(&mut edges, 1.0);
        assert!(edges[0].is_nan() && edges[1..] == [1.0, 1.0, 0.0, 0.0], "{set:?}: {edges:?}");
    });
}

#[test]
fn large_matrices_are_the_same_on_any_threads_and_instructions() {
    let closure = CustomKernel::new(|a, b| a.dot(b));
    for x in [uniform(1100, 3, 6), uniform(450, 97, 7)] {
        for kernel in [&Rbf::new().gamma(0.02) as &dyn Kernel, &Polynomial::new(1), &closure] {
            let expected = kernel.gram(&x).unwrap();
            let assert_same =
                || assert_abs_diff_eq!(kernel.gram(&x).unwrap(), expected, epsilon = 1e-13);
            for_each_thread_count(assert_same);
            for_each_set(|_| assert_same());
        }
    }
}

#[test]
fn kernels_match_their_formulas_at_awkward_sizes_and_strides() {
    for (rows, columns) in [(1, 1), (3, 7), (5, 2), (101, 13), (290, 3)] {
        let (test, train) = (uniform(2 * rows, columns, 1), uniform(columns, 37, 2));
        let (test, train) = (test.slice(s![..;-2, ..]), train.t());
        let close = |kernel: &dyn Kernel, expected: Array2<f64>| {
            assert_abs_diff_eq!(kernel.block(&test, &train).unwrap(), expected, epsilon = 1e-13);
        };
        let gaussian = by_pairs(&test, &train, |a, b| (-0.25 * (a - b).pow2().sum()).exp());
        close(&Rbf::new().bandwidth(0.5), gaussian.clone());
        close(&CustomKernel::new(|a, b| (-(a - b).pow2().sum()).exp()).bandwidth(0.5), gaussian);
        close(&Linear, test.dot(&train.t()));
        let cubic = by_pairs(&test, &train, |a, b| (0.3 * a.dot(b) + 2.0).powi(3));
        close(&Polynomial::new(3).gamma(0.3).offset(2.0), cubic);
    }
}

#[test]
fn the_gaussian_kernel_is_accurate_far_from_the_origin() {
    let near = uniform(20, 4, 3).mapv(|value| (value * 1024.0).round() / 1024.0);
    let far = Rbf::new().gram(&(&near + 1e9)).unwrap();
    assert_abs_diff_eq!(far, Rbf::new().gram(&near).unwrap(), epsilon = 1e-13);
}

#[test]
fn a_closures_gram_matrix_is_its_block() {
    let (kernel, x) = (CustomKernel::new(|a, b| a.dot(b).exp()), uniform(9, 2, 4));
    assert_eq!(kernel.gram(&x).unwrap(), kernel.block(&x, &x.clone()).unwrap());
}

#[test]
fn the_mirrored_gram_matrix_of_wide_rows_is_their_block() {
    let (rbf, cubic) = (Rbf::new().gamma(0.02), Polynomial::new(3).gamma(0.02));
    for x in [0, 1, 3, 96, 211].map(|rows| uniform(rows, 97, 5)) {
        for kernel in [&rbf as &dyn Kernel, &cubic, &Linear] {
            let block = kernel.block(&x, &x.clone()).unwrap();
            assert_abs_diff_eq!(kernel.gram(&x).unwrap(), block, epsilon = 1e-13);
        }
    }
}

#[test]
fn the_smallest_inputs_work() {
    assert_eq!(Rbf::new().gram(&Array2::zeros((0, 2))).unwrap().dim(), (0, 0));
    assert_eq!(Linear.block(&array![[1.0]], &Array2::zeros((0, 1))).unwrap().dim(), (1, 0));
    assert_eq!(Rbf::new().gram(&array![[0.3]]).unwrap(), array![[1.0]]);
    assert_eq!(
        Rbf::new().bandwidth(0.0).gram(&uniform(5, 2, 5)).unwrap(),
        Array2::<f64>::ones((5, 5))
    );
}

#[test]
fn bad_input_is_named() {
    let x = array![[0.1, 0.2]];
    assert!(
        message(Rbf::new().gram(&array![[0.1, f64::NAN]]))
            .contains("row 0, column 1 of the data is NaN")
    );
    assert!(
        message(Linear.block(&array![[1.0, 2.0, 3.0]], &x))
            .contains("3 columns, but the training rows have 2")
    );
    assert!(message(Rbf::new().bandwidth(-2.0).gram(&x)).contains("at least 0"));
    assert!(message(Polynomial::new(200).gram(&array![[1e3]])).contains("rows 0 and 0 is inf"));
    assert!(message(CustomKernel::new(|_, _| f64::NAN).gram(&x)).contains("is NaN"));
    let endless = x.broadcast((1 << 40, 2)).unwrap();
    assert!(matches!(Rbf::new().gram(&endless), Err(LearnError::OutOfMemory(_))));
}
