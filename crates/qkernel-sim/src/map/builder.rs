//! What can be set on a feature map. A setting that its family lacks is an error, not ignored.

use std::f64::consts::PI;

use ndarray::ArrayRef2;
use num_complex::Complex64;
use qkernel_runtime::InstructionSet;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Entanglement, FeatureMap};
use crate::circuit::{MAX_GATES, MAX_QUBITS};
use crate::settings::{Engine, Settings};

impl FeatureMap {
    /// The bandwidth c, by default 1. It must be finite and not negative.
    pub fn bandwidth(self, bandwidth: f64) -> Self {
        Self { bandwidth, ..self }
    }

    /// A factor for each feature, so that uⱼ = c·`factors[j]`·xⱼ. Tuning varies c and keeps these.
    pub fn feature_bandwidths(self, factors: &[f64]) -> Self {
        Self { feature_bandwidths: Some(factors.to_vec()), ..self }
    }

    /// How often an IQP or Qiskit map repeats: Qiskit's `reps`, and PennyLane's `n_repeats`.
    pub fn layers(self, layers: usize) -> Self {
        Self { layers: Some(layers), ..self }
    }

    /// The number of Trotter steps of EVO.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// IQP's g. The paper prints the map with g = 2, and its experiments use g = 1.
    pub fn coupling(self, coupling: f64) -> Self {
        Self { coupling: Some(coupling), ..self }
    }

    /// The tuples of a Qiskit map, by default all.
    pub fn entanglement(self, entanglement: Entanglement) -> Self {
        Self { entanglement: Some(entanglement), ..self }
    }

    /// The pairs of qubits on which a Qiskit map's strings of two letters act, in place of an
    /// [`entanglement`](Self::entanglement).
    pub fn pairs(self, pairs: &[[usize; 2]]) -> Self {
        Self { pairs: Some(pairs.to_vec()), ..self }
    }

    /// The seed of EVO's start state or of the Haar embedding, by default 0.
    /// A seed gives the same states in every release.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// EVO's start state: for each qubit, a row with the amplitudes of |0⟩ and |1⟩, of norm 1.
    pub fn initial_state(self, amplitudes: &ArrayRef2<Complex64>) -> Self {
        // Anything larger is invalid, and need not be copied to be reported.
        let rows = amplitudes.rows().into_iter().take(MAX_QUBITS + 1);
        Self {
            initial_state: Some(rows.map(|row| row.iter().take(3).copied().collect()).collect()),
            ..self
        }
    }

    /// The values of a circuit's [`Angle::parameter`](crate::Angle::parameter)s, up to the last that
    /// it uses. The bandwidth does not multiply them.
    pub fn parameters(self, values: &[f64]) -> Self {
        Self { parameters: values.to_vec(), ..self }
    }

    /// Draws every parameter uniformly from −π to π.
    pub fn random_parameters(self, seed: u64) -> Self {
        // More would be refused.
        let (mut random, count) =
            (ChaCha8Rng::seed_from_u64(seed), self.parameter_count().min(MAX_GATES));
        Self { parameters: (0..count).map(|_| random.random_range(-PI..PI)).collect(), ..self }
    }

    /// Forces an engine. By default the planner chooses.
    pub fn engine(self, engine: Engine) -> Self {
        Self { settings: Settings { engine, ..self.settings }, ..self }
    }

    /// The largest error allowed in any entry beyond rounding, from 0 to below 1; by default 1e-9.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { settings: Settings { tolerance, ..self.settings }, ..self }
    }

    /// The memory that a matrix may take to compute, itself included.
    /// The default is 60% of what the machine or container has free.
    pub fn memory_gib(self, gib: f64) -> Self {
        Self { settings: Settings { memory_gib: Some(gib), ..self.settings }, ..self }
    }

    /// Forces a family of vector instructions, for tests and benchmarks.
    pub fn instruction_set(self, set: InstructionSet) -> Self {
        Self { settings: Settings { instruction_set: Some(set), ..self.settings }, ..self }
    }
}
