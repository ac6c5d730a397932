//! `theory.json`: the mathematics at 120 digits.

mod curves;
mod spectra;

use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reference {
    #[serde(rename = "about")]
    _about: IgnoredAny,
    single_qubit_eigenvalues: Vec<spectra::Eigenvalues>,
    single_qubit_eigenfunctions: Vec<spectra::Eigenfunctions>,
    purity_and_largest_eigenvalue: Vec<spectra::Purity>,
    bandwidth_for_fixed_purity: Vec<spectra::Bandwidth>,
    stage_degeneracies: Vec<spectra::Degeneracy>,
    eigenvalue_classes: Vec<spectra::Class>,
    haar_spectrum: Vec<spectra::Haar>,
    approximate_dimension: Vec<spectra::Dimension>,
    replica_cases: Vec<curves::Replica>,
    staged_curves: Vec<curves::Staged>,
    held_out_error_from_sample_spectrum: Vec<curves::HeldOut>,
    rx_curves_target_exp_minus_norm2_over_n2: Vec<curves::Gaussian>,
    rx_curves_target_cos_last_coordinate: Vec<curves::Cosine>,
}

static REFERENCE: LazyLock<Reference> = LazyLock::new(|| crate::load("theory.json"));

/// The cases of a section, of which there must be some.
fn cases<T>(section: &[T]) -> &[T] {
    assert!(!section.is_empty());
    section
}

/// How close a number must be: relatively, or absolutely if it can pass through zero.
#[derive(Clone, Copy)]
struct Tolerance {
    relative: f64,
    absolute: f64,
}

const TIGHT: Tolerance = Tolerance { relative: 1e-11, absolute: 0.0 };
const THROUGH_ZERO: Tolerance = Tolerance { relative: 1e-11, absolute: 1e-13 };
const RX_CURVE: Tolerance = Tolerance { relative: 1e-5, absolute: 0.0 };

impl Tolerance {
    #[track_caller]
    fn check(self, found: f64, expected: f64, case: &impl std::fmt::Debug) {
        let Self { relative, absolute } = self;
        let close =
            approx::relative_eq!(found, expected, max_relative = relative, epsilon = absolute);
        assert!(close, "found {found:e}, expected {expected:e}, in {case:?}");
    }
}
