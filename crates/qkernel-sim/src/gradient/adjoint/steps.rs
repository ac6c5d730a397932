//! A circuit's gates in groups that each take one pass over a state.

use std::ops::Deref;

use crate::circuit::{Compiled, Gate};

pub(super) struct Step {
    /// The lower and the higher qubit of a dense step, or one qubit twice. A diagonal step has none.
    pub qubits: Option<[usize; 2]>,
    /// Its gates, by their index.
    pub gates: Vec<usize>,
    /// Whether one of them has a formula.
    pub varies: bool,
    /// Whether an earlier step needs it undone. One on other qubits cannot tell.
    pub is_undone: bool,
}

/// From the first step that varies to the last step. They are the same for every row.
pub(super) struct Steps {
    steps: Vec<Step>,
    /// For each gate, whether it has a formula, and where its angles begin among all angles.
    pub varies: Vec<bool>,
    pub offsets: Vec<usize>,
}

impl Steps {
    pub fn of(compiled: &Compiled) -> Self {
        let (gates, width) = (compiled.template.gates(), compiled.template.qubits());
        let (mut steps, varies) = (group(gates, width), compiled.variable_gates());
        steps.iter_mut().for_each(|step| step.varies = step.gates.iter().any(|&gate| varies[gate]));
        steps.drain(..steps.iter().take_while(|step| !step.varies).count());
        let mut is_touched = vec![false; width];
        for step in &mut steps {
            let qubits = || step.gates.iter().flat_map(|&gate| gates[gate].qubits());
            step.is_undone = qubits().any(|&qubit| is_touched[qubit]);
            qubits().for_each(|&qubit| is_touched[qubit] = true);
        }
        let mut offsets = vec![0];
        gates
            .iter()
            .for_each(|gate| offsets.push(offsets[offsets.len() - 1] + 1 + gate.weights().len()));
        Self { steps, varies, offsets }
    }
}

impl Deref for Steps {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.steps
    }
}

/// A gate joins a dense step that has all its qubits, or else the last diagonal step, if nothing
/// has acted on those qubits since.
fn group(gates: &[Gate], width: usize) -> Vec<Step> {
    let (mut steps, mut last, mut diagonal) = (Vec::<Step>::new(), vec![None; width], None);
    for (index, gate) in gates.iter().enumerate() {
        let (qubits, [a, b]) = (gate.qubits(), gate.qubits);
        let is_dense = |&step: &usize| steps[step].qubits.is_some() && last[b] == Some(step);
        let is_open =
            |_: &usize| gate.is_diagonal() && qubits.iter().all(|&it| last[it] <= diagonal);
        let dense = last[a].filter(is_dense).filter(|_| gate.weights().is_empty());
        let step = dense.or(diagonal.filter(is_open)).unwrap_or(steps.len());
        if step == steps.len() {
            let is_diagonal = gate.is_diagonal() && qubits.len() > 1;
            diagonal = if is_diagonal { Some(step) } else { diagonal };
            let qubits = (!is_diagonal).then_some([a.min(b), a.max(b)]);
            steps.push(Step { qubits, gates: Vec::new(), varies: false, is_undone: false });
        }
        steps[step].gates.push(index);
        qubits.iter().for_each(|&qubit| last[qubit] = Some(step));
    }
    steps
}
