//! A model file whose checksum is right and whose contents are not is refused, or it predicts finite
//! values in time. The input is a list of edits to a sound model, since JSON's syntax is not ours.

#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use ndarray::{Array2, array};
use qkernel_data::Preprocessing;
use qkernel_learn::{AnyKernel, Polynomial, Rbf, Ridge, RidgeModel, Svm, SvmModel};
use qkernel_runtime::Control;
use qkernel_sim::{
    Angle, BiasedKernel, Circuit, Engine, Entanglement, FeatureMap, ProjectedKernel,
};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempPath};

static PATH: LazyLock<TempPath> = LazyLock::new(|| NamedTempFile::new().unwrap().into_temp_path());
static MODELS: LazyLock<Vec<Value>> = LazyLock::new(sound_models);

fn rows(columns: usize) -> Array2<f64> {
    Array2::from_shape_fn((6, columns), |(i, j)| ((i * i + 7 * j) as f64).sin())
}

fn sound_models() -> Vec<Value> {
    let mut circuit = Circuit::new(3);
    circuit.ry(0, Angle::feature(0).sin() * 2.0).cx(0, 2).rzz(1, 2, Angle::feature(1));
    circuit.pauli_rotation("XY", &[0, 1], 0.3).unitary(&[1], &Array2::eye(2));
    let start = array![[1.0, 0.0], [0.6, 0.8], [0.0, 1.0]].mapv(Into::into);
    let maps = [
        FeatureMap::rx(2).feature_bandwidths(&[1.0, 2.0]),
        FeatureMap::iqp(2).layers(2).coupling(2.0).engine(Engine::Mps),
        FeatureMap::evo(2).steps(2).initial_state(&start),
        FeatureMap::haar(2).seed(1),
        FeatureMap::qiskit_zz(2).entanglement(Entanglement::Circular),
        FeatureMap::from_circuit(2, circuit),
    ];
    let others = [
        AnyKernel::Projected(ProjectedKernel::new(maps[2].clone())),
        AnyKernel::Biased(BiasedKernel::new(maps[5].clone(), &[0, 2])),
        AnyKernel::Rbf(Rbf::new()),
        AnyKernel::Polynomial(Polynomial::new(2)),
    ];
    let saved = || {
        let text = std::fs::read_to_string(&*PATH).unwrap();
        serde_json::from_str(text.lines().nth(1).unwrap()).unwrap()
    };
    let (x, steps) = (rows(3), Preprocessing::new().standardise().pca(2));
    let mut models = Vec::new();
    for kernel in maps.map(AnyKernel::Quantum).into_iter().chain(others) {
        let tuner =
            Svm::new().tune(&kernel).preprocessing(steps.clone()).bandwidths(&[0.5]).folds(2);
        tuner.fit(&x, ["a", "b", "c"].repeat(2)).unwrap().save(&*PATH).unwrap();
        models.push(saved());
        Ridge::new().fit(&kernel, &rows(2), &x).unwrap().save(&*PATH).unwrap();
        models.push(saved());
    }
    models
}

/// The value that `route` leads to, with a byte for each step down.
fn descend<'a>(value: &'a mut Value, route: &[u8]) -> &'a mut Value {
    let Some((&step, rest)) = route.split_first() else { return value };
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|fields| fields.len()));
    match (value, usize::from(step).checked_rem(count.unwrap_or(0))) {
        (Value::Array(items), Some(index)) => descend(&mut items[index], rest),
        (Value::Object(fields), Some(index)) => {
            descend(fields.values_mut().nth(index).unwrap(), rest)
        }
        (leaf, _) => leaf,
    }
}

/// An edit is an action, a depth, a route of 10 steps, and 4 bytes for the action to use.
fn apply(model: &mut Value, &[action, depth, ref route @ .., a, b, c, d]: &[u8; 16]) {
    let route = &route[..=usize::from(depth) % route.len()];
    let odd = [json!(null), json!([]), json!("linear"), json!("precomputed"), json!("statevector")];
    let target = descend(model, route);
    *target = match (action % 8, &*target) {
        (0, _) => json!(a % 32),
        (1, _) => json!(u64::MAX >> (a % 64)),
        (2, _) => json!(f64::from_be_bytes([a, b, c, d, 0, 0, 0, 0])),
        (3, _) => odd[usize::from(a) % odd.len()].clone(),
        (4, Value::Array(items)) => items.iter().cycle().take(usize::from(a)).cloned().collect(),
        (5, Value::String(_)) => json!(String::from_utf8_lossy(&[a, b, c][..usize::from(d % 4)])),
        _ => descend(&mut MODELS[usize::from(a) % MODELS.len()].clone(), route).take(),
    };
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, edits)) = bytes.split_first() else { return };
    let mut model = MODELS[usize::from(choice) % MODELS.len()].clone();
    edits.as_chunks().0.iter().for_each(|edit| apply(&mut model, edit));
    let (body, kind) = (model.to_string(), ["svm", "ridge"][usize::from(choice % 2)]);
    let crc32 = crc32fast::hash(body.as_bytes());
    let header = json!({"format": "qkernel-model", "version": 1, "kind": kind, "crc32": crc32});
    std::fs::write(&*PATH, format!("{header}\n{body}")).unwrap();

    let control = Control::new().time_limit(Duration::from_millis(100));
    let inputs = [2, 3, 6].map(rows);
    let mut predictions = Vec::new();
    if let Ok(svm) = SvmModel::load(&*PATH).map(|svm| svm.control(&control)) {
        assert!(!svm.to_string().is_empty());
        predictions.extend(inputs.iter().map(|x| svm.predict(x).and(svm.decisions(x))));
    }
    if let Ok(ridge) = RidgeModel::load(&*PATH).map(|ridge| ridge.control(&control)) {
        assert!(!ridge.to_string().is_empty());
        predictions.extend(inputs.iter().map(|x| ridge.predict_columns(x)));
    }
    // Refusing every file would pass the other checks, so a model without edits must predict.
    let in_time =
        !predictions.iter().any(|result| result.as_ref().is_err_and(|e| e.is_cancelled()));
    assert!(edits.len() >= 16 || !in_time || predictions.iter().any(Result::is_ok));
    assert!(predictions.iter().flatten().flatten().all(|value| value.is_finite()));
});
