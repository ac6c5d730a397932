//! Taking one row's state and costate back through its circuit.
//!
//! Just after a gate exp(−iθG), the derivative by θ is 2·Im⟨λ|G|ψ⟩.

use num_complex::Complex64;
use qkernel_runtime::{Buffer, Control};

use super::dense;
use super::diagonal::Diagonal;
use super::steps::{Step, Steps};
use crate::circuit::matrix::{Square, adjoint, identity, product, reversed, side_by_side};
use crate::circuit::{Action, Circuit, Gate, InputSlopes, Tape, pairs};
use crate::engine::interface::Problem;
use crate::error::Result;

/// A shorter state takes less time for a step than a look at the clock does.
const WATCHED_LEN: usize = 1 << 12;

/// Keeps its memory from one row to the next.
#[derive(Default)]
pub(super) struct Sweep {
    circuits: Vec<Circuit>,
    state: Buffer,
    /// The derivative by each angle of each gate.
    by_angle: Vec<f64>,
    diagonal: Diagonal,
    one_qubit: Vec<Square<2>>,
    two_qubit: Vec<Square<4>>,
    tape: Tape,
}

impl Sweep {
    /// Adds the derivatives that follow from `row`'s state and costate to `slopes`.
    pub fn run(
        &mut self,
        problem: &Problem,
        steps: &Steps,
        row: usize,
        (state, costate): (&[f64], &mut [f64]),
        slopes: &mut InputSlopes,
        control: &Control,
    ) -> Result<()> {
        problem.bind_all(&[row], &mut self.circuits)?;
        self.state.reuse(state.len())?.copy_from_slice(state);
        self.by_angle.clear();
        self.by_angle.resize(steps.offsets[steps.varies.len()], 0.0);
        for step in steps.iter().rev() {
            let gates = self.circuits[0].gates();
            let mut back = Back { gates, steps, step, by_angle: &mut self.by_angle };
            let states = [&mut *self.state, &mut *costate];
            match step.qubits {
                Some([a, b]) if a == b => back.dense(states, [a, b], &mut self.one_qubit, on_one),
                Some(pair) => back.dense(states, pair, &mut self.two_qubit, |gate, action| {
                    on_pair(gate, action, pair)
                }),
                None => back.diagonal(states, &mut self.diagonal)?,
            }
            if state.len() >= WATCHED_LEN {
                control.check()?;
            }
        }
        let by_angle = |gate: usize, place| self.by_angle[steps.offsets[gate] + place];
        problem.compiled()?.add_slopes(problem.sample(row), by_angle, slopes, &mut self.tape);
        Ok(())
    }
}

/// One step back.
struct Back<'a> {
    gates: &'a [Gate],
    steps: &'a Steps,
    step: &'a Step,
    by_angle: &'a mut [f64],
}

impl Back<'_> {
    /// The states are passed once, for ρ = |ψ⟩⟨λ| on the step's qubits. That small matrix then goes
    /// back through the single gates, each of which `embed` writes as one on those qubits.
    fn dense<const N: usize>(
        &mut self,
        states: [&mut [f64]; 2],
        qubits: [usize; 2],
        matrices: &mut Vec<Square<N>>,
        embed: impl Fn(&Gate, Action) -> Square<N>,
    ) {
        let Step { gates: indices, varies, is_undone, .. } = self.step;
        matrices.clear();
        matrices.extend(indices.iter().map(|&i| embed(&self.gates[i], self.gates[i].action())));
        let whole = || matrices.iter().copied().reduce(|before, after| product(&after, &before));
        let inverse = is_undone.then(whole).flatten().map(|whole| adjoint(&whole));
        let mut rho = dense::pass(states, qubits, inverse.as_ref(), *varies);
        let first = indices.iter().take_while(|&&index| !self.steps.varies[index]).count();
        for (place, (&index, matrix)) in
            indices.iter().zip(&*matrices).enumerate().skip(first).rev()
        {
            let gate = &self.gates[index];
            if let Some(generator) = gate.generator().filter(|_| self.steps.varies[index]) {
                let generator = embed(gate, generator);
                let terms =
                    (0..N * N).map(|at| (generator[at / N][at % N] * rho[at % N][at / N]).im);
                self.by_angle[self.steps.offsets[index]] = 2.0 * terms.sum::<f64>();
            }
            if place > first {
                rho = product(&adjoint(matrix), &product(&rho, matrix));
            }
        }
    }

    /// Diagonal gates commute, so one pass over the states serves them all.
    fn diagonal(
        &mut self,
        [state, costate]: [&mut [f64]; 2],
        diagonal: &mut Diagonal,
    ) -> Result<()> {
        let gates = || self.step.gates.iter().map(|&index| (index, &self.gates[index]));
        if self.step.varies {
            diagonal.measure(state, costate)?;
            for (index, gate) in gates().filter(|&(index, _)| self.steps.varies[index]) {
                let slopes = &mut self.by_angle[self.steps.offsets[index]..];
                let slope = |gate: &Gate| {
                    gate.generator().map_or(0.0, |it| diagonal.slope(gate.qubits, entries(it)))
                };
                let Some((all, theta)) = gate.as_all_pairs() else {
                    slopes[0] = slope(gate);
                    continue;
                };
                for [j, k] in pairs(all.qubits.len()) {
                    let slope = slope(&Gate::rzz(all.rzz(theta, [j, k])));
                    let [first, second] = [j, k].map(|place| all.weights[place].number());
                    slopes[0] += slope * first * second;
                    slopes[1 + j] += slope * theta * second;
                    slopes[1 + k] += slope * theta * first;
                }
            }
        }
        if self.step.is_undone {
            diagonal.reset(state.len());
            for (_, gate) in gates() {
                let mut add =
                    |gate: &Gate| diagonal.add_phases(gate.qubits, entries(gate.action()));
                match gate.as_all_pairs() {
                    Some((all, theta)) => pairs(all.qubits.len())
                        .for_each(|pair| add(&Gate::rzz(all.rzz(theta, pair)))),
                    None => add(gate),
                }
            }
            diagonal.undo([state, costate])?;
        }
        Ok(())
    }
}

/// The diagonal of a gate on two qubits. One on a single qubit ignores its second.
fn entries(action: Action) -> [Complex64; 4] {
    match action {
        Action::One([[zero, _], [_, one]]) => [zero, one, zero, one],
        Action::Phases(phases) => phases,
        _ => unreachable!("the gate is diagonal"),
    }
}

fn on_one(_: &Gate, action: Action) -> Square<2> {
    let Action::One(matrix) = action else { unreachable!("the step has one qubit") };
    matrix
}

fn on_pair(gate: &Gate, action: Action, [lower, _]: [usize; 2]) -> Square<4> {
    let matrix =
        action.on_pair().unwrap_or_else(|| side_by_side(&on_one(gate, action), &identity()));
    if gate.qubits[0] == lower { matrix } else { reversed(&matrix) }
}
