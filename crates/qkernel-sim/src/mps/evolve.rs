//! Running eight circuits of one shape on a chain, within an allowance of error.

use std::array::from_fn;
use std::ops::Range;

use pulp::Arch;

use super::all_pairs::AllPairs;
use super::chain::{Chain, Limits};
use crate::circuit::matrix::{Square, product, reversed};
use crate::circuit::{Action, Circuit, Gate, Kind};
use crate::error::Result;
use crate::lanes::{LANES, Lanes, Reals};

/// Gates by their index, which is the same in every circuit.
enum Step {
    Single(usize),
    /// Consecutive gates on one pair of qubits.
    Pair(Range<usize>),
    AllPairs(Box<AllPairs>),
}

impl<'a> Chain<'a> {
    /// The states of up to eight valid circuits with the same gates on the same qubits, each within
    /// the angle `allowed` of exact. The centre ends on the first site.
    pub fn prepare(
        arch: Arch,
        circuits: &[&Circuit],
        allowed: f64,
        limits: Limits<'a>,
    ) -> Result<Self> {
        let qubits = circuits[0].qubits();
        let gate =
            |lane: usize, index: usize| &circuits[lane.min(circuits.len() - 1)].gates()[index];
        let steps = steps(circuits[0], gate);
        let truncations = |step: &Step| match step {
            Step::Single(_) => 0,
            Step::Pair(run) => {
                2 * gate(0, run.start).qubits[0].abs_diff(gate(0, run.start).qubits[1]) - 1
            }
            Step::AllPairs(_) => 2,
        };
        // Half the allowance is kept for the last compression, which sets the cost of the overlaps.
        // What one truncation does not use passes to the later ones.
        let total: usize = steps.iter().map(truncations).sum();
        let mut ahead = total;
        let mut share = |chain: &mut Chain| -> Reals {
            ahead -= 1;
            chain.steps_ahead = ahead;
            chain.progress = (total - ahead) as f64 / total as f64;
            chain.errors.map(|spent| (allowed / 2.0 - spent).max(0.0) / (ahead + 1) as f64)
        };
        let swap = Gate { kind: Kind::Swap, qubits: [0, 1], angle: 0.0 };
        let swap = in_lanes(|_| pair_matrix(&swap));

        let mut chain = Self::zero_state(arch, qubits, limits);
        for step in &steps {
            match step {
                &Step::Single(index) => {
                    let matrices = in_lanes(|lane| match gate(lane, index).action() {
                        Action::One(matrix) => matrix,
                        _ => unreachable!("the circuits have one shape"),
                    });
                    chain.apply_single(gate(0, index).qubits[0], &matrices);
                }
                Step::Pair(run) => {
                    let matrices = in_lanes(|lane| {
                        let matrices = run.clone().map(|index| pair_matrix(gate(lane, index)));
                        matrices
                            .reduce(|before, after| product(&after, &before))
                            .expect("a run has a gate")
                    });
                    // A distant qubit is swapped up to its partner and back.
                    let [a, b] = gate(0, run.start).qubits;
                    let (way, meeting) = (a.min(b)..a.max(b) - 1, a.max(b) - 1);
                    for first in way.clone().chain([meeting]).chain(way.rev()) {
                        let allowed = share(&mut chain);
                        chain.apply_pair(
                            first,
                            if first == meeting { &matrices } else { &swap },
                            allowed,
                        )?;
                    }
                }
                Step::AllPairs(pairs) => {
                    let allowed = share(&mut chain);
                    chain.compress(allowed)?;
                    let allowed = share(&mut chain);
                    let span = chain.progress - 2.0 / total as f64..chain.progress;
                    chain.apply_all_pairs(pairs, allowed, span)?;
                }
            }
        }
        chain.compress(chain.errors.map(|spent| (allowed - spent).max(0.0)))?;
        Ok(chain)
    }
}

fn steps<'a>(circuit: &Circuit, gate: impl Fn(usize, usize) -> &'a Gate + Copy) -> Vec<Step> {
    let gates = circuit.gates();
    let mut steps = Vec::new();
    let mut start = 0;
    for run in gates.chunk_by(|a, b| a.is_diagonal() && b.is_diagonal()) {
        // Diagonal gates commute, so those on one qubit can go first.
        let (singles, pairs): (Vec<_>, Vec<_>) =
            (start..start + run.len()).partition(|&index| gates[index].qubits().len() == 1);
        start += run.len();
        steps.extend(singles.into_iter().map(Step::Single));
        if let Some(found) = AllPairs::find(circuit.qubits(), &pairs, gate) {
            steps.push(Step::AllPairs(Box::new(found)));
            continue;
        }
        for index in pairs {
            let touches =
                |earlier: &Gate| earlier.qubits.iter().all(|q| gates[index].qubits.contains(q));
            match steps.last_mut() {
                Some(Step::Pair(run)) if run.end == index && touches(&gates[run.start]) => {
                    run.end += 1
                }
                _ => steps.push(Step::Pair(index..index + 1)),
            }
        }
    }
    steps
}

/// The gate's matrix with its lower qubit as the high bit, as the chain orders them.
fn pair_matrix(gate: &Gate) -> Square<4> {
    let matrix = gate.action().on_pair().expect("the circuits have one shape");
    if gate.qubits[0] < gate.qubits[1] { reversed(&matrix) } else { matrix }
}

/// The row-major entries of one matrix for each lane.
fn in_lanes<const N: usize>(matrix: impl Fn(usize) -> Square<N>) -> Vec<Lanes> {
    let matrices: [Square<N>; LANES] = from_fn(matrix);
    (0..N * N).map(|at| Lanes::from_fn(|lane| matrices[lane][at / N][at % N])).collect()
}
