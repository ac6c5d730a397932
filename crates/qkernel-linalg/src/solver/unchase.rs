//! Many vectors taken back from the tridiagonal matrix's basis to the band's.
//!
//! Reflectors of neighbouring sweeps share all rows but one, so two are applied in each pass.

use pulp::Simd;

use super::back::{REGISTERS, Row};
use super::band::{Chase, WIDTH};
use super::simd::dot;

/// This many sweeps go down the rows together, while those are in the first-level cache.
const SWEEPS: usize = 32;

/// Undoes `chase` on `rows`, which end in `WIDTH` + 1 rows of zeros.
#[inline(always)]
pub fn unchase<S: Simd>(simd: S, chase: &Chase, rows: &mut [Row<S::f64s>]) {
    // Later sweeps come first. Within a group, a reflector need only follow those that it
    // overlaps, which are the later ones at its own depth and above.
    for (group, sweeps) in chase.sweeps().chunks(SWEEPS).enumerate().rev() {
        for depth in 0..sweeps[0].len() {
            for (pair, sweeps) in sweeps.chunks(2).enumerate().rev() {
                let Some(earlier) = sweeps[0].get(depth) else { continue };
                let later = sweeps.get(1).and_then(|sweep| sweep.get(depth));
                let first = 1 + group * SWEEPS + 2 * pair + depth * WIDTH;
                let rows = &mut rows[first..=first + WIDTH];
                reflect_twice(simd, later.unwrap_or(&[0.0; WIDTH]), earlier, rows);
            }
        }
    }
}

/// Applies `later` to all rows but the first, and then `earlier` to all but the last.
#[inline(always)]
fn reflect_twice<S: Simd>(
    simd: S,
    later: &[f64; WIDTH],
    earlier: &[f64; WIDTH],
    rows: &mut [Row<S::f64s>],
) {
    let (mut a, mut b) = ([0.0; WIDTH + 1], [0.0; WIDTH + 1]);
    a[1..].copy_from_slice(later);
    b[..WIDTH].copy_from_slice(earlier);
    let [mut along_a, mut along_b] = [[simd.splat_f64s(0.0); REGISTERS]; 2];
    for ((Row(row), &a), &b) in rows.iter().zip(&a).zip(&b) {
        for i in 0..REGISTERS {
            along_a[i] = simd.mul_add_e_f64s(simd.splat_f64s(a), row[i], along_a[i]);
            along_b[i] = simd.mul_add_e_f64s(simd.splat_f64s(b), row[i], along_b[i]);
        }
    }
    let overlap = simd.splat_f64s(dot(simd, &a[..WIDTH], earlier));
    for i in 0..REGISTERS {
        along_b[i] = simd.negate_mul_add_e_f64s(overlap, along_a[i], along_b[i]);
    }
    for ((Row(row), &a), &b) in rows.iter_mut().zip(&a).zip(&b) {
        for i in 0..REGISTERS {
            let once = simd.negate_mul_add_e_f64s(simd.splat_f64s(a), along_a[i], row[i]);
            row[i] = simd.negate_mul_add_e_f64s(simd.splat_f64s(b), along_b[i], once);
        }
    }
}
