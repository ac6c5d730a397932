//! A program's gate as a circuit of ours, and what the modifiers make of it.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};
use std::ops::Range;

use super::statement::Outcome;
use crate::circuit::formula::Token;
use crate::circuit::{Angle, Circuit, Gate, Kind};

/// Definitions that call each other twice grow exponentially, so all that is written is counted.
const MOST_BYTES: f64 = (512 << 20) as f64;

/// Control turns no gate into more than this many.
const CONTROL_GROWTH: usize = 9;

/// The memory that expanding a program may still take.
pub(super) struct Allowance(f64, f64);

impl Allowance {
    pub fn new() -> Self {
        let bytes = MOST_BYTES.min(qkernel_runtime::default_budget().0);
        Self(bytes, bytes)
    }

    /// Counts so many `gates`, and `tokens` of formulas, before they are made.
    pub fn spend(&mut self, gates: f64, tokens: f64) -> Outcome<()> {
        self.0 -= gates * size_of::<Gate>() as f64 + tokens * size_of::<Token>() as f64;
        let limit = qkernel_runtime::Bytes(self.1);
        (self.0 >= 0.0).then_some(()).ok_or_else(|| format!("the gates expand to over {limit}"))
    }
}

/// The gate exp(i·`phase`)·`circuit`. Its first features stand for the gate's `angles`.
#[derive(Clone)]
pub(super) struct Block {
    pub angles: usize,
    pub circuit: Circuit,
    /// It matters once the gate is controlled.
    pub phase: Angle,
}

impl Block {
    pub fn new(angles: usize, qubits: usize) -> Self {
        Self { angles, circuit: Circuit::new(qubits), phase: 0.0.into() }
    }

    fn tokens(&self) -> impl Iterator<Item = &Token> {
        let phase = self.phase.as_formula().into_iter().flat_map(|formula| &formula.0);
        self.circuit.gates.iter().flat_map(Gate::formula_tokens).chain(phase)
    }

    /// Counts so many `copies` of it. Even an empty one takes time.
    fn spend(&self, copies: f64, allowance: &mut Allowance) -> Outcome<()> {
        let gates = self.circuit.gates.len().max(self.circuit.qubits / 2).max(1);
        allowance.spend(copies * gates as f64, copies * self.tokens().count() as f64)
    }

    /// The gate at these `angles`.
    pub fn at(&self, angles: &[Angle], allowance: &mut Allowance) -> Outcome<Self> {
        let argument = |token| if let Token::Feature(k) = token { angles.get(k) } else { None };
        let lengths = self.tokens().map(|&token| argument(token).map_or(1, |a| a.tokens().len()));
        allowance.spend(self.circuit.gates.len() as f64, lengths.sum::<usize>() as f64)?;
        let mut block = Self { angles: 0, phase: self.phase.substituted(argument), ..self.clone() };
        block.circuit.gates.iter_mut().for_each(|it| it.angle = it.angle.substituted(argument));
        Ok(block)
    }

    /// Adds `other` on these `qubits`, which differ.
    pub fn append(
        &mut self,
        other: &Self,
        qubits: &[usize],
        allowance: &mut Allowance,
    ) -> Outcome<()> {
        other.spend(1.0, allowance)?;
        self.circuit.append_on(&other.circuit, qubits);
        let phase = std::mem::replace(&mut self.phase, 0.0.into());
        self.phase = match (phase.as_number(), other.phase.as_number()) {
            (Some(own), Some(added)) => (own + added).into(),
            (_, Some(0.0)) => phase,
            _ => phase + other.phase.clone(),
        };
        self.circuit.fault.clone().map_or(Ok(()), Err)
    }

    /// Adds its own `gates` once more, without their share of the phase.
    pub fn repeat(&mut self, gates: Range<usize>, allowance: &mut Allowance) -> Outcome<()> {
        // It has no qubits of its own, so only its gates are counted.
        let mut again = Self::new(0, 0);
        again.circuit.gates = self.circuit.gates[gates].to_vec();
        again.spend(1.0, allowance)?;
        self.circuit.append(&again.circuit).fault.clone().map_or(Ok(()), Err)
    }

    pub fn power(&self, exponent: f64, allowance: &mut Allowance) -> Outcome<Self> {
        let mut power =
            Self { phase: self.phase.scaled(exponent), ..Self::new(0, self.circuit.qubits) };
        self.spend(1.0, allowance)?;
        let circuit = &mut power.circuit;
        match &self.circuit.gates[..] {
            [gate] if gate.symbolic_angle().is_some() => {
                circuit.push(gate.kind.clone(), &gate.qubits, Some(gate.angle.scaled(exponent)));
            }
            _ if exponent.fract() == 0.0 => {
                self.spend(exponent.abs(), allowance)?;
                let once = if exponent < 0.0 { &self.circuit.inverse() } else { &self.circuit };
                (0..exponent.abs() as usize).for_each(|_| _ = circuit.append(once));
            }
            [gate]
                if let Some((basis, angle)) = as_phase(&gate.kind)
                    && self.phase == 0.0.into() =>
            {
                let [control, target] = gate.qubits;
                in_basis(circuit, &basis, target, |circuit| match control == target {
                    true => circuit.p(target, angle * exponent),
                    false => circuit.cp(control, target, angle * exponent),
                });
            }
            _ => return Err(format!("only a simple gate can be raised to the power {exponent}")),
        }
        Ok(power)
    }

    /// The gate under a new first qubit, which must have the `value` for it to act.
    pub fn controlled(&self, value: bool, allowance: &mut Allowance) -> Outcome<Self> {
        self.spend(CONTROL_GROWTH as f64, allowance)?;
        let mut block = Self::new(0, self.circuit.qubits + 1);
        let circuit = &mut block.circuit;
        let negate = |circuit: &mut Circuit| _ = (!value).then(|| circuit.x(0));
        negate(circuit);
        if self.phase != 0.0.into() {
            circuit.p(0, self.phase.clone());
        }
        self.circuit.gates.iter().for_each(|gate| add_controlled(circuit, gate));
        negate(circuit);
        Ok(block)
    }
}

/// Adds `gate`, one qubit further on, under the control of qubit 0.
fn add_controlled(circuit: &mut Circuit, gate: &Gate) {
    let ([first, target], angle) = (gate.qubits.map(|qubit| qubit + 1), gate.angle.clone());
    let all = [0, first, target];
    match (&gate.kind, as_phase(&gate.kind)) {
        (Kind::X, _) => circuit.cx(0, target),
        (Kind::P, _) => circuit.cp(0, target, angle),
        (Kind::Rx, _) => circuit.crx(0, target, angle),
        (Kind::Ry, _) => circuit.cry(0, target, angle),
        (Kind::Rz, _) => circuit.crz(0, target, angle),
        (Kind::Swap, _) => circuit.cswap(0, first, target),
        (rotation, None) => circuit.doubly_controlled(rotation.clone(), all, &angle),
        (_, Some((basis, angle))) => {
            in_basis(circuit, &basis, target, |circuit| match first == target {
                true => circuit.cp(0, target, angle),
                false => circuit.doubly_controlled(Kind::Cp, all, &angle.into()),
            })
        }
    };
}

/// A fixed gate, or what it does to its target, is a phase gate in the eigenbasis of X, Y, Z or H.
fn as_phase(kind: &Kind) -> Option<(Kind, f64)> {
    use Kind::*;
    Some(match kind {
        X | Cx => (X, PI),
        Y | Cy => (Y, PI),
        Z | Cz => (Z, PI),
        H | Ch => (H, PI),
        S => (Z, FRAC_PI_2),
        Sdg => (Z, -FRAC_PI_2),
        T => (Z, FRAC_PI_4),
        Tdg => (Z, -FRAC_PI_4),
        Sx => (X, FRAC_PI_2),
        Sxdg => (X, -FRAC_PI_2),
        _ => return None,
    })
}

/// Turns the eigenbasis of the gate `basis` on `qubit` into that of Z, for the gates that `add` adds.
fn in_basis<'a>(
    circuit: &'a mut Circuit,
    basis: &Kind,
    qubit: usize,
    add: impl FnOnce(&mut Circuit) -> &mut Circuit,
) -> &'a mut Circuit {
    let mut turn = Circuit::new(circuit.qubits);
    match basis {
        Kind::X => turn.h(qubit),
        Kind::Y => turn.sx(qubit),
        Kind::H => turn.ry(qubit, -FRAC_PI_4),
        _ => &mut turn,
    };
    add(circuit.append(&turn)).append(&turn.inverse())
}
