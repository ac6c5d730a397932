//! Feature maps from and to OpenQASM.

use super::FeatureMap;
use crate::circuit::Circuit;
use crate::error::{Result, SimError};

impl FeatureMap {
    /// The map of an OpenQASM 3 program, such as Qiskit's `qasm3.dumps` writes.
    ///
    /// Inputs named x, such as `_x_10_`, `x_10` or `x10`, are the features, in numerical order. The
    /// others are the [`parameters`](Self::parameters), in the order in which they are declared,
    /// which is that of Qiskit's `circuit.parameters`.
    ///
    /// It reads the gates of `stdgates.inc` and `qelib1.inc`, definitions of gates, modifiers and
    /// formulas. Anything else, such as a measurement or control flow, is an error with its line.
    ///
    /// ```
    /// # use qkernel_sim::FeatureMap;
    /// let program = "OPENQASM 3.0;
    ///     input float[64] _x_0_;
    ///     input float[64] _θ_0_;
    ///     qubit[2] q;
    ///     h q[0];
    ///     ctrl @ ry(_θ_0_ * _x_0_**2) q[0], q[1];";
    /// let map = FeatureMap::from_qasm(program)?.parameters(&[0.5]);
    /// assert_eq!(map.circuit(&ndarray::array![3.0])?.gates()[1].to_string(), "cry(4.5) q[0], q[1]");
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn from_qasm(program: &str) -> Result<Self> {
        Self::imported(program, None)
    }

    /// As [`from_qasm`](Self::from_qasm), with the inputs of these names as the features, in this
    /// order. The name of a vector, such as `a` for `_a_0_` and `_a_1_`, stands for all of it.
    ///
    /// ```
    /// # use qkernel_sim::FeatureMap;
    /// let program = "input float w; input float age; qubit q; rx(w * age) q;";
    /// let map = FeatureMap::from_qasm_with(program, &["age"])?;
    /// assert_eq!((map.features(), map.parameter_count()), (1, 1));
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn from_qasm_with(program: &str, features: &[&str]) -> Result<Self> {
        Self::imported(program, Some(features))
    }

    fn imported(program: &str, names: Option<&[&str]>) -> Result<Self> {
        const NO_FEATURES: &str = "no input of the OpenQASM program is a feature; name those x, \
            or list them in FeatureMap::from_qasm_with";
        match Circuit::from_qasm_with(program, names)? {
            (_, 0) => Err(SimError::Unsupported(NO_FEATURES.into())),
            (circuit, features) => Ok(Self::from_circuit(features, circuit)),
        }
    }

    /// The map as an OpenQASM 3 program, with an input for each column of x and each parameter.
    ///
    /// The bandwidths are written into its formulas, and the parameters' values are not. It fails
    /// for a map that has no [`symbolic_circuit`](Self::symbolic_circuit).
    ///
    /// ```
    /// # use qkernel_sim::FeatureMap;
    /// let program = FeatureMap::rx(1).bandwidth(0.5).to_qasm()?;
    /// assert!(program.ends_with("input float[64] _x_0_;\nqubit[1] q;\nrx(0.5*_x_0_) q[0];\n"));
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn to_qasm(&self) -> Result<String> {
        let circuit = self.symbolic_circuit()?;
        let factors = self.current_feature_bandwidths().into_iter().map(|f| self.bandwidth * f);
        circuit.to_qasm_scaled(&factors.collect::<Vec<_>>())
    }
}
