//! The matrix-product engine. A batch is eight samples, one in each vector lane.

mod all_pairs;
mod batching;
mod chain;
mod chebyshev;
mod costs;
mod coupling;
mod estimate;
mod evolve;
mod graded;
mod multiply;
mod overlap;
mod prepare;
mod probe;
mod reduced;
mod split;

use std::array::from_fn;
use std::cell::OnceCell;
use std::ops::Range;

use chain::Limits;
use estimate::Probed;
pub(super) use graded::Graded;
use overlap::{Chains, Contraction};
use prepare::Form;
use qkernel_runtime::{Buffer, Control};

use super::interface::{
    Backend, Batch, Comparison, Partition, Preparation, Problem, Proposal, Resources, Support,
};
use super::vectors;
use crate::error::Result;
use crate::map::{Family, Measure};
use crate::settings::Engine;

pub(super) struct MatrixProduct<'a> {
    problem: &'a Problem<'a>,
    form: Form,
}

impl<'a> MatrixProduct<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self { problem, form: Form::WHOLE }
    }
}

impl Backend for MatrixProduct<'_> {
    fn name(&self) -> Engine {
        Engine::Mps
    }

    fn support(&self) -> Support {
        match self.problem.map.family {
            Family::Haar => Support::No(
                "the Haar embedding has no circuit, and runs only on the statevector engine",
            ),
            _ => Support::Yes,
        }
    }

    fn state_bytes(&self) -> Option<f64> {
        None
    }

    fn estimate(&self, resources: &Resources, to_beat: f64, control: &Control) -> Result<Proposal> {
        let layout = |probed: &Probed| Ok(probed.contracting_layout(self.problem, resources));
        estimate::propose(self, resources, to_beat, control, &layout)
    }

    fn prepare(&self, preparation: &Preparation, _: Buffer) -> Result<Batch> {
        let watch = |work, _| {
            if self.problem.seconds_for(work) > preparation.rival_seconds {
                return Err(probe::too_slow());
            }
            Ok(preparation.control.check()?)
        };
        let bytes = prepare::workspace_limit(self.problem, preparation.resources);
        let limits = Limits { bytes, work: costs::MOST_WORK, ..Limits::only(&watch) };
        Ok(prepare::batch(self.problem, preparation.samples, self.form, limits)?.0)
    }

    fn compare(&self, tile: &Comparison) -> Result<()> {
        if *self.problem.measure != Measure::Fidelity {
            return vectors::compare_reduced_states(self.problem.measure, tile);
        }
        // A row's bras serve only that row, and may be as large as its batch.
        let mut row_bras = (0, OnceCell::new());
        let column_bras: Vec<_> = tile.columns.iter().map(|_| OnceCell::new()).collect();
        let mut contraction = Contraction::default();
        tile.fill_by_batches(|i, j| {
            if row_bras.0 != i {
                row_bras = (i, OnceCell::new());
            }
            let [row, column] = [tile.rows[i], tile.columns[j]].map(Chains::of);
            let flipped = column.goes_left_of(row);
            let (left, slot, kets) =
                if flipped { (column, &column_bras[j], row) } else { (row, &row_bras.1, column) };
            let bras = slot.get_or_init(|| left.bras());
            let overlaps = contraction.overlaps((left, bras), kets, &|| tile.advance(0.0))?;
            let entry = |bra: usize, ket: usize| overlaps[bra].lane(ket).norm_sqr();
            Ok(from_fn(|i| from_fn(|j| if flipped { entry(j, i) } else { entry(i, j) })))
        })
    }

    fn deal(&self, samples: Range<usize>, _: usize, partition: &mut Partition) {
        batching::deal(self.problem, samples, partition);
    }

    fn ensure_room(&self, bytes: f64, resources: &Resources) -> Result<()> {
        estimate::ensure_fits(self.problem.base_bytes(1) + bytes, resources)
    }

    /// An overlap grows with the cube of the bond, and a state with its square.
    fn weight(&self, batch: &Batch) -> f64 {
        batch.bytes().powf(3.0 / 4.0)
    }
}
