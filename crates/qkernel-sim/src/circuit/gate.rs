//! One gate, and its matrix.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4};
use std::fmt;

use num_complex::Complex64;
use serde::{Deserialize, Serialize};

use super::matrix::{Square, diagonal, distance_from_unitary};

/// How far an entry of U†U may be from the identity's.
const UNITARY_WITHIN: f64 = 1e-10;

/// A gate on one or two qubits, as [`Circuit`](crate::Circuit)'s methods add it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub(crate) kind: Kind,
    /// A one-qubit gate holds its qubit twice.
    pub(crate) qubits: [usize; 2],
    pub(crate) angle: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    H,
    X,
    Y,
    Z,
    S,
    Sdg,
    T,
    Sx,
    Rx,
    Ry,
    Rz,
    P,
    Unitary1(Box<Square<2>>),
    Cx,
    Cz,
    Cp,
    Swap,
    Rxx,
    Ryy,
    Rzz,
    Heisenberg,
    Unitary2(Box<Square<4>>),
}

/// What a gate does, in the cheapest form that its kind allows.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    One(Square<2>),
    /// A diagonal two-qubit gate.
    Phases([Complex64; 4]),
    Two(Square<4>),
}

impl Action {
    pub fn on_pair(&self) -> Option<Square<4>> {
        match *self {
            Self::One(_) => None,
            Self::Phases(phases) => Some(diagonal(phases)),
            Self::Two(matrix) => Some(matrix),
        }
    }
}

impl Gate {
    /// The name of the [`Circuit`](crate::Circuit) method that adds this gate.
    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::H => "h",
            Kind::X => "x",
            Kind::Y => "y",
            Kind::Z => "z",
            Kind::S => "s",
            Kind::Sdg => "sdg",
            Kind::T => "t",
            Kind::Sx => "sx",
            Kind::Rx => "rx",
            Kind::Ry => "ry",
            Kind::Rz => "rz",
            Kind::P => "p",
            Kind::Cx => "cx",
            Kind::Cz => "cz",
            Kind::Cp => "cp",
            Kind::Swap => "swap",
            Kind::Rxx => "rxx",
            Kind::Ryy => "ryy",
            Kind::Rzz => "rzz",
            Kind::Heisenberg => "heisenberg",
            Kind::Unitary1(_) | Kind::Unitary2(_) => "unitary",
        }
    }

    /// The qubits that it acts on, a control first.
    pub fn qubits(&self) -> &[usize] {
        use Kind::*;
        let pair =
            matches!(self.kind, Cx | Cz | Cp | Swap | Rxx | Ryy | Rzz | Heisenberg | Unitary2(_));
        &self.qubits[..1 + usize::from(pair)]
    }

    /// Its angle, if it has one. That is 0 while the angle is a formula of the features.
    pub fn angle(&self) -> Option<f64> {
        use Kind::*;
        matches!(self.kind, Rx | Ry | Rz | P | Cp | Rxx | Ryy | Rzz | Heisenberg)
            .then_some(self.angle)
    }

    /// Whether gates of this kind are diagonal at every angle.
    pub(crate) fn is_diagonal(&self) -> bool {
        use Kind::*;
        matches!(self.kind, Z | S | Sdg | T | Rz | P | Cz | Cp | Rzz)
    }

    pub(crate) fn action(&self) -> Action {
        let (o, l, i) = (Complex64::ZERO, Complex64::ONE, Complex64::I);
        let phase = |last| Action::One([[l, o], [o, last]]);
        let half = if self.angle == 0.0 { l } else { Complex64::cis(self.angle / 2.0) };
        let (cos, sin) = (l * half.re, l * half.im);
        let minus_i_sin = Complex64::new(0.0, -half.im);
        let ising = |outer| {
            let inner = minus_i_sin;
            Action::Two([
                [cos, o, o, outer],
                [o, cos, inner, o],
                [o, inner, cos, o],
                [outer, o, o, cos],
            ])
        };
        match &self.kind {
            Kind::H => Action::One([[l, l], [l, -l]].map(|row| row.map(|z| z * FRAC_1_SQRT_2))),
            Kind::X => Action::One([[o, l], [l, o]]),
            Kind::Y => Action::One([[o, -i], [i, o]]),
            Kind::Z => phase(-l),
            Kind::S => phase(i),
            Kind::Sdg => phase(-i),
            Kind::T => phase(Complex64::cis(FRAC_PI_4)),
            Kind::Sx => {
                Action::One([[l + i, l - i], [l - i, l + i]].map(|row| row.map(|z| z / 2.0)))
            }
            Kind::Rx => Action::One([[cos, minus_i_sin], [minus_i_sin, cos]]),
            Kind::Ry => Action::One([[cos, -sin], [sin, cos]]),
            Kind::Rz => Action::One([[half.conj(), o], [o, half]]),
            Kind::P => phase(half * half),
            Kind::Unitary1(matrix) => Action::One(**matrix),
            Kind::Cx => Action::Two([[l, o, o, o], [o, o, o, l], [o, o, l, o], [o, l, o, o]]),
            Kind::Cz => Action::Phases([l, l, l, -l]),
            Kind::Cp => Action::Phases([l, l, l, half * half]),
            Kind::Swap => Action::Two([[l, o, o, o], [o, o, l, o], [o, l, o, o], [o, o, o, l]]),
            Kind::Rxx => ising(minus_i_sin),
            Kind::Ryy => ising(-minus_i_sin),
            Kind::Rzz => Action::Phases([half.conj(), half, half, half.conj()]),
            Kind::Heisenberg => {
                // XX + YY + ZZ is 1 on the triplet and −3 on the singlet.
                let (triplet, singlet) = (half.conj(), half * half * half);
                let (stay, cross) = ((triplet + singlet) / 2.0, (triplet - singlet) / 2.0);
                Action::Two([
                    [triplet, o, o, o],
                    [o, stay, cross, o],
                    [o, cross, stay, o],
                    [o, o, o, triplet],
                ])
            }
            Kind::Unitary2(matrix) => Action::Two(**matrix),
        }
    }

    /// Why the gate cannot stand in a circuit of `width` qubits.
    pub(super) fn problem(&self, width: usize) -> Option<String> {
        let [first, second] = self.qubits;
        let distance = match &self.kind {
            Kind::Unitary1(matrix) => distance_from_unitary(matrix),
            Kind::Unitary2(matrix) => distance_from_unitary(matrix),
            _ => 0.0,
        };
        if first.max(second) >= width {
            Some(format!("acts on qubit {}, but the circuit has {width} qubits", first.max(second)))
        } else if first == second && self.qubits().len() == 2 {
            Some(format!("names qubit {first} twice"))
        } else if !self.angle.is_finite() {
            Some(format!("has the angle {}, which is not finite", self.angle))
        } else if distance.is_nan() || distance > UNITARY_WITHIN {
            Some(format!("is not unitary: U†U is {distance:.1e} away from the identity"))
        } else {
            None
        }
    }
}

/// As in OpenQASM: `rzz(0.5) q[0], q[1]`.
impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name())?;
        if let Some(angle) = self.angle() {
            write!(f, "({angle:?})")?;
        }
        let qubits: Vec<_> = self.qubits().iter().map(|qubit| format!("q[{qubit}]")).collect();
        write!(f, " {}", qubits.join(", "))
    }
}
