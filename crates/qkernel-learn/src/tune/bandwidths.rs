//! Which bandwidths to try when the caller names none. [`Tuner`](super::Tuner) states the rule.

use ndarray::Array2;

use super::cost::{self, Budget, is_interruption, is_too_costly};
use super::pilot::{self, Similarities};
use super::sweep::{Candidate, Sweep};
use super::{Columns, LogGrid, Trial};
use crate::error::Result;
use crate::kernel::{AnyKernel, Kernel};
use crate::training::Training;

/// The first guess is the bandwidth that gives a typical row this norm.
const GUESSED_NORM: f64 = 0.1;

/// A climb starts where typical rows first differ by this much: the kernel is still nearly linear.
const FIRST_SPREAD: f64 = 0.004;

/// Below this spread a smaller bandwidth only rescales the kernel, and magnifies its errors.
const LEAST_SPREAD: f64 = 3e-4;

/// The most bandwidths in one direction.
const MOST_STEPS: i32 = 15;

/// Something has been learned once the best loss, plus so many standard errors, is below this share
/// of that of guessing. The best of many trials on noise stays above it.
const SURE_ERRORS: f64 = 3.0;
const LEARNED_SHARE: f64 = 0.9;

/// A bandwidth gains if it lowers the loss by a standard error, and by at least this share.
const LEAST_GAIN: f64 = 0.02;

const IDENTITY: &str = "a sample shows that the Gram matrix is the identity";
const TOO_COSTLY: &str = "the Gram matrix is out of reach";
const COSTLY: &str = "the Gram matrix is costly, and the score has stopped gaining";
const LEVELLED_OFF: &str = "the kernel has levelled off, and the score has stopped gaining";

/// What became of a bandwidth.
enum Step {
    Scored(Trial, Similarities),
    Refused(&'static str),
}

/// How much a bandwidth is worth.
#[derive(Clone, Copy)]
enum Effort {
    /// The whole budget, since it may gain or nothing has been learned.
    Full,
    /// It is tried only if it is cheap and the kernel has moved on from these last similarities.
    Little(Similarities),
    /// The whole budget. A plain fit would compute even the identity, so that is tried if cheap.
    Plain,
}

/// The walk along the grid of bandwidths for one preprocessing.
pub(super) struct Walk<'w, 's, 'a> {
    sweep: &'w mut Sweep<'s, 'a>,
    columns: &'a Columns<'a>,
    guide: AnyKernel,
    pilot: Array2<f64>,
    grid: LogGrid,
}

impl<'w, 's, 'a> Walk<'w, 's, 'a> {
    pub(super) fn new(sweep: &'w mut Sweep<'s, 'a>, columns: &'a Columns<'a>) -> Self {
        // The norm is about the origin, since an entangling circuit feels the columns' means too.
        let norm = (columns.x.pow2().sum() / columns.x.nrows() as f64).sqrt();
        let guess = if norm.is_normal() { GUESSED_NORM / norm } else { 1.0 };
        let grid = LogGrid::new(&[1, 2, 5], guess..guess, guess..guess);
        Self { guide: sweep.search.guide(), sweep, columns, pilot: pilot::sample(&columns.x), grid }
    }

    /// Walks up and down the grid. Then it tries the kernel's `own` bandwidth if a plain fit would, or
    /// the learned one, whose peak of the score may lie between two of the grid's.
    pub(super) fn run(mut self, own: f64) -> Result<()> {
        let first = self.first_index()?;
        if let Some(loss) = self.climb(first)? {
            self.descend(first, loss)?;
        }
        let Columns { steps, is_plain, learned_bandwidth, .. } = self.columns;
        let Some(own) = is_plain.then_some(own).or(*learned_bandwidth) else { return Ok(()) };
        let table = &mut self.sweep.table;
        let is_tried = |trial: &Trial| trial.bandwidth == own && trial.preprocessing == *steps;
        if own > 0.0 && !table.trials.iter().any(is_tried) {
            table.skips.retain(|skip| skip.bandwidth != own || skip.preprocessing != *steps);
            self.step(own, Effort::Plain)?;
        }
        Ok(())
    }

    /// Goes up from `first` until a bandwidth is refused. Returns the loss of the first that was
    /// scored if that is the best, and an infinite one if none could be scored.
    fn climb(&mut self, first: i32) -> Result<Option<f64>> {
        let (mut losses, mut effort, mut failed) = (Vec::new(), Effort::Full, false);
        let mut least = self.loss(self.sweep.chance);
        for index in first..first + MOST_STEPS {
            match self.step(self.grid.value(index), effort)? {
                Some(Step::Scored(trial, similarities)) => {
                    let loss = self.loss(trial.score);
                    let gained = least - loss > trial.standard_error.max(LEAST_GAIN * loss);
                    let may_gain = gained || !self.has_learned();
                    effort = if may_gain { Effort::Full } else { Effort::Little(similarities) };
                    (least, failed) = (least.min(loss), false);
                    losses.push(loss);
                }
                Some(Step::Refused(_)) => break,
                // Only the first of a run of failures is reported.
                None if failed => _ = self.sweep.table.skips.pop(),
                None => failed = true,
            }
        }
        let (first, rest) = losses.split_first().unwrap_or((&f64::INFINITY, &[]));
        Ok(rest.iter().all(|loss| loss > first).then_some(*first))
    }

    /// Goes down from below `first` while each bandwidth has less loss than the one before.
    fn descend(&mut self, first: i32, mut least: f64) -> Result<()> {
        for index in (first - MOST_STEPS..first).rev() {
            if self.spread(index)?.is_none_or(|spread| spread < LEAST_SPREAD) {
                break;
            }
            match self.step(self.grid.value(index), Effort::Full)? {
                Some(Step::Scored(trial, _)) if self.loss(trial.score) < least => {
                    least = self.loss(trial.score);
                }
                Some(_) => break,
                None => {}
            }
        }
        Ok(())
    }

    /// Tries one bandwidth, or notes why not. Returns nothing if the kernel failed there.
    fn step(&mut self, bandwidth: f64, effort: Effort) -> Result<Option<Step>> {
        let candidate = Candidate::new(self.columns, bandwidth);
        let step = self.attempt(candidate, effort);
        if let Ok(Step::Refused(reason)) = step {
            self.sweep.skip(candidate, reason.into());
        }
        let is_last = step.as_ref().is_err_and(is_too_costly);
        let step = self.sweep.pass_over_failure(candidate, step)?;
        Ok(step.or(is_last.then_some(Step::Refused(TOO_COSTLY))))
    }

    fn attempt(&mut self, candidate: Candidate<'a>, effort: Effort) -> Result<Step> {
        let Sweep { search, task, budget, .. } = *self.sweep;
        let (x, control) = (&self.columns.x, task.control());
        let (allowed, refusal) = match effort {
            Effort::Little(_) => (budget.cheap, COSTLY),
            _ => (budget.most, TOO_COSTLY),
        };
        let kernel = self.guide.at(candidate.bandwidth);
        let Some((seconds, job)) = cost::plan(&kernel, x, allowed, control)? else {
            return Ok(Step::Refused(refusal));
        };
        let pilot_job = kernel.simulation(&self.pilot).map(|job| job.loosened(pilot::TOLERANCE));
        let pilot = cost::compute(&kernel, &self.pilot, pilot_job, control)?;
        let similarities = Similarities::of(&pilot);
        let is_first = self.sweep.table.trials.is_empty();
        match effort {
            _ if is_first => {}
            Effort::Plain if seconds <= budget.cheap => {}
            _ if similarities.is_identity() => return Ok(Step::Refused(IDENTITY)),
            Effort::Little(last) if similarities.is_level_with(last) => {
                return Ok(Step::Refused(LEVELLED_OFF));
            }
            _ => {}
        }
        let trial = match job {
            Some(job) if search.kernel.gamma().is_some() => {
                self.sweep.score_gammas(candidate, job)?
            }
            job => {
                let tolerance = self.sweep.harmless_error * similarities.spread;
                let (job, exact) = match cost::plan_rough(&kernel, x, tolerance, seconds, control)?
                {
                    Some(rough) => (Some(rough), job),
                    None => (job, None),
                };
                let gram = cost::compute(&kernel, x, job, control)?;
                self.sweep.score(candidate, Training::computed(kernel, x, gram)?, exact)?
            }
        };
        if is_first {
            self.sweep.budget = Budget::new(x.nrows(), seconds);
        }
        Ok(Step::Scored(trial, similarities))
    }

    /// The lowest index with the first spread, or the guess if the kernel has none such.
    fn first_index(&self) -> Result<i32> {
        let guess = *self.grid.start.start();
        let is_flat = |index| self.spread(index).map(|at| at.is_some_and(|at| at < FIRST_SPREAD));
        let rising = is_flat(guess)?;
        // The guess is far too low for columns whose means dwarf their variation.
        for distance in 1..if rising { 3 * MOST_STEPS } else { MOST_STEPS } {
            let index = if rising { guess + distance } else { guess - distance };
            if is_flat(index)? != rising {
                return Ok(if rising { index } else { index + 1 });
            }
        }
        Ok(guess)
    }

    /// How much typical rows differ at `index`, unless the kernel fails or is too costly there.
    fn spread(&self, index: i32) -> Result<Option<f64>> {
        let Sweep { task, budget, .. } = *self.sweep;
        let (kernel, control) = (self.guide.at(self.grid.value(index)), task.control());
        let compute = |(_, job)| cost::compute(&kernel, &self.pilot, job, control);
        let plan = cost::plan(&kernel, &self.pilot, budget.most, control);
        match plan.and_then(|plan| plan.map(compute).transpose()) {
            Err(error) if !is_interruption(&error) => Ok(None),
            gram => Ok(gram?.map(|gram| Similarities::of(&gram).spread)),
        }
    }

    fn loss(&self, score: f64) -> f64 {
        self.sweep.table.metric.loss(score)
    }

    fn has_learned(&self) -> bool {
        let best = self.sweep.table.best();
        let sure_loss = self.loss(best.score) + SURE_ERRORS * best.standard_error;
        sure_loss < LEARNED_SHARE * self.loss(self.sweep.chance)
    }
}
