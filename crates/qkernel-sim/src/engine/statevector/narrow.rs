//! States of a few qubits, for eight samples at once and gate by gate.
//!
//! Fusing a circuit and scheduling its passes takes microseconds for each sample, which is longer
//! than such a state is worth. Here a lane holds a sample, so all of that is shared or not needed.

use std::array::from_fn;

use num_complex::Complex64;
use pulp::Simd;
use qkernel_runtime::vectorised;

use super::amplitudes::bases;
use super::costs::*;
use crate::circuit::matrix::Square;
use crate::circuit::{Action, Circuit, Gate, Kind, pairs};
use crate::engine::phase::Series;
use crate::simd::{LANES, Lanes, Operand, Wide, parts, transpose_lanes, unrolled};

/// Eight states of this many qubits stay in the second-level cache.
const MOST_QUBITS: usize = 11;

/// With no more gates, eight copies of a circuit are small, and they end soon after a request to stop.
const MOST_GATES: usize = 10_000;

/// Beyond this a series would err by more than the library's sine does.
const LARGEST_SERIES_ANGLE: f64 = 3.0;

pub(super) fn suits(circuit: &Circuit) -> bool {
    circuit.qubits() <= MOST_QUBITS && circuit.gates().len() <= MOST_GATES
}

/// The multiply-adds for one sample of `circuit`.
pub(super) fn work(circuit: &Circuit) -> f64 {
    let mut has_waiting = vec![false; circuit.qubits()];
    let mut per_amplitude = NARROW_OUTPUT_WORK;
    for gate in circuit.gates() {
        per_amplitude += match gate.qubits() {
            &[qubit] if std::mem::replace(&mut has_waiting[qubit], true) => 0.0,
            [_] => NARROW_ONE_QUBIT_WORK,
            qubits => {
                qubits.iter().for_each(|&qubit| has_waiting[qubit] = false);
                NARROW_GATE_WORK
            }
        };
    }
    per_amplitude * (circuit.qubits() as f64).exp2()
        + NARROW_SETUP_WORK * circuit.gates().len() as f64
}

/// Keeps its memory from one batch to the next.
#[derive(Default)]
pub(super) struct NarrowSimulator {
    state: Vec<Lanes>,
    tables: Vec<Lanes>,
    /// For each qubit, the product of its gates that are yet to be applied.
    waiting: Vec<Option<Matrix<2>>>,
}

type Matrix<const N: usize> = [[Lanes; N]; N];

impl NarrowSimulator {
    /// Writes the states of up to eight valid `circuits` of one shape, end to end in `states`.
    pub fn run(&mut self, circuits: &[Circuit], states: &mut [f64]) {
        let qubits = circuits[0].qubits();
        self.state.clear();
        self.waiting.clear();
        self.waiting.resize(qubits, None);
        vectorised!(|simd| {
            for index in 0..circuits[0].gates().len() {
                self.add(
                    simd,
                    from_fn(
                        #[inline(always)]
                        |lane| &circuits[lane.min(circuits.len() - 1)].gates()[index],
                    ),
                );
            }
            self.catch_up(simd, 0..qubits);
            self.state.resize(self.state.len().max(LANES), Lanes::ZERO);
            let len = states.len() / circuits.len();
            for (strip, amplitudes) in self.state.as_chunks::<LANES>().0.iter().enumerate() {
                for (state, own) in
                    states.chunks_exact_mut(len).zip(&transpose_lanes(simd, amplitudes.each_ref()))
                {
                    state[strip * LANES..][..LANES].copy_from_slice(&own.re);
                    state[len / 2 + strip * LANES..][..LANES].copy_from_slice(&own.im);
                }
            }
        });
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, gates: [&Gate; LANES]) {
        let qubits = gates[0].qubits();
        if let Kind::RzzAllPairs(_) = gates[0].kind {
            self.catch_up(simd, qubits.iter().copied());
            return self.apply_all_pairs(simd, gates);
        }
        if let [first, second] = *qubits {
            self.catch_up(simd, qubits.iter().copied());
            let matrix = in_lanes(gates, |action| action.on_pair());
            return apply(
                simd,
                &matrix,
                [0, 1 << first, 1 << second, 1 << first | 1 << second],
                &mut self.state,
            );
        }
        let matrix =
            in_lanes(
                gates,
                |action| if let Action::One(matrix) = action { Some(matrix) } else { None },
            );
        match &mut self.waiting[qubits[0]] {
            Some(waiting) => apply(simd, &matrix, [0, 2], waiting.as_flattened_mut()),
            slot => *slot = Some(matrix),
        }
    }

    /// Applies the gates that wait on `qubits`. The first to be applied make a product state.
    #[inline(always)]
    fn catch_up<S: Simd>(&mut self, simd: S, qubits: impl Iterator<Item = usize>) {
        if self.state.is_empty() {
            self.state.resize(1 << self.waiting.len(), Lanes::ONE);
            for (qubit, gate) in self.waiting.iter_mut().enumerate() {
                let column = gate
                    .take()
                    .map_or([Lanes::ONE, Lanes::ZERO], |[[zero, _], [one, _]]| [zero, one]);
                double(
                    simd,
                    &mut self.state[..2 << qubit],
                    #[inline(always)]
                    |_, part| [column[0].load(simd, part), column[1].load(simd, part)],
                );
            }
        }
        for qubit in qubits {
            if let Some(matrix) = &self.waiting[qubit] {
                apply(simd, matrix, [0, 1 << qubit], &mut self.state);
            }
            self.waiting[qubit] = None;
        }
    }

    /// Tabulates the gate's phases qubit by qubit. Flipping all qubits leaves them as they are, so
    /// the last qubit is needed only as 0.
    #[inline(always)]
    fn apply_all_pairs<S: Simd>(&mut self, simd: S, gates: [&Gate; LANES]) {
        let (qubits, half) = (self.waiting.len(), self.state.len() / 2);
        let mut angles = [[[0.0; LANES]; MOST_QUBITS]; MOST_QUBITS];
        let mut largest = 0.0;
        for (lane, gate) in gates.into_iter().enumerate() {
            let Kind::RzzAllPairs(all) = &gate.kind else {
                unreachable!("the circuits have one shape")
            };
            for ([a, b], angle) in
                pairs(all.qubits.len()).map(|pair| all.rzz(gate.angle.number(), pair))
            {
                angles[a.max(b)][a.min(b)][lane] = -angle / 2.0;
                largest = f64::max(largest, angle.abs() / 2.0);
            }
        }
        let series = (largest <= LARGEST_SERIES_ANGLE).then(|| Series::<f64>::new(largest));
        self.tables.resize(2 * half, Lanes::ZERO);
        let (phases, factors) = self.tables.split_at_mut(half);
        phases[0] = Lanes::ONE;
        for (qubit, angles) in angles[..qubits].iter().enumerate() {
            // What the pairs of this qubit with the earlier ones give, if it is 0.
            factors[0] = Lanes::ONE;
            for (earlier, angles) in angles[..qubit].iter().enumerate() {
                let phase = match &series {
                    Some(series) => series.of_lanes(simd, angles),
                    None => Lanes::from_fn(|lane| Complex64::cis(angles[lane])),
                };
                double(
                    simd,
                    &mut factors[..2 << earlier],
                    #[inline(always)]
                    |_, part| with_conjugate(phase.load(simd, part)),
                );
            }
            if qubit + 1 < qubits {
                double(
                    simd,
                    &mut phases[..2 << qubit],
                    #[inline(always)]
                    |index, part| with_conjugate(factors[index].load(simd, part)),
                );
            }
        }
        let (lower, upper) = self.state.split_at_mut(half);
        for ((lower, upper), (phase, factor)) in
            lower.iter_mut().zip(upper.iter_mut().rev()).zip(phases.iter().zip(&*factors))
        {
            for part in 0..parts::<S>() {
                let phase = phase.load(simd, part) * factor.load(simd, part);
                lower.store(part, lower.load(simd, part) * phase);
                upper.store(part, upper.load(simd, part) * phase);
            }
        }
    }
}

#[inline(always)]
fn with_conjugate<S: Simd>(value: Wide<S>) -> [Wide<S>; 2] {
    [value, value.conj()]
}

/// Adds a highest qubit to the first half of `values`, with the `factors` of each index and part for
/// its two values.
#[inline(always)]
fn double<S: Simd>(simd: S, values: &mut [Lanes], factors: impl Fn(usize, usize) -> [Wide<S>; 2]) {
    let (lower, upper) = values.split_at_mut(values.len() / 2);
    for (index, (lower, upper)) in lower.iter_mut().zip(upper).enumerate() {
        for part in 0..parts::<S>() {
            let (value, [zero, one]) = (lower.load(simd, part), factors(index, part));
            lower.store(part, value * zero);
            upper.store(part, value * one);
        }
    }
}

/// Applies `matrix` to the amplitudes at these `offsets` from each index that has none of their bits.
#[inline(always)]
fn apply<S: Simd, const N: usize>(
    simd: S,
    matrix: &Matrix<N>,
    offsets: [usize; N],
    state: &mut [Lanes],
) {
    for part in 0..parts::<S>() {
        let mut entries = [[Wide::zero(simd); N]; N];
        unrolled!(
            to < N,
            unrolled!(from < N, entries[to][from] = matrix[to][from].load(simd, part))
        );
        for base in bases(state.len(), offsets[N - 1]) {
            let mut sums = [Wide::zero(simd); N];
            unrolled!(from < N, {
                let value = state[base | offsets[from]].load(simd, part);
                unrolled!(to < N, sums[to] = sums[to].plus_product(entries[to][from], value));
            });
            unrolled!(to < N, state[base | offsets[to]].store(part, sums[to]));
        }
    }
}

/// The `matrix` of each of `gates`, which is worked out once if they have the same angle.
#[inline(always)]
fn in_lanes<const N: usize>(
    gates: [&Gate; LANES],
    matrix: impl Fn(Action) -> Option<Square<N>>,
) -> Matrix<N> {
    let of = |gate: &Gate| matrix(gate.action()).expect("the circuits have one shape");
    let mut lanes = [[Lanes::ZERO; N]; N];
    let mut own = of(gates[0]);
    for (lane, gate) in gates.into_iter().enumerate() {
        if lane > 0 && gate.angle.number() != gates[lane - 1].angle.number() {
            own = of(gate);
        }
        for (entry, own) in lanes.as_flattened_mut().iter_mut().zip(own.as_flattened()) {
            (entry.re[lane], entry.im[lane]) = (own.re, own.im);
        }
    }
    lanes
}
