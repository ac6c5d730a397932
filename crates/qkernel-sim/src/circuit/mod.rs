//! Circuits: lists of gates.

mod angle;
mod gate;
pub(crate) mod matrix;
mod pauli;
mod qasm;
#[cfg(test)]
pub(crate) mod random;

use std::array::from_fn;
use std::fmt;

use ndarray::ArrayRef2;
use num_complex::Complex64;
use serde::{Deserialize, Serialize};

pub use angle::Angle;
use angle::{Formula, Value};
pub use gate::Gate;
pub(crate) use gate::{Action, Kind};
pub(crate) use pauli::{Pauli, check_distinct};

use crate::error::{Result, SimError, require};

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
pub struct Circuit {
    qubits: usize,
    gates: Vec<Gate>,
    /// The gates, by index, whose angles depend on the row.
    formulas: Vec<(usize, Formula)>,
    /// The first request that could not be turned into gates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fault: Option<String>,
}

macro_rules! gates {
    ($($(#[$doc:meta])* $method:ident($($qubit:ident),+ $(; $angle:ident)?) => $kind:ident;)*) => {$(
        $(#[$doc])*
        pub fn $method(&mut self, $($qubit: usize),+ $(, $angle: impl Into<Angle>)?) -> &mut Self {
            self.push(Kind::$kind, &[$($qubit),+], None$(.or(Some($angle.into())))?)
        }
    )*};
}

impl Circuit {
    /// No gates yet, on `qubits` qubits.
    pub fn new(qubits: usize) -> Self {
        Self::with_room(qubits, 0)
    }

    pub(crate) fn with_room(qubits: usize, gates: usize) -> Self {
        Self { qubits, gates: Vec::with_capacity(gates), formulas: Vec::new(), fault: None }
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.qubits
    }

    /// The gates, in the order in which they act.
    pub fn gates(&self) -> &[Gate] {
        &self.gates
    }

    gates! {
        /// Hadamard.
        h(qubit) => H;
        /// Pauli X.
        x(qubit) => X;
        /// Pauli Y.
        y(qubit) => Y;
        /// Pauli Z.
        z(qubit) => Z;
        /// diag(1, i).
        s(qubit) => S;
        /// diag(1, −i).
        sdg(qubit) => Sdg;
        /// diag(1, exp(iπ/4)).
        t(qubit) => T;
        /// The square root of X.
        sx(qubit) => Sx;
        /// exp(−iθX/2).
        rx(qubit; theta) => Rx;
        /// exp(−iθY/2).
        ry(qubit; theta) => Ry;
        /// exp(−iθZ/2).
        rz(qubit; theta) => Rz;
        /// diag(1, exp(iθ)).
        p(qubit; theta) => P;
        /// Controlled X.
        cx(control, target) => Cx;
        /// Controlled Z.
        cz(control, target) => Cz;
        /// diag(1, 1, 1, exp(iθ)).
        cp(control, target; theta) => Cp;
        /// Exchanges two qubits.
        swap(first, second) => Swap;
        /// exp(−iθXX/2).
        rxx(first, second; theta) => Rxx;
        /// exp(−iθYY/2).
        ryy(first, second; theta) => Ryy;
        /// exp(−iθZZ/2).
        rzz(first, second; theta) => Rzz;
        /// exp(−iθ(XX + YY + ZZ)/2).
        heisenberg(first, second; theta) => Heisenberg;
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
        let angle = match angle.map(|angle| angle.0) {
            None => 0.0,
            Some(Value::Number(value)) => value,
            Some(Value::Formula(formula)) => {
                self.formulas.push((self.gates.len(), formula));
                0.0
            }
        };
        self.gates.push(Gate { kind, qubits: [qubits[0], qubits[qubits.len() - 1]], angle });
        self
    }

    fn fail(&mut self, fault: String) -> &mut Self {
        self.fault.get_or_insert(fault);
        self
    }

    /// The circuit with its formulas evaluated at `features`.
    pub(crate) fn bind(&self, features: &[f64]) -> Result<Self> {
        let mut gates = self.gates.clone();
        for &(index, ref formula) in &self.formulas {
            let missing =
                || SimError::Unsupported(format!("a formula is for missing gate {index}"));
            let gate = gates.get_mut(index).ok_or_else(missing)?;
            let fault = |problem| SimError::Gate { index, name: gate.name(), problem };
            gate.angle = formula.evaluate(features).map_err(fault)?;
        }
        Ok(Self { qubits: self.qubits, gates, formulas: Vec::new(), fault: self.fault.clone() })
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let rule = format_args!("a circuit has 1 to {MAX_QUBITS}");
        require(
            (1..=MAX_QUBITS).contains(&self.qubits),
            "the number of qubits",
            self.qubits,
            rule,
        )?;
        if let Some(fault) = &self.fault {
            return Err(SimError::Unsupported(fault.clone()));
        }
        if !self.formulas.is_empty() {
            let advice = "make it a map with FeatureMap::from_circuit, and ask that for a row";
            return Err(SimError::Unsupported(format!(
                "the circuit depends on features: {advice}"
            )));
        }
        let fault = self.gates.iter().enumerate().find_map(|(index, gate)| {
            Some(SimError::Gate { index, problem: gate.problem(self.qubits)?, name: gate.name() })
        });
        fault.map_or(Ok(()), Err)
    }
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
