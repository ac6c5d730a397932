//! Choosing the cheapest engine that fits.

use qkernel_runtime::{Bytes, Control, OutOfMemory, Threads, default_budget, free_memory};

use super::groups::Group;
use super::layout::Layout;
use super::problem::Problem;
use super::team::Team;
use super::{Engine, dense, matrix_product, pairwise};
use crate::error::{Result, SimError};
use crate::map::{Family, Measure};
use crate::mps::ADVICE;

pub(super) const FEWER_ROWS: &str = "try fewer rows or a larger memory budget";

/// What each rank has to work with.
pub(super) struct Resources {
    pub bytes: f64,
    budget_is_default: bool,
    pub threads: usize,
    pub ranks: usize,
    pub setting_up_seconds: f64,
    /// Whether pieces are saved or shared, so that there should be many.
    pub in_pieces: bool,
    /// Whether the states are to be kept, whole, and compared with one row at a time.
    pub keeping: bool,
    /// The planner gives up on matrix-product states that would take longer than this.
    pub most_seconds: f64,
}

impl Resources {
    /// Every rank of `team` must call this.
    pub fn of(problem: &Problem, team: &dyn Team, checkpoint: bool) -> Self {
        // Asking the system takes longer than a small job does.
        const SMALL: f64 = (16 << 20) as f64;
        let state = if has_closed_form(problem) {
            problem.qubits as f64
        } else {
            (problem.qubits as f64).exp2()
        };
        let small = problem.map.engine != Engine::Mps
            && problem.base_bytes(2) + 16.0 * state * problem.fresh().len() as f64 <= SMALL;
        let neighbours = team.ranks_on_this_machine() as f64;
        let bytes = match problem.map.memory_gib.map(|gib| gib * f64::from(1 << 30)) {
            given if small => given.unwrap_or(16.0 * SMALL),
            Some(given) => given.min(free_memory().0 / neighbours),
            None => default_budget().0 / neighbours,
        };
        let all = team.gather((bytes.min(f64::MAX), Threads::available()));
        let bytes = all.iter().fold(bytes, |least, own| own.0.min(least));
        let threads = all.iter().map(|own| own.1).max().unwrap_or(1);
        let budget_is_default = problem.map.memory_gib.is_none();
        Self {
            bytes,
            budget_is_default,
            setting_up_seconds: if small { 5e-6 } else { 1e-4 },
            threads,
            ranks: team.size(),
            in_pieces: checkpoint || team.size() > 1,
            keeping: false,
            most_seconds: f64::INFINITY,
        }
    }

    /// One thread, and the map's own budget or else a fixed one: the same on every machine.
    pub fn standard(problem: &Problem, most_seconds: f64) -> Self {
        const GIB: f64 = (1 << 30) as f64;
        const ROOM_FOR_STATES: f64 = 4.0 * GIB;
        let given = problem.map.memory_gib.map(|gib| gib * GIB);
        Self {
            bytes: given.unwrap_or(problem.base_bytes(2) + ROOM_FOR_STATES),
            budget_is_default: false,
            setting_up_seconds: 0.0,
            threads: 1,
            ranks: 1,
            in_pieces: false,
            keeping: false,
            most_seconds,
        }
    }

    /// Enough pieces to share evenly and to lose little in a crash, but none too short.
    pub fn wanted_pieces(&self, total_seconds: f64) -> usize {
        if !self.in_pieces {
            return 1;
        }
        let (seconds, ranks) = (total_seconds / self.threads as f64, self.ranks as f64);
        (seconds / 0.05).clamp(2.0 * ranks, 16.0 * ranks.max(2.0)).max((seconds / 60.0).min(1e5))
            as usize
    }

    /// A checkpoint's layout may come from a run with more memory. The default budget moves with
    /// what is free, so it may be overstepped while the layout still fits in that.
    pub fn ensure_can_resume(&self, layout: &Layout) -> Result<()> {
        let needed = layout.estimate.bytes / if self.budget_is_default { 1.5 } else { 1.0 };
        if needed <= self.bytes {
            return Ok(());
        }
        let advice = "give it the memory that it began with, or use another folder";
        self.ensure(layout.estimate.bytes, || "resuming this checkpoint".into(), advice)
    }

    pub fn ensure(
        &self,
        needed: f64,
        what: impl FnOnce() -> String,
        advice: &'static str,
    ) -> Result<()> {
        if needed <= self.bytes {
            return Ok(());
        }
        let shortfall =
            OutOfMemory { what: what(), needed: Bytes(needed), allowed: Bytes(self.bytes) };
        Err(SimError::OutOfMemory { shortfall, advice })
    }
}

/// A layout, and the groups that were prepared to judge it, by their index.
pub(super) struct Choice {
    pub layout: Layout,
    pub prepared: Vec<(usize, Group)>,
}

impl From<Layout> for Choice {
    fn from(layout: Layout) -> Self {
        Self { layout, prepared: Vec::new() }
    }
}

fn has_closed_form(problem: &Problem) -> bool {
    matches!(problem.map.family, Family::Rx | Family::Ry)
        && *problem.measure == Measure::Fidelity
        && matches!(problem.map.engine, Engine::Auto | Engine::ClosedForm)
}

pub(super) fn choose(
    problem: &Problem,
    resources: &Resources,
    control: &Control,
) -> Result<Choice> {
    let (rows, columns) = problem.shape();
    let what = || format!("a matrix of {rows}×{columns} entries");
    resources.ensure(problem.base_bytes(1), what, FEWER_ROWS)?;
    if let Some(kept) = problem.kept {
        let layout = kept.layout(problem);
        return resources.ensure(layout.estimate.bytes, what, FEWER_ROWS).map(|()| layout.into());
    }
    let dense = || dense::layout(problem, resources, !resources.keeping);
    let mut choice = match problem.map.engine {
        _ if has_closed_form(problem) => pairwise::closed_form_layout(problem, resources)?.into(),
        Engine::ClosedForm => {
            return Err(SimError::Unsupported(
                "only the fidelity kernel of Rx or Ry has a closed form".into(),
            ));
        }
        forced if problem.pairs() == 0.0 => {
            let engine = if forced == Engine::Auto { Engine::Statevector } else { forced };
            Layout::held(engine, 1, 1, <_>::default()).into()
        }
        Engine::Statevector => dense()?.into(),
        Engine::Auto if matches!(problem.map.family, Family::Haar) => dense()?.into(),
        Engine::Mps => matrix_product::choose(problem, resources, resources.most_seconds, control)?
            .ok_or(SimError::Entangled { cause: "they would take too long", advice: ADVICE })?,
        Engine::Auto => {
            let dense = dense();
            // Kept statevectors are read from memory again for every row that comes.
            let reads_again = resources.keeping && *problem.measure == Measure::Fidelity;
            let handicap = if reads_again { 5.0 } else { 1.0 };
            let to_beat = dense
                .as_ref()
                .map_or(f64::INFINITY, |dense| handicap * dense.estimate.seconds(resources));
            match matrix_product::choose(
                problem,
                resources,
                to_beat.min(resources.most_seconds),
                control,
            ) {
                Ok(Some(choice)) => choice,
                Err(error) if dense.is_err() || matches!(error, SimError::Stopped(_)) => {
                    return Err(error);
                }
                _ => dense?.into(),
            }
        }
    };
    // One circuit stood for all so far, as compiling the rest is wasted if another engine wins.
    if choice.layout.sliced_states && problem.sliceable_programs().is_none() {
        choice.layout = dense::layout(problem, resources, false)?;
    }
    let wanted = resources.wanted_pieces(choice.layout.estimate.total_seconds());
    choice.layout.refine(problem.pairs().max(1.0), wanted);
    Ok(choice)
}
