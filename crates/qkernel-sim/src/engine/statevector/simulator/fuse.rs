//! Gate fusion: neighbouring gates become one matrix wherever that saves a sweep over the state.

use num_complex::Complex64;

use crate::circuit::matrix::{Square, identity, product, reversed, side_by_side};
use crate::circuit::{Action, AllPairs, Circuit};

pub(super) enum Fused<'a> {
    One(usize, Square<2>),
    Phases([usize; 2], [Complex64; 4]),
    Two([usize; 2], Box<Square<4>>),
    AllPairs(&'a AllPairs, f64),
}

impl Fused<'_> {
    fn qubits(&self) -> &[usize] {
        match self {
            Self::One(qubit, _) => std::slice::from_ref(qubit),
            Self::Phases(pair, _) | Self::Two(pair, _) => pair,
            Self::AllPairs(all, _) => &all.qubits,
        }
    }
}

/// A circuit as a product state and the gates that act on it.
pub(super) struct Fusion<'a> {
    pub start: Vec<[Complex64; 2]>,
    pub gates: Vec<Fused<'a>>,
}

/// Runs on one pair are merged first. Otherwise a CX would swallow the Hadamards before it, and
/// CX·Rz·CX would no longer be seen to be diagonal.
pub(super) fn fuse(circuit: &Circuit) -> Fusion<'_> {
    absorb_single_qubit_gates(circuit.qubits(), merge_runs(circuit))
}

/// Entries that are zero or equal but for rounding.
pub(super) fn negligible(entry: Complex64) -> bool {
    entry.norm_sqr() < 1e-31
}

fn merge_runs(circuit: &Circuit) -> Vec<Fused<'_>> {
    let mut fused = Vec::with_capacity(circuit.gates().len());
    let mut waiting: Vec<Option<Square<2>>> = vec![None; circuit.qubits()];
    let mut last: Vec<Option<usize>> = vec![None; circuit.qubits()];
    for gate in circuit.gates() {
        let (action, qubits @ [a, b]) = (gate.action(), gate.qubits);
        if let Action::One(matrix) = &action {
            waiting[a] = Some(waiting[a].map_or(*matrix, |before| product(matrix, &before)));
            continue;
        }
        let previous = last[a].filter(|_| last[a] == last[b]).map(|index| &mut fused[index]);
        if let Some(Fused::Two(order, merged)) = previous
            && let Some(matrix) = action.on_pair()
        {
            let matrix = if *order == qubits { matrix } else { reversed(&matrix) };
            **merged = product(&matrix, &after(take_pair(&mut waiting, *order), merged));
            if let Some(phases) = diagonal_of(merged) {
                fused[last[a].expect("it was just merged into")] = Fused::Phases(*order, phases);
            }
            continue;
        }
        fused.extend(gate.qubits().iter().filter_map(|&q| Some(Fused::One(q, waiting[q].take()?))));
        gate.qubits().iter().for_each(|&qubit| last[qubit] = Some(fused.len()));
        fused.push(match action {
            Action::AllPairs(all, theta) => Fused::AllPairs(all, theta),
            Action::Phases(phases) => Fused::Phases(qubits, phases),
            _ => Fused::Two(qubits, Box::new(action.on_pair().expect("it has two qubits"))),
        });
    }
    fused
        .extend(waiting.into_iter().enumerate().filter_map(|(q, gate)| Some(Fused::One(q, gate?))));
    fused
}

/// A one-qubit gate joins the start state or a dense neighbour, and stands alone only if it must.
fn absorb_single_qubit_gates(qubits: usize, merged: Vec<Fused>) -> Fusion {
    #[derive(Clone, Copy)]
    enum Previous {
        Start,
        Dense(usize),
        Phases,
    }
    let mut start = vec![[Complex64::ONE, Complex64::ZERO]; qubits];
    let mut gates = Vec::with_capacity(merged.len());
    let mut previous = vec![Previous::Start; qubits];
    let mut waiting: Vec<Option<Square<2>>> = vec![None; qubits];
    for gate in merged {
        match gate {
            Fused::One(qubit, matrix) => match previous[qubit] {
                Previous::Start => start[qubit] = matrix.map(|row| row[0]),
                Previous::Phases => waiting[qubit] = Some(matrix),
                Previous::Dense(index) => {
                    if let Fused::Two(order, dense) = &mut gates[index] {
                        **dense = after(order.map(|q| (q == qubit).then_some(matrix)), dense);
                    }
                }
            },
            Fused::Phases(..) | Fused::AllPairs(..) => {
                for &qubit in gate.qubits() {
                    gates.extend(waiting[qubit].take().map(|matrix| Fused::One(qubit, matrix)));
                    previous[qubit] = Previous::Phases;
                }
                gates.push(gate);
            }
            Fused::Two(pair, mut dense) => {
                if let Some(before) = joint(take_pair(&mut waiting, pair)) {
                    *dense = product(&dense, &before);
                }
                pair.iter().for_each(|&qubit| previous[qubit] = Previous::Dense(gates.len()));
                gates.push(Fused::Two(pair, dense));
            }
        }
    }
    gates
        .extend(waiting.into_iter().enumerate().filter_map(|(q, gate)| Some(Fused::One(q, gate?))));
    Fusion { start, gates }
}

fn take_pair(waiting: &mut [Option<Square<2>>], pair: [usize; 2]) -> [Option<Square<2>>; 2] {
    pair.map(|qubit| waiting[qubit].take())
}

fn joint([first, second]: [Option<Square<2>>; 2]) -> Option<Square<4>> {
    first.or(second)?;
    Some(side_by_side(&first.unwrap_or_else(identity), &second.unwrap_or_else(identity)))
}

/// `dense`, followed by one-qubit gates on its two qubits.
fn after(singles: [Option<Square<2>>; 2], dense: &Square<4>) -> Square<4> {
    joint(singles).map_or(*dense, |singles| product(&singles, dense))
}

fn diagonal_of(matrix: &Square<4>) -> Option<[Complex64; 4]> {
    let diagonal = (0..4).all(|i| (0..4).all(|j| i == j || negligible(matrix[i][j])));
    diagonal.then(|| std::array::from_fn(|i| matrix[i][i]))
}
