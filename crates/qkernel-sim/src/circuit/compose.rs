//! Circuits from circuits, and the standard gates that are made of several.

use std::f64::consts::PI;

use super::matrix::adjoint;
use super::subset::repeated;
use super::{Angle, Circuit, Gate, Kind};

impl Circuit {
    /// Adds the gates of `other`, on the qubits of the same numbers. Their formulas keep the
    /// numbers of their features and parameters.
    ///
    /// ```
    /// # use qkernel_sim::Circuit;
    /// let mut circuit = Circuit::new(2);
    /// circuit.h(0).t(0).crx(0, 1, 0.4);
    /// let undone = circuit.clone().append(&circuit.inverse()).state()?;
    /// assert!((undone.probabilities()?[0] - 1.0).abs() < 1e-12);
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn append(&mut self, other: &Self) -> &mut Self {
        self.append_renumbered(other, |qubit| qubit)
    }

    /// As [`append`](Self::append), with qubit k of `other` on `qubits[k]`.
    pub fn append_on(&mut self, other: &Self, qubits: &[usize]) -> &mut Self {
        if qubits.len() != other.qubits || repeated(qubits).is_some() {
            let width = other.qubits;
            return self.fail(format!("a circuit of {width} qubits cannot go on {qubits:?}"));
        }
        // A qubit that `other` lacks becomes one that every circuit lacks.
        self.append_renumbered(other, |qubit| qubits.get(qubit).copied().unwrap_or(usize::MAX))
    }

    fn append_renumbered(&mut self, other: &Self, number: impl Fn(usize) -> usize) -> &mut Self {
        self.fault = self.fault.take().or_else(|| other.fault.clone());
        for Gate { mut kind, qubits, angle } in other.gates.iter().cloned() {
            if let Kind::RzzAllPairs(all) = &mut kind {
                all.qubits.iter_mut().for_each(|qubit| *qubit = number(*qubit));
            }
            self.push(kind, &qubits.map(&number), Some(angle));
        }
        self
    }

    /// The circuit that undoes this one, for any values of its formulas.
    pub fn inverse(&self) -> Self {
        let inverse = |gate: &Gate| {
            let kind = match &gate.kind {
                Kind::S => Kind::Sdg,
                Kind::Sdg => Kind::S,
                Kind::T => Kind::Tdg,
                Kind::Tdg => Kind::T,
                Kind::Sx => Kind::Sxdg,
                Kind::Sxdg => Kind::Sx,
                Kind::Unitary1(matrix) => Kind::Unitary1(Box::new(adjoint(matrix))),
                Kind::Unitary2(matrix) => Kind::Unitary2(Box::new(adjoint(matrix))),
                other => other.clone(),
            };
            let angle = gate.symbolic_angle().map_or(0.0.into(), |angle| angle.scaled(-1.0));
            Gate { kind, qubits: gate.qubits, angle }
        };
        let gates = self.gates.iter().rev().map(inverse).collect();
        Self { qubits: self.qubits, gates, fault: self.fault.clone() }
    }

    /// Qiskit's U(θ, φ, λ), also known as `u3`. It is added as P(λ), Ry(θ) and P(φ).
    pub fn u(&mut self, qubit: usize, [theta, phi, lambda]: [impl Into<Angle>; 3]) -> &mut Self {
        self.p(qubit, lambda).ry(qubit, theta).p(qubit, phi)
    }

    /// Controlled exp(iγ)·[`u`](Self::u)(θ, φ, λ). It is added as four gates.
    pub fn cu(
        &mut self,
        control: usize,
        target: usize,
        [theta, phi, lambda, gamma]: [impl Into<Angle>; 4],
    ) -> &mut Self {
        self.p(control, gamma).cp(control, target, lambda);
        self.cry(control, target, theta).cp(control, target, phi)
    }

    /// Toffoli's gate: X on `target` if the other two are 1. It is added as seven gates.
    pub fn ccx(&mut self, first: usize, second: usize, target: usize) -> &mut Self {
        self.h(target).doubly_controlled(Kind::Cp, [first, second, target], &PI.into()).h(target)
    }

    /// Exchanges two qubits if `control` is 1. It is added as nine gates.
    pub fn cswap(&mut self, control: usize, first: usize, second: usize) -> &mut Self {
        self.cx(second, first).ccx(control, first, second).cx(second, first)
    }

    /// A controlled rotation of this `kind` with a second control, by Barenco et al. (1995).
    pub(super) fn doubly_controlled(
        &mut self,
        kind: Kind,
        [first, second, target]: [usize; 3],
        angle: &Angle,
    ) -> &mut Self {
        self.push(kind.clone(), &[second, target], Some(angle.scaled(0.5))).cx(first, second);
        self.push(kind.clone(), &[second, target], Some(angle.scaled(-0.5))).cx(first, second);
        self.push(kind, &[first, target], Some(angle.scaled(0.5)))
    }
}
