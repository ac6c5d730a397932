//! The row-wise curve of a sample that is large enough to be shared among threads.

use approx::assert_relative_eq;
use ndarray::{Array1, Array2};
use qkernel_runtime::testing::for_each_thread_count;
use qkernel_spectra::{Eigendecomposition, Spectrum};
use qkernel_theory::LearningCurve;

#[test]
fn any_number_of_threads_gives_leave_one_out_and_the_same_curve() {
    let (rows, ridge) = (1003, 0.01);
    let x = Array1::from_shape_fn(rows, |i| (i as f64).powf(1.2) / 100.0);
    let gram = Array2::from_shape_fn((rows, rows), |(i, j)| (-(x[i] - x[j]).abs()).exp());
    let y = x.sin();

    // A fit without row i misses it by (Ay)ᵢ/Aᵢᵢ, where A = (K + λI)⁻¹.
    let eigen = Eigendecomposition::of(&gram).unwrap();
    let vectors = eigen.eigenvectors();
    let inverse = (vectors / &(eigen.eigenvalues() + ridge)).dot(&vectors.t());
    let left_out = (inverse.dot(&y) / inverse.diag()).pow2().mean().unwrap();

    let errors = for_each_thread_count(|| {
        let target = Spectrum::of(&gram).unwrap().project(&y).unwrap();
        LearningCurve::new(&target).ridge(ridge).at(&[100, 600, rows - 1]).unwrap().test_errors()
    });
    for found in &errors {
        assert_relative_eq!(found[2], left_out, max_relative = 1e-8);
        assert_relative_eq!(*found, errors[0], max_relative = 1e-8);
    }
}
