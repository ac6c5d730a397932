//! The eigensolvers against faer's, and against spectra that are known.

use std::f64::consts::PI;

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, aview1, s};
use qkernel_runtime::simd::for_each_set;

use super::*;
use crate::testing::{everywhere, square};
use crate::views::view;

/// Kernels of every rank, and matrices that are diagonal, banded, graded or indefinite.
const ENTRIES: [fn(f64, f64) -> f64; 8] = [
    |_, _| 0.0,
    |i, j| f64::from(i == j),
    |i, j| f64::from(i % 7.0 == j % 7.0),
    |i, j| 1.0 / (i + j + 1.0),
    |i, j| 0.3f64.powf(i + j) * if i == j { 1.0 } else { 0.5 },
    |i, j| if i == j { (i - 48.0).abs() / 99.0 } else { f64::from((i - j).abs() == 1.0) / 99.0 },
    |i, j| (-(i - j).abs() / 20.0).exp(),
    |i, j| (i * j + i + j).sin(),
];

fn falling_by_faer(matrix: &Array2<f64>) -> Array1<f64> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let rising = pool.install(|| view(matrix).self_adjoint_eigenvalues(faer::Side::Lower));
    rising.unwrap().into_iter().rev().collect()
}

/// Checks the eigenvalues, the eigenvectors of `ranks`, and the coordinates of some vectors.
fn check_reduction(matrix: &Array2<f64>, values: &Array1<f64>, ranks: std::ops::Range<usize>) {
    let (size, control) = (matrix.nrows(), Control::new());
    let epsilon = 1e-13 * values[0].max(-values[size - 1]);
    let symmetric = Symmetric::new(matrix).unwrap();
    let reduction = Reduction::of(&symmetric, &control).unwrap();
    assert_abs_diff_eq!(aview1(&reduction.eigenvalues().unwrap()), values, epsilon = epsilon);

    let (all, vectors) = symmetric.eigenpairs(&|_| ranks.clone(), &control).unwrap();
    assert_abs_diff_eq!(aview1(&all), values, epsilon = epsilon);
    assert_abs_diff_eq!(vectors.t().dot(&vectors), Array2::eye(ranks.len()), epsilon = 1e-12);
    assert_abs_diff_eq!(matrix.dot(&vectors), vectors * values.slice(s![ranks]), epsilon = epsilon);

    // Seventeen vectors make two full jobs and a lone vector.
    let entry = |(i, j)| ((i * i + j) as f64).cos() / (size as f64).sqrt();
    let y = Array2::from_shape_fn((size, 17), entry);
    let a = reduction.coordinates(&y).unwrap();
    assert_abs_diff_eq!(a.t().dot(&a), y.t().dot(&y), epsilon = 1e-13);
    assert_abs_diff_eq!((&a.t() * values).dot(&a), y.t().dot(matrix).dot(&y), epsilon = epsilon);
}

#[test]
fn every_instruction_set_gives_eigenpairs_and_coordinates() {
    for size in
        [1, 2, 3, 7, 8, 9, 16, 17, 31, 32, 33, 34, 39, 49, 50, 64, 65, 66, 97, 129, 193, 301]
    {
        for entry in ENTRIES {
            let matrix = square(size, entry);
            let values = falling_by_faer(&matrix);
            for_each_set(|_| {
                check_reduction(&matrix, &values, 0..size);
                check_reduction(&matrix, &values, size / 3..size / 2);
            });
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_same() {
    // The reduction cuts the first matrix into three parts.
    for (size, entry) in [(803, ENTRIES[7]), (523, ENTRIES[6]), (523, ENTRIES[2])] {
        let matrix = square(size, entry);
        let values = falling_by_faer(&matrix);
        everywhere(|_| check_reduction(&matrix, &values, 3..size / 3));
    }
}

#[test]
fn eight_threads_each_reduce_a_part() {
    // The eigenvalues of min(i, j), for i and j from 1, are known.
    let size = 2051;
    let matrix = square(size, |i, j| i.min(j) + 1.0);
    let angle = |k| PI * (2 * k + 1) as f64 / (4 * size + 2) as f64;
    let values = Array1::from_shape_fn(size, |k| 0.25 / angle(k).sin().powi(2));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap();
    pool.install(|| check_reduction(&matrix, &values, 0..9));
}

/// The matrix with these eigenvalues along sine waves.
fn with_eigenvalues(values: &Array1<f64>) -> Array2<f64> {
    let step = PI / (values.len() + 1) as f64;
    let wave = |i, k| (2.0 * step / PI).sqrt() * f64::sin(step * ((i + 1.0) * (k + 1.0)));
    let waves = square(values.len(), wave);
    (&waves * values).dot(&waves)
}

fn assert_leading(matrix: &Array2<f64>, values: &Array1<f64>, count: usize, found: Eigenpairs) {
    let (found, vectors) = found;
    assert_abs_diff_eq!(aview1(&found), values.slice(s![..count]), epsilon = 1e-12);
    assert_abs_diff_eq!(matrix.dot(&vectors), &vectors * &aview1(&found), epsilon = 1e-12);
    assert_abs_diff_eq!(vectors.t().dot(&vectors), Array2::eye(count), epsilon = 1e-12);
}

/// Checks the leading `count` of falling `values`.
fn assert_found(values: Array1<f64>, count: usize) {
    let matrix = with_eigenvalues(&values);
    assert_leading(&matrix, &values, count, leading_eigenpairs(matrix.clone(), count).unwrap());
}

#[test]
fn no_copy_of_a_repeated_eigenvalue_is_missed() {
    for copies in [2, 5, 12] {
        let value = |k: usize| match k.saturating_sub(copies - 1) {
            rank @ 0..30 => 0.8f64.powi(rank as i32),
            _ => 1e-3 / k as f64,
        };
        assert_found(Array1::from_shape_fn(601, value), copies + 1);
    }
}

#[test]
fn falling_flat_and_short_spectra_are_found_at_any_size() {
    for size in [5, 24, 67, 208] {
        for count in [1, 4, size / 3, size / 2] {
            assert_found(Array1::from_shape_fn(size, |k| 1.0 / (k + 1) as f64), count);
            assert_found(Array1::linspace(1.0, 0.9, size), count);
            assert_found(Array1::from_shape_fn(size, |k| f64::from(k < 3)), count);
        }
    }
}

#[test]
fn lanczos_finds_the_largest_of_a_matrix_and_of_a_scatter_on_any_threads() {
    let values = Array1::from_shape_fn(803, |k| 1.0 / (k + 1) as f64);
    let (matrix, root) = (with_eigenvalues(&values), with_eigenvalues(&values.sqrt()));
    let symmetric = Symmetric::new(&matrix).unwrap();
    everywhere(|threads| {
        let found = symmetric.lanczos(5, Precision::Vectors, &Control::new());
        assert_leading(&matrix, &values, 5, found.unwrap().unwrap());
        let found = leading_eigenpairs_of_scatter(&root, 5, 200, threads);
        assert_leading(&matrix, &values, 5, found.unwrap().unwrap());
        assert_eq!(leading_eigenpairs_of_scatter(&root, 5, 6, threads), Ok(None));
    });
}
