//! One gate, and its matrix.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4};
use std::fmt;

use num_complex::Complex64;
use serde::{Deserialize, Serialize};

use super::all_pairs::AllPairs;
use super::angle::Angle;
use super::formula::Token;
use super::kind::Kind;
use super::matrix::{Square, controlled, diagonal, distance_from_unitary};
use super::pauli::Pauli;
use super::subset::repeated;
use crate::error::SimError;

/// How far an entry of U†U may be from the identity's.
const UNITARY_WITHIN: f64 = 1e-10;

/// A gate, as [`Circuit`](crate::Circuit)'s methods add it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub(crate) kind: Kind,
    /// Its first qubit and its last, which for a one-qubit gate are the same.
    pub(crate) qubits: [usize; 2],
    /// It is 0 for a gate that has none.
    pub(crate) angle: Angle,
}

/// What a gate does, in the cheapest form that its kind allows.
#[derive(Clone, Copy)]
pub(crate) enum Action<'a> {
    One(Square<2>),
    /// A diagonal two-qubit gate.
    Phases([Complex64; 4]),
    Two(Square<4>),
    AllPairs(&'a AllPairs, f64),
}

impl Action<'_> {
    pub fn on_pair(&self) -> Option<Square<4>> {
        match *self {
            Self::One(_) | Self::AllPairs(..) => None,
            Self::Phases(phases) => Some(diagonal(phases)),
            Self::Two(matrix) => Some(matrix),
        }
    }
}

impl Gate {
    pub(crate) fn rzz((qubits, angle): ([usize; 2], impl Into<Angle>)) -> Self {
        Self { kind: Kind::Rzz, qubits, angle: angle.into() }
    }

    /// The name of the [`Circuit`](crate::Circuit) method that adds this gate.
    pub fn name(&self) -> &'static str {
        self.kind.signature().0
    }

    /// The qubits that it acts on, a control first.
    pub fn qubits(&self) -> &[usize] {
        match &self.kind {
            Kind::RzzAllPairs(all) => &all.qubits,
            kind => &self.qubits[..kind.signature().1.len()],
        }
    }

    /// Its angle, if it has one and that is a number.
    pub fn angle(&self) -> Option<f64> {
        self.symbolic_angle()?.as_number()
    }

    /// Its angle, if it has one: a number or a formula.
    pub fn symbolic_angle(&self) -> Option<&Angle> {
        self.kind.signature().2.first().map(|_| &self.angle)
    }

    /// The weight of each qubit in [`rzz_all_pairs`](crate::Circuit::rzz_all_pairs). Other gates
    /// have none.
    pub fn weights(&self) -> &[Angle] {
        match &self.kind {
            Kind::RzzAllPairs(all) => &all.weights,
            _ => &[],
        }
    }

    /// What an all-pairs gate holds, and its angle, in a circuit without formulas.
    pub(crate) fn as_all_pairs(&self) -> Option<(&AllPairs, f64)> {
        let Kind::RzzAllPairs(all) = &self.kind else { return None };
        Some((all, self.angle.number()))
    }

    pub(super) fn angles(&self) -> impl Iterator<Item = &Angle> {
        std::iter::once(&self.angle).chain(self.weights())
    }

    /// The tokens of those of its angles that are formulas.
    pub(super) fn formula_tokens(&self) -> impl Iterator<Item = &Token> {
        self.angles().filter_map(Angle::as_formula).flat_map(|formula| &formula.0)
    }

    /// Its angle at place 0, and its weights from place 1 on.
    pub(super) fn angle_mut(&mut self, place: usize) -> &mut Angle {
        match &mut self.kind {
            Kind::RzzAllPairs(all) if place > 0 => &mut all.weights[place - 1],
            _ => &mut self.angle,
        }
    }

    /// Whether gates of this kind are diagonal at every angle.
    pub(crate) fn is_diagonal(&self) -> bool {
        use Kind::*;
        matches!(self.kind, Z | S | Sdg | T | Tdg | Rz | P | Cz | Cp | Crz | Rzz | RzzAllPairs(_))
    }

    pub(crate) fn action(&self) -> Action<'_> {
        let (o, l, i) = (Complex64::ZERO, Complex64::ONE, Complex64::I);
        let phase = |last| Action::One([[l, o], [o, last]]);
        let angle = self.angle.number();
        let half = if angle == 0.0 { l } else { Complex64::cis(angle / 2.0) };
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
        let hadamard = [[l, l], [l, -l]].map(|row| row.map(|z| z * FRAC_1_SQRT_2));
        let root_of_x =
            |i: Complex64| [[l + i, l - i], [l - i, l + i]].map(|row| row.map(|z| z / 2.0));
        match &self.kind {
            Kind::H => Action::One(hadamard),
            Kind::X => Action::One(Pauli::X.matrix()),
            Kind::Y => Action::One(Pauli::Y.matrix()),
            Kind::Z => phase(-l),
            Kind::S => phase(i),
            Kind::Sdg => phase(-i),
            Kind::T => phase(Complex64::cis(FRAC_PI_4)),
            Kind::Tdg => phase(Complex64::cis(-FRAC_PI_4)),
            Kind::Sx => Action::One(root_of_x(i)),
            Kind::Sxdg => Action::One(root_of_x(-i)),
            Kind::Rx => Action::One([[cos, minus_i_sin], [minus_i_sin, cos]]),
            Kind::Ry => Action::One([[cos, -sin], [sin, cos]]),
            Kind::Rz => Action::One([[half.conj(), o], [o, half]]),
            Kind::P => phase(half * half),
            Kind::Unitary1(matrix) => Action::One(**matrix),
            Kind::Cx => Action::Two(controlled(l, Pauli::X.matrix())),
            Kind::Cy => Action::Two(controlled(l, Pauli::Y.matrix())),
            Kind::Ch => Action::Two(controlled(l, hadamard)),
            Kind::Crx => Action::Two(controlled(l, [[cos, minus_i_sin], [minus_i_sin, cos]])),
            Kind::Cry => Action::Two(controlled(l, [[cos, -sin], [sin, cos]])),
            Kind::Crz => Action::Phases([l, half.conj(), l, half]),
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
            Kind::RzzAllPairs(all) => Action::AllPairs(all, angle),
        }
    }

    /// The Hermitian G for which the gate is exp(−iθG), if it is on one or two qubits and has an
    /// angle θ.
    pub(crate) fn generator(&self) -> Option<Action<'static>> {
        let (o, l) = (Complex64::ZERO, Complex64::ONE);
        let (h, i) = (l / 2.0, Complex64::I / 2.0);
        let (x, y) = ([[o, h], [h, o]], [[o, -i], [i, o]]);
        let ising = |outer| [[o, o, o, outer], [o, o, h, o], [o, h, o, o], [outer, o, o, o]];
        Some(match self.kind {
            Kind::Rx => Action::One(x),
            Kind::Ry => Action::One(y),
            Kind::Rz => Action::One(diagonal([h, -h])),
            Kind::P => Action::One(diagonal([o, -l])),
            Kind::Cp => Action::Phases([o, o, o, -l]),
            Kind::Crx => Action::Two(controlled(o, x)),
            Kind::Cry => Action::Two(controlled(o, y)),
            Kind::Crz => Action::Phases([o, h, o, -h]),
            Kind::Rxx => Action::Two(ising(h)),
            Kind::Ryy => Action::Two(ising(-h)),
            Kind::Rzz => Action::Phases([h, -h, -h, h]),
            Kind::Heisenberg => {
                Action::Two([[h, o, o, o], [o, -h, l, o], [o, l, -h, o], [o, o, o, h]])
            }
            _ => return None,
        })
    }

    /// Why the gate cannot stand in a circuit of `width` qubits, whatever its angles.
    pub(super) fn problem(&self, width: usize) -> Option<String> {
        let (qubits, weights) = (self.qubits(), self.weights().len());
        let distance = match &self.kind {
            Kind::Unitary1(matrix) => distance_from_unitary(matrix),
            Kind::Unitary2(matrix) => distance_from_unitary(matrix),
            Kind::RzzAllPairs(_) if weights != qubits.len() || weights < 2 => {
                let count = qubits.len();
                return Some(format!("has {weights} weights for {count} qubits"));
            }
            _ => 0.0,
        };
        if let Some(qubit) = qubits.iter().chain(&self.qubits).find(|&&qubit| qubit >= width) {
            Some(format!("acts on qubit {qubit}, but the circuit has {width} qubits"))
        } else if let Some(qubit) = repeated(qubits) {
            Some(format!("names qubit {qubit} twice"))
        } else if distance.is_nan() || distance > UNITARY_WITHIN {
            Some(format!("is not unitary: U†U is {distance:.1e} away from the identity"))
        } else {
            None
        }
    }

    /// An angle as large as any by which it turns, unless that depends on a formula.
    pub(super) fn largest_angle(&self) -> Option<f64> {
        let mut largest_weight = 1.0_f64;
        for weight in self.weights() {
            largest_weight =
                std::cmp::max_by(largest_weight, weight.as_number()?.abs(), f64::total_cmp);
        }
        Some(self.angle.as_number()? * largest_weight * largest_weight)
    }

    /// The error of a circuit that has this gate at `index`.
    pub(super) fn error(&self, index: usize, problem: String) -> SimError {
        SimError::Gate { index, name: self.name(), problem }
    }
}

/// As in OpenQASM: `rzz(0.5) q[0], q[1]`. Any weights follow the angle.
impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name())?;
        if let Some(angle) = self.symbolic_angle() {
            write!(f, "({angle}")?;
            self.weights().iter().try_for_each(|weight| write!(f, ", {weight}"))?;
            write!(f, ")")?;
        }
        let qubits: Vec<_> = self.qubits().iter().map(|qubit| format!("q[{qubit}]")).collect();
        write!(f, " {}", qubits.join(", "))
    }
}
