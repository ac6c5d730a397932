//! How a Chebyshev series changes as the sweep of [`super::all_pairs`] passes one qubit.

use std::array::from_fn;

use super::costs::{EXPONENTIAL_WORK, SERIES_MATRIX_WORK, SERIES_PRODUCT_WORK};
use crate::simd::{LANES, Lanes, Reals, transposed};

/// Passing a qubit with z = +1 turns a series p(t) into p(scale·t + shift)·exp(−i·frequency·t).
pub(super) struct Step {
    pub scale: Reals,
    pub shift: Reals,
    pub frequency: Reals,
}

impl Step {
    fn fastest(&self) -> f64 {
        self.frequency.into_iter().fold(0.0, |most, frequency| frequency.abs().max(most))
    }

    /// The degree past which the exponential's coefficients, 2|Jₖ(ω)| ≤ 2(ω/2)ᵏ/k!, vanish.
    pub fn added_terms(&self) -> usize {
        series_degree(self.fastest() / 2.0)
    }

    /// The multiply-adds to build the matrix and apply it to `terms` terms of `slab` entries each.
    pub fn work(&self, terms: usize, slab: usize) -> f64 {
        let added = self.added_terms();
        let wave = EXPONENTIAL_WORK * self.fastest().ceil() * added as f64;
        let matrix = SERIES_MATRIX_WORK * ((terms + added) * terms) as f64;
        wave + matrix + SERIES_PRODUCT_WORK * (terms * terms * slab) as f64
    }

    /// `rows` × `columns`: column k is the series that Tₖ becomes.
    #[inline(always)]
    pub fn matrix(&self, columns: usize, rows: usize) -> Vec<Lanes> {
        let mut series = vec![Lanes::ZERO; columns * rows];
        let wave = self.wave();
        series[..wave.len()].copy_from_slice(&wave);
        for k in 1..columns {
            // T₁ = x·T₀, and then Tₖ = 2x·Tₖ₋₁ − Tₖ₋₂.
            let (earlier, current) = series.split_at_mut(k * rows);
            let len = wave.len() + k;
            let (last, current) = (&earlier[(k - 1) * rows..][..len], &mut current[..len]);
            let factor = if k == 1 { 1.0 } else { 2.0 };
            add_times_t(current, &self.scale.map(|scale| factor * scale), last);
            let shift = self.shift.map(|shift| factor * shift);
            for (index, entry) in current.iter_mut().enumerate() {
                entry.add_scaled(&shift, &last[index]);
                if k > 1 {
                    entry.add_scaled(&[-1.0; LANES], &earlier[(k - 2) * rows + index]);
                }
            }
        }
        transposed(&series, [columns, 1, rows])
    }

    /// The series of exp(−iωt), by Taylor's, in steps short enough that nothing cancels.
    #[inline(always)]
    fn wave(&self) -> Vec<Lanes> {
        let steps = self.fastest().ceil();
        let mut wave = vec![Lanes::ZERO; 1 + self.added_terms()];
        wave[0] = Lanes::ONE;
        let mut turned = wave.clone();
        for _ in 0..steps as usize {
            let mut term = wave.clone();
            for order in 1..=series_degree(self.fastest() / steps) {
                for (turned, term) in turned.iter_mut().zip(&mut term) {
                    *turned = Lanes { re: term.im, im: term.re.map(|re| -re) };
                    *term = Lanes::ZERO;
                }
                add_times_t(
                    &mut term,
                    &self.frequency.map(|w| w / (steps * order as f64)),
                    &turned,
                );
                for (sum, term) in wave.iter_mut().zip(&term) {
                    sum.add_scaled(&[1.0; LANES], term);
                }
            }
        }
        wave
    }
}

/// How many rows of `matrix` to keep, and a bound within `allowed` on what the others would give
/// from terms with the norms `sizes`.
pub(super) fn trim(matrix: &[Lanes], sizes: &[Reals], allowed: Reals) -> (usize, Reals) {
    const ROUNDING: f64 = 1e-17;
    let beyond_rounding = |norms: Reals| norms.map(|norm| if norm > ROUNDING { norm } else { 0.0 });
    let mut dropped = [0.0; LANES];
    for (index, row) in matrix.chunks_exact(sizes.len()).enumerate().skip(1).rev() {
        let mut with_row = dropped;
        for (entry, size) in row.iter().zip(sizes) {
            with_row = from_fn(|l| with_row[l] + (entry.re[l].abs() + entry.im[l].abs()) * size[l]);
        }
        if (0..LANES).any(|lane| with_row[lane] > allowed[lane].max(ROUNDING)) {
            return (index + 1, beyond_rounding(dropped));
        }
        dropped = with_row;
    }
    (1, beyond_rounding(dropped))
}

/// The matrix for z = −1 is that for z = +1 with t and −t exchanged on both sides.
pub(super) fn reflect(matrix: &mut [Lanes], columns: usize) {
    for (row, entries) in matrix.chunks_exact_mut(columns).enumerate() {
        for entry in entries.iter_mut().skip(1 - row % 2).step_by(2) {
            *entry = Lanes { re: entry.re.map(|x| -x), im: entry.im.map(|x| -x) };
        }
    }
}

/// The last k for which xᵏ/k! counts in double precision.
fn series_degree(x: f64) -> usize {
    let terms = (1..).scan(1.0, |term, k| {
        *term *= x / f64::from(k);
        Some(*term)
    });
    terms.take_while(|&term| term > 1e-18).count()
}

/// Adds `factor`·t·`series` to `sum`, which is as long: t·Tₖ = (Tₖ₊₁ + T|k−1|)/2.
#[inline(always)]
fn add_times_t(sum: &mut [Lanes], factor: &Reals, series: &[Lanes]) {
    let half = factor.map(|factor| factor / 2.0);
    for (k, sum) in sum.iter_mut().enumerate() {
        if k > 0 {
            sum.add_scaled(if k == 1 { factor } else { &half }, &series[k - 1]);
        }
        if let Some(above) = series.get(k + 1) {
            sum.add_scaled(&half, above);
        }
    }
}
