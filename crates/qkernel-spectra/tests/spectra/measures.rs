//! Measures and repair, against their definitions.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2, Axis, array};
use qkernel_spectra::*;

use crate::{labels, random, rx_gram, with_eigenvalues};

pub fn function_of(matrix: &Array2<f64>, function: impl Fn(f64) -> f64) -> Array2<f64> {
    let eigen = Eigendecomposition::of(matrix).unwrap();
    (eigen.eigenvectors() * eigen.eigenvalues().mapv(|value| function(value.max(0.0))))
        .dot(&eigen.eigenvectors().t())
}

fn smallest_eigenvalue(matrix: &Array2<f64>) -> f64 {
    Eigendecomposition::of(matrix).unwrap().eigenvalues()[matrix.nrows() - 1]
}

#[test]
fn huangs_measures_match_their_definitions() {
    let (full, other, low_rank) = (rx_gram(90, 8, 0.5), rx_gram(90, 9, 0.9), rx_gram(90, 2, 0.5));
    let y = labels(90, 4);
    for (classical, quantum, ridge) in [
        (&full, &other, 0.0),
        (&full, &low_rank, 0.0),
        (&full, &other, 0.1),
        (&low_rank, &other, 1e-2),
    ] {
        let middle = function_of(classical, |t| t / (t + ridge).powi(2));
        let root = function_of(quantum, f64::sqrt);
        let expected =
            Eigendecomposition::of(&root.dot(&middle).dot(&root)).unwrap().eigenvalues()[0].sqrt();
        // Both matrices are scaled to a mean diagonal of 1 first.
        let found = geometric_difference(&(classical * 3.0), &(quantum * 0.1), ridge).unwrap();
        assert_relative_eq!(found, expected, max_relative = 1e-9);
        let complexity = model_complexity(classical, &y, ridge).unwrap();
        assert_relative_eq!(complexity, y.dot(&middle.dot(&y)), max_relative = 1e-9);
    }
    assert_relative_eq!(
        geometric_difference(&full, &full, 0.0).unwrap(),
        1.0,
        max_relative = 1e-12
    );
    assert_eq!(
        geometric_difference(&low_rank, &full, 0.0),
        Err(SpectraError::Singular { ridge: 0.0 })
    );
}

#[test]
fn huangs_measures_refuse_indefinite_matrices_at_any_ridge() {
    let (good, bad) = (Array2::eye(2), array![[1.0, 1.4], [1.4, 1.0]]);
    for ridge in [0.0, 1.0] {
        for result in
            [geometric_difference(&good, &bad, ridge), geometric_difference(&bad, &good, ridge)]
        {
            assert!(matches!(result, Err(SpectraError::NotSemidefinite { .. })), "{result:?}");
        }
    }
}

#[test]
fn alignments_match_their_definition() {
    let (first, second, y) = (rx_gram(77, 4, 0.3), rx_gram(77, 4, 0.9), labels(77, 0) + 5.0);
    let centring = Array2::eye(77) - 1.0 / 77.0;
    let cosine = |a: &Array2<f64>, b: &Array2<f64>| {
        let [a, b] = [a, b].map(|matrix| centring.dot(matrix).dot(&centring));
        (&a * &b).sum() / (a.pow2().sum() * b.pow2().sum()).sqrt()
    };
    let outer = &y * &y.view().insert_axis(Axis(1));
    assert_abs_diff_eq!(
        centred_alignment(&first, &second).unwrap(),
        cosine(&first, &second),
        epsilon = 1e-13
    );
    assert_abs_diff_eq!(
        target_alignment(&first, &y).unwrap(),
        cosine(&first, &outer),
        epsilon = 1e-13
    );
    assert_eq!(centred_alignment(&first, &Array2::from_elem((77, 77), 0.3)), Ok(0.0));
    assert_eq!(target_alignment(&first, &Array1::from_elem(77, 0.3)), Ok(0.0));
}

#[test]
fn concentration_keeps_a_tiny_variance_and_bounds_the_largest_eigenvalue() {
    for bandwidth in [1e-5, 0.3, 1.0] {
        let gram = rx_gram(101, 10, bandwidth);
        let off_diagonal: Array1<f64> =
            gram.indexed_iter().filter(|((i, j), _)| i != j).map(|(_, &k)| k).collect();
        let (found, mean) = (Concentration::of(&gram).unwrap(), off_diagonal.mean().unwrap());
        let variance = (off_diagonal - mean).pow2().mean().unwrap();
        assert_relative_eq!(found.off_diagonal_mean, mean, max_relative = 1e-13);
        assert_relative_eq!(
            found.off_diagonal_variance,
            variance,
            max_relative = 1e-6,
            epsilon = 0.0
        );
        assert_relative_eq!(found.purity, gram.mean().unwrap(), max_relative = 1e-13);
        let ((low, high), largest) =
            (found.largest_eigenvalue_bounds, Spectrum::of(&gram).unwrap().largest());
        assert!(low <= largest + 1e-14 && largest <= high + 1e-14 && high <= found.purity.sqrt());
    }
}

#[test]
fn dimensions_count_equal_eigenvalues() {
    let spectrum = Spectrum::of(&with_eigenvalues(&array![2.0, 2.0, 2.0, 0.0, 0.0])).unwrap();
    assert_relative_eq!(spectrum.effective_rank(), 3.0, max_relative = 1e-12);
    assert_relative_eq!(
        Spectrum::of(&Array2::eye(9)).unwrap().approximate_dimension(),
        9.0,
        max_relative = 1e-12
    );
    assert_relative_eq!(
        effective_rank(&array![1.0, 2.0, 1.0]).unwrap(),
        8f64.sqrt(),
        max_relative = 1e-12
    );
    assert_eq!(
        (effective_rank(&array![0.0]), approximate_dimension(&array![0.0])),
        (Ok(0.0), Ok(0.0))
    );
}

#[test]
fn repair_gives_a_symmetric_semidefinite_matrix_and_says_what_it_did() {
    let noise = random(150, 150, 7) * 0.02;
    for gram in [
        array![[1.0, 1.0, 0.0], [1.0, 1.0, 1.0], [0.0, 1.0, 1.0]],
        rx_gram(150, 3, 0.5) + &noise + noise.t(),
    ] {
        let values = Eigendecomposition::of(&gram).unwrap().eigenvalues().clone();
        let mass = -values.iter().filter(|&&value| value < 0.0).sum::<f64>();
        for (method, name) in [(Repair::clip(), "clipping"), (Repair::shift(), "shifting")] {
            let (plain, unit) =
                (method.apply(&gram).unwrap(), method.unit_diagonal().apply(&gram).unwrap());
            for repaired in [&plain, &unit] {
                assert_eq!(repaired.gram(), repaired.gram().t());
                assert_abs_diff_eq!(smallest_eigenvalue(repaired.gram()), 0.0, epsilon = 1e-12);
                assert_relative_eq!(repaired.removed_mass(), mass, max_relative = 1e-12);
                assert!(repaired.to_string().contains(name));
            }
            assert!(unit.gram().diag().iter().all(|&entry| entry == 1.0));
        }
        let clipped = Repair::clip().apply(&gram).unwrap().into_gram();
        assert_abs_diff_eq!(clipped, function_of(&gram, |value| value), epsilon = 1e-12);
    }
}

#[test]
fn repair_leaves_an_exact_matrix_alone() {
    for method in [Repair::clip(), Repair::shift(), Repair::clip().unit_diagonal()] {
        let repaired = method.apply(&Array2::ones((4, 4))).unwrap();
        assert_eq!((repaired.gram(), repaired.removed_mass()), (&Array2::ones((4, 4)), 0.0));
    }
}

#[test]
fn the_geometric_difference_without_a_ridge_is_the_limit_of_small_ones() {
    let classical = rx_gram(203, 3, 0.5) + Array2::<f64>::eye(203);
    // One of full rank, whose root is triangular, and one whose root is not.
    for quantum in [rx_gram(203, 12, 1.0), rx_gram(203, 2, 0.7)] {
        let [none, tiny] =
            [0.0, 1e-13].map(|ridge| geometric_difference(&classical, &quantum, ridge).unwrap());
        assert_relative_eq!(none, tiny, max_relative = 1e-10);
    }
}

#[test]
fn a_nearly_symmetric_matrix_comes_out_exactly_symmetric() {
    let gram = rx_gram(141, 3, 0.5) * 4.0 + random(141, 141, 3) * 1e-9;
    let [clipped, shifted] = [Repair::clip(), Repair::shift()].map(|way| way.apply(&gram).unwrap());
    for result in [normalise(&gram).unwrap() * 4.0, clipped.into_gram(), shifted.into_gram()] {
        assert_eq!(result, result.t());
        assert_abs_diff_eq!(result, gram, epsilon = 1e-7);
    }
}

#[test]
fn entries_that_were_measured_both_ways_are_averaged() {
    let gram = array![[1.0, 0.41], [0.39, 1.0]];
    let message = Eigendecomposition::of(&gram).unwrap_err().to_string();
    assert!(message.contains("`Repair::symmetrise()`"), "{message}");
    for method in [Repair::symmetrise(), Repair::denoise(), Repair::clip(), Repair::shift()] {
        let repaired = method.apply(&gram).unwrap();
        assert_abs_diff_eq!(*repaired.gram(), array![[1.0, 0.4], [0.4, 1.0]], epsilon = 1e-15);
        assert_abs_diff_eq!(repaired.asymmetry(), 0.02, epsilon = 1e-15);
        assert!(repaired.to_string().contains("mirrored entries differed"), "{repaired}");
    }
}

#[test]
fn denoising_keeps_what_stands_above_the_noise_and_blocks_follow() {
    let gram = with_eigenvalues(&array![5.0, 2.0, 0.31, 0.29, 0.0, -0.1, -0.3]);
    let repaired = Repair::denoise().apply(&gram).unwrap();
    let expected = with_eigenvalues(&array![5.0, 2.0, 0.31, 0.0, 0.0, 0.0, 0.0]);
    assert_abs_diff_eq!(*repaired.gram(), expected, epsilon = 1e-13);
    assert!(repaired.to_string().contains("3 eigenvalues stand above the noise of 0.3"));
    for method in [Repair::denoise(), Repair::clip(), Repair::symmetrise()] {
        let repaired = method.apply(&gram).unwrap();
        assert_abs_diff_eq!(repaired.block(&gram).unwrap(), *repaired.gram(), epsilon = 1e-13);
        assert!(
            repaired.block(&random(7, 3, 1)).unwrap_err().to_string().contains("test-by-train")
        );
    }
    let scaled = Repair::denoise().unit_diagonal().apply(&(Array2::eye(2) * 4.0)).unwrap();
    assert_eq!(scaled.block(&array![[2.0, 1.0]]).unwrap(), array![[0.5, 0.25]]);
    let all_noise = Repair::denoise().apply(&array![[0.0, 1.0], [1.0, -0.1]]).unwrap_err();
    assert!(all_noise.to_string().contains("above the noise"), "{all_noise}");
}

#[test]
fn depolarising_is_undone_as_pennylane_does() {
    // From `mitigate_depolarizing_noise(gram, 2, "average")`.
    let gram = array![[0.8, 0.5, 0.3], [0.5, 0.7, 0.4], [0.3, 0.4, 0.9]];
    let expected = array![1.0, 0.590_909_090_909_090_9, 0.318_181_818_181_818_2];
    let repair = Repair::symmetrise().undo_depolarising(2);
    assert_abs_diff_eq!(repair.apply(&gram).unwrap().gram().row(0), expected, epsilon = 1e-14);
    assert!(repair.apply(&(gram * 2.0)).unwrap_err().to_string().contains("mean of the diagonal"));
}
