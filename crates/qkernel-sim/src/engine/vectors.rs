//! Kernels that reduce each sample to a short vector, which any engine may use.
//!
//! A batch holds up to eight such vectors, one in each lane, with two components to an entry.

use num_complex::Complex64;
use pulp::Simd;
use qkernel_runtime::{Buffer, vectorised};

use super::interface::{Batch, Comparison, Estimate, Layout, Problem};
use crate::error::Result;
use crate::map::Measure;
use crate::settings::Engine;
use crate::simd::{LANES, Lanes, Operand, Reals, Wide, part_of, parts, unrolled};

/// The multiply-adds to compare one component of two reduced states, and the time to finish and
/// write their entry.
const REDUCED_COMPONENT_WORK: f64 = 2.2;
const REDUCED_ENTRY_SECONDS: f64 = 9e-9;

/// The columns of a thread's tile stay in the second-level cache if they can, with so many batches
/// a side at least and at most.
const TILE_COLUMNS_BYTES: f64 = 8e5;
const TILE_SIDES: (usize, usize) = (2, 24);

/// The length of the samples' vectors, and the cost of comparing two.
pub(super) struct Vectors {
    pub components: usize,
    pub component_work: f64,
    pub entry_seconds: f64,
}

impl Vectors {
    /// The features of the projected kernel, or the [`flattened`] state of the biased one.
    /// The fidelity kernel needs whole states.
    pub fn of_reduced_states(problem: &Problem) -> Option<Self> {
        let components = match problem.measure {
            Measure::Fidelity => return None,
            Measure::Projected { .. } => problem.projections(),
            Measure::Biased { qubits } => 1 << (2 * qubits.len()),
        };
        Some(Self {
            components,
            component_work: REDUCED_COMPONENT_WORK,
            entry_seconds: REDUCED_ENTRY_SECONDS,
        })
    }

    /// The memory of one vector.
    pub fn bytes(&self) -> f64 {
        (self.components * size_of::<f64>()) as f64
    }

    /// The layout, given the time to prepare every sample and the memory that all threads need for it.
    pub fn layout(
        &self,
        problem: &Problem,
        engine: Engine,
        preparing_seconds: f64,
        workspace: f64,
    ) -> Layout {
        // The rows and the columns may each have a batch that is not full.
        let batch_bytes = self.bytes() * (problem.samples() + 2 * LANES) as f64;
        let comparing = problem.seconds_for(self.component_work * self.components as f64);
        let estimate = Estimate {
            preparations: problem.samples() as f64,
            preparing_seconds,
            comparing_seconds: problem.pairs() * (comparing + self.entry_seconds),
            serial_seconds: 0.0,
            batch_bytes,
            bytes: problem.base_bytes(1) + batch_bytes + workspace,
        };
        let side = (TILE_COLUMNS_BYTES / (self.bytes() * LANES as f64)) as usize;
        Layout::in_memory(engine, LANES, side.clamp(TILE_SIDES.0, TILE_SIDES.1), estimate)
    }

    /// Packs the vectors of so many `samples`. `vector` is given the lane.
    pub fn batch(
        &self,
        samples: usize,
        mut vector: impl FnMut(usize) -> Result<Vec<f64>>,
    ) -> Result<Batch> {
        let mut values = Buffer::zeros(self.components.next_multiple_of(2) * LANES)?;
        for lane in 0..samples {
            let components = values.chunks_exact_mut(LANES).zip(vector(lane)?);
            components.for_each(|(slot, value)| slot[lane] = value);
        }
        Ok(Batch::exact(samples, values))
    }
}

/// The real part is symmetric and the imaginary part antisymmetric, so their sums have the dot
/// product Tr ρρ′.
pub(super) fn flattened(density_matrix: impl IntoIterator<Item = Complex64>) -> Vec<f64> {
    density_matrix.into_iter().map(|entry| entry.re + entry.im).collect()
}

/// Computes a tile of the projected or the biased kernel.
pub(super) fn compare_reduced_states(measure: &Measure, tile: &Comparison) -> Result<()> {
    tile.fill_by_batches(|i, j| {
        let sides = [tile.rows[i].lanes(), tile.columns[j].lanes()];
        Ok(vectorised!(|simd| match measure {
            Measure::Projected { gamma, .. } => {
                let distances = fold::<_, 1>(simd, 0.0, sides, plus_distance);
                distances.map(|row| row.map(|squared| (-gamma * (squared / 2.0)).exp()))
            }
            _ => fold::<_, 1>(simd, 0.0, sides, plus_dot_product),
        }))
    })
}

#[inline(always)]
fn plus_distance<S: Simd>(sum: S::f64s, [a, b]: [Wide<S>; 2], _: bool) -> S::f64s {
    let simd = a.simd;
    Wide { simd, re: simd.sub_f64s(a.re, b.re), im: simd.sub_f64s(a.im, b.im) }.add_norm_to(sum)
}

#[inline(always)]
pub(super) fn plus_dot_product<S: Simd>(sum: S::f64s, [a, b]: [Wide<S>; 2], _: bool) -> S::f64s {
    a.simd.mul_add_e_f64s(a.re, b.re, a.simd.mul_add_e_f64s(a.im, b.im, sum))
}

/// Takes in one entry of a row and of eight columns, and is told if that ends a run.
type Step<S> = fn(<S as Simd>::f64s, [Wide<S>; 2], bool) -> <S as Simd>::f64s;

/// Folds `step` over runs of `N` entries, for each of eight rows against eight columns.
#[inline(always)]
pub(super) fn fold<S: Simd, const N: usize>(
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
