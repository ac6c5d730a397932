//! The gates that a program need not define: those of `stdgates.inc`, and of Qiskit's `qelib1.inc`.

use std::array::from_fn;
use std::collections::HashMap;

use super::block::Block;
use crate::circuit::{Angle, Circuit, Kind};

/// The gates that are built on the [`basic`] ones. All have Qiskit's matrices.
pub(super) const DEFINITIONS: &str = "
    gate id a {}
    gate u0(t) a {}
    gate CX a, b { cx a, b; }
    gate phase(t) a { p(t) a; }
    gate u1(t) a { p(t) a; }
    gate u2(f, l) a { U(pi/2, f, l) a; }
    gate u3(t, f, l) a { U(t, f, l) a; }
    gate u(t, f, l) a { U(t, f, l) a; }
    gate cphase(t) a, b { cp(t) a, b; }
    gate cu1(t) a, b { cp(t) a, b; }
    gate cu3(t, f, l) a, b { ctrl @ U(t, f, l) a, b; }
    gate csx a, b { ctrl @ sx a, b; }
    gate rzz(t) a, b { cx a, b; rz(t) b; cx a, b; }
    gate rxx(t) a, b { cx a, b; rx(t) a; cx a, b; }
    gate c3x a, b, c, d { ctrl(3) @ x a, b, c, d; }
    gate c3sqrtx a, b, c, d { ctrl(3) @ sx a, b, c, d; }
    gate c4x a, b, c, d, e { ctrl(4) @ x a, b, c, d, e; }
    gate rccx a, b, c { cz a, c; ctrl(2) @ rx(-pi) a, b, c; }
    gate rc3x a, b, c, d { ctrl(2) @ rz(-pi) a, b, d; ctrl(3) @ rx(-pi) a, b, c, d; }
";

/// The gates that a [`Circuit`] has a method for, and `gphase`.
pub(super) fn basic() -> HashMap<&'static str, Block> {
    let block = |angles, qubits, add: &dyn Fn(&mut Circuit) -> &mut Circuit| {
        let mut block = Block::new(angles, qubits);
        add(&mut block.circuit);
        block
    };
    let mut gates = HashMap::from([
        ("gphase", Block { phase: Angle::feature(0), ..Block::new(1, 0) }),
        ("U", block(3, 1, &|circuit| circuit.u(0, from_fn(Angle::feature)))),
        ("cu", block(4, 2, &|circuit| circuit.cu(0, 1, from_fn(Angle::feature)))),
        ("ccx", block(0, 3, &|circuit| circuit.ccx(0, 1, 2))),
        ("cswap", block(0, 3, &|circuit| circuit.cswap(0, 1, 2))),
    ]);
    // The modifiers do not know these, and a program that uses them defines them.
    let is_basic =
        |kind: &&Kind| !matches!(kind, Kind::Rxx | Kind::Ryy | Kind::Rzz | Kind::Heisenberg);
    for kind in Kind::NAMED.iter().filter(is_basic) {
        let (name, qubits, angles) = kind.signature();
        let angle = angles.first().map(|_| Angle::feature(0));
        let last = qubits.len() - 1;
        gates.insert(
            name,
            block(angles.len(), last + 1, &|it| it.push(kind.clone(), &[0, last], angle.clone())),
        );
    }
    gates
}
