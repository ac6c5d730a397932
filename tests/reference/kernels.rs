//! `kernels.json`: Gram matrices, Bloch vectors and amplitudes from Qiskit and PennyLane.
//!
//! An unknown section, kind, setting or gate fails the tests.

use qkernel::ndarray::{Array1, Array2, ArrayRef2};
use qkernel::num_complex::Complex64;
use qkernel::sim::{Circuit, Engine, Entanglement, FeatureMap, InstructionSet, ProjectedKernel};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The statevector engine is held to this.
const EXACT: f64 = 1e-12;

/// Wider cases are for matrix-product states alone.
const WIDEST_STATEVECTOR: usize = 24;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "about")]
    _about: IgnoredAny,
    grams: Vec<GramCase>,
    bloch_vectors: Vec<BlochCase>,
    circuits: Vec<CircuitCase>,
}

#[derive(Deserialize)]
struct GramCase {
    map: Map,
    accuracy: f64,
    x: Vec<Vec<f64>>,
    gram: Vec<Vec<f64>>,
}

#[derive(Deserialize)]
struct BlochCase {
    map: Map,
    x: Vec<Vec<f64>>,
    xyz: Vec<Vec<[f64; 3]>>,
}

#[derive(Deserialize)]
struct CircuitCase {
    qubits: usize,
    gates: Vec<(String, Vec<usize>, Vec<f64>)>,
    amplitudes: Vec<Complex64>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum Map {
    Rx { bandwidth: f64 },
    Iqp { bandwidth: f64, layers: usize, coupling: f64 },
    PennylaneIqp { bandwidth: f64, layers: usize },
    Evo { bandwidth: f64, steps: usize, initial_state: Vec<[Complex64; 2]> },
    QiskitPauli { bandwidth: f64, layers: usize, paulis: Vec<String>, entanglement: Entanglement },
}

impl Map {
    fn on(&self, x: &ArrayRef2<f64>) -> FeatureMap {
        let n = x.ncols();
        match *self {
            Self::Rx { bandwidth } => FeatureMap::rx(n).bandwidth(bandwidth),
            Self::Iqp { bandwidth, layers, coupling } => {
                FeatureMap::iqp(n).bandwidth(bandwidth).layers(layers).coupling(coupling)
            }
            Self::PennylaneIqp { bandwidth, layers } => {
                FeatureMap::pennylane_iqp(n).bandwidth(bandwidth).layers(layers)
            }
            Self::Evo { bandwidth, steps, ref initial_state } => {
                let state = Array2::from(initial_state.clone());
                FeatureMap::evo(n).bandwidth(bandwidth).steps(steps).initial_state(&state)
            }
            Self::QiskitPauli { bandwidth, layers, ref paulis, entanglement } => {
                let paulis: Vec<_> = paulis.iter().map(String::as_str).collect();
                FeatureMap::qiskit_pauli(n, &paulis)
                    .bandwidth(bandwidth)
                    .layers(layers)
                    .entanglement(entanglement)
            }
        }
    }
}

fn file() -> File {
    let file: File = super::load("kernels.json");
    assert!(!(file.grams.is_empty() && file.bloch_vectors.is_empty() && file.circuits.is_empty()));
    file
}

fn matrix(rows: &[Vec<f64>]) -> Array2<f64> {
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

#[track_caller]
fn assert_within(found: &ArrayRef2<f64>, expected: &ArrayRef2<f64>, within: f64, case: &str) {
    assert_eq!(found.dim(), expected.dim(), "{case}");
    let error = (found - expected).iter().map(|d| d.abs()).max_by(f64::total_cmp).unwrap();
    assert!(error <= within, "{case}: off by {error:e}, more than {within:e}");
}

/// Checks the cases that `applies` to, by their width and their largest ‖u‖², with `engine`.
fn check_grams(engine: Engine, sets: &[InstructionSet], applies: fn(usize, f64) -> bool) {
    for case in file().grams {
        let (x, expected) = (matrix(&case.x), matrix(&case.gram));
        let map = case.map.on(&x).engine(engine);
        let (Map::Rx { bandwidth }
        | Map::Iqp { bandwidth, .. }
        | Map::PennylaneIqp { bandwidth, .. }
        | Map::Evo { bandwidth, .. }
        | Map::QiskitPauli { bandwidth, .. }) = case.map;
        let heaviest =
            x.rows().into_iter().map(|row| row.dot(&row)).fold(0.0, f64::max) * bandwidth.powi(2);
        for &set in sets.iter().filter(|_| applies(map.qubits().unwrap(), heaviest)) {
            let (map, name) =
                (map.clone().instruction_set(set), format!("{map}, {engine}, {set:?}"));
            for gram in [map.gram(&x).unwrap(), map.block(&x, &x).unwrap()] {
                assert!(
                    gram.error_bound() <= if engine == Engine::Statevector { 0.0 } else { 1e-9 }
                );
                assert_within(
                    &gram,
                    &expected,
                    gram.error_bound() + case.accuracy.max(EXACT),
                    &name,
                );
            }
        }
    }
}

#[test]
fn every_gram_matrix_by_the_planners_choice() {
    check_grams(Engine::Auto, &InstructionSet::available()[..1], |_, _| true);
}

#[test]
fn gram_matrices_on_the_statevector_engine() {
    check_grams(Engine::Statevector, &InstructionSet::available(), |qubits, _| {
        qubits <= WIDEST_STATEVECTOR
    });
}

#[test]
fn gram_matrices_on_the_graded_engine() {
    check_grams(Engine::Graded, &InstructionSet::available(), |qubits, _| qubits <= 13);
}

#[test]
fn gram_matrices_on_the_matrix_product_engine() {
    check_grams(Engine::Mps, &InstructionSet::available(), |qubits, heaviest| {
        qubits <= 13 || heaviest < 0.5
    });
}

#[test]
fn bloch_vectors_and_the_projected_kernels_that_follow() {
    for case in file().bloch_vectors {
        let x = matrix(&case.x);
        let map = case.map.on(&x);
        let vectors: Vec<_> = case.xyz.into_iter().map(Array2::from).collect();
        for (row, expected) in x.rows().into_iter().zip(&vectors) {
            assert_within(
                &map.state(&row).unwrap().bloch_vectors(),
                expected,
                EXACT,
                &map.to_string(),
            );
        }
        let entry =
            |(i, j): (usize, usize)| (-0.7 * (&vectors[i] - &vectors[j]).pow2().sum() / 2.0).exp();
        let expected = Array2::from_shape_fn((x.nrows(), x.nrows()), entry);
        for engine in [Engine::Statevector, Engine::Mps] {
            let gram =
                ProjectedKernel::new(map.clone().engine(engine)).gamma(0.7).gram(&x).unwrap();
            assert_within(
                &gram,
                &expected,
                gram.error_bound() + EXACT,
                &format!("{map}, {engine}"),
            );
        }
    }
}

#[test]
fn amplitudes_of_circuits() {
    for case in file().circuits {
        let mut circuit = Circuit::new(case.qubits);
        for (name, qubits, angles) in &case.gates {
            match (name.as_str(), &qubits[..], &angles[..]) {
                ("h", &[q], []) => circuit.h(q),
                ("x", &[q], []) => circuit.x(q),
                ("y", &[q], []) => circuit.y(q),
                ("z", &[q], []) => circuit.z(q),
                ("s", &[q], []) => circuit.s(q),
                ("t", &[q], []) => circuit.t(q),
                ("sx", &[q], []) => circuit.sx(q),
                ("rx", &[q], &[angle]) => circuit.rx(q, angle),
                ("ry", &[q], &[angle]) => circuit.ry(q, angle),
                ("rz", &[q], &[angle]) => circuit.rz(q, angle),
                ("p", &[q], &[angle]) => circuit.p(q, angle),
                ("cx", &[a, b], []) => circuit.cx(a, b),
                ("cz", &[a, b], []) => circuit.cz(a, b),
                ("swap", &[a, b], []) => circuit.swap(a, b),
                ("cp", &[a, b], &[angle]) => circuit.cp(a, b, angle),
                ("rxx", &[a, b], &[angle]) => circuit.rxx(a, b, angle),
                ("ryy", &[a, b], &[angle]) => circuit.ryy(a, b, angle),
                ("rzz", &[a, b], &[angle]) => circuit.rzz(a, b, angle),
                unknown => panic!("unknown gate {unknown:?}"),
            };
        }
        let expected = Array1::from(case.amplitudes);
        let tuned =
            InstructionSet::available().into_iter().map(|set| circuit.state_on(set)?.amplitudes());
        for found in tuned.chain([circuit.reference_amplitudes()]) {
            assert!((found.unwrap() - &expected).iter().all(|z| z.norm() <= EXACT), "{circuit}");
        }
    }
}
