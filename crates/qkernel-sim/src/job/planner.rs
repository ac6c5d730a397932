//! Choosing the cheapest engine that fits.

use qkernel_runtime::{Control, Threads, default_budget, free_memory};

use super::cache::Cache;
use super::team::Team;
use super::tiles;
use crate::engine;
use crate::engine::interface::{
    Backend, Batch, FEWER_ROWS, Layout, Problem, Proposal, Resources, Support,
};
use crate::error::{Result, SimError};
use crate::settings::{Engine, GIB};

/// Asking the system for its free memory takes longer than a job of this size does, so such a job
/// is given a fixed budget.
const SMALL_JOB_BYTES: f64 = (16 << 20) as f64;
const SMALL_JOB_BUDGET: f64 = 16.0 * SMALL_JOB_BYTES;

/// What a job takes before any engine starts, without and with asking the system.
const SMALL_SETUP_SECONDS: f64 = 5e-6;
const SETUP_SECONDS: f64 = 1e-4;

/// A run uses the batches that its estimate prepares, but none follows a plan for the standard machine.
const PROBING_SECONDS: f64 = 0.7;
const STANDARD_PROBING_SECONDS: f64 = 0.03;

/// The standard machine has this much memory for states.
const STANDARD_ROOM: f64 = 4.0 * GIB;

/// How a job is to be done.
pub(super) struct Choice {
    pub layout: Layout,
    /// The batches that the estimate prepared, by their index.
    pub prepared: Vec<(usize, Batch)>,
    /// The time of the engine that it beat, if any.
    pub rival_seconds: Option<f64>,
}

impl From<Layout> for Choice {
    fn from(layout: Layout) -> Self {
        Self { layout, prepared: Vec::new(), rival_seconds: None }
    }
}

/// The engines that may do one job.
pub(super) struct Planner<'a> {
    pub problem: &'a Problem<'a>,
    pub cache: Option<&'a Cache>,
    candidates: Vec<Box<dyn Backend + 'a>>,
}

impl<'a> Planner<'a> {
    /// Fails if the map forces an engine that cannot do the job.
    pub fn new(problem: &'a Problem, cache: Option<&'a Cache>) -> Result<Self> {
        let (forced, mut candidates) = (problem.map.settings.engine, Vec::new());
        for engine in engine::ALL.iter().map(|new| new(problem)) {
            match engine.support() {
                _ if forced != Engine::Auto && forced != engine.name() => {}
                Support::No(reason) if forced != Engine::Auto => {
                    return Err(SimError::Unsupported(reason.into()));
                }
                Support::No(_) => {}
                Support::Yes => candidates.push(engine),
                Support::Best => return Ok(Self { problem, cache, candidates: vec![engine] }),
            }
        }
        Ok(Self { problem, cache, candidates })
    }

    /// The engine of a layout, which may come from a checkpoint.
    pub fn engine(&self, name: Engine) -> Result<&dyn Backend> {
        let found = self.candidates.iter().find(|engine| engine.name() == name);
        let missing = || SimError::Unsupported(format!("the {name} engine cannot do this job"));
        found.map(|engine| &**engine).ok_or_else(missing)
    }

    /// Drops an engine that has failed, and says whether another may take over.
    pub fn rule_out(&mut self, name: Engine) -> bool {
        self.candidates.retain(|engine| engine.name() != name);
        self.cache.is_none() && !self.candidates.is_empty()
    }

    /// What every rank of `team` can count on. All of them must call this.
    pub fn resources(&self, team: &dyn Team, checkpoint: bool) -> Resources {
        let problem = self.problem;
        let states = |each: f64| each * problem.fresh().len() as f64;
        let small = (self.candidates[0].state_bytes())
            .is_some_and(|each| problem.base_bytes(2) + states(each) <= SMALL_JOB_BYTES);
        let neighbours = team.ranks_on_this_machine() as f64;
        let bytes = match problem.map.settings.memory_gib.map(|gib| gib * GIB) {
            given if small => given.unwrap_or(SMALL_JOB_BUDGET),
            Some(given) => given.min(free_memory().0 / neighbours),
            None => default_budget().0 / neighbours,
        };
        let all = team.gather((bytes.min(f64::MAX), Threads::available()));
        Resources {
            bytes: all.iter().fold(bytes, |least, own| own.0.min(least)),
            threads: all.iter().map(|own| own.1).max().unwrap_or(1),
            ranks: team.size(),
            setup_seconds: if small { SMALL_SETUP_SECONDS } else { SETUP_SECONDS },
            probing_seconds: PROBING_SECONDS,
            many_tiles: checkpoint || team.size() > 1,
            caching: false,
        }
    }

    /// One thread, and the map's own budget or else a fixed one: the same on every machine.
    pub fn standard_resources(&self) -> Resources {
        let given = self.problem.map.settings.memory_gib.map(|gib| gib * GIB);
        Resources {
            bytes: given.unwrap_or(self.problem.base_bytes(2) + STANDARD_ROOM),
            threads: 1,
            ranks: 1,
            setup_seconds: 0.0,
            probing_seconds: STANDARD_PROBING_SECONDS,
            many_tiles: false,
            caching: false,
        }
    }

    /// The cheapest layout of any engine. Engines may give up on beating `most_seconds`.
    pub fn choose(
        &self,
        resources: &Resources,
        most_seconds: f64,
        control: &Control,
    ) -> Result<Choice> {
        let (problem, (rows, columns)) = (self.problem, self.problem.shape());
        let what = format_args!("a matrix of {rows}×{columns} entries");
        resources.ensure(problem.base_bytes(1), what, FEWER_ROWS)?;
        if let Some(layout) = self.cache.map(|cache| cache.layout(problem)) {
            return resources
                .ensure(layout.estimate.bytes, what, FEWER_ROWS)
                .map(|()| layout.into());
        }
        if problem.pairs() == 0.0 {
            return Ok(Layout::in_memory(self.candidates[0].name(), 1, 1, <_>::default()).into());
        }
        let (mut best, mut rival_seconds, mut refusal) = (None::<Proposal>, None, None);
        for engine in &self.candidates {
            let seconds = best.as_ref().map(|best| best.seconds);
            match engine.estimate(
                resources,
                seconds.unwrap_or(most_seconds).min(most_seconds),
                control,
            ) {
                Ok(proposal) if seconds.is_some_and(|best| best < proposal.seconds) => {}
                Ok(proposal) => (best, rival_seconds) = (Some(proposal), seconds),
                // The later engines are those for what the earlier cannot reach, so they know best.
                Err(error) if error.is_out_of_reach() => refusal = Some(error),
                Err(error) => return Err(error),
            }
        }
        let Proposal { layout, prepared, .. } =
            best.ok_or_else(|| refusal.expect("one refused"))?;
        let mut layout = self.engine(layout.engine)?.confirm(layout, resources)?;
        let wanted = resources.wanted_tiles(layout.estimate.total_seconds());
        tiles::refine(&mut layout, problem.pairs(), wanted);
        Ok(Choice { layout, prepared, rival_seconds })
    }
}
