//! Running eight circuits of one shape on a chain, within an allowance of error.

use std::array::from_fn;
use std::ops::Range;

use super::chain::{Chain, Limits};
use super::coupling::Coupling;
use crate::circuit::matrix::{Square, product, reversed};
use crate::circuit::{Action, Circuit, Gate, Kind, pairs};
use crate::error::Result;
use crate::simd::{LANES, Lanes, Reals};

/// Gates by their index, which is the same in every circuit.
enum Step {
    Single(usize),
    /// Consecutive gates on one pair of qubits.
    Pair(Range<usize>),
    /// An all-pairs gate, or Rzz gates of that form, in one sweep.
    Sweep(Box<Coupling>),
    /// An all-pairs gate that is too narrow or too strong for a sweep.
    PairByPair(usize),
}

/// An angle of error, shared among truncations. What one does not use passes to the later ones.
struct Allowance {
    angle: f64,
    total: usize,
    ahead: usize,
}

impl Allowance {
    /// The share of the next truncation of `chain`, which is told how far it has come.
    fn next(&mut self, chain: &mut Chain) -> Reals {
        self.ahead -= 1;
        chain.steps_ahead = self.ahead;
        chain.progress = (self.total - self.ahead) as f64 / self.total as f64;
        chain.errors.map(|spent| (self.angle - spent).max(0.0) / (self.ahead + 1) as f64)
    }
}

impl<'a> Chain<'a> {
    /// The states of up to eight valid circuits with the same gates on the same qubits, each within
    /// the angle `allowed` of exact. The centre ends on the first site. With `defer`, a sweep that
    /// would end the circuit is left as the chain's deferred coupling.
    pub fn prepare(
        circuits: &[&Circuit],
        allowed: f64,
        defer: bool,
        limits: Limits<'a>,
    ) -> Result<Self> {
        let qubits = circuits[0].qubits();
        let gate =
            |lane: usize, index: usize| &circuits[lane.min(circuits.len() - 1)].gates()[index];
        let mut steps = steps(circuits[0], gate);
        let last = steps.pop_if(|step| defer && matches!(step, Step::Sweep(_)));
        let rzz = |lane: usize, index: usize, pair| match gate(lane, index).action() {
            Action::AllPairs(all, theta) => Gate::rzz(all.rzz(theta, pair)),
            _ => unreachable!("the circuits have one shape"),
        };
        let pairs_of = |index: usize| pairs(gate(0, index).qubits().len());
        let with_swaps = |[a, b]: [usize; 2]| 2 * a.abs_diff(b) - 1;
        let truncations = |step: &Step| match *step {
            Step::Single(_) => 0,
            Step::Pair(ref run) => with_swaps(gate(0, run.start).qubits),
            Step::Sweep(_) => 2,
            Step::PairByPair(i) => pairs_of(i).map(|pair| with_swaps(rzz(0, i, pair).qubits)).sum(),
        };
        // Half the allowance is kept for the last compression, which sets the cost of the overlaps.
        let total: usize = steps.iter().map(truncations).sum();
        let mut allowance = Allowance { angle: allowed / 2.0, total, ahead: total };
        let swap = Gate { kind: Kind::Swap, qubits: [0, 1], angle: 0.0.into() };
        let swap = in_lanes(|_| pair_matrix(&swap));
        // A distant qubit is swapped up to its partner and back.
        let apply =
            |chain: &mut Chain, allowance: &mut Allowance, [a, b]: [usize; 2], gate: &[Lanes]| {
                let (way, meeting) = (a.min(b)..a.max(b) - 1, a.max(b) - 1);
                way.clone().chain([meeting]).chain(way.rev()).try_for_each(|first| {
                    let allowed = allowance.next(chain);
                    chain.apply_pair(first, if first == meeting { gate } else { &swap }, allowed)
                })
            };

        let mut chain = Self::zero_state(qubits, limits);
        for step in &steps {
            match *step {
                Step::Single(index) => {
                    let matrices = in_lanes(|lane| match gate(lane, index).action() {
                        Action::One(matrix) => matrix,
                        _ => unreachable!("the circuits have one shape"),
                    });
                    chain.apply_single(gate(0, index).qubits[0], &matrices);
                }
                Step::Pair(ref run) => {
                    let matrices = in_lanes(|lane| {
                        let matrices = run.clone().map(|index| pair_matrix(gate(lane, index)));
                        let whole = matrices.reduce(|before, after| product(&after, &before));
                        whole.expect("a run has a gate")
                    });
                    apply(&mut chain, &mut allowance, gate(0, run.start).qubits, &matrices)?;
                }
                Step::PairByPair(index) => {
                    for pair in pairs_of(index) {
                        let matrices = in_lanes(|lane| pair_matrix(&rzz(lane, index, pair)));
                        apply(&mut chain, &mut allowance, rzz(0, index, pair).qubits, &matrices)?;
                    }
                }
                Step::Sweep(ref coupling) => {
                    let allowed = allowance.next(&mut chain);
                    chain.compress(allowed)?;
                    let allowed = allowance.next(&mut chain);
                    let span = chain.progress - 2.0 / total as f64..chain.progress;
                    chain.apply_all_pairs(coupling, allowed, span)?;
                }
            }
        }
        chain.compress(chain.errors.map(|spent| (allowed - spent).max(0.0)))?;
        if let Some(Step::Sweep(coupling)) = last {
            chain.deferred = Some(*coupling);
        }
        Ok(chain)
    }
}

fn steps<'a>(circuit: &Circuit, gate: impl Fn(usize, usize) -> &'a Gate + Copy) -> Vec<Step> {
    let (gates, width) = (circuit.gates(), circuit.qubits());
    let mut steps = Vec::new();
    let mut start = 0;
    for run in gates.chunk_by(|a, b| a.is_diagonal() && b.is_diagonal()) {
        // Diagonal gates commute, so those on one qubit can go first.
        let (singles, others): (Vec<_>, Vec<_>) =
            (start..start + run.len()).partition(|&index| gates[index].qubits().len() == 1);
        start += run.len();
        steps.extend(singles.into_iter().map(Step::Single));
        if let Some(coupling) = Coupling::find(width, &others, gate) {
            steps.push(Step::Sweep(Box::new(coupling)));
            continue;
        }
        for index in others {
            if let Kind::RzzAllPairs(all) = &gates[index].kind {
                let worthwhile = Coupling::is_worthwhile(all.pair_count(), width);
                let coupling = worthwhile
                    .then(|| Coupling::of_gate(width, |lane| gate(lane, index)))
                    .flatten();
                steps.push(coupling.map(Box::new).map_or(Step::PairByPair(index), Step::Sweep));
                continue;
            }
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
