//! Judging the cost of graded amplitudes by sweeping the probes, with counts for products.

use qkernel_runtime::{Control, with_threads};

use super::Graded;
use super::costs::*;
use super::order::PATCH_LEN;
use super::sweep::{Consumer, Step, Sweep};
use super::tails::PRECISIONS;
use super::trunk::stem_work;
use crate::engine::interface::{Estimate, Layout, Problem, Proposal, Resources, operations_in};
use crate::engine::mps::costs::ENTRY_SECONDS;
use crate::engine::mps::estimate::{self, Probed};
use crate::engine::mps::overlap::Chains;
use crate::engine::mps::probe::too_slow;
use crate::error::Result;
use crate::settings::Engine;
use crate::simd::{LANES, Lanes};

/// Each tile makes its samples' amplitudes again, so it has this many batches a side if they fit.
const TILE_BATCHES: usize = 160;

/// The share of the memory beside the states that a tile may take.
const TILE_SHARE: f64 = 0.5;

/// A projection from the first sectors must be this many times too long, as they are the heaviest.
const FIRST_SECTORS_MARGIN: f64 = 1.5;

/// Fails once it is clear that the job would take longer than `to_beat` seconds.
pub(super) fn propose(
    engine: &Graded,
    resources: &Resources,
    to_beat: f64,
    control: &Control,
) -> Result<Proposal> {
    let problem = engine.0.problem;
    let forced = problem.map.settings.engine == Engine::Graded;
    let partners = 2.0 * problem.pairs() / problem.samples() as f64;
    if !forced && (partners < LEAST_PARTNERS || resources.caching) {
        return Err(too_slow());
    }
    // Another engine follows, so the lightest probe should go first even if none came before.
    let to_beat = if forced { to_beat } else { to_beat.min(f64::MAX) };
    estimate::propose(&engine.0, resources, to_beat, control, &|probed| {
        let workers = (resources.threads * resources.ranks) as f64;
        let rival = if forced { f64::INFINITY } else { matrix_product_seconds(problem, probed) };
        let most_seconds = rival.min(to_beat * workers) - probed.estimate.preparing_seconds;
        let operations =
            operations_in(probed.estimate.serial_seconds) * (probed.batches.len() - 1) as f64;
        with_threads(operations, |threads| {
            let sweep = Sweep::new(&probed.batches, 0, threads, control)?;
            layout(engine, resources, probed, most_seconds, sweep)
        })
    })
}

/// About what the matrix-product engine would take on one thread, to know when to give up.
fn matrix_product_seconds(problem: &Problem, probed: &Probed) -> f64 {
    let each = probed.batches.iter().map(|&(batch, share)| {
        let chains = Chains::of(batch);
        let bond = if chains.has_deferred() { chains.bond(chains.qubits() / 2) } else { 1 };
        share * (bond as f64).powf(DEFERRED_BOND_POWER)
    });
    each.sum::<f64>() * (probed.estimate.preparing_seconds + probed.contracting_seconds(problem))
}

/// Fails if comparing would take one thread longer than `most_seconds`.
fn layout(
    engine: &Graded,
    resources: &Resources,
    probed: &Probed,
    most_seconds: f64,
    sweep: Sweep,
) -> Result<Layout> {
    let (problem, states) = (engine.0.problem, probed.estimate);
    let shares = probed.batches.iter().flat_map(|&(batch, share)| {
        std::iter::repeat_n(share / batch.header.samples as f64, batch.header.samples)
    });
    let mut count = Count {
        problem,
        probed,
        shares: shares.collect(),
        most_seconds,
        work: Work::default(),
        done: 0.0,
    };
    sweep.run(engine.allowance(), problem.processor.has_fast_shorts, &mut count)?;

    let strip_len: f64 =
        sweep.strip_lens().zip(&count.shares).map(|(len, share)| share * len as f64).sum();
    let each =
        PANEL_BYTES + TABLE_COPIES * strip_len * (sweep.order.strips() * size_of::<Lanes>()) as f64;
    let tile_bytes = |batches: usize| {
        let [rows, columns] =
            <[_; 2]>::from(problem.shape()).map(|it| it.min(batches * LANES) as f64);
        each * (rows + columns).min(problem.samples() as f64) + PAIR_BYTES * rows * columns
    };
    let tiles = resources.least_tiles(count.work.seconds(problem, TILE_BATCHES));
    let wanted = ((problem.pairs() / tiles as f64).sqrt() / LANES as f64).ceil() as usize;
    let mut side = if tiles > 1 { TILE_BATCHES.min(wanted) } else { TILE_BATCHES };
    while side > 1 && tile_bytes(side) > TILE_SHARE * (resources.bytes - states.bytes) {
        side /= 2;
    }
    let comparing_seconds = count.work.seconds(problem, side);
    let estimate = Estimate { comparing_seconds, bytes: states.bytes + tile_bytes(side), ..states };
    let layout = Layout::in_memory(Engine::Graded, LANES, side, estimate);
    Ok(Layout { tile_rows: side, tile_columns: side, ..layout })
}

/// The mean multiply-adds of one sample in a tile, and of one pair.
#[derive(Default)]
struct Work {
    sample: f64,
    pair: f64,
    sectors: f64,
}

impl Work {
    /// One thread's time for `problem`, in tiles of at most so many `batches` a side.
    fn seconds(&self, problem: &Problem, batches: usize) -> f64 {
        let (columns, rows) = (problem.first_row, problem.samples() - problem.first_row);
        let [across, down] =
            [columns, rows].map(|samples| samples.div_ceil(batches * LANES) as f64);
        let own = if problem.symmetric { down } else { 0.0 };
        let visits = rows as f64 * (across + own) + columns as f64 * down;
        let tiles = down * (across + own / 2.0).ceil();
        let pairs = problem.pairs() + PADDING_SAMPLES * visits / 2.0;
        let work = (visits + PADDING_SAMPLES * tiles) * self.sample + pairs * self.pair;
        problem.seconds_for(work)
            + SECTOR_SECONDS * self.sectors * tiles
            + ENTRY_SECONDS * problem.pairs()
    }
}

/// Adds up the work of the probes.
struct Count<'a> {
    problem: &'a Problem<'a>,
    probed: &'a Probed<'a>,
    /// The share of the job's samples that each of the probes' stands for.
    shares: Vec<f64>,
    most_seconds: f64,
    work: Work,
    done: f64,
}

impl Consumer for Count<'_> {
    fn consume(&mut self, Step { sector, sides, thresholds, share, .. }: &Step) -> Result<()> {
        let mut before = vec![0];
        for run in &sector.runs {
            before.push(before[before.len() - 1] + PATCH_LEN * run.patches.len());
        }
        for bra in &sides[0] {
            let (mut supplied, mut pair) = ([0.0; PRECISIONS.len()], 0.0);
            for ket in &sides[0] {
                let needs = bra.tails.needs(&ket.tails, *thresholds);
                for (index, runs) in PRECISIONS.map(|it| needs.runs(it)).into_iter().enumerate() {
                    let len = (before[runs.end] - before[runs.start]) as f64;
                    supplied[index] = len.max(supplied[index]);
                    pair += self.shares[ket.index]
                        * (PAIR_WORK[index] * len + PAIR_RUN_WORK * runs.len() as f64);
                }
            }
            let amplitudes: f64 =
                supplied.iter().zip(AMPLITUDE_WORK).map(|(len, work)| len * work).sum();
            let bonds = bra.strip_len as f64;
            self.work.sample += self.shares[bra.index]
                * (amplitudes * (bonds + PHASE_BONDS) + SECTOR_BOND_WORK * bonds);
            self.work.pair += self.shares[bra.index] * pair;
        }
        for (batch, share) in &self.probed.batches {
            self.work.sample += share * STEM_WORK * stem_work(Chains::of(batch), sector);
        }
        self.work.sectors += 1.0;
        self.done += share;
        let projected = self.work.seconds(self.problem, TILE_BATCHES)
            / (FIRST_SECTORS_MARGIN * self.done).min(1.0);
        if projected > self.most_seconds { Err(too_slow()) } else { Ok(()) }
    }
}
