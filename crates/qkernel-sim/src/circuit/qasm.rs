//! Export as OpenQASM 3.

use num_complex::Complex64;

use super::matrix::{Euler, Square, adjoint};
use super::{Circuit, Kind};
use crate::error::Result;

/// The gates that `stdgates.inc` lacks.
const DEFINITIONS: [(Kind, &str); 4] = [
    (Kind::Rzz, "gate rzz(theta) a, b { cx a, b; rz(theta) b; cx a, b; }"),
    (Kind::Rxx, "gate rxx(theta) a, b { cx a, b; rx(theta) a; cx a, b; }"),
    (Kind::Ryy, "gate ryy(theta) a, b { cy a, b; ry(theta) a; cy a, b; }"),
    (
        Kind::Heisenberg,
        "gate heisenberg(theta) a, b { cx a, b; rx(theta) a; rz(theta) b; \
         cz a, b; rx(-theta) a; cz a, b; cx a, b; }",
    ),
];

impl Circuit {
    /// The circuit as an OpenQASM 3 program that prepares the same state, global phase included.
    ///
    /// ```
    /// # use qkernel_sim::Circuit;
    /// let program = Circuit::new(2).h(0).cp(0, 1, 0.5).to_qasm()?;
    /// assert!(program.ends_with("qubit[2] q;\nh q[0];\ncp(0.5) q[0], q[1];\n"));
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn to_qasm(&self) -> Result<String> {
        self.validate()?;
        let gates = self.spelt_out().gates;
        let mut lines = vec!["OPENQASM 3.0;".into(), "include \"stdgates.inc\";".into()];
        let used = DEFINITIONS.iter().filter(|(kind, _)| gates.iter().any(|g| g.kind == *kind));
        lines.extend(used.map(|(_, definition)| definition.to_string()));
        lines.push(format!("qubit[{}] q;", self.qubits));
        for gate in &gates {
            match &gate.kind {
                Kind::Unitary1(matrix) => {
                    let (phase, rotations) = rotations(matrix);
                    lines.extend(rotations.map(|turn| format!("{turn} q[{}];", gate.qubits[0])));
                    lines.push(format!("gphase({phase:?});"));
                }
                Kind::Unitary2(matrix) => lines.extend(two_qubit_lines(**matrix, gate.qubits)),
                _ => lines.push(format!("{gate};")),
            }
        }
        Ok(lines.join("\n") + "\n")
    }
}

/// A global phase, and three rotations in the order in which they act.
///
/// A reader may take angles modulo 2π. That would change the sign of `rz`, which matters once it is
/// controlled, so the outer two are `p`. The middle one is at most π.
fn rotations(matrix: &Square<2>) -> (f64, [String; 3]) {
    let Euler { phase, after, cos, sin, before } = Euler::of(matrix);
    let turns = [("p", before.arg()), ("ry", 2.0 * sin.atan2(cos)), ("p", after.arg())];
    (phase.arg(), turns.map(|(name, angle)| format!("{name}({angle:?})")))
}

/// Givens rotations clear the matrix to a diagonal. Taken between indices that differ in one bit,
/// each is a controlled one-qubit gate; the program is the diagonal and then their inverses.
fn two_qubit_lines(mut matrix: Square<4>, qubits: [usize; 2]) -> Vec<String> {
    const GRAY: [usize; 4] = [0, 1, 3, 2];
    let mut steps = Vec::new();
    for (column, row) in [(0, 3), (0, 2), (0, 1), (1, 3), (1, 2), (2, 3)] {
        let (kept, cleared) = (GRAY[row - 1], GRAY[row]);
        let (a, b) = (matrix[kept][GRAY[column]], matrix[cleared][GRAY[column]]);
        if b == Complex64::ZERO {
            continue;
        }
        let size = a.norm().hypot(b.norm());
        let (a, b) = (a / size, b / size);
        let (upper, lower) = (matrix[kept], matrix[cleared]);
        matrix[kept] = std::array::from_fn(|j| a.conj() * upper[j] + b.conj() * lower[j]);
        matrix[cleared] = std::array::from_fn(|j| a * lower[j] - b * upper[j]);
        let givens = if kept < cleared {
            [[a.conj(), b.conj()], [-b, a]]
        } else {
            [[a, -b], [b.conj(), a.conj()]]
        };
        let target = (kept ^ cleared) / 2;
        let when_set = kept & cleared != 0;
        steps.push(controlled(&adjoint(&givens), qubits[1 - target], when_set, qubits[target]));
    }
    let [d0, d1, d2, d3] = [0, 1, 2, 3].map(|i| matrix[i][i].arg());
    let [first, second] = qubits;
    steps.push(vec![
        format!("gphase({d0:?});"),
        format!("p({:?}) q[{first}];", d1 - d0),
        format!("p({:?}) q[{second}];", d2 - d0),
        format!("cp({:?}) q[{first}], q[{second}];", d0 + d3 - d1 - d2),
    ]);
    steps.into_iter().rev().flatten().collect()
}

fn controlled(matrix: &Square<2>, control: usize, when_set: bool, target: usize) -> Vec<String> {
    let (phase, rotations) = rotations(matrix);
    let negation = (!when_set).then(|| format!("x q[{control}];"));
    let turns = rotations.map(|turn| format!("c{turn} q[{control}], q[{target}];"));
    let phase = format!("p({phase:?}) q[{control}];");
    negation.clone().into_iter().chain(turns).chain([phase]).chain(negation).collect()
}
