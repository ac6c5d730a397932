//! The closed-form spectra.

use qkernel::ndarray::aview1;
use qkernel::spectra::{
    DegeneracyTable, HaarSpectrum, RxQubit, RxSpectrum, approximate_dimension, class_multiplicity,
};
use serde::Deserialize;

use super::{REFERENCE, THROUGH_ZERO, TIGHT, cases};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Eigenvalues {
    c: f64,
    lambda1: f64,
    lambda2: f64,
    lambda3: f64,
    ln_lambda1: f64,
}

#[test]
fn single_qubit_eigenvalues() {
    for case in cases(&REFERENCE.single_qubit_eigenvalues) {
        let qubit = RxQubit::new(case.c).unwrap();
        let expected = [case.lambda1, case.lambda2, case.lambda3];
        qubit.eigenvalues().into_iter().zip(expected).for_each(|(a, b)| TIGHT.check(a, b, case));
        TIGHT.check(qubit.ln_eigenvalues()[0], case.ln_lambda1, case);
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Eigenfunctions {
    c: f64,
    x: f64,
    phi1_phi2_phi3: [f64; 3],
}

#[test]
fn single_qubit_eigenfunctions() {
    for case in cases(&REFERENCE.single_qubit_eigenfunctions) {
        let found = RxQubit::new(case.c).unwrap().eigenfunctions(case.x).unwrap();
        found
            .into_iter()
            .zip(case.phi1_phi2_phi3)
            .for_each(|(a, b)| THROUGH_ZERO.check(a, b, case));
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Purity {
    n: usize,
    c: f64,
    purity: f64,
    ln_purity: f64,
    eta_max: f64,
    ln_eta_max: f64,
}

#[test]
fn purity_and_largest_eigenvalue() {
    for case in cases(&REFERENCE.purity_and_largest_eigenvalue) {
        let spectrum = RxSpectrum::new(case.n, case.c).unwrap();
        TIGHT.check(spectrum.purity(), case.purity, case);
        TIGHT.check(spectrum.ln_purity(), case.ln_purity, case);
        TIGHT.check(spectrum.largest(), case.eta_max, case);
        TIGHT.check(spectrum.ln_largest(), case.ln_eta_max, case);
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bandwidth {
    n: usize,
    purity: f64,
    c: f64,
}

#[test]
fn bandwidth_for_fixed_purity() {
    for case in cases(&REFERENCE.bandwidth_for_fixed_purity) {
        TIGHT.check(RxSpectrum::bandwidth_for_purity(case.n, case.purity).unwrap(), case.c, case);
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Degeneracy {
    n: usize,
    k: usize,
    #[serde(rename = "N")]
    count: String,
}

#[test]
fn stage_degeneracies() {
    for case in cases(&REFERENCE.stage_degeneracies) {
        let table = DegeneracyTable::new(case.n, case.k).unwrap();
        assert_eq!(table.degeneracies()[case.k].to_string(), case.count, "{case:?}");
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Class {
    n: usize,
    c: f64,
    k1_k2_k3: [usize; 3],
    multiplicity: String,
    ln_eigenvalue: f64,
}

#[test]
fn eigenvalue_classes() {
    for case in cases(&REFERENCE.eigenvalue_classes) {
        let spectrum = RxSpectrum::new(case.n, case.c).unwrap();
        TIGHT.check(spectrum.ln_eigenvalue(case.k1_k2_k3).unwrap(), case.ln_eigenvalue, case);
        assert_eq!(class_multiplicity(case.k1_k2_k3).unwrap().to_string(), case.multiplicity);
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Haar {
    n: usize,
    top_eigenvalue: f64,
    top_multiplicity: String,
    bulk_eigenvalue: f64,
    bulk_multiplicity: String,
    purity: f64,
}

#[test]
fn haar_spectrum() {
    for case in cases(&REFERENCE.haar_spectrum) {
        let spectrum = HaarSpectrum::new(case.n).unwrap();
        let [top, bulk] = spectrum.levels();
        TIGHT.check(top.eigenvalue(), case.top_eigenvalue, case);
        TIGHT.check(bulk.eigenvalue(), case.bulk_eigenvalue, case);
        TIGHT.check(bulk.multiplicity(), case.bulk_multiplicity.parse().unwrap(), case);
        TIGHT.check(spectrum.purity(), case.purity, case);
        assert_eq!(top.multiplicity().to_string(), case.top_multiplicity);
        assert_eq!(spectrum.bulk_multiplicity().to_string(), case.bulk_multiplicity);
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dimension {
    gram_eigenvalues_descending: Vec<f64>,
    dimension: f64,
}

#[test]
fn approximate_dimensions() {
    for case in cases(&REFERENCE.approximate_dimension) {
        let found = approximate_dimension(&aview1(&case.gram_eigenvalues_descending)).unwrap();
        TIGHT.check(found, case.dimension, case);
    }
}
