//! Feature maps: from a row of data to a quantum state. Nothing here simulates one.

pub(crate) mod amplitude;
mod builder;
mod circuits;
mod entanglement;
mod kernel;
mod observables;
mod presets;
mod qasm;
mod random;
mod trainable;
mod validate;

use std::fmt;
use std::sync::Arc;

use ndarray::{ArrayRef1, Axis};
use num_complex::Complex64;
use serde::{Deserialize, Serialize};

pub use entanglement::Entanglement;
pub use kernel::{BiasedKernel, ProjectedKernel};
pub(crate) use kernel::{Kernel, Measure};

use crate::circuit::{Circuit, MAX_QUBITS};
use crate::error::Result;
use crate::settings::Settings;

/// Sends a row x to a state ψ(x). Its kernel is the fidelity k(x, x′) = |⟨ψ(x)|ψ(x′)⟩|².
///
/// The bandwidth c multiplies the data before anything else: the formulas here write u = c·x.
/// Building a map never fails; a bad setting is reported by the call that computes.
///
/// ```
/// # use qkernel_sim::FeatureMap;
/// let x = ndarray::array![[0.1, 0.9], [0.5, -0.3], [0.0, 2.0]];
/// let gram = FeatureMap::rx(2).bandwidth(0.5).gram(&x)?;
/// assert!((gram[[0, 1]] - (0.1_f64.cos() * 0.3_f64.cos()).powi(2)).abs() < 1e-12);
/// # Ok::<(), qkernel_sim::SimError>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FeatureMap {
    pub(crate) family: Family,
    features: usize,
    bandwidth: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    feature_bandwidths: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    layers: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    steps: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    coupling: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    entanglement: Option<Entanglement>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pairs: Option<Vec<[usize; 2]>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    initial_state: Option<Vec<Vec<Complex64>>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parameters: Vec<f64>,
    #[serde(flatten)]
    pub(crate) settings: Settings,
}

type Closure = Arc<dyn Fn(&[f64]) -> Circuit + Send + Sync>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Family {
    Rx,
    Ry,
    Iqp,
    PennylaneIqp,
    Evo,
    Haar,
    Amplitude,
    QiskitPauli(Vec<String>),
    Circuit(Arc<Circuit>),
    #[serde(serialize_with = "refuse_closure", skip_deserializing)]
    Closure(Closure),
}

fn refuse_closure<S: serde::Serializer>(_: &Closure, _: S) -> Result<S::Ok, S::Error> {
    Err(serde::ser::Error::custom(
        "a map made from a closure cannot be saved; write it with FeatureMap::from_circuit",
    ))
}

impl FeatureMap {
    /// The number of columns that the data must have.
    pub fn features(&self) -> usize {
        self.features
    }

    /// The bandwidth c that is set.
    pub fn current_bandwidth(&self) -> f64 {
        self.bandwidth
    }

    /// Whether the bandwidth changes its states, as it does except in amplitude encoding.
    #[doc(hidden)]
    pub fn has_bandwidth(&self) -> bool {
        !matches!(self.family, Family::Amplitude)
    }

    /// The factor of each feature that is set, or else ones.
    pub fn current_feature_bandwidths(&self) -> Vec<f64> {
        self.feature_bandwidths.clone().unwrap_or_else(|| vec![1.0; self.features.min(MAX_QUBITS)])
    }

    /// The values of its parameters that are set.
    pub fn current_parameters(&self) -> &[f64] {
        &self.parameters
    }

    /// The number of values that [`parameters`](Self::parameters) must be given.
    pub fn parameter_count(&self) -> usize {
        if let Family::Circuit(circuit) = &self.family { circuit.parameter_count() } else { 0 }
    }

    /// The tolerance that is set.
    #[doc(hidden)]
    pub fn current_tolerance(&self) -> f64 {
        self.settings.tolerance
    }

    /// The number of qubits. A custom map's closure is called on a row of zeros to find it.
    pub fn qubits(&self) -> Result<usize> {
        self.validate()?;
        self.fixed_qubits()
            .map_or_else(|| Ok(self.call_closure(&vec![0.0; self.features])?.qubits()), Ok)
    }

    /// The circuit that prepares ψ(`row`), in gates on one or two qubits. The Haar embedding has none.
    pub fn circuit(&self, row: &ArrayRef1<f64>) -> Result<Circuit> {
        Ok(self.bound_circuit(&self.scaled_row(row)?)?.spelt_out())
    }

    pub(crate) fn scaled_row(&self, row: &ArrayRef1<f64>) -> Result<Vec<f64>> {
        self.validate()?;
        let mut u = Vec::new();
        self.append_scaled("x", &row.view().insert_axis(Axis(0)), &mut u)?;
        Ok(u)
    }

    fn name(&self) -> &'static str {
        match self.family {
            Family::Rx => "Rx",
            Family::Ry => "Ry",
            Family::Iqp => "IQP",
            Family::PennylaneIqp => "PennyLane IQP",
            Family::Evo => "EVO",
            Family::Haar => "Haar",
            Family::Amplitude => "amplitude",
            Family::QiskitPauli(_) => "Qiskit Pauli",
            Family::Circuit(_) | Family::Closure(_) => "custom",
        }
    }
}

impl fmt::Display for FeatureMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} map of {} features", self.name(), self.features)?;
        for (name, count) in [("layers", self.layers), ("steps", self.steps)] {
            if let Some(count) = count {
                write!(f, ", {name} {count}")?;
            }
        }
        if !self.parameters.is_empty() {
            write!(f, ", {} parameters", self.parameters.len())?;
        }
        write!(f, ", bandwidth {}", self.bandwidth)
    }
}

impl fmt::Debug for FeatureMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FeatureMap({self})")
    }
}
