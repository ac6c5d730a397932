//! The gradients of Rx and of one step of EVO, whose overlaps take a few operations for each feature.

mod evo;

use ndarray::{Array1, Array2, ArrayRef2, ArrayViewMut1};
use qkernel_linalg::zeros;
use qkernel_runtime::{Task, ensure_fits, vectorised, with_threads};

use super::result::{Loss, Slopes, symmetrised};
use crate::engine::interface::Problem;
use crate::error::{Result, SimError};
use crate::job::Job;
use crate::map::{Family, Measure};
use evo::Chain;

/// The multiply-adds for each feature of each ordered pair of rows.
const RX_WORK: f64 = 16.0;
const EVO_WORK: f64 = 300.0;

/// It keeps 0/0 out of a tangent whose entry is 0 anyway.
const TINY: f64 = 1e-300;

/// The multiply-adds that it takes, if `problem` has such a form.
pub(super) fn work(problem: &Problem) -> Option<f64> {
    let each = match problem.map.family {
        _ if *problem.measure != Measure::Fidelity => return None,
        Family::Rx | Family::Ry => RX_WORK,
        _ if problem.map.is_one_step_of_evo() => EVO_WORK,
        _ => return None,
    };
    Some(each * problem.u.len() as f64 * problem.samples() as f64)
}

pub(super) fn slopes(job: &Job, problem: &Problem, loss: Loss) -> Result<Slopes> {
    let gram = job.run()?.into_array();
    let weights = symmetrised(loss(&gram)?);
    ensure_fits(8.0 * size_of_val(&*problem.u) as f64, "the factors of the rows")?;
    let task = job.control.task("Gradient", problem.samples() as f64);
    let by_row = match problem.map.family {
        Family::Evo => {
            let chain = Chain::new(problem);
            each_row(problem, &task, &|i, slopes| chain.write_slopes(i, &weights, slopes))
        }
        _ => {
            let (sines, cosines): (Vec<_>, Vec<_>) =
                problem.u.iter().map(|u| (u / 2.0).sin_cos()).unzip();
            let pulls = weights * gram;
            each_row(problem, &task, &|i, slopes| {
                write_rx_slopes(i, [&sines, &cosines], &pulls, slopes)
            })
        }
    }?;
    task.finish();
    Ok(Slopes::new(Array1::zeros(0), by_row, problem.map.current_bandwidth(), &job.x.clone()?))
}

fn each_row(
    problem: &Problem,
    task: &Task,
    write: &(dyn Fn(usize, &mut [f64]) + Sync),
) -> Result<Array2<f64>> {
    let mut by_row = zeros(problem.samples(), problem.map.features())?;
    let write = |(i, mut slopes): (usize, ArrayViewMut1<f64>)| {
        write(i, slopes.as_slice_mut().expect("rows are contiguous"));
        Ok::<_, SimError>(task.advance(1.0)?)
    };
    let rows = by_row.outer_iter_mut().enumerate();
    with_threads(work(problem).unwrap_or(0.0), |threads| threads.try_map(rows, write))?;
    Ok(by_row)
}

/// ∂Kᵢⱼ/∂uᵢₖ = −Kᵢⱼ·tan((uᵢₖ − uⱼₖ)/2). The `pulls` are the entries times their weights.
fn write_rx_slopes(
    i: usize,
    [sines, cosines]: [&[f64]; 2],
    pulls: &ArrayRef2<f64>,
    slopes: &mut [f64],
) {
    let n = slopes.len();
    let (own_sines, own_cosines) = (&sines[i * n..][..n], &cosines[i * n..][..n]);
    vectorised!(|_| {
        for ((sines, cosines), pull) in
            sines.chunks_exact(n).zip(cosines.chunks_exact(n)).zip(pulls.row(i))
        {
            for k in 0..n {
                let sin = own_sines[k] * cosines[k] - own_cosines[k] * sines[k];
                let cos = own_cosines[k] * cosines[k] + own_sines[k] * sines[k];
                slopes[k] -= pull * sin * cos / (cos * cos + TINY);
            }
        }
    });
}
