//! Learning a bandwidth for each column, as a weight on it.

use ndarray::{ArrayRef2, s};
use qkernel_runtime::Control;
use qkernel_sim::{FeatureMap, Variables};

use super::cost::{self, is_interruption};
use super::likelihood::likelihood_loss;
use super::pilot::{self, Similarities};
use super::{Problem, Search};
use crate::descent::{History, Landscape, Schedule, descend};
use crate::error::Result;
use crate::kernel::{AnyKernel, Kernel};

/// Training starts where typical rows differ by this much, so that the kernel is neither linear nor
/// the identity. That bandwidth is sought by so many steps of this factor, from a small one.
const START_SPREAD: f64 = 0.5;
const MOST_TRIES: i32 = 40;
const GROWTH: f64 = 1.4;
const FIRST_NORM: f64 = 0.02;

/// Up to so many rows take so many steps of L-BFGS. More take so many steps on batches of this size.
const MOST_ROWS: usize = 600;
const STEPS: usize = 30;
const BATCH_STEPS: usize = 100;
const BATCH_ROWS: usize = 300;

/// If a gradient takes one core of a standard machine longer than this, or fails, Rx stands in.
const MOST_GRADIENT_SECONDS: f64 = 2.0;

/// The noise of the Gaussian process, beside a kernel whose diagonal is 1. Its likelihood finds
/// columns that matter only together, which the alignment misses.
const NOISE: f64 = 0.2;

/// No weight falls below this share of the largest.
const LEAST_SHARE: f64 = 1e-6;

/// The bandwidth of each column, as its weight times one for all.
pub(super) struct Learned {
    /// Their root mean square is 1.
    pub weights: Vec<f64>,
    /// There is none if another kernel stood in.
    pub bandwidth: Option<f64>,
}

/// The bandwidths that raise the likelihood of the labels under the search's kernel on `x`.
pub(super) fn learn(
    search: &Search,
    problem: &dyn Problem,
    x: &ArrayRef2<f64>,
    control: &Control,
) -> Result<Learned> {
    let mut schedule =
        Schedule { steps: STEPS, seed: search.seed, control: control.clone(), ..Schedule::new() };
    if x.nrows() > MOST_ROWS {
        (schedule.steps, schedule.batch) = (BATCH_STEPS, Some(BATCH_ROWS));
    }
    let train = |kernel: &AnyKernel, most_seconds| {
        let rows = schedule.batch.unwrap_or(x.nrows());
        let Some(kernel) = start(kernel, x, rows, most_seconds, control)? else { return Ok(None) };
        let first = kernel.current_bandwidth();
        let (landscape, loss) = (
            Landscape::new(kernel, x, Variables::Bandwidths),
            &mut *likelihood_loss(problem.targets(), NOISE),
        );
        let (logarithms, _) = descend(&landscape, &schedule, History::new("loss", false), loss)?;
        Ok(Some((first, Vec::from_iter(logarithms.into_iter().map(f64::exp)))))
    };
    let (first, factors) = match train(&search.guide(), MOST_GRADIENT_SECONDS) {
        Ok(Some(trained)) => trained,
        Err(error) if is_interruption(&error) => return Err(error),
        _ => {
            let stand_in = train(&AnyKernel::Quantum(FeatureMap::rx(x.ncols())), f64::INFINITY)?;
            (None, stand_in.expect("any time is allowed").1)
        }
    };
    let least = LEAST_SHARE * factors.iter().copied().fold(0.0, f64::max);
    let unit =
        (factors.iter().map(|factor| factor * factor).sum::<f64>() / factors.len() as f64).sqrt();
    let weights = factors.into_iter().map(|factor| factor.max(least) / unit).collect();
    Ok(Learned { weights, bandwidth: first.map(|first| first * unit) })
}

/// `kernel` at the bandwidth to start from, unless its gradient on so many `rows` takes over
/// `most_seconds`.
fn start(
    kernel: &AnyKernel,
    x: &ArrayRef2<f64>,
    rows: usize,
    most_seconds: f64,
    control: &Control,
) -> Result<Option<AnyKernel>> {
    let (sample, norm) = (pilot::sample(x), (x.pow2().sum() / x.nrows() as f64).sqrt());
    let (first, mut sharpest) =
        (if norm.is_normal() { FIRST_NORM / norm } else { 1.0 }, None::<(f64, AnyKernel)>);
    for kernel in (0..MOST_TRIES).map(|tries| kernel.at(first * GROWTH.powi(tries))) {
        let Some((_, job)) = cost::plan(&kernel, &sample, most_seconds, control)? else {
            return Ok(None);
        };
        let spread = Similarities::of(&cost::compute(&kernel, &sample, job, control)?).spread;
        // Some kernels level off before they get there.
        if sharpest
            .as_ref()
            .is_some_and(|&(before, _)| spread < before && before > START_SPREAD / 4.0)
        {
            break;
        }
        sharpest = Some((spread, kernel));
        if spread >= START_SPREAD {
            break;
        }
    }
    let (_, kernel) = sharpest.expect("one was tried");
    let job = kernel.simulation(&x.slice(s![..rows, ..]));
    let seconds =
        job.map(|job| job.control(control).gradient_seconds(Variables::Bandwidths)).transpose()?;
    Ok(seconds.is_none_or(|seconds| seconds <= most_seconds).then_some(kernel))
}
