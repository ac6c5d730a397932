//! The fidelity kernels that have a formula: ∏ⱼ cos²((uⱼ − u′ⱼ)/2) for Rx and Ry, and the squared
//! cosine of two rows for amplitude encoding.
//!
//! With cos(a − b) = cos a·sin b·(tan a + cot b), a feature of the first costs each pair one addition
//! and one multiplication.

mod costs;

use pulp::Simd;
use qkernel_runtime::{Buffer, Control, vectorised};

use super::interface::{
    Backend, Batch, Comparison, FEWER_ROWS, Preparation, Problem, Proposal, Resources, Support,
};
use super::vectors::{Vectors, fold, plus_dot_product};
use crate::error::Result;
use crate::map::{Family, Measure};
use crate::settings::Engine;
use crate::simd::Wide;

/// Features are taken in runs of this many, within which no product of tangents overflows.
const RUN: usize = 7;

/// A sine below this is taken as this, which moves its angle by less than rounding does.
const LEAST_SINE: f64 = 1e-18;

pub(super) struct ClosedForm<'a> {
    problem: &'a Problem<'a>,
    vectors: Vectors,
}

impl<'a> ClosedForm<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let vectors = Vectors {
            components: match problem.map.family {
                Family::Amplitude => problem.map.features(),
                _ => 2 * (RUN + 1) * problem.qubits.div_ceil(RUN),
            },
            component_work: costs::COMPONENT_WORK,
            entry_seconds: costs::ENTRY_SECONDS,
        };
        Self { problem, vectors }
    }
}

impl Backend for ClosedForm<'_> {
    fn name(&self) -> Engine {
        Engine::ClosedForm
    }

    fn support(&self) -> Support {
        match (&self.problem.map.family, self.problem.measure) {
            (Family::Rx | Family::Ry | Family::Amplitude, Measure::Fidelity) => Support::Best,
            _ => Support::No(
                "only the fidelity kernel of Rx or Ry, or of amplitudes, has a closed form",
            ),
        }
    }

    fn state_bytes(&self) -> Option<f64> {
        Some(self.vectors.bytes())
    }

    fn estimate(&self, resources: &Resources, _: f64, _: &Control) -> Result<Proposal> {
        let preparing_seconds = costs::FEATURE_SECONDS * self.problem.u.len() as f64;
        let layout = self.vectors.layout(self.problem, self.name(), preparing_seconds, 0.0);
        resources.ensure(layout.estimate.bytes, "the closed form", FEWER_ROWS)?;
        Ok(Proposal::new(layout, resources))
    }

    fn prepare(&self, &Preparation { samples, .. }: &Preparation, _: Buffer) -> Result<Batch> {
        self.vectors.batch(samples.len(), |lane| match self.problem.map.family {
            Family::Amplitude => self.problem.amplitudes(samples[lane]),
            _ => Ok(factors(self.problem.sample(samples[lane]))),
        })
    }

    fn compare(&self, tile: &Comparison) -> Result<()> {
        tile.fill_by_batches(|i, j| {
            let (rows, columns) = (tile.rows[i].lanes(), tile.columns[j].lanes());
            let sides = [&rows[..rows.len() / 2], &columns[rows.len() / 2..]];
            Ok(vectorised!(|simd| {
                let overlaps = match self.problem.map.family {
                    Family::Amplitude => fold::<_, 1>(simd, 0.0, [rows, columns], plus_dot_product),
                    _ => fold::<_, { RUN.div_ceil(2) }>(simd, 1.0, sides, times_cosines),
                };
                overlaps.map(|row| row.map(|overlap| overlap * overlap))
            }))
        })
    }
}

/// The first half has, for each run of features, the tangents of u/2 and then the product of the
/// cosines. The second has the cotangents and the product of the sines.
fn factors(u: &[f64]) -> Vec<f64> {
    let runs = u.chunks(RUN);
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
    vector.into_flattened()
}

#[inline(always)]
fn times_cosines<S: Simd>(product: S::f64s, [a, b]: [Wide<S>; 2], ends_run: bool) -> S::f64s {
    let simd = a.simd;
    let second = if ends_run { simd.mul_f64s(a.im, b.im) } else { simd.add_f64s(a.im, b.im) };
    simd.mul_f64s(simd.mul_f64s(simd.add_f64s(a.re, b.re), second), product)
}
