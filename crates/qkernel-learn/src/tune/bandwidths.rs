//! Which bandwidths to try when the caller names none. [`Tuner`](super::Tuner) states the rule.

use super::Ladder;
use super::columns::Columns;
use super::probe::{Look, Probe};
use super::reach::{Budget, Planned};
use super::sweep::{Candidate, Sweep};
use super::table::Trial;
use crate::error::Result;
use crate::training::Training;

/// A climb starts where typical rows first differ by this much: the kernel is still nearly linear.
const FIRST_SPREAD: f64 = 0.004;

/// Below this spread a smaller bandwidth only rescales the kernel, and magnifies its errors.
const LEAST_SPREAD: f64 = 3e-4;

/// The most bandwidths in one direction.
const MOST_RUNGS: i32 = 15;

/// Something has been learned once the best loss, plus so many standard errors, is below this share
/// of that of guessing. The best of many trials on noise stays above it.
const SURE_ERRORS: f64 = 3.0;
const LEARNED_SHARE: f64 = 0.9;

/// A bandwidth gains if it lowers the loss by a standard error, and by at least this share.
const LEAST_GAIN: f64 = 0.02;

const IDENTITY: &str = "a sample shows that the Gram matrix is the identity";
const OUT_OF_REACH: &str = "the Gram matrix is out of reach";
const COSTLY: &str = "the Gram matrix is costly, and the score has stopped gaining";
const LEVELLED_OFF: &str = "the kernel has levelled off, and the score has stopped gaining";

/// What became of a bandwidth.
enum Step {
    Scored(Trial, Look),
    Refused(&'static str),
}

/// How far to go for a bandwidth.
#[derive(Clone, Copy)]
enum Effort {
    /// As far as the reach. It may gain, or nothing has been learned.
    Full,
    /// Only if it is cheap, and the kernel has moved on from this look at the last one.
    Little(Look),
    /// As far as the reach, and to the identity too if that is cheap, since a plain fit would.
    Plain,
}

impl<'a> Sweep<'_, 'a> {
    /// Walks the bandwidths on `columns`, and tries the kernel's `own` if a plain fit would.
    pub(super) fn explore(&mut self, columns: &'a Columns<'a>, own: f64) -> Result<()> {
        let probe = Probe::new(&columns.x);
        // About the origin, since an entangling circuit feels the columns' means too.
        let radius = (columns.x.pow2().sum() / columns.x.nrows() as f64).sqrt();
        let guess = if radius.is_normal() { 0.1 / radius } else { 1.0 };
        let ladder = Ladder::new(&[1, 2, 5], guess..guess, guess..guess);
        let first = self.first_rung(&ladder, &probe)?;
        let at = |rung| Candidate { columns, bandwidth: ladder.value(rung) };

        let lowest = self.climb((first..first + MOST_RUNGS).map(at), &probe)?;
        if let Some(loss) = lowest {
            self.descend((first - MOST_RUNGS..first).rev().map(at), loss, &probe)?;
        }
        let is_tried =
            |trial: &Trial| trial.bandwidth == own && trial.preprocessing == columns.steps;
        if columns.is_plain && own > 0.0 && !self.goal.table.trials.iter().any(is_tried) {
            let skips = &mut self.goal.table.skips;
            skips.retain(|skip| skip.bandwidth != own || skip.preprocessing != columns.steps);
            self.step(Candidate { columns, bandwidth: own }, Effort::Plain, &probe)?;
        }
        Ok(())
    }

    /// Goes up until a bandwidth is refused. Returns the loss of the first if that is the best,
    /// and an infinite one if none could be scored.
    fn climb(
        &mut self,
        candidates: impl Iterator<Item = Candidate<'a>>,
        probe: &Probe,
    ) -> Result<Option<f64>> {
        let (mut losses, mut effort, mut failed) = (Vec::new(), Effort::Full, false);
        let mut least = self.loss(self.goal.chance);
        for candidate in candidates {
            match self.step(candidate, effort, probe)? {
                Some(Step::Scored(trial, look)) => {
                    let loss = self.loss(trial.score);
                    let gained = least - loss > trial.standard_error.max(LEAST_GAIN * loss);
                    let may_gain = gained || !self.has_learned();
                    effort = if may_gain { Effort::Full } else { Effort::Little(look) };
                    (least, failed) = (least.min(loss), false);
                    losses.push(loss);
                }
                Some(Step::Refused(_)) => break,
                // The first of a run of failures speaks for the rest.
                None if failed => _ = self.goal.table.skips.pop(),
                None => failed = true,
            }
        }
        let (first, rest) = losses.split_first().unwrap_or((&f64::INFINITY, &[]));
        Ok(rest.iter().all(|loss| loss > first).then_some(*first))
    }

    /// Goes down while each bandwidth has less loss than the one before.
    fn descend(
        &mut self,
        candidates: impl Iterator<Item = Candidate<'a>>,
        mut least: f64,
        probe: &Probe,
    ) -> Result<()> {
        for candidate in candidates {
            if self.spread(candidate.bandwidth, probe)?.is_none_or(|spread| spread < LEAST_SPREAD) {
                break;
            }
            match self.step(candidate, Effort::Full, probe)? {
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
    fn step(
        &mut self,
        candidate: Candidate<'a>,
        effort: Effort,
        probe: &Probe,
    ) -> Result<Option<Step>> {
        let step = self.attempt(candidate, effort, probe);
        if let Ok(Step::Refused(reason)) = step {
            self.skip(candidate, reason.into());
        }
        let is_last = step.as_ref().is_err_and(|error| error.is_out_of_reach());
        let step = self.pass_over_failure(candidate, step)?;
        Ok(step.or(is_last.then_some(Step::Refused(OUT_OF_REACH))))
    }

    fn attempt(&mut self, candidate: Candidate<'a>, effort: Effort, probe: &Probe) -> Result<Step> {
        let (x, control) = (&candidate.columns.x, self.task.control());
        let (seconds, beyond) = match effort {
            Effort::Little(_) => (self.budget.cheap, COSTLY),
            _ => (self.budget.reach, OUT_OF_REACH),
        };
        let kernel = self.search.kernel.at(candidate.bandwidth);
        let Some(planned) = Planned::within(kernel, x, seconds, control)? else {
            return Ok(Step::Refused(beyond));
        };
        let look = Look::of(&planned.run_on(probe.rows(), control)?);
        let is_first = self.goal.table.trials.is_empty();
        match effort {
            _ if is_first => {}
            Effort::Plain if planned.seconds <= self.budget.cheap => {}
            _ if look.is_identity() => return Ok(Step::Refused(IDENTITY)),
            Effort::Little(last) if look.is_level_with(last) => {
                return Ok(Step::Refused(LEVELLED_OFF));
            }
            _ => {}
        }
        let training = Training::computed(planned.kernel.clone(), x, planned.run(control)?)?;
        let trial = self.score(candidate, training)?;
        if is_first {
            self.budget = Budget::new(x.nrows(), planned.seconds);
        }
        Ok(Step::Scored(trial, look))
    }

    /// The lowest rung with the first spread, or the ladder's start if the kernel has none such.
    fn first_rung(&self, ladder: &Ladder, probe: &Probe) -> Result<i32> {
        let guess = *ladder.start.start();
        let is_narrow = |rung| -> Result<bool> {
            Ok(self.spread(ladder.value(rung), probe)?.is_some_and(|spread| spread < FIRST_SPREAD))
        };
        // The guess is far too low for columns whose means dwarf their variation.
        let (rising, furthest) = match is_narrow(guess)? {
            true => (true, 3 * MOST_RUNGS),
            false => (false, MOST_RUNGS),
        };
        for distance in 1..furthest {
            let rung = if rising { guess + distance } else { guess - distance };
            if is_narrow(rung)? != rising {
                return Ok(if rising { rung } else { rung + 1 });
            }
        }
        Ok(guess)
    }

    /// How much typical rows differ, unless the kernel fails or is out of reach at `bandwidth`.
    fn spread(&self, bandwidth: f64, probe: &Probe) -> Result<Option<f64>> {
        let (kernel, control) = (self.search.kernel.at(bandwidth), self.task.control());
        let planned = Planned::within(kernel, probe.rows(), self.budget.reach, control);
        match planned.and_then(|planned| planned.map(|planned| planned.run(control)).transpose()) {
            Err(error) if !error.is_interruption() => Ok(None),
            gram => Ok(gram?.map(|gram| Look::of(&gram).spread)),
        }
    }

    fn loss(&self, score: f64) -> f64 {
        self.goal.table.metric.loss(score)
    }

    fn has_learned(&self) -> bool {
        let best = self.goal.table.best();
        let sure_loss = self.loss(best.score) + SURE_ERRORS * best.standard_error;
        sure_loss < LEARNED_SHARE * self.loss(self.goal.chance)
    }
}
