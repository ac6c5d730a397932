//! Model files.

use std::path::Path;

use approx::assert_abs_diff_eq;
use qkernel::data::Preprocessing;
use qkernel::learn::*;
use qkernel::ndarray::{Array2, array};
use qkernel::sim::{Angle, Circuit, Entanglement, FeatureMap, ProjectedKernel};

use crate::{fixture, uniform};

fn raw_rows(rows: usize, seed: u64) -> Array2<f64> {
    uniform(rows, 3, seed) * array![1.0, 50.0, 0.01] + 3.0
}

/// Models with a scaler, PCA and a feature map.
fn fitted() -> (SvmModel, RidgeModel) {
    let x = raw_rows(24, 1);
    let y =
        x.column(0).mapv(|value| ["low", "mid \"é\"\n", "high"][((value - 2.0) * 1.5) as usize]);
    let steps = Preprocessing::new().standardise().pca(2);
    let svm =
        Svm::new().tolerance(1e-10).tune(&FeatureMap::iqp(2)).preprocessing(steps.clone()).folds(2);
    let ridge = Ridge::new().tune(&FeatureMap::evo(2)).preprocessing(steps).folds(2);
    let svm = svm.bandwidths(&[0.3]).cs(&[10.0]).fit(&x, y).unwrap();
    let ridge = ridge.bandwidths(&[0.3]).ridges(&[0.01]).fit(&x, &x.column(1)).unwrap();
    (svm.into_model(), ridge.into_model())
}

/// The fixtures are what `fitted` gave when the format was new. They must never be written again.
#[test]
fn files_of_version_1_from_another_process_give_the_same_answers() {
    let ((svm, ridge), x) = (fitted(), raw_rows(10, 2));
    let loaded = SvmModel::load(fixture("svm-v1.jsonl")).unwrap();
    assert_abs_diff_eq!(loaded.decisions(&x).unwrap(), svm.decisions(&x).unwrap(), epsilon = 1e-6);
    assert_eq!(loaded.predict(&x).unwrap(), svm.predict(&x).unwrap());
    let loaded = RidgeModel::load(fixture("ridge-v1.jsonl")).unwrap();
    assert_abs_diff_eq!(loaded.predict(&x).unwrap(), ridge.predict(&x).unwrap(), epsilon = 1e-6);
}

#[test]
fn parameters_and_the_all_pairs_gate_need_version_2() {
    let (x, u) = (uniform(6, 2, 5), Angle::feature);
    let mut circuit = Circuit::new(2);
    circuit.h(0).ry(1, Angle::parameter(0) * u(1)).rzz_all_pairs(&[0, 1], [u(0), 0.5.into()], 2.0);
    let fit = |map: &FeatureMap| Ridge::new().fit(map, &x, &x.column(0)).unwrap();
    let model = fit(&FeatureMap::from_circuit(2, circuit).parameters(&[0.7]));
    let loaded = RidgeModel::load(fixture("ridge-v2.jsonl")).unwrap();
    assert_abs_diff_eq!(loaded.predict(&x).unwrap(), model.predict(&x).unwrap(), epsilon = 1e-9);

    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    for (model, version) in
        [(model, r#""version":2"#), (fit(&FeatureMap::iqp(2)), r#""version":1"#)]
    {
        model.save(&path).unwrap();
        assert!(std::fs::read_to_string(&path).unwrap().contains(version));
    }
}

#[test]
fn whatever_the_first_release_could_not_read_is_version_2() {
    let (x, u, path) = (uniform(6, 2, 5), Angle::feature, tempfile::NamedTempFile::new().unwrap());
    let projected = ProjectedKernel::new(FeatureMap::rx(2));
    let gates =
        ["tdg a", "sxdg a", "cy a, b", "ch a, b", "crx(1) a, b", "cry(1) a, b", "crz(1) a, b"];
    let imported =
        gates.map(|gate| Circuit::from_qasm(&format!("qubit a; qubit b; {gate};")).unwrap());
    let functions =
        [u(0).tan(), u(0).exp(), (u(0) + 2.0).ln(), (u(0) + 2.0).sqrt(), u(0).abs(), u(0).pow(2.0)];
    let circuits =
        imported.into_iter().chain(functions.map(|angle| Circuit::new(1).rx(0, angle).clone()));
    let patterns = [Entanglement::ReverseLinear, Entanglement::Pairwise, Entanglement::Sca];
    let maps = (circuits.map(|circuit| FeatureMap::from_circuit(2, circuit)))
        .chain(patterns.map(|pattern| FeatureMap::qiskit_zz(2).entanglement(pattern)))
        .chain([FeatureMap::qiskit_zz(2).pairs(&[[1, 0]]), FeatureMap::amplitude(2)]);
    for kernel in maps.map(AnyKernel::Quantum).chain([
        AnyKernel::Projected(projected.clone().observables(["Z"])),
        AnyKernel::Outer(OuterKernel::new(projected, &Linear)),
        AnyKernel::Matern(Matern::new(1.5)),
    ]) {
        let model = Ridge::new().fit(&kernel, &x, &x.column(0)).unwrap();
        model.save(&path).unwrap();
        assert!(std::fs::read_to_string(&path).unwrap().contains(r#""version":2"#), "{kernel}");
        assert_eq!(
            RidgeModel::load(&path).unwrap().predict(&x).unwrap(),
            model.predict(&x).unwrap()
        );
    }
}

#[test]
fn a_stored_outer_kernel_of_an_imported_map_gives_the_same_answers() {
    let program = "input float x0; input float x1; input float t; qubit a; qubit b; h a; \
        cry(t*x0**2) a, b; crz(exp(x1)) b, a; sxdg a;";
    let map = FeatureMap::from_qasm(program).unwrap().parameters(&[0.8]);
    let kernel =
        OuterKernel::new(ProjectedKernel::new(map).observables(["X", "Z0 Y1"]), &Matern::new(1.5));
    let (x, steps) =
        (uniform(6, 2, 7), Preprocessing::new().range_clipped(-1.0, 1.0).weigh(&[1.0, 0.5]));
    let tuner = Ridge::new().tune(&kernel).preprocessing(steps).bandwidths(&[0.5]).gammas(&[2.0]);
    let model = tuner.ridges(&[0.01]).folds(2).fit(&x, &x.column(0)).unwrap();
    let (loaded, far) = (RidgeModel::load(fixture("ridge-outer-v2.jsonl")).unwrap(), 2.0 * x);
    assert_abs_diff_eq!(
        loaded.predict(&far).unwrap(),
        model.predict(&far).unwrap(),
        epsilon = 1e-9
    );
}

#[test]
fn a_model_fills_gaps_from_its_training_rows_after_it_is_loaded() {
    let mut x = raw_rows(12, 6);
    let y = x.column(1).to_owned();
    (x[[0, 0]], x[[5, 2]]) = (f64::NAN, f64::NAN);
    let tuner = Ridge::new().tune(&FeatureMap::rx(3)).fill_missing().bandwidths(&[0.01]);
    let model = tuner.ridges(&[0.01]).fit(&x, &y).unwrap();
    let loaded = RidgeModel::load(fixture("ridge-fill-v2.jsonl")).unwrap();
    assert_abs_diff_eq!(loaded.predict(&x).unwrap(), model.predict(&x).unwrap(), epsilon = 1e-9);

    let mean = x.column(0).iter().skip(1).sum::<f64>() / 11.0;
    let predicted = loaded.predict(&array![[f64::NAN, 9.0, 3.0], [mean, 9.0, 3.0]]).unwrap();
    assert_abs_diff_eq!(predicted[0], predicted[1], epsilon = 1e-9);

    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    model.save(&path).unwrap();
    assert!(std::fs::read_to_string(&path).unwrap().contains(r#""version":2"#));
}

#[test]
fn a_circuit_stored_by_the_first_release_is_read_and_written_alike() {
    let text = concat!(
        r#"{"qubits":2,"gates":[{"kind":"h","qubits":[1,1],"angle":0.0},"#,
        r#"{"kind":"rzz","qubits":[0,1],"angle":0.0},{"kind":"p","qubits":[0,0],"angle":0.5}],"#,
        r#""formulas":[[1,[{"number":2.0},{"feature":0},"sin","mul"]]]}"#
    );
    let mut circuit = Circuit::new(2);
    circuit.h(1).rzz(0, 1, 2.0 * Angle::feature(0).sin()).p(0, 0.5);
    assert_eq!(serde_json::from_str::<Circuit>(text).unwrap(), circuit);
    assert_eq!(serde_json::to_string(&circuit).unwrap(), text);
}

#[test]
fn every_kernel_that_is_plain_data_comes_back_to_the_last_bit() {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let x = Rbf::new().gram(&uniform(4, 2, 3)).unwrap();
    let classical = [
        AnyKernel::Rbf(Rbf::new()),
        AnyKernel::Polynomial(Polynomial::new(2)),
        AnyKernel::Linear,
        AnyKernel::Precomputed,
    ];
    for kernel in classical.into_iter().chain(crate::quantum::kernels(4)) {
        let svm = Svm::new().fit(&kernel, &x, [2, 5, 9, 2]).unwrap();
        svm.save(&path).unwrap();
        assert_eq!(
            SvmModel::load(&path).unwrap().decisions(&x).unwrap(),
            svm.decisions(&x).unwrap()
        );
        let ridge = Ridge::new().fit(&kernel, &x, &x.column(0)).unwrap();
        ridge.save(&path).unwrap();
        assert_eq!(
            RidgeModel::load(&path).unwrap().predict(&x).unwrap(),
            ridge.predict(&x).unwrap()
        );
    }
}

#[test]
fn code_cannot_be_saved_and_leaves_the_earlier_file() {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, "earlier").unwrap();
    let closure = AnyKernel::Custom(CustomKernel::new(|a, b| a.dot(b)));
    for kernel in [closure, AnyKernel::Quantum(crate::quantum::custom_map())] {
        let model = Ridge::new().fit(&kernel, &uniform(2, 2, 4), &[0.0, 1.0]).unwrap();
        assert!(matches!(model.save(&path), Err(LearnError::NotSavable(_))));
        assert_eq!(std::fs::read(&path).unwrap(), b"earlier");
    }
}

fn load_text(text: impl AsRef<[u8]>) -> Result<SvmModel, String> {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, text).unwrap();
    SvmModel::load(&path).map_err(|error| error.to_string())
}

#[test]
fn a_damaged_or_newer_file_says_so() {
    let text = std::fs::read_to_string(fixture("svm-v1.jsonl")).unwrap();
    let problem = |text: &str| load_text(text).unwrap_err();
    assert!(problem(r#"{"format":"qkernel-model","version":2} anything"#).contains("version 2"));
    assert!(problem(r#"{"format":"qkernel-model","version":3}"#).contains("a newer qkernel"));
    assert!(problem(&text.replace("low", "lov")).contains("checksum"));
    assert!(problem(&text[..text.len() / 2]).contains("damaged"));
    assert!(problem("a,b\n1,2\n").contains("not a model file"));
    assert!(problem("").contains("empty"));
    assert!(RidgeModel::load(fixture("svm-v1.jsonl")).unwrap_err().to_string().contains("\"svm\""));
    assert!(SvmModel::load(Path::new("no/such/file")).unwrap_err().to_string().contains("no/such"));
    assert!(load_text(text.replace('\n', "\r\n")).is_ok());
}

#[test]
fn no_changed_byte_goes_unnoticed() {
    let bytes = std::fs::read(fixture("svm-v1.jsonl")).unwrap().trim_ascii().to_vec();
    assert!(load_text(&bytes).is_ok());
    for place in (0..bytes.len()).step_by(7) {
        let mut changed = bytes.clone();
        changed[place] ^= 1;
        assert!(load_text(changed).is_err(), "byte {place}");
    }
}
