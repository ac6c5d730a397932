//! Kernels that reduce each sample to a short vector: Rx, and the projected and biased kernels.
//!
//! A group holds up to eight such vectors, one in each lane, with two components to an entry.

use num_complex::Complex64;
use pulp::Simd;
use qkernel_runtime::Buffer;

use super::Engine;
use super::groups::Group;
use super::layout::{Estimate, Layout};
use super::planner::{FEWER_ROWS, Resources};
use super::problem::Problem;
use super::worker::Tile;
use crate::error::Result;
use crate::lanes::{LANES, Lanes, Operand, Reals, part_of, parts};
use crate::map::Measure;
use crate::simd::{Wide, unrolled, vectorized};

/// Rx takes its features in runs of this many, within which no product of tangents overflows.
const RUN: usize = 7;

/// A sine below this is taken as this, which moves its angle by less than rounding does.
const LEAST_SINE: f64 = 1e-18;

/// How many components a sample's vector has.
fn components(problem: &Problem) -> usize {
    match problem.measure {
        Measure::Fidelity => 2 * (RUN + 1) * problem.qubits.div_ceil(RUN),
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
    let (per_component, per_entry) =
        if *problem.measure == Measure::Fidelity { (0.8, 5e-9) } else { (2.2, 9e-9) };
    let estimate = Estimate {
        preparations: samples,
        preparing_seconds,
        comparing_seconds: problem.pairs()
            * (problem.seconds_for(per_component * components) + per_entry),
        serial_seconds: 0.0,
        held_bytes,
        bytes: problem.base_bytes(1) + held_bytes + workspace,
    };
    // The columns of a tile stay in the second-level cache.
    let tile = (8e5 / (8.0 * components * LANES as f64)).clamp(2.0, 24.0) as usize;
    Layout::held(engine, LANES, tile, estimate)
}

pub(super) fn closed_form_layout(problem: &Problem, resources: &Resources) -> Result<Layout> {
    let layout = layout(problem, Engine::ClosedForm, 1.5e-8 * problem.u.len() as f64, 0.0);
    resources.ensure(layout.estimate.bytes, || "the Rx kernel".into(), FEWER_ROWS)?;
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

/// The first half has, for each run of features, the tangents of u/2 and then the product of the
/// cosines. The second has the cotangents and the product of the sines. That serves
/// cos(a − b) = cos a·sin b·(tan a + cot b): one addition and one multiplication for a feature.
pub(super) fn closed_form_group(problem: &Problem, samples: &[usize]) -> Result<Group> {
    group(problem, samples.len(), |lane| {
        let runs = problem.sample(samples[lane]).chunks(RUN);
        let mut vector = vec![[1.0; RUN + 1]; 2 * runs.len()];
        let (as_row, as_column) = vector.split_at_mut(runs.len());
        for ((features, tangents), cotangents) in runs.zip(as_row).zip(as_column) {
            tangents[..RUN].fill(0.0);
            for (index, (sin, cos)) in features.iter().map(|u| (u / 2.0).sin_cos()).enumerate() {
                let sin = if sin.abs() < LEAST_SINE { LEAST_SINE } else { sin };
                (tangents[index], tangents[RUN]) = (sin / cos, tangents[RUN] * cos);
                (cotangents[index], cotangents[RUN]) = (cos / sin, cotangents[RUN] * sin);
            }
        }
        Ok(vector.into_flattened())
    })
}

/// The real part is symmetric and the imaginary part antisymmetric, so their sums have the dot
/// product Tr ρρ′.
pub(super) fn flattened(density_matrix: impl IntoIterator<Item = Complex64>) -> Vec<f64> {
    density_matrix.into_iter().map(|entry| entry.re + entry.im).collect()
}

pub(super) fn compare(problem: &Problem, tile: &Tile) -> Result<()> {
    tile.fill_by_groups(|row, column| {
        let sides = [tile.rows[row].lanes(), tile.columns[column].lanes()];
        Ok(vectorized!(problem.arch, |simd| match problem.measure {
            Measure::Fidelity => {
                let half = sides[0].len() / 2;
                let sides = [&sides[0][..half], &sides[1][half..]];
                let overlaps = fold::<_, { RUN.div_ceil(2) }>(simd, 1.0, sides, times_cosines);
                overlaps.map(|row| row.map(|overlap| overlap * overlap))
            }
            Measure::Projected { gamma } => {
                let distances = fold::<_, 1>(simd, 0.0, sides, plus_distance);
                distances.map(|row| row.map(|squared| (-gamma * (squared / 2.0)).exp()))
            }
            Measure::Biased { .. } => fold::<_, 1>(simd, 0.0, sides, plus_dot_product),
        }))
    })
}

#[inline(always)]
fn times_cosines<S: Simd>(product: S::f64s, [a, b]: [Wide<S>; 2], ends_run: bool) -> S::f64s {
    let simd = a.simd;
    let second = if ends_run { simd.mul_f64s(a.im, b.im) } else { simd.add_f64s(a.im, b.im) };
    simd.mul_f64s(simd.mul_f64s(simd.add_f64s(a.re, b.re), second), product)
}

#[inline(always)]
fn plus_distance<S: Simd>(sum: S::f64s, [a, b]: [Wide<S>; 2], _: bool) -> S::f64s {
    let simd = a.simd;
    Wide { simd, re: simd.sub_f64s(a.re, b.re), im: simd.sub_f64s(a.im, b.im) }.add_norm_to(sum)
}

#[inline(always)]
fn plus_dot_product<S: Simd>(sum: S::f64s, [a, b]: [Wide<S>; 2], _: bool) -> S::f64s {
    a.simd.mul_add_e_f64s(a.re, b.re, a.simd.mul_add_e_f64s(a.im, b.im, sum))
}

/// Takes in one entry of a row and of eight columns, and is told if that ends a run.
type Step<S> = fn(<S as Simd>::f64s, [Wide<S>; 2], bool) -> <S as Simd>::f64s;

/// Folds `step` over runs of `N` entries, for each of eight rows against eight columns.
#[inline(always)]
fn fold<S: Simd, const N: usize>(
    simd: S,
    start: f64,
    [rows, columns]: [&[Lanes]; 2],
    step: Step<S>,
) -> [Reals; LANES] {
    let mut results = [[0.0; LANES]; LANES];
    for part in 0..parts::<S>() {
        let mut folded = [simd.splat_f64s(start); LANES];
        for (rows, columns) in rows.as_chunks::<N>().0.iter().zip(columns.as_chunks::<N>().0) {
            unrolled!(k < N, {
                let column = columns[k].load(simd, part);
                unrolled!(many lane < LANES, {
                    let row = Wide::splat(simd, rows[k].lane(lane));
                    folded[lane] = step(folded[lane], [row, column], k + 1 == N);
                });
            });
        }
        unrolled!(many lane < LANES, *part_of::<S>(&mut results[lane], part) = folded[lane]);
    }
    results
}
