//! Kernels that reduce each sample to a short vector: Rx, and the projected and biased kernels.
//!
//! A group holds up to eight such vectors, one in each lane, with two components to an entry.

use num_complex::Complex64;
use pulp::Simd;
use qkernel_runtime::Buffer;

use super::Engine;
use super::groups::Group;
use super::layout::{Estimate, Layout};
use super::planner::Resources;
use super::problem::Problem;
use super::worker::Tile;
use crate::error::Result;
use crate::lanes::{LANES, Lanes, Operand, Reals, part_of, parts};
use crate::map::Measure;
use crate::simd::{Wide, seconds_for, vectorized};

/// How many components a sample's vector has.
fn components(problem: &Problem) -> usize {
    match problem.measure {
        Measure::Fidelity => 2 * problem.qubits,
        Measure::Projected { .. } => 3 * problem.qubits,
        Measure::Biased { qubits } => 1 << (2 * qubits.len()),
    }
}

/// The layout, given the time to prepare every sample and the memory that all threads need for it.
pub(super) fn layout(
    problem: &Problem,
    engine: Engine,
    preparing_seconds: f64,
    workspace: f64,
) -> Layout {
    let (samples, components) = (problem.samples() as f64, components(problem) as f64);
    let held_bytes = 8.0 * components * (samples + 2.0 * LANES as f64);
    let per_entry = if *problem.measure == Measure::Fidelity { 5e-9 } else { 9e-9 };
    let estimate = Estimate {
        preparations: samples,
        preparing_seconds,
        comparing_seconds: problem.pairs()
            * (seconds_for(problem.arch, 2.0 * components) + per_entry),
        serial_seconds: 0.0,
        held_bytes,
        bytes: problem.base_bytes(1) + held_bytes + workspace,
    };
    // The columns of a tile stay in the second-level cache.
    let tile = (4e5 / (8.0 * components * LANES as f64)).clamp(2.0, 24.0) as usize;
    Layout::held(engine, LANES, tile, estimate)
}

pub(super) fn closed_form_layout(problem: &Problem, resources: &Resources) -> Result<Layout> {
    let layout = layout(problem, Engine::ClosedForm, 1.5e-8 * problem.u.len() as f64, 0.0);
    resources.ensure(
        layout.estimate.bytes,
        || "the Rx kernel".into(),
        "try fewer rows or a larger memory budget",
    )?;
    Ok(layout)
}

/// Packs the vector of each of `samples`. `vector` is given the lane.
pub(super) fn group(
    problem: &Problem,
    samples: usize,
    mut vector: impl FnMut(usize) -> Result<Vec<f64>>,
) -> Result<Group> {
    let mut values = Buffer::zeros(components(problem).next_multiple_of(2) * LANES)?;
    for lane in 0..samples {
        values
            .chunks_exact_mut(LANES)
            .zip(vector(lane)?)
            .for_each(|(slot, value)| slot[lane] = value);
    }
    Ok(Group::exact(samples, values))
}

/// cos(u/2) and sin(u/2) of each feature.
pub(super) fn closed_form_group(problem: &Problem, samples: &[usize]) -> Result<Group> {
    group(problem, samples.len(), |lane| {
        let halves =
            problem.sample(samples[lane]).iter().map(|u| <[f64; 2]>::from((u / 2.0).sin_cos()));
        Ok(halves.collect::<Vec<_>>().into_flattened())
    })
}

/// The real part is symmetric and the imaginary part antisymmetric, so their sums have the dot
/// product Tr ρρ′.
pub(super) fn flattened(density_matrix: impl IntoIterator<Item = Complex64>) -> Vec<f64> {
    density_matrix.into_iter().map(|entry| entry.re + entry.im).collect()
}

pub(super) fn compare(problem: &Problem, tile: &Tile) -> Result<()> {
    #[inline(always)]
    fn entries<S: Simd>(
        simd: S,
        measure: &Measure,
        rows: &[Lanes],
        columns: &[Lanes],
    ) -> [Reals; LANES] {
        match measure {
            Measure::Fidelity => fold(
                simd,
                1.0,
                rows,
                columns,
                #[inline(always)]
                |product, a, b| {
                    simd.mul_f64s(
                        product,
                        simd.mul_add_e_f64s(a.re, b.re, simd.mul_f64s(a.im, b.im)),
                    )
                },
            )
            .map(|row| row.map(|overlap| overlap * overlap)),
            Measure::Projected { gamma } => fold(
                simd,
                0.0,
                rows,
                columns,
                #[inline(always)]
                |sum, a, b| {
                    Wide { simd, re: simd.sub_f64s(a.re, b.re), im: simd.sub_f64s(a.im, b.im) }
                        .add_norm_to(sum)
                },
            )
            .map(|row| row.map(|distance| (-gamma * (distance / 2.0)).exp())),
            Measure::Biased { .. } => fold(
                simd,
                0.0,
                rows,
                columns,
                #[inline(always)]
                |sum, a, b| simd.mul_add_e_f64s(a.re, b.re, simd.mul_add_e_f64s(a.im, b.im, sum)),
            ),
        }
    }
    tile.fill_by_groups(|row, column| {
        let (rows, columns) = (tile.rows[row].lanes(), tile.columns[column].lanes());
        Ok(vectorized!(problem.arch, |simd| entries(simd, problem.measure, rows, columns)))
    })
}

/// Folds `step` over the components, for each of eight rows against eight columns.
#[inline(always)]
fn fold<S: Simd>(
    simd: S,
    start: f64,
    rows: &[Lanes],
    columns: &[Lanes],
    step: impl Fn(S::f64s, Wide<S>, Wide<S>) -> S::f64s,
) -> [Reals; LANES] {
    let mut results = [[0.0; LANES]; LANES];
    for part in 0..parts::<S>() {
        let mut folded = [simd.splat_f64s(start); LANES];
        for (row, column) in rows.iter().zip(columns) {
            let column = column.load(simd, part);
            for (lane, folded) in folded.iter_mut().enumerate() {
                *folded = step(*folded, Wide::splat(simd, row.lane(lane)), column);
            }
        }
        for (result, folded) in results.iter_mut().zip(folded) {
            *part_of::<S>(result, part) = folded;
        }
    }
    results
}
