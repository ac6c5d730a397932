//! Any input gives a number or a clear error: never a panic or a NaN.

use ndarray::{Array1, Array2, arr0, array};
use num_complex::Complex64;
use proptest::prelude::*;
use qkernel_runtime::testing::Successes;
use qkernel_spectra::*;

use crate::proptest_config;

fn number() -> impl Strategy<Value = f64> {
    let finite = [0.0, 1.0, -1.0, 1e-320, 1e-160, 1e160, f64::MAX, f64::MIN];
    let not_finite = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    prop_oneof![12 => 0.0..2.0, 8 => prop::sample::select(finite.to_vec()), 1 => prop::sample::select(not_finite.to_vec())]
}

fn size() -> impl Strategy<Value = usize> {
    prop_oneof![4 => 0..6usize, 1 => Just(1 << 40), 1 => Just(usize::MAX)]
}

/// Symmetric, so that most get past the first check, and semidefinite fairly often.
fn matrix(size: usize) -> impl Strategy<Value = Array2<f64>> {
    (prop::collection::vec(number(), size * size), number(), any::<bool>()).prop_map(
        move |(entries, scale, tame)| {
            Array2::from_shape_fn((size, size), |(i, j)| {
                if tame {
                    scale * 0.5f64.powi(i.abs_diff(j) as i32)
                } else {
                    entries[i.max(j) * size + i.min(j)]
                }
            })
        },
    )
}

#[test]
fn matrices() {
    let tally = Successes::new(Some(SpectraError::NotConverged));
    proptest!(proptest_config(3000), |(
        (a, b, y) in (0..4usize).prop_flat_map(|n| (matrix(n), matrix(n), prop::collection::vec(number(), n..n + 2))),
        ridge in number(),
        count in size()
    )| {
        let y = Array1::from(y);
        tally.no_nan(Spectrum::of(&a).map(|s| (s.effective_rank(), s.approximate_dimension(), s)));
        tally.no_nan(Spectrum::of(&a).and_then(|s| s.project(&y)).map(|t| (t.cumulative_power(), t)));
        tally.no_nan(Eigendecomposition::of(&a).map(|eigen| eigen.eigenvectors().clone()));
        tally.no_nan(Eigendecomposition::of(&a).and_then(|eigen| eigen.project(&y)));
        tally.no_nan(largest_eigenvalues(&a, count));
        tally.no_nan(Concentration::of(&a));
        tally.no_nan(centred_alignment(&a, &b));
        tally.no_nan(target_alignment(&a, &y));
        tally.no_nan(geometric_difference(&a, &b, ridge));
        tally.no_nan(model_complexity(&a, &y, ridge));
        tally.no_nan(normalise(&a));
        tally.no_nan(Repair::clip().unit_diagonal().apply(&a).map(Repaired::into_gram));
        tally.no_nan(GeometricDifference::of(&a, &b).map(|g| (g.labels().clone(), g.classes(), g)));
        tally.no_nan(ModelComplexity::at(&a, &y, ridge).map(|s| s.error_bound()));
        tally.no_nan(Repair::denoise().undo_depolarising(2).apply(&a).and_then(|r| r.block(&b)));
        tally.no_nan(Repair::shift().apply(&a).map(Repaired::into_gram));
        tally.no_nan(effective_rank(&y));
        tally.no_nan(approximate_dimension(&y));
        tally.no_nan(Target::sampled(&a.diag(), &y));
        tally.no_nan(covariance_spectrum(&a.mapv(Complex64::from)));
    });
    tally.require(20, 30);
}

#[test]
fn closed_forms() {
    let tally = Successes::new(Some(SpectraError::NotConverged));
    proptest!(proptest_config(3000), |(qubits in size(), stage in size(), bandwidth in number(), x in number(), binary in any::<bool>())| {
        tally.no_nan(RxQubit::new(bandwidth).and_then(|qubit| Ok((qubit.eigenfunctions(x)?, qubit.ln_eigenvalues()))));
        tally.no_nan(RxSpectrum::bandwidth_for_purity(qubits, x));
        tally.no_nan(DegeneracyTable::new(qubits, stage).map(|table| table.to_string()));
        tally.no_nan(class_multiplicity([qubits, stage, 1]));
        tally.no_nan(HaarSpectrum::new(qubits).and_then(|haar| haar.project(x, bandwidth)));
        tally.no_nan(Target::new([(Level::new(x, bandwidth), 1.0), (Level::from_logarithms(x, bandwidth), 1.0)], 0.0));
        let new = if binary { RxSpectrum::on_binary_inputs } else { RxSpectrum::new };
        if let Ok(spectrum) = new(qubits, bandwidth) {
            tally.no_nan(Ok((spectrum.to_string(), spectrum.purity(), spectrum.smallest_kernel_value())));
            tally.no_nan(spectrum.levels());
            tally.no_nan(spectrum.limiting_stage_trace(stage));
            tally.no_nan(spectrum.ln_eigenvalue([stage, 1, 0]));
            tally.no_nan(spectrum.project(|qubit, t| x * (qubit as f64 + t)).map(|t| t.cumulative_power()));
        }
    });
    tally.require(11, 30);
}

#[test]
fn errors_say_what_and_where() {
    let message = |gram: Array2<f64>| Spectrum::of(&gram).unwrap_err().to_string();
    assert_eq!(message(Array2::ones((2, 3))), "a Gram matrix must be square, but this one is 2×3");
    assert_eq!(message(Array2::ones((0, 0))), "the matrix must not be empty");
    for value in [f64::NAN, f64::INFINITY, 0.5] {
        let mut gram = Array2::eye(70);
        gram[[69, 33]] = value;
        let verb = if value.is_finite() { "holds" } else { "of the matrix is" };
        assert!(message(gram).contains(&format!("row 69, column 33 {verb} {value}")));
    }
    let error = Spectrum::of(&Array2::eye(3)).unwrap().project(&array![1.0, 2.0]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "expected 3 target values, one for each row of the matrix, but found 2"
    );
}

#[test]
fn huge_requests_are_refused_before_allocating() {
    let refused = |error| assert!(matches!(error, SpectraError::OutOfMemory(_)), "{error}");
    refused(Spectrum::of(&arr0(1.0).broadcast((1 << 24, 1 << 24)).unwrap()).unwrap_err());
    refused(effective_rank(&arr0(1.0).broadcast(1 << 50).unwrap()).unwrap_err());
    refused(covariance_spectrum(&Array2::from_elem((1, 1 << 20), Complex64::ONE)).unwrap_err());
    refused(RxSpectrum::new(10_000_000, 0.1).unwrap().levels().unwrap_err());
    refused(DegeneracyTable::new(10, usize::MAX).unwrap_err());
}
