//! Circuits: lists of gates, whose angles are numbers or formulas.

mod all_pairs;
mod angle;
mod compiled;
mod compose;
mod derivative;
mod formula;
mod gate;
mod infix;
mod kind;
pub(crate) mod matrix;
mod pauli;
mod plain;
mod qasm;
#[cfg(test)]
pub(crate) mod random;
mod stored;
mod subset;

use std::array::from_fn;
use std::fmt;

use ndarray::ArrayRef2;
use num_complex::Complex64;
use qkernel_runtime::check::require;
use serde::{Deserialize, Serialize};

pub(crate) use all_pairs::{AllPairs, pairs};
pub use angle::Angle;
pub(crate) use compiled::Compiled;
pub(crate) use derivative::{InputSlopes, Tape};
pub(crate) use gate::Action;
pub use gate::Gate;
pub(crate) use kind::Kind;
pub(crate) use pauli::{Pauli, PauliString};
pub(crate) use subset::check_subset;

use crate::error::{Result, SimError};
use formula::Token;

pub(crate) const MAX_QUBITS: usize = 1 << 20;
pub(crate) const MAX_GATES: usize = 1 << 22;

/// Gates applied in order to |0…0⟩.
///
/// Names and matrices are Qiskit's, with the qubits before the angle. Qubit 0 is the least
/// significant bit of an amplitude's index. Adding a gate never fails: a missing or repeated qubit,
/// an angle that is not finite or a matrix that is not unitary is reported when the circuit is used.
///
/// ```
/// # use qkernel_sim::Circuit;
/// let mut bell = Circuit::new(2);
/// bell.h(0).cx(0, 1);
/// assert!((bell.state()?.expectation("ZZ", &[0, 1])? - 1.0).abs() < 1e-12);
/// # Ok::<(), qkernel_sim::SimError>(())
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "stored::Stored", try_from = "stored::Stored")]
pub struct Circuit {
    qubits: usize,
    gates: Vec<Gate>,
    /// The first request that could not be turned into gates.
    fault: Option<String>,
}

impl Circuit {
    /// No gates yet, on `qubits` qubits.
    pub fn new(qubits: usize) -> Self {
        Self { qubits, gates: Vec::new(), fault: None }
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.qubits
    }

    /// The gates, in the order in which they act.
    pub fn gates(&self) -> &[Gate] {
        &self.gates
    }

    /// Rzz(θ·wⱼ·wₖ) on every pair of `qubits`, which have the `weights` w, as one gate.
    ///
    /// This is IQP's coupling. It costs each row of a wide map n numbers, not n²/2 gates.
    ///
    /// ```
    /// # use qkernel_sim::Circuit;
    /// let program = Circuit::new(3).rzz_all_pairs(&[0, 1, 2], [1.0, 2.0, 4.0], 0.5).to_qasm()?;
    /// assert!(program.ends_with("rzz(2.0) q[0], q[2];\nrzz(4.0) q[1], q[2];\n"));
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn rzz_all_pairs(
        &mut self,
        qubits: &[usize],
        weights: impl IntoIterator<Item: Into<Angle>>,
        theta: impl Into<Angle>,
    ) -> &mut Self {
        let weights: Vec<_> = weights.into_iter().take(MAX_QUBITS).map(Into::into).collect();
        if weights.len() != qubits.len() {
            let (weights, qubits) = (weights.len(), qubits.len());
            return self.fail(format!("rzz_all_pairs has {weights} weights for {qubits} qubits"));
        }
        if qubits.len() < 2 {
            return self;
        }
        let all = Box::new(AllPairs { qubits: qubits.to_vec(), weights });
        self.push(Kind::RzzAllPairs(all), qubits, Some(theta.into()))
    }

    /// Any 2×2 unitary on one qubit, or 4×4 unitary on two, of which the first is the low bit.
    pub fn unitary(&mut self, qubits: &[usize], matrix: &ArrayRef2<Complex64>) -> &mut Self {
        let kind = match (qubits.len(), matrix.dim()) {
            (1, (2, 2)) => Kind::Unitary1(Box::new(from_fn(|i| from_fn(|j| matrix[[i, j]])))),
            (2, (4, 4)) => Kind::Unitary2(Box::new(from_fn(|i| from_fn(|j| matrix[[i, j]])))),
            (count, (rows, columns)) => {
                return self.fail(format!(
                    "a unitary is 2×2 on one qubit or 4×4 on two, not {rows}×{columns} on {count}"
                ));
            }
        };
        self.push(kind, qubits, None)
    }

    pub(crate) fn push(&mut self, kind: Kind, qubits: &[usize], angle: Option<Angle>) -> &mut Self {
        if self.gates.len() == MAX_GATES {
            self.fault.get_or_insert_with(|| format!("a circuit has at most {MAX_GATES} gates"));
            return self;
        }
        let angle = angle.unwrap_or(0.0.into());
        self.gates.push(Gate { kind, qubits: [qubits[0], qubits[qubits.len() - 1]], angle });
        self
    }

    pub(crate) fn fail(&mut self, fault: String) -> &mut Self {
        self.fault.get_or_insert(fault);
        self
    }

    /// Repeats the gates from `first` on, so that they act `times` times.
    pub(crate) fn repeat_from(&mut self, first: usize, times: usize) {
        let layer = first..self.gates.len();
        self.gates.reserve(layer.len() * (times - 1));
        (1..times).for_each(|_| self.gates.extend_from_within(layer.clone()));
    }

    /// How many gates on one or two qubits it stands for.
    pub(crate) fn gate_count(&self) -> usize {
        let count = |gate: &Gate| match &gate.kind {
            Kind::RzzAllPairs(all) => all.pair_count(),
            _ => 1,
        };
        self.gates.iter().map(count).sum()
    }

    /// One more than the highest number of a feature in its formulas, and of a parameter.
    pub(crate) fn input_counts(&self) -> [usize; 2] {
        let mut counts = [0; 2];
        for token in self.gates.iter().flat_map(Gate::formula_tokens) {
            let (count, index) = match *token {
                Token::Feature(index) => (&mut counts[0], index),
                Token::Parameter(index) => (&mut counts[1], index),
                _ => continue,
            };
            *count = index.saturating_add(1).max(*count);
        }
        counts
    }

    pub(crate) fn parameter_count(&self) -> usize {
        self.input_counts()[1]
    }

    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> f64 {
        let bytes = |gate: &Gate| size_of_val(gate) + 2 * size_of_val(gate.weights());
        self.gates.iter().map(bytes).sum::<usize>() as f64
    }

    /// The same circuit in gates on one or two qubits. It must be valid.
    pub(crate) fn spelt_out(&self) -> Self {
        let mut gates = Vec::with_capacity(self.gate_count());
        for gate in &self.gates {
            match &gate.kind {
                Kind::RzzAllPairs(all) => {
                    let rzz = |pair| Gate::rzz(all.symbolic_rzz(&gate.angle, pair));
                    gates.extend(pairs(all.qubits.len()).map(rzz));
                }
                _ => gates.push(gate.clone()),
            }
        }
        Self { qubits: self.qubits, gates, fault: None }
    }

    /// Checks that it can be simulated as it stands, which a circuit with formulas cannot.
    pub(crate) fn validate(&self) -> Result<()> {
        self.validate_gates()?;
        self.validate_angles()
    }

    fn validate_gates(&self) -> Result<()> {
        let valid = (1..=MAX_QUBITS).contains(&self.qubits);
        require(valid, "the number of qubits", self.qubits, format_args!("1 to {MAX_QUBITS}"))?;
        if let Some(fault) = &self.fault {
            return Err(SimError::Unsupported(fault.clone()));
        }
        for (index, gate) in self.gates.iter().enumerate() {
            gate.problem(self.qubits).map_or(Ok(()), |problem| Err(gate.error(index, problem)))?;
        }
        check_gate_count(self.gate_count() as f64)
    }

    /// Checks all that holds for any row of so many `features`, and any parameters.
    fn validate_formulas(&self, features: usize) -> Result<()> {
        self.validate_gates()?;
        for (index, gate) in self.gates.iter().enumerate() {
            let numbers = gate.angles().filter_map(Angle::as_number);
            let angle = numbers.filter(|angle| !angle.is_finite()).map(not_finite).next();
            let problem = gate.formula_tokens().find_map(|token| match *token {
                Token::Feature(j) if j >= features => {
                    Some(format!("uses feature {j}, but the map has {features} features"))
                }
                Token::Number(value) if !value.is_finite() => {
                    Some(format!("has the constant {value}, which is not finite"))
                }
                _ => None,
            });
            angle.or(problem).map_or(Ok(()), |problem| Err(gate.error(index, problem)))?;
        }
        Ok(())
    }

    fn validate_angles(&self) -> Result<()> {
        const SYMBOLIC: &str = "has a formula for an angle: make the circuit a map with \
            FeatureMap::from_circuit, and ask that for a row";
        for (index, gate) in self.gates.iter().enumerate() {
            let problem = match gate.largest_angle() {
                Some(angle) if angle.is_finite() => continue,
                Some(angle) => not_finite(angle),
                None => SYMBOLIC.into(),
            };
            return Err(gate.error(index, problem));
        }
        Ok(())
    }
}

fn not_finite(angle: f64) -> String {
    format!("has the angle {angle}, which is not finite")
}

/// The count is a float so that an impossible map cannot overflow it.
pub(crate) fn check_gate_count(count: f64) -> Result<()> {
    let (valid, rule) = (count <= MAX_GATES as f64, format_args!("at most {MAX_GATES}"));
    Ok(require(valid, "the number of gates", format_args!("{count:e}"), rule)?)
}

impl fmt::Debug for Circuit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Circuit({} qubits, {} gates)", self.qubits, self.gates.len())
    }
}

/// One gate a line.
impl fmt::Display for Circuit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} qubits", self.qubits)?;
        self.gates.iter().try_for_each(|gate| write!(f, "\n{gate}"))
    }
}
