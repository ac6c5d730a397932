//! The ways to make a feature map.

use std::sync::Arc;

use super::{Family, FeatureMap};
use crate::circuit::Circuit;
use crate::settings::Settings;

impl FeatureMap {
    /// Rx(uⱼ) on qubit j, so k = ∏ⱼ cos²((uⱼ − u′ⱼ)/2). Its matrices use that formula, at any width.
    ///
    /// This is also PennyLane's `AngleEmbedding`.
    pub fn rx(features: usize) -> Self {
        Self::new(Family::Rx, features)
    }

    /// Ry(uⱼ) on qubit j: PennyLane's `AngleEmbedding(rotation="Y")`. It has the kernel of Rx.
    pub fn ry(features: usize) -> Self {
        Self::new(Family::Ry, features)
    }

    /// In each of two [`layers`](Self::layers), H on every qubit and then
    /// exp(−i[Σ uⱼZⱼ + g Σ_{j<k} uⱼuₖZⱼZₖ]), with a [`coupling`](Self::coupling) g of 1.
    pub fn iqp(features: usize) -> Self {
        Self::new(Family::Iqp, features)
    }

    /// Heisenberg evolution of `features + 1` qubits. In each of its [`steps`](Self::steps), one by
    /// default, exp(−i(uⱼ/steps)(XX + YY + ZZ)) acts on qubits j and j + 1, for j = 0, 1, … in turn.
    ///
    /// It starts from a product state: your [`initial_state`](Self::initial_state), or Haar-random
    /// qubits drawn from the [`seed`](Self::seed).
    pub fn evo(features: usize) -> Self {
        Self::new(Family::Evo, features)
    }

    /// A Haar-random state of `features` qubits for each row, drawn from the [`seed`](Self::seed)
    /// and the bits of u. Equal rows get equal states, and any others unrelated ones.
    pub fn haar(features: usize) -> Self {
        Self::new(Family::Haar, features)
    }

    /// Amplitude encoding: the state u/‖u‖, padded with zeros, on the fewest qubits that hold it.
    ///
    /// This is PennyLane's `AmplitudeEmbedding` with `normalize` and `pad_with=0`, and Qiskit's
    /// `raw_feature_vector`. Its kernel is the squared cosine of two rows, so no bandwidth but those
    /// of single features changes it. A row of zeros is an error.
    ///
    /// ```
    /// # use qkernel_sim::FeatureMap;
    /// let gram = FeatureMap::amplitude(3).gram(&ndarray::array![[1.0, 0.0, 0.0], [3.0, 0.0, -4.0]])?;
    /// assert!((gram[[0, 1]] - 0.36).abs() < 1e-12);
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn amplitude(features: usize) -> Self {
        Self::new(Family::Amplitude, features)
    }

    /// PennyLane's `IQPEmbedding`: in each layer, one by default, H and Rz(uⱼ) on every qubit and
    /// Rzz(uⱼuₖ) on all pairs.
    pub fn pennylane_iqp(features: usize) -> Self {
        Self::new(Family::PennylaneIqp, features)
    }

    /// Qiskit's `z_feature_map`.
    pub fn qiskit_z(features: usize) -> Self {
        Self::qiskit_pauli(features, &["Z"])
    }

    /// Qiskit's `zz_feature_map`.
    pub fn qiskit_zz(features: usize) -> Self {
        Self::qiskit_pauli(features, &["Z", "ZZ"])
    }

    /// Qiskit's `pauli_feature_map`, with the same kernel. In each of two layers, H acts on every
    /// qubit, and then exp(−iφP) for each string P and each tuple of qubits in the
    /// [`entanglement`](Self::entanglement). φ is uⱼ for one qubit and ∏(π − uⱼ) for several.
    ///
    /// As in Qiskit, a string's rightmost letter acts on the first qubit of its tuple.
    pub fn qiskit_pauli(features: usize, paulis: &[&str]) -> Self {
        Self::new(Family::QiskitPauli(paulis.iter().map(|&pauli| pauli.into()).collect()), features)
    }

    /// Any circuit that `build` makes from u. Its width must be the same for every row.
    ///
    /// A job calls `build` once for each row. The map works wherever the others do, but a closure
    /// cannot be saved: for that, see [`from_circuit`](Self::from_circuit).
    ///
    /// ```
    /// # use qkernel_sim::{Circuit, FeatureMap};
    /// let map = FeatureMap::custom(2, |u| {
    ///     let mut circuit = Circuit::new(3);
    ///     circuit.ry(0, u[0]).ry(1, u[1]).cx(0, 2).rzz(1, 2, u[0] * u[1]);
    ///     circuit
    /// });
    /// assert_eq!(map.gram(&ndarray::array![[0.1, 0.2], [0.3, 0.4]])?.dim(), (2, 2));
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn custom(
        features: usize,
        build: impl Fn(&[f64]) -> Circuit + Send + Sync + 'static,
    ) -> Self {
        Self::new(Family::Closure(Arc::new(build)), features)
    }

    /// A circuit whose angles are formulas of u and of its [`parameters`](Self::parameters),
    /// written with [`Angle`](crate::Angle). It is plain data, so it is saved with a model.
    pub fn from_circuit(features: usize, circuit: Circuit) -> Self {
        Self::new(Family::Circuit(Arc::new(circuit)), features)
    }

    fn new(family: Family, features: usize) -> Self {
        Self {
            family,
            features,
            bandwidth: 1.0,
            feature_bandwidths: None,
            layers: None,
            steps: None,
            coupling: None,
            entanglement: None,
            pairs: None,
            seed: None,
            initial_state: None,
            parameters: Vec::new(),
            settings: Settings::DEFAULT,
        }
    }
}
