//! The three eigensolvers: by reduction, by Lanczos, and with eigenvectors.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2, Axis, array, s};
use proptest::prelude::*;
use qkernel_runtime::{Control, Stopped};
use qkernel_spectra::{
    Eigendecomposition, Repair, Solver, SpectraError, Spectrum, largest_eigenvalues,
};

use crate::{labels, proptest_config, random, rx_gram, sine_basis, with_eigenvalues};

/// Checks the solvers against each other, and the weights by yᵀKᵖy, which needs no eigenvectors.
fn check_all(gram: &Array2<f64>) {
    let size = gram.nrows();
    let (spectrum, eigen) = (Spectrum::of(gram).unwrap(), Eigendecomposition::of(gram).unwrap());
    let (values, vectors) = (eigen.eigenvalues() / size as f64, eigen.eigenvectors());
    let epsilon = 1e-13 * values[0];
    assert_abs_diff_eq!(spectrum.eigenvalues(), &values, epsilon = epsilon);
    assert_abs_diff_eq!(vectors.t().dot(vectors), Array2::eye(size), epsilon = 1e-12);
    assert_abs_diff_eq!(gram.dot(vectors) / size as f64, vectors * &values, epsilon = epsilon);
    for count in [1, 3.min(size)] {
        let found = largest_eigenvalues(gram, count).unwrap();
        assert_abs_diff_eq!(found, values.slice(s![..count]), epsilon = 1e-10 * values[0]);
    }
    let y = labels(size, 2);
    for target in [spectrum.project(&y).unwrap(), eigen.project(&y).unwrap()] {
        let (mut image, mut powers) = (y.clone(), target.powers().clone());
        for _ in 0..4 {
            assert_abs_diff_eq!(powers.sum(), y.dot(&image) / size as f64, epsilon = 1e-12);
            let scale = values[0].max(1e-300);
            image = gram.dot(&image) / size as f64 / scale;
            powers = powers * target.eigenvalues() / scale;
        }
    }
}

#[test]
fn known_eigenvalues_and_weights_are_found_at_awkward_sizes() {
    for size in [1, 2, 3, 31, 32, 33, 34, 63, 64, 65, 66, 95, 97, 129, 193, 523] {
        let values = Array1::from_shape_fn(size, |i| (size - i) as f64);
        let spectrum = Spectrum::of(&with_eigenvalues(&values)).unwrap();
        assert_abs_diff_eq!(spectrum.eigenvalues(), &(values / size as f64), epsilon = 1e-13);
        for columns in [1, 11] {
            let y = random(size, columns, 3);
            let expected = sine_basis(size).t().dot(&y) / (size as f64).sqrt();
            let found = spectrum.weights(&y).unwrap();
            let signs = (&found * &expected).sum_axis(Axis(1)).signum().insert_axis(Axis(1));
            assert_abs_diff_eq!(found * signs, expected, epsilon = 1e-11);
        }
    }
}

#[test]
fn kernels_from_constant_to_identity() {
    for (features, bandwidth) in
        [(3, 0.0), (3, 1e-6), (2, 0.5), (20, 0.01), (20, 0.2), (12, 1.0), (60, 1.0), (400, 1.0)]
    {
        check_all(&rx_gram(270, features, bandwidth));
    }
}

#[test]
fn structured_matrices() {
    let of =
        |entry: fn(usize, usize) -> f64| Array2::from_shape_fn((301, 301), |(i, j)| entry(i, j));
    check_all(&of(|_, _| 0.0));
    check_all(&of(|i, j| f64::from(i == j)));
    check_all(&of(|i, j| f64::from(i % 7 == j % 7)));
    check_all(&of(|i, j| f64::from(i / 43 == j / 43)));
    check_all(&of(|i, j| 1.0 / (i + j + 1) as f64));
    check_all(&of(|i, j| 0.3f64.powi((i + j) as i32) * if i == j { 1.0 } else { 0.5 }));
    check_all(&of(|i, j| 0.8f64.powi((600 - i - j) as i32) * if i == j { 1.0 } else { 0.5 }));
    // Wilkinson's matrix, whose eigenvalues come in very close pairs.
    check_all(&of(|i, j| {
        if i == j { i.abs_diff(150) as f64 + 2.0 } else { f64::from(i.abs_diff(j) == 1) }
    }));
    check_all(&of(|i, j| if i == j { 2.0 } else { -f64::from(i.abs_diff(j) == 1) }));
}

#[test]
fn repeated_largest_eigenvalues_are_repeated() {
    let values = Array1::from_shape_fn(700, |i| if i < 3 { 2.0 } else { 3.0 / (i * i) as f64 });
    let found = largest_eigenvalues(&with_eigenvalues(&values), 4).unwrap();
    assert_abs_diff_eq!(found * 700.0, array![2.0, 2.0, 2.0, 1.0 / 3.0], epsilon = 1e-12);
}

#[test]
fn copies_and_near_copies_are_found_wherever_they_stand() {
    for (first, copies, spread) in
        [(0, 2, 0.0), (1, 5, 0.0), (4, 3, 1e-8), (2, 4, 1e-5), (7, 9, 1e-12), (0, 19, 0.0)]
    {
        let values = Array1::from_shape_fn(523, |i| {
            let among_copies = i.clamp(first, first + copies - 1) - first;
            (1.0 - spread * among_copies as f64) / (1 + i - among_copies) as f64
        });
        let gram = with_eigenvalues(&values);
        for count in [10, 20] {
            let found = largest_eigenvalues(&gram, count).unwrap() * 523.0;
            assert_abs_diff_eq!(found, values.slice(s![..count]), epsilon = 1e-11);
        }
    }
}

#[test]
fn asymmetry_that_counts_as_rounding_moves_the_largest_eigenvalues_no_further() {
    let gram = rx_gram(400, 12, 0.5);
    let expected = Spectrum::of(&gram).unwrap().eigenvalues().slice(s![..6]).to_owned();
    let found = largest_eigenvalues(&(gram + random(400, 400, 7) * 4e-8), 6).unwrap();
    assert_abs_diff_eq!(found, expected, epsilon = 1e-9);
}

#[test]
fn scale_and_memory_order_do_not_matter() {
    let gram = rx_gram(150, 6, 0.3);
    let expected = Spectrum::of(&gram).unwrap().eigenvalues().clone();
    for scale in [1e-290, 1e300] {
        let scaled = &gram * scale;
        assert_abs_diff_eq!(
            Spectrum::of(&scaled).unwrap().eigenvalues() / scale,
            expected,
            epsilon = 1e-14
        );
        assert_relative_eq!(
            largest_eigenvalues(&scaled, 1).unwrap()[0] / scale,
            expected[0],
            max_relative = 1e-13
        );
    }
    let spread = Array2::from_shape_fn((300, 300), |(i, j)| gram[[i / 2, j / 2]]);
    for view in [gram.t(), gram.slice(s![..;-1, ..;-1]), spread.slice(s![..;2, ..;2])] {
        assert_abs_diff_eq!(Spectrum::of(&view).unwrap().eigenvalues(), &expected, epsilon = 1e-14);
    }
}

#[test]
fn rounding_is_zero_and_a_negative_eigenvalue_is_reported() {
    let spectrum = Spectrum::of(&array![[1.0, 0.0], [0.0, -1e-17]]).unwrap();
    assert_eq!(spectrum.eigenvalues(), array![0.5, 0.0]);
    let error = Spectrum::of(&array![[1.0, 0.0], [0.0, -0.4]]).unwrap_err();
    assert_eq!(error, SpectraError::NotSemidefinite { eigenvalue: -0.4 });
    let single_precision = rx_gram(200, 2, 0.5).mapv(|entry| f64::from(entry as f32));
    assert!(Spectrum::of(&single_precision).is_ok());
}

#[test]
fn the_powers_of_several_columns_add() {
    let (spectrum, y) = (Spectrum::of(&rx_gram(40, 8, 0.5)).unwrap(), random(40, 2, 5));
    let [first, second] = [0, 1].map(|column| spectrum.project(&y.column(column)).unwrap());
    let both = spectrum.project_columns(&y).unwrap();
    assert_abs_diff_eq!(both.powers(), &(first.powers() + second.powers()), epsilon = 1e-14);
    assert_eq!(both.cumulative_power()[39], 1.0);
}

#[cfg(feature = "lapack")]
#[test]
fn lapack_agrees() {
    for size in [1, 2, 67, 300] {
        let (gram, y) = (rx_gram(size, 10, 0.4), labels(size, 0));
        let lapack = Eigendecomposition::with_lapack(&gram).unwrap();
        let ours = Eigendecomposition::of(&gram).unwrap();
        assert_abs_diff_eq!(ours.eigenvalues(), lapack.eigenvalues(), epsilon = 1e-12);
        assert_abs_diff_eq!(
            ours.eigenvectors().t().dot(lapack.eigenvectors()).abs(),
            Array2::eye(size),
            epsilon = 1e-8
        );
        let (ours, lapack) =
            (Spectrum::of(&gram).unwrap().project(&y).unwrap(), lapack.project(&y).unwrap());
        assert_abs_diff_eq!(ours.eigenvalues(), lapack.eigenvalues(), epsilon = 1e-14);
        assert_abs_diff_eq!(ours.powers(), lapack.powers(), epsilon = 1e-10);
    }
}

proptest! {
    #![proptest_config(proptest_config(120))]

    #[test]
    fn graded_and_clustered_spectra(exponents in prop::collection::vec(0..18, 1..180), seed: u64) {
        let values: Array1<f64> = exponents.iter().map(|&exponent| 0.1f64.powi(exponent)).collect();
        check_all(&with_eigenvalues(&values));
        let features = random(values.len(), 1 + seed as usize % 50, seed) * values.sqrt().insert_axis(Axis(1));
        check_all(&features.dot(&features.t()));
    }
}

#[test]
fn long_calls_can_be_cancelled_halfway() {
    let (gram, y) = (rx_gram(400, 12, 0.5), labels(400, 0));
    let states = Array2::from_elem((3000, 4), num_complex::Complex64::from(0.5));
    type Call<'a> = &'a dyn Fn(&Solver) -> Option<SpectraError>;
    let calls: [Call; 8] = [
        &|solver| solver.spectrum(&gram).err(),
        &|solver| solver.eigendecomposition(&gram).err(),
        &|solver| solver.largest_eigenvalues(&gram, 200).err(),
        &|solver| solver.repair(&gram, Repair::clip()).err(),
        &|solver| solver.repair(&gram, Repair::shift()).err(),
        &|solver| solver.geometric_difference(&gram, &gram, 0.1).err(),
        &|solver| solver.model_complexity(&gram, &y, 0.1).err(),
        &|solver| solver.covariance_spectrum(&states).err(),
    ];
    for call in calls {
        let button = Control::new();
        let control = button.clone().on_progress(move |progress| {
            if (0.3..1.0).contains(&progress.fraction) {
                button.cancel()
            }
        });
        let solver = Solver::new().control(&control);
        assert_eq!(call(&solver), Some(Stopped::Cancelled.into()));
        assert_eq!(solver.largest_eigenvalues(&gram, 1), Err(Stopped::Cancelled.into()));
    }
}
