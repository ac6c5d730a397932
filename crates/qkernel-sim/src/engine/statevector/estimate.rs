//! Fitting dense states into the budget: all at once, a slice of each, or some rows at a time.

use super::amplitudes::{MIN_QUBITS, stored_bytes, stored_len};
use super::costs::*;
use super::overlaps::{self, FEW_STATES, Overlaps};
use super::simulator::{Program, workspace_bytes};
use super::{narrow, reduced};
use crate::circuit::Circuit;
use crate::engine::interface::{Estimate, Layout, Lifetime, Precision, Problem, Resources, evenly};
use crate::engine::vectors::Vectors;
use crate::error::Result;
use crate::map::Measure;
use crate::settings::Engine;
use crate::simd::LANES;

const ADVICE: &str = "try the mps engine, fewer qubits, or a larger memory budget";

/// A slice starts from a sum of as many states as there are slices. With no more slices than
/// samples, or than this, that costs no more than the overlaps do.
const FREE_SLICES: usize = 64;

/// From this many qubits on, threads and tiles share the amplitudes instead of the rows.
const LONG_STATE_QUBITS: usize = 12;

/// From this many qubits on, single precision gains more than converting to it costs.
const SINGLE_PRECISION_QUBITS: usize = 8;

/// A batch is large enough for huge pages, and small enough for each thread to get several.
const BATCH_BYTES: f64 = 8e6;
const MOST_BATCH_SIZE: usize = 24;
const BATCHES_PER_THREAD: usize = 8;

/// Whole states that are in memory are compared in at most so many slices, of at least this length.
const MOST_SLICES: usize = 32;
const SHORTEST_SLICE: usize = 1024;

/// The share of the budget that may go to states, to states that are only reduced, and to the sums
/// of the threads' tiles.
const STATES_SHARE: f64 = 0.95;
const REDUCING_SHARE: f64 = 0.9;
const SUMS_SHARE: f64 = 0.25;

/// Where states stream, the columns get one part in this many of the room.
const COLUMNS_PART: usize = 5;

/// The most halvings of a state, once it is known that some slice of one fits.
pub(super) fn most_cuts(problem: &Problem, resources: &Resources) -> Result<usize> {
    let (qubits, samples) = (problem.qubits, problem.samples());
    let cuts = (samples.max(FREE_SLICES).ilog2() as usize).min(qubits.saturating_sub(MIN_QUBITS));
    if stored_bytes(qubits) / (cuts as f64).exp2() > resources.bytes {
        ensure_fits(stored_bytes(qubits) * samples.min(2) as f64, problem, resources)?;
    }
    Ok(cuts)
}

fn ensure_fits(bytes: f64, problem: &Problem, resources: &Resources) -> Result<()> {
    let what = format_args!("the statevector engine, at {} qubits,", problem.qubits);
    resources.ensure(bytes, what, ADVICE)
}

/// The cheapest layout that fits, if all circuits are like `program`. Haar states have none.
pub(super) fn layout(
    problem: &Problem,
    resources: &Resources,
    program: Option<&Program>,
    narrow_seconds: Option<f64>,
    most_cuts: usize,
) -> Result<Layout> {
    let options = Options { problem, resources, program, narrow_seconds, gates: problem.gates() };
    if let Some(vectors) = Vectors::of_reduced_states(problem) {
        let layout = options.reduced_states(&vectors);
        ensure_fits(layout.estimate.bytes, problem, resources)?;
        return Ok(layout);
    }
    let sliceable = program.is_some_and(Program::can_be_sliced);
    let whole = options.overlaps(0);
    let roomy = whole.lifetime == Lifetime::Job && whole.estimate.batch_bytes < RECYCLED_BYTES;
    let cuts = if sliceable && !roomy { 1..most_cuts + 1 } else { 0..0 };
    let layouts: Vec<_> =
        [whole].into_iter().chain(cuts.map(|cuts| options.overlaps(cuts))).collect();
    let least = layouts.iter().map(|layout| layout.estimate.bytes).fold(f64::INFINITY, f64::min);
    ensure_fits(least, problem, resources)?;
    // States in memory must be sent to every rank, and prepared again after a crash.
    let repeats = if resources.many_tiles { 2.0 } else { 0.0 };
    let cost = |layout: &Layout| {
        let at_risk = layout.estimate.preparing_seconds / layout.slices_per_state() as f64;
        layout.estimate.total_seconds() + repeats * at_risk
    };
    let fitting = layouts.into_iter().filter(|layout| layout.estimate.bytes <= resources.bytes);
    Ok(fitting.min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("the smallest fits"))
}

/// The time for a state if eight are prepared at once, where that is possible and faster. All
/// circuits are like `circuit`, which has this `program`.
pub(super) fn narrow_seconds(
    problem: &Problem,
    circuit: &Circuit,
    program: &Program,
) -> Option<f64> {
    if !problem.map.is_symbolic()
        || !narrow::suits(circuit)
        || *problem.measure != Measure::Fidelity
    {
        return None;
    }
    let padding = problem.samples().next_multiple_of(LANES) as f64 / problem.samples() as f64;
    let alone = fusing_seconds(problem.gates()) + problem.seconds_for(program.work());
    Some(padding * problem.seconds_for(narrow::work(circuit))).filter(|&seconds| seconds < alone)
}

fn fusing_seconds(gates: f64) -> f64 {
    PROGRAM_SECONDS + GATE_SECONDS * gates
}

/// What a thread holds while it reduces one state, for the kernels that do so.
pub(super) fn reducing_bytes(problem: &Problem) -> f64 {
    let state = stored_bytes(problem.qubits);
    match problem.measure {
        Measure::Fidelity => 0.0,
        Measure::Projected { .. } => state,
        Measure::Biased { qubits } => state + reduced::bytes(problem.qubits, qubits.len()),
    }
}

fn first_touch_seconds(bytes: f64) -> f64 {
    FRESH_BYTE_SECONDS * (bytes - RECYCLED_BYTES).max(0.0)
}

struct Options<'a> {
    problem: &'a Problem<'a>,
    resources: &'a Resources,
    program: Option<&'a Program>,
    narrow_seconds: Option<f64>,
    gates: f64,
}

impl Options<'_> {
    /// The time to prepare all of one state, in 2^`cuts` slices.
    fn state_seconds(&self, cuts: usize) -> f64 {
        let (problem, slices) = (self.problem, (cuts as f64).exp2());
        let Some(program) = self.program else {
            return HAAR_AMPLITUDE_SECONDS * (problem.qubits as f64).exp2();
        };
        let fusing = fusing_seconds(self.gates);
        if cuts == 0 {
            return self.narrow_seconds.unwrap_or(fusing + problem.seconds_for(program.work()));
        }
        let term = SLICE_TERM_SECONDS + SLICE_TERM_GATE_SECONDS * self.gates;
        let running = problem.seconds_for(program.slice(problem.qubits - cuts, 0).work());
        fusing + slices * (SLICE_SECONDS + slices * term + running)
    }

    fn simulator_bytes(&self) -> f64 {
        workspace_bytes(self.problem.qubits) + GATE_FUSING_BYTES * self.gates
    }

    fn reduced_states(&self, vectors: &Vectors) -> Layout {
        let Self { problem, resources, .. } = *self;
        let sweeps = problem.observed_parts() as f64;
        let per_double = match problem.measure {
            Measure::Biased { qubits } => REGROUPING_WORK + (qubits.len() as f64).exp2(),
            _ if problem.qubits > CACHED_QUBITS => UNCACHED_BLOCH_WORK * sweeps,
            _ => BLOCH_WORK * sweeps,
        };
        let reducing = problem.seconds_for(per_double * stored_len(problem.qubits));
        let seconds = problem.samples() as f64 * (self.state_seconds(0) + reducing);
        let each = reducing_bytes(problem) + self.simulator_bytes();
        let all = each * resources.threads as f64;
        let one_each = problem.samples().div_ceil(LANES) >= resources.threads
            && problem.base_bytes(1) + all <= REDUCING_SHARE * resources.bytes;
        let workspace = if one_each { all } else { each };
        let seconds = seconds + first_touch_seconds(workspace);
        vectors.layout(problem, Engine::Statevector, seconds, workspace)
    }

    /// The samples on a side of a thread's tile, and the memory for all threads' sums, which is
    /// within `room` if it can be.
    fn thread_tile(&self, summed: bool, room: f64) -> (usize, f64) {
        // Short states get small tiles, as threads cannot share their amplitudes.
        const SUMMED_SIDE: usize = 1200;
        const LARGE_SIDE: usize = 384;
        const LEAST_SIDE: usize = 96;
        const LARGE_SIDE_QUBITS: usize = 10;
        let problem = self.problem;
        let rows = problem.samples() - problem.first_row;
        let bytes = |side: usize| {
            let columns = if problem.symmetric && rows > side { side } else { problem.first_row };
            let [left, right] = [rows, columns].map(|count| count.min(side) as f64);
            self.resources.threads as f64
                * Overlaps::bytes(left, right).max(Overlaps::bytes(left, 0.0))
        };
        let mut side = match problem.qubits {
            _ if summed => SUMMED_SIDE,
            LARGE_SIDE_QUBITS.. => LARGE_SIDE,
            _ => LARGE_SIDE / 2,
        };
        if !summed {
            // Each thread should get a part, even of a small matrix.
            let parts = (2.0 * self.resources.threads as f64).sqrt() as usize;
            let shared = rows.max(problem.first_row).div_ceil(parts).next_multiple_of(LANES)
                + MOST_BATCH_SIZE;
            side = side.min(shared.max(LEAST_SIDE));
        }
        while side > MOST_BATCH_SIZE && bytes(side) > room {
            side /= 2;
        }
        (side, bytes(side))
    }

    /// The best layout with each state in 2^`cuts` slices. It may exceed the budget.
    fn overlaps(&self, cuts: usize) -> Layout {
        let Self { problem, resources, .. } = *self;
        let (samples, state_bytes) = (problem.samples(), stored_bytes(problem.qubits - cuts));
        let summed = cuts > 0 || problem.qubits >= LONG_STATE_QUBITS;

        let programs =
            if cuts > 0 { GATE_PROGRAM_BYTES * self.gates * samples as f64 } else { 0.0 };
        let simulators = resources.threads as f64 * self.simulator_bytes();
        let fixed = problem.base_bytes(1 + usize::from(summed)) + programs + simulators;
        let (side, sums) = self.thread_tile(summed, SUMS_SHARE * (resources.bytes - fixed));
        let capacity = (STATES_SHARE * (resources.bytes - fixed - sums) / state_bytes) as usize;

        let to_go_round = capacity.min(samples) / (BATCHES_PER_THREAD * resources.threads);
        let size =
            ((BATCH_BYTES / state_bytes) as usize).min(to_go_round).clamp(1, MOST_BATCH_SIZE);
        let fills_lanes = self.narrow_seconds.is_some() && capacity >= samples;
        let size = if fills_lanes { size.next_multiple_of(LANES) } else { size };
        let single = problem.map.settings.tolerance >= overlaps::error_bound(Precision::Single)
            && problem.qubits >= SINGLE_PRECISION_QUBITS;
        let mut layout = Layout {
            precision: if single { Precision::Single } else { Precision::Double },
            slices: 1 << cuts,
            sliced_states: cuts > 0,
            summed,
            lifetime: if cuts > 0 { Lifetime::Slice } else { Lifetime::Job },
            ..Layout::in_memory(Engine::Statevector, size, side / size, Estimate::default())
        };
        let (mut in_memory, mut preparations) = (samples, samples);
        let mut tile = [samples - problem.first_row, problem.shape().1];
        if capacity < samples {
            let batches = (capacity / size).max(2);
            preparations = stream(problem, batches, &mut layout);
            tile = [layout.tile_rows * size, layout.tile_columns * size];
            in_memory = batches * size;
        }

        let batch_bytes = in_memory as f64 * state_bytes;
        let tiles = layout.slices as f64 * problem.pairs() / (tile[0] * tile[1]) as f64;
        layout.estimate = Estimate {
            preparations: preparations as f64,
            preparing_seconds: preparations as f64 * self.state_seconds(cuts)
                + first_touch_seconds(batch_bytes),
            comparing_seconds: problem.pairs()
                * self.pair_seconds(&layout, tile.map(|it| it.min(side))),
            serial_seconds: 0.0,
            batch_bytes,
            bytes: fixed + sums + batch_bytes + TILE_BYTES * tiles,
        };
        if summed && layout.lifetime == Lifetime::Job {
            let wanted = resources.wanted_tiles(layout.estimate.comparing_seconds).min(MOST_SLICES);
            let most = (problem.qubits as f64).exp2() as usize / SHORTEST_SLICE;
            layout.slices = wanted.next_power_of_two().min(most);
        }
        layout
    }

    /// The time for one overlap, among so many samples on each side of a thread's `tile`.
    fn pair_seconds(&self, layout: &Layout, tile: [usize; 2]) -> f64 {
        let waste: f64 = tile.iter().map(|&side| 1.0 + PACKING_STATES / side as f64).product();
        let work = match layout.precision {
            _ if tile[0].min(tile[1]) <= FEW_STATES => FEW_STATES_OVERLAP_WORK,
            Precision::Single => SINGLE_OVERLAP_WORK * waste,
            Precision::Double => DOUBLE_OVERLAP_WORK * waste,
        };
        // Each thread adds its own partial overlap, and a finished entry is also transposed.
        let writes = if layout.summed { self.resources.threads + 1 } else { 2 };
        self.problem.seconds_for(work * (self.problem.qubits as f64).exp2())
            + WRITE_SECONDS * (writes * layout.slices) as f64
    }
}

/// Shares the room for so many `batches` between the rows of a tile, which stay, and its columns,
/// which stream past them. Returns how many states are then prepared.
fn stream(problem: &Problem, batches: usize, layout: &mut Layout) -> usize {
    let (columns, rows) = (problem.first_row, problem.samples() - problem.first_row);
    let [column_batches, row_batches] =
        [columns, rows].map(|side| side.div_ceil(layout.batch_size));
    let columns_stay = !problem.symmetric && column_batches < batches;
    let beside_the_rows = (batches / COLUMNS_PART).max(batches.saturating_sub(row_batches)).max(1);
    layout.tile_columns = if columns_stay { column_batches } else { beside_the_rows };
    layout.tile_rows = batches - layout.tile_columns;
    layout.lifetime = Lifetime::Tile;
    if columns_stay {
        return problem.samples();
    }
    let passing =
        |stay: std::ops::Range<usize>| columns + if problem.symmetric { stay.start } else { 0 };
    rows + evenly(0..rows, layout.tile_rows * layout.batch_size).map(passing).sum::<usize>()
}
