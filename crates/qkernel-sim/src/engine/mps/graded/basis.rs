//! The product state that the samples are nearest to, and how far each qubit strays from it.

use num_complex::Complex64;
use qkernel_runtime::Threads;

use crate::circuit::matrix::{Square, identity};
use crate::engine::interface::Batch;
use crate::engine::mps::chain::Limits;
use crate::engine::mps::overlap::Chains;
use crate::error::Result;

/// A qubit that strays in no sample that was looked at may still do so in another.
const LEAST_ODDS: f64 = 1e-9;

/// The eigenbasis of one qubit's mean reduced state.
pub(super) struct Axis {
    /// Takes the likelier eigenvector to |0⟩.
    pub rotation: Square<2>,
    /// The probability of 1 after the rotation, over that of 0.
    pub odds: f64,
}

impl Axis {
    fn of([x, y, z]: [f64; 3]) -> Self {
        let length = x.hypot(y).hypot(z);
        let (sin, cos) = (x.hypot(y).atan2(z) / 2.0).sin_cos();
        let (cos, one) = (Complex64::from(cos), Complex64::from_polar(sin, y.atan2(x)));
        let odds = ((1.0 - length) / (1.0 + length)).max(LEAST_ODDS);
        Self { rotation: [[cos, one.conj()], [-one, cos]], odds }
    }
}

/// So many batches stand for all, as only costs depend on the axes.
const EXAMPLE_BATCHES: usize = 8;

/// The axis of each qubit, if each of `batches` stands for so many samples.
pub(super) fn axes(
    batches: &[(&Batch, f64)],
    limits: Limits,
    threads: Threads,
) -> Result<Vec<Axis>> {
    // A deferred coupling is diagonal only in the basis that the qubits have.
    let may_turn = !batches.iter().any(|(batch, _)| Chains::of(batch).has_deferred());
    let runs = batches.chunks(batches.len().div_ceil(EXAMPLE_BATCHES));
    let example = |run: &[(_, f64)]| (run[run.len() / 2].0, run.iter().map(|it| it.1).sum::<f64>());
    let batches: &Vec<(&Batch, _)> = &runs.map(example).collect();
    let total: f64 = batches.iter().map(|(_, samples)| samples).sum();
    let vectors = threads.try_map(batches, |&(batch, _)| {
        let chains = Chains::of(batch);
        chains.unpack(chains.qubits(), limits).bloch_vectors()
    })?;
    let mean = |qubit: usize, component: usize| {
        let each = batches.iter().zip(&vectors).map(|(&(batch, weight), vectors)| {
            let lanes = &vectors[qubit][component][..batch.header.samples];
            weight * lanes.iter().sum::<f64>() / lanes.len() as f64
        });
        each.sum::<f64>() / total
    };
    let axis = |qubit: usize| {
        let [x, y, z] = [0, 1, 2].map(|component| mean(qubit, component));
        let unturned = || Axis { rotation: identity(), ..Axis::of([0.0, 0.0, z.max(0.0)]) };
        if may_turn { Axis::of([x, y, z]) } else { unturned() }
    };
    Ok((0..vectors[0].len()).map(axis).collect())
}
