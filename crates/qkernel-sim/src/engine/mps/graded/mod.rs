//! The graded engine: overlaps from the largest amplitudes, for states near one product state.
//!
//! Put the amplitudes in order of their expected size, and let Tᵢ be the norm of state i beyond some
//! place in it. By Cauchy–Schwarz, a sum that stops there is off by at most Tᵢ·Tⱼ. So each pair
//! stops at its own place, and does all but its first terms in lower precisions.
//!
//! No state is ever stored whole. Its chain is cut at one bond, and an amplitude is the product over
//! that bond of a *head*, for the values of the first qubits, and a *stem*, for the others. All heads
//! are kept. The stems come in *sectors*, each with its own order and its share of the tolerance.
//! A sector's amplitudes come in *runs*, between which a pair can change its precision or stop.

mod basis;
mod costs;
mod deferred;
mod estimate;
mod group;
mod order;
mod sample;
mod short;
mod sizes;
mod staircase;
mod sweep;
mod table;
mod tails;
#[cfg(test)]
mod tests;
mod trunk;

use std::ops::Range;

use qkernel_runtime::{Buffer, Control};

use super::MatrixProduct;
use super::prepare::Form;
use crate::engine::interface::{
    Backend, Batch, Comparison, Layout, Partition, Preparation, Problem, Proposal, Resources,
    Support,
};
use crate::error::Result;
use crate::map::Measure;
use crate::settings::Engine;
use staircase::Staircase;
use sweep::Sweep;

/// Stems are bit masks.
const MOST_QUBITS: usize = u64::BITS as usize;

/// Each state of an entry gets this share of the tolerance, and comparing them nearly all the rest.
const STATE_SHARE: f64 = 0.03;
const COMPARING_SHARE: f64 = 0.999 - 2.0 * STATE_SHARE;

/// It prepares the matrix-product engine's states, in another form.
pub(in crate::engine) struct Graded<'a>(MatrixProduct<'a>);

impl<'a> Graded<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let form = Form { tolerance_share: STATE_SHARE, defers_coupling: true, ..Form::WHOLE };
        Self(MatrixProduct { problem, form })
    }

    /// The error δ that an overlap may have. Its square, the entry, is then off by at most 2δ + δ².
    fn allowance(&self) -> f64 {
        let entry = COMPARING_SHARE * self.0.problem.map.settings.tolerance;
        entry / (1.0 + (1.0 + entry).sqrt())
    }
}

impl Backend for Graded<'_> {
    fn name(&self) -> Engine {
        Engine::Graded
    }

    fn support(&self) -> Support {
        match self.0.problem.measure {
            Measure::Fidelity if self.0.problem.qubits <= MOST_QUBITS => self.0.support(),
            Measure::Fidelity => Support::No("the graded engine takes at most 64 qubits"),
            _ => Support::No("the graded engine computes only the fidelity kernel"),
        }
    }

    fn state_bytes(&self) -> Option<f64> {
        None
    }

    fn estimate(&self, resources: &Resources, to_beat: f64, control: &Control) -> Result<Proposal> {
        estimate::propose(self, resources, to_beat, control)
    }

    fn prepare(&self, preparation: &Preparation, spare: Buffer) -> Result<Batch> {
        self.0.prepare(preparation, spare)
    }

    fn compare(&self, tile: &Comparison) -> Result<()> {
        let columns = if tile.samples.triangle { &[] } else { tile.columns };
        let batches = tile.rows.iter().chain(columns);
        let batches: Vec<_> = batches.map(|&batch| (batch, batch.header.samples as f64)).collect();
        let first_column = if tile.samples.triangle { 0 } else { tile.samples.rows.len() };
        let mut staircase = Staircase::new(tile)?;
        let sweep = Sweep::new(&batches, first_column, tile.threads, tile.task.control())?;
        sweep.run(self.allowance(), self.0.problem.processor.has_fast_shorts, &mut staircase)?;
        staircase.finish();
        Ok(())
    }

    fn deal(&self, samples: Range<usize>, size: usize, partition: &mut Partition) {
        self.0.deal(samples, size, partition);
    }

    fn shares_tiles(&self) -> bool {
        true
    }

    fn ensure_room(&self, bytes: f64, resources: &Resources) -> Result<()> {
        self.0.ensure_room(bytes, resources)
    }

    fn comparing_error(&self, _: &Layout) -> f64 {
        COMPARING_SHARE * self.0.problem.map.settings.tolerance
    }
}
