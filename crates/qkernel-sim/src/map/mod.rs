//! Feature maps: from a row of data to a quantum state.

mod circuits;
mod local;
mod presets;
mod random;
mod settings;
mod validate;

use std::fmt;
use std::sync::Arc;

use ndarray::{ArrayRef1, ArrayRef2, Axis};
use num_complex::Complex64;
use serde::{Deserialize, Serialize};

pub use local::{BiasedKernel, ProjectedKernel};
pub(crate) use local::{Kernel, Measure};
pub use settings::Entanglement;

use crate::error::Result;
use crate::{Circuit, Engine, Gram, InstructionSet, Job, State};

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
    seed: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    initial_state: Option<Vec<Vec<Complex64>>>,
    pub(crate) engine: Engine,
    pub(crate) tolerance: f64,
    /// This and the instructions belong to a machine, so they are not saved.
    #[serde(skip)]
    pub(crate) memory_gib: Option<f64>,
    #[serde(skip)]
    pub(crate) instruction_set: Option<InstructionSet>,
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

    /// The number of qubits. A custom map's closure is called on a row of zeros to find it.
    pub fn qubits(&self) -> Result<usize> {
        self.validate()?;
        self.fixed_qubits().map_or_else(|| Ok(self.build(&vec![0.0; self.features])?.qubits()), Ok)
    }

    /// The circuit that prepares ψ(`row`). The Haar embedding has none.
    pub fn circuit(&self, row: &ArrayRef1<f64>) -> Result<Circuit> {
        self.checked_circuit(&self.scaled_row(row)?)
    }

    /// ψ(`row`) as a statevector. Fails if that would take more than 60% of free memory.
    pub fn state(&self, row: &ArrayRef1<f64>) -> Result<State> {
        let u = self.scaled_row(row)?;
        match self.family {
            Family::Haar => State::filled(self.features, |state| {
                self.write_haar_state(&u, state, &<_>::default())
            }),
            _ => self.build(&u)?.simulate(InstructionSet::arch(self.instruction_set)?),
        }
    }

    /// The kernel between all pairs of rows of `x`, by the cheapest engine that meets the tolerance.
    ///
    /// Fails on a value that is not finite, data of another width, a bad setting, or a job that
    /// cannot fit in the memory budget. All of these are found before any long work.
    pub fn gram(&self, x: &ArrayRef2<f64>) -> Result<Gram> {
        self.job(x).run()
    }

    /// The kernel between each row of `test` and each row of `train`: test by train.
    pub fn block(&self, test: &ArrayRef2<f64>, train: &ArrayRef2<f64>) -> Result<Gram> {
        self.job(test).against(train).run()
    }

    /// The Gram matrix of `x` as a job, to plan, watch, checkpoint or share before it runs.
    pub fn job(&self, x: &ArrayRef2<f64>) -> Job {
        Job::new(Kernel { map: self.clone(), measure: Measure::Fidelity }, x)
    }

    fn scaled_row(&self, row: &ArrayRef1<f64>) -> Result<Vec<f64>> {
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
        write!(f, ", bandwidth {}", self.bandwidth)
    }
}

impl fmt::Debug for FeatureMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FeatureMap({self})")
    }
}
