//! Which bandwidths to try when the caller names none.

use ndarray::{ArrayRef2, Axis};
use qkernel_runtime::{Control, Threads};

use super::Ladder;
use super::probe::{Look, Probe};
use crate::error::{LearnError, Result};
use crate::kernel::AnyKernel;

/// The search starts where typical rows differ by about this much: the kernel is still nearly linear.
const FIRST_SPREAD: std::ops::Range<f64> = 0.004..0.06;

/// Below this spread a smaller bandwidth only rescales the kernel, and magnifies its errors.
const LEAST_SPREAD: f64 = 3e-4;

/// Whatever the scores, the search goes on until typical rows differ by this much…
const ENOUGH_SPREAD: f64 = 0.5;

/// …or, since some kernels never get there, until it has tried this many bandwidths…
const ENOUGH_TRIES: i32 = 6;

/// …and until nearest neighbours are less alike than this, so that no fine pattern is missed.
const RESOLVED: f64 = 0.9;

/// A wide, entangling circuit takes several times longer with each rung. Beyond this spread, or this
/// much [`work`], it gets another only if the last one gained [`CLEAR_GAIN`] standard errors.
const AFFORDABLE_SPREAD: f64 = 0.12;
const AFFORDABLE_WORK: f64 = 1.5;
const CLEAR_GAIN: f64 = 0.5;

/// The most rungs that the search moves in one direction.
const REACH: i32 = 15;

/// Calls `evaluate`, which gives a merit and its standard error, for a run of bandwidths whose best
/// is not at an end if that can be helped. Returns the one that it would not try, if any, and why.
pub(super) fn sweep(
    kernel: &AnyKernel,
    x: &ArrayRef2<f64>,
    control: &Control,
    evaluate: &mut dyn FnMut(f64) -> Result<(f64, f64)>,
) -> Result<Option<(f64, String)>> {
    let radius = x.var_axis(Axis(0), 0.0).sum().sqrt();
    let guess = if radius.is_normal() { 0.1 / radius } else { 1.0 };
    let ladder = Ladder::new(&[1, 2, 5], guess..guess, guess..guess);
    let probe = Probe::new(x);
    let look = |rung| probe.look(&kernel.at(ladder.value(rung)), control);
    let (first, first_look) = first_rung(*ladder.start.start(), &look)?;

    let costly = kernel.at(ladder.value(first)).is_costly(x, control)?;
    let (first_merit, _) = evaluate(ladder.value(first))?;
    let (mut best, mut rising, mut last, mut skipped) = (first_merit, true, first_look, None);
    let (mut first_is_best, mut resolving, mut clear) = (true, true, true);
    for rung in first + 1..first + REACH {
        let coarse = last.spread < ENOUGH_SPREAD && rung - first < ENOUGH_TRIES;
        if !(rising || coarse || resolving && last.neighbours > RESOLVED) {
            break;
        }
        let bandwidth = ladder.value(rung);
        let last_work = || work(&kernel.at(ladder.value(rung - 1)), x, control);
        if costly && !clear && (last.spread > AFFORDABLE_SPREAD || last_work()? > AFFORDABLE_WORK) {
            skipped = Some((bandwidth, "it is costly, and the score has levelled off".to_owned()));
            break;
        }
        let attempt = look(rung).and_then(|look| {
            // Some kernels, such as polynomials, level off before they tell neighbours apart.
            resolving = 1.0 - look.neighbours > 1.5 * (1.0 - last.neighbours);
            last = look;
            (!look.is_identity()).then(|| evaluate(bandwidth)).transpose()
        });
        let reason = match attempt {
            Ok(Some((merit, error))) => {
                clear = merit > best + CLEAR_GAIN * error;
                first_is_best &= merit < first_merit;
                rising = merit > best;
                best = best.max(merit);
                continue;
            }
            Ok(None) => "a sample shows that the Gram matrix is the identity".to_owned(),
            // Wide circuits cannot be simulated at every bandwidth.
            Err(error) if error.is_out_of_reach() => error.to_string(),
            Err(error) => return Err(error),
        };
        skipped = Some((bandwidth, reason));
        break;
    }
    for rung in (first - REACH..first).rev() {
        if !first_is_best || look(rung)?.spread < LEAST_SPREAD {
            break;
        }
        let (merit, _) = evaluate(ladder.value(rung))?;
        first_is_best = merit > best;
        best = best.max(merit);
    }
    Ok(skipped)
}

/// The seconds that one core would simulate for. Unlike a clock, the plan gives the same every time.
fn work(kernel: &AnyKernel, x: &ArrayRef2<f64>, control: &Control) -> Result<f64> {
    let Some((_, job)) = kernel.simulation(x) else { return Ok(0.0) };
    Ok(job.control(control).plan()?.seconds * Threads::available() as f64)
}

/// The rung next to `guess` that has the first spread, or `guess` if the kernel has none such.
fn first_rung(guess: i32, look: &dyn Fn(i32) -> Result<Look>) -> Result<(i32, Look)> {
    // A look is cheapest at a small bandwidth, but the guess is seldom far off.
    let at_guess = look(guess)?;
    if FIRST_SPREAD.contains(&at_guess.spread) {
        return Ok((guess, at_guess));
    }
    let too_wide = at_guess.spread >= FIRST_SPREAD.end;
    for distance in 1..REACH {
        let rung = if too_wide { guess - distance } else { guess + distance };
        let seen = match look(rung) {
            Err(error) if LearnError::is_out_of_reach(&error) => break,
            seen => seen?,
        };
        if if too_wide { seen.spread < FIRST_SPREAD.end } else { seen.spread >= FIRST_SPREAD.start }
        {
            return Ok((rung, seen));
        }
    }
    Ok((guess, at_guess))
}
