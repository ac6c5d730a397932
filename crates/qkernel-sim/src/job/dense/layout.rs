//! Fitting dense states into the budget: all at once, a slice of each, or a band at a time.

use super::super::layout::{Estimate, Holding, Layout, evenly};
use super::super::planner::Resources;
use super::super::problem::Problem;
use super::super::{Engine, pairwise};
use crate::Gate;
use crate::error::Result;
use crate::lanes::LANES;
use crate::map::{Family, Measure};
use crate::overlaps::{FEW_STATES, Overlaps, Precision};
use crate::state::{reduced, stored_len};
use crate::statevector::{MIN_QUBITS, Program, workspace_bytes};

const ADVICE: &str = "try the mps engine, fewer qubits, or a larger memory budget";

/// The time that the system takes to hand over fresh memory. The allocator reuses small amounts.
fn first_touch_seconds(bytes: f64) -> f64 {
    1e-9 * (bytes - RECYCLED_BYTES).max(0.0)
}

const RECYCLED_BYTES: f64 = 3e7;

/// From this many amplitudes on, threads and pieces share the amplitudes instead of the rows.
const LONG_STATE: f64 = 4096.0;

/// The cheapest layout that fits. `may_slice` is false once some sample is known not to allow it.
pub(in super::super) fn layout(
    problem: &Problem,
    resources: &Resources,
    may_slice: bool,
) -> Result<Layout> {
    let (qubits, samples) = (problem.qubits, problem.samples());
    let what = || format!("the statevector engine, at {qubits} qubits,");
    // A slice starts from a sum of as many states as there are slices. Within this limit, that
    // costs no more than the overlaps do.
    let most_cuts = (samples.max(64).ilog2() as usize).min(qubits.saturating_sub(MIN_QUBITS));
    let state_bytes = 8.0 * stored_len(qubits);
    if state_bytes / (most_cuts as f64).exp2() > resources.bytes {
        resources.ensure(state_bytes * samples.min(2) as f64, what, ADVICE)?;
    }
    let heaviest =
        (0..samples).max_by(|&a, &b| problem.heaviness(a).total_cmp(&problem.heaviness(b)));
    let program = match (&problem.map.family, heaviest) {
        (Family::Haar, _) | (_, None) => None,
        (_, Some(sample)) => Some(Program::compile(&*problem.circuit(sample)?)),
    };
    let costs = Costs { problem, resources, program };

    if *problem.measure != Measure::Fidelity {
        let layout = costs.reduced_states();
        resources.ensure(layout.estimate.bytes, what, ADVICE)?;
        return Ok(layout);
    }
    let sliceable = may_slice && costs.program.as_ref().is_some_and(Program::can_be_sliced);
    let whole = costs.overlaps(0);
    let roomy = whole.holding == Holding::Throughout && whole.estimate.held_bytes < RECYCLED_BYTES;
    let cuts = if sliceable && !roomy { 1..most_cuts + 1 } else { 0..0 };
    let options: Vec<_> =
        std::iter::once(whole).chain(cuts.map(|cuts| costs.overlaps(cuts))).collect();
    let least = options.iter().map(|option| option.estimate.bytes).fold(f64::INFINITY, f64::min);
    resources.ensure(least, what, ADVICE)?;
    // States that are held throughout must be sent to every rank, and prepared again after a crash.
    let cost = |option: &Layout| {
        let at_risk = if resources.in_pieces {
            2.0 / if option.sliced_states { option.slices } else { 1 } as f64
        } else {
            0.0
        };
        option.estimate.total_seconds() + at_risk * option.estimate.preparing_seconds
    };
    let fitting = options.into_iter().filter(|option| option.estimate.bytes <= resources.bytes);
    Ok(fitting.min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("the smallest fits"))
}

/// What a thread holds while it reduces one state, for the kernels that do so.
pub(super) fn reducing_bytes(problem: &Problem) -> f64 {
    let state = 8.0 * stored_len(problem.qubits);
    match problem.measure {
        Measure::Fidelity => 0.0,
        Measure::Projected { .. } => state,
        Measure::Biased { qubits } => state + reduced::bytes(problem.qubits, qubits.len()),
    }
}

struct Costs<'a> {
    problem: &'a Problem<'a>,
    resources: &'a Resources,
    /// One sample's circuit, which stands for all. Haar states have none.
    program: Option<Program>,
}

impl Costs<'_> {
    /// The time to prepare all of one state, in 2^`cuts` slices.
    fn state_seconds(&self, cuts: usize) -> f64 {
        let (problem, slices) = (self.problem, (cuts as f64).exp2());
        let Some(program) = &self.program else { return 3e-8 * (problem.qubits as f64).exp2() };
        let compiling = 2e-6 + 5e-8 * problem.gates();
        if cuts == 0 {
            return compiling + problem.seconds_for(program.cost());
        }
        let slicing = 1e-5 + slices * (4e-7 + 1e-9 * problem.gates());
        compiling
            + slices
                * (slicing + problem.seconds_for(program.slice(problem.qubits - cuts, 0).cost()))
    }

    fn simulator_bytes(&self) -> f64 {
        workspace_bytes(self.problem.qubits)
            + 10.0 * self.problem.gates() * size_of::<Gate>() as f64
    }

    fn reduced_states(&self) -> Layout {
        let (problem, len) = (self.problem, stored_len(self.problem.qubits));
        let reducing = len
            * match problem.measure {
                Measure::Biased { qubits } => 150.0 + (qubits.len() as f64).exp2(),
                _ => problem.qubits as f64 * if problem.qubits > 19 { 4.0 } else { 2.5 },
            };
        let seconds =
            problem.samples() as f64 * (self.state_seconds(0) + problem.seconds_for(reducing));
        let each = reducing_bytes(problem) + self.simulator_bytes();
        let threads = self.resources.threads;
        let one_each = problem.samples().div_ceil(LANES) >= threads
            && problem.base_bytes(1) + each * threads as f64 <= 0.9 * self.resources.bytes;
        let at_once = if one_each { threads as f64 } else { 1.0 };
        pairwise::layout(
            problem,
            Engine::Statevector,
            seconds + first_touch_seconds(each * at_once),
            each * at_once,
        )
    }

    /// The samples on a side of a tile, and the memory that all threads' tiles take, which is within
    /// `room` if it can be. Short states get small tiles, as threads cannot share their amplitudes.
    fn tile(&self, summed: bool, room: f64) -> (usize, f64) {
        let problem = self.problem;
        let rows = problem.samples() - problem.first_row;
        let bytes = |tile: usize| {
            let columns = if problem.symmetric && rows > tile { tile } else { problem.first_row };
            let [left, right] = [rows, columns].map(|side| side.min(tile) as f64);
            self.resources.threads as f64
                * Overlaps::bytes(left, right).max(Overlaps::bytes(left, 0.0))
        };
        let mut tile = match problem.qubits {
            _ if summed => 1200,
            10.. => 384,
            _ => 192,
        };
        while tile > 24 && bytes(tile) > room {
            tile /= 2;
        }
        (tile, bytes(tile))
    }

    /// The best layout with each state in 2^`cuts` slices. It may exceed the budget.
    fn overlaps(&self, cuts: usize) -> Layout {
        let Self { problem, resources, .. } = *self;
        let (samples, threads) = (problem.samples(), resources.threads as f64);
        let (columns, rows) = (problem.first_row, samples - problem.first_row);
        let (amplitudes, state_bytes) =
            ((problem.qubits as f64).exp2(), 8.0 * stored_len(problem.qubits - cuts));
        let summed = cuts > 0 || amplitudes >= LONG_STATE;

        let programs = if cuts > 0 { 40.0 * problem.gates() * samples as f64 } else { 0.0 };
        let fixed = problem.base_bytes(1 + usize::from(summed))
            + programs
            + threads * self.simulator_bytes();
        let (tile, tile_bytes) = self.tile(summed, (resources.bytes - fixed) / 4.0);
        let fixed = fixed + tile_bytes;
        let capacity = (0.95 * (resources.bytes - fixed) / state_bytes) as usize;

        // A group is large enough for huge pages, and small enough to keep every thread busy.
        let group_size = ((8e6 / state_bytes) as usize)
            .min(capacity.min(samples) / (8 * resources.threads))
            .clamp(1, 24);
        let mut layout =
            Layout::held(Engine::Statevector, group_size, tile / group_size, Estimate::default());
        (layout.slices, layout.sliced_states, layout.summed) = (1 << cuts, cuts > 0, summed);
        let (mut held, mut preparations) = (samples, samples);
        let mut sides = [rows, if problem.symmetric { samples } else { columns }];
        if capacity < samples {
            let groups = (capacity / group_size).max(2);
            preparations = stream(problem, groups, &mut layout);
            sides = [layout.band, layout.strip].map(|groups| groups * group_size);
            held = groups * group_size;
        } else if cuts > 0 {
            layout.holding = Holding::PerSlice;
        }

        if problem.map.tolerance >= Precision::Single.error_bound() && amplitudes >= 256.0 {
            layout.precision = Precision::Single;
        }
        // Small tiles lose to padding and packing.
        let waste: f64 = sides.map(|side| 1.0 + 30.0 / side.min(tile) as f64).iter().product();
        let products = match layout.precision {
            _ if sides[0].min(sides[1]) <= FEW_STATES => 14.0,
            Precision::Single => 1.6 * waste,
            Precision::Double => 2.7 * waste,
        };
        let per_slice = 3e-9 * if summed { threads + 1.0 } else { 2.0 };
        let per_pair =
            problem.seconds_for(products * amplitudes) + per_slice * layout.slices as f64;
        let held_bytes = held as f64 * state_bytes;
        layout.estimate = Estimate {
            preparations: preparations as f64,
            preparing_seconds: preparations as f64 * self.state_seconds(cuts)
                + first_touch_seconds(held_bytes),
            comparing_seconds: problem.pairs() * per_pair,
            serial_seconds: 0.0,
            held_bytes,
            // The list of pieces counts too, once they are tiny.
            bytes: fixed
                + held_bytes
                + 50.0 * layout.slices as f64 * problem.pairs() / (sides[0] * sides[1]) as f64,
        };
        if summed && layout.holding == Holding::Throughout {
            let wanted = resources.wanted_pieces(layout.estimate.comparing_seconds).min(32);
            layout.slices = wanted.next_power_of_two().min((amplitudes / 1024.0) as usize);
        }
        layout
    }
}

/// Shares room for `groups` between a band of rows, which stays, and a strip of the columns, which
/// stream past it. Returns how many states are then prepared.
fn stream(problem: &Problem, groups: usize, layout: &mut Layout) -> usize {
    let (columns, rows) = (problem.first_row, problem.samples() - problem.first_row);
    let [column_groups, row_groups] = [columns, rows].map(|side| side.div_ceil(layout.group_size));
    let columns_stay = !problem.symmetric && column_groups < groups;
    let beside_the_rows = (groups / 5).max(groups.saturating_sub(row_groups)).max(1);
    layout.strip = if columns_stay { column_groups } else { beside_the_rows };
    (layout.band, layout.holding) = (groups - layout.strip, Holding::PerPiece);
    if columns_stay {
        return problem.samples();
    }
    let bands = evenly(0..rows, layout.band * layout.group_size);
    rows + bands.map(|band| columns + if problem.symmetric { band.start } else { 0 }).sum::<usize>()
}
