//! Export as OpenQASM 3.

use num_complex::Complex64;
use qkernel_runtime::check::require;

use crate::circuit::formula::{Formula, Token};
use crate::circuit::matrix::{Euler, Square, adjoint};
use crate::circuit::{Angle, Circuit, Gate, Kind, MAX_QUBITS};
use crate::error::Result;

/// The gates that `stdgates.inc` lacks.
const DEFINITIONS: [(Kind, &str); 5] = [
    (Kind::Sxdg, "gate sxdg a { h a; sdg a; h a; }"),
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
    /// The features and parameters of its formulas become the inputs `_x_0_`, … and `_θ_0_`, ….
    ///
    /// ```
    /// # use qkernel_sim::Circuit;
    /// let program = Circuit::new(2).h(0).cp(0, 1, 0.5).to_qasm()?;
    /// assert!(program.ends_with("qubit[2] q;\nh q[0];\ncp(0.5) q[0], q[1];\n"));
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn to_qasm(&self) -> Result<String> {
        let features = self.input_counts()[0];
        self.to_qasm_scaled(&vec![1.0; features.min(MAX_QUBITS)])
    }

    /// The same with an input x for each of `factors`, by which it is multiplied to give u.
    pub(crate) fn to_qasm_scaled(&self, factors: &[f64]) -> Result<String> {
        let (features, parameters) = (factors.len(), self.parameter_count());
        let rule = format_args!("at most {MAX_QUBITS}");
        require(parameters <= MAX_QUBITS, "the number of parameters", parameters, rule)?;
        self.validate_formulas(features)?;
        let scaled = |(index, &factor): (usize, &f64)| factor * Angle::feature(index);
        let scaled: Vec<_> = factors.iter().enumerate().map(scaled).collect();
        let name = |token| spelling(token, features, parameters);
        let line = |gate: &Gate| {
            let angle = gate.symbolic_angle().map(|angle| {
                let angle = angle.substituted(|token| match token {
                    Token::Feature(index) if factors[index] != 1.0 => Some(&scaled[index]),
                    _ => None,
                });
                format!("({})", Formula(angle.tokens().into()).infix(&name))
            });
            let qubits: Vec<_> = gate.qubits().iter().map(|qubit| format!("q[{qubit}]")).collect();
            format!("{}{} {};", gate.name(), angle.unwrap_or_default(), qubits.join(", "))
        };
        let gates = self.spelt_out().gates;
        let mut lines = vec!["OPENQASM 3.0;".into(), "include \"stdgates.inc\";".into()];
        let inputs = (0..features).map(Token::Feature).chain((0..parameters).map(Token::Parameter));
        lines.extend(inputs.map(|input| format!("input float[64] {};", name(input))));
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
                _ => lines.push(line(gate)),
            }
        }
        Ok(lines.join("\n") + "\n")
    }
}

/// Qiskit sorts the inputs that it reads by name, so their numbers are padded to one length.
fn spelling(token: Token, features: usize, parameters: usize) -> String {
    let digits = |count: usize| (count - 1).to_string().len();
    match token {
        Token::Number(value) => format!("{value:?}"),
        Token::Feature(index) => format!("_x_{index:0width$}_", width = digits(features)),
        Token::Parameter(index) => format!("_θ_{index:0width$}_", width = digits(parameters)),
        Token::Asin | Token::Acos | Token::Atan => format!("arc{}", &token.function_name()[1..]),
        Token::Ln => "log".into(),
        function => function.function_name(),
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
