//! Many vectors taken back from the tridiagonal matrix's basis to the band's.
//!
//! The vectors lie side by side in the lanes, so a reflector needs no sum across lanes. Reflectors
//! of neighbouring sweeps share all rows but one, so two are applied in each pass over the rows.

use pulp::{Simd, WithSimd};

use super::band::{Chase, WIDTH};
use super::simd::dot;

/// The vectors that one pass takes, in registers. With two reflectors they hide the latency.
const REGISTERS: usize = 4;

/// This many sweeps go down the rows together, while those are in the first-level cache.
const SWEEPS: usize = 32;

/// One entry of each vector. `pulp` does not align its types, and a split store costs double.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row<V>([V; REGISTERS]);

/// Writes the images of `vectors`, end to end, to `images`.
pub struct Unchase<'a> {
    pub chase: &'a Chase,
    pub vectors: &'a [&'a [f64]],
    pub images: &'a mut [f64],
}

impl WithSimd for Unchase<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { chase, vectors, images } = self;
        let size = vectors[0].len();
        let lanes = REGISTERS * size_of::<S::f64s>() / size_of::<f64>();
        let zeros = Row([simd.splat_f64s(0.0); REGISTERS]);
        let mut tiles = vec![vec![zeros; size + WIDTH + 1]; vectors.len().div_ceil(lanes)];
        for (tile, vectors) in tiles.iter_mut().zip(vectors.chunks(lanes)) {
            for (index, Row(row)) in tile[..size].iter_mut().enumerate() {
                let row: &mut [f64] = bytemuck::cast_slice_mut(row);
                row.iter_mut().zip(vectors).for_each(|(entry, vector)| *entry = vector[index]);
            }
        }

        // Later sweeps come first. Within a group, a reflector need only follow those that it
        // overlaps, which are the later ones at its own depth and above.
        let sweeps = chase.sweeps();
        for (group, sweeps) in sweeps.chunks(SWEEPS).enumerate().rev() {
            for depth in 0..sweeps[0].len() {
                for tile in &mut tiles {
                    for (pair, sweeps) in sweeps.chunks(2).enumerate().rev() {
                        let Some(earlier) = sweeps[0].get(depth) else { continue };
                        let later = sweeps
                            .get(1)
                            .and_then(|sweep| sweep.get(depth))
                            .unwrap_or(&[0.0; WIDTH]);
                        let first = 1 + group * SWEEPS + 2 * pair + depth * WIDTH;
                        reflect_twice(simd, later, earlier, &mut tile[first..=first + WIDTH]);
                    }
                }
            }
        }

        for (tile, images) in tiles.iter().zip(images.chunks_mut(lanes * size)) {
            for (first, rows) in (0..).step_by(8).zip(tile[..size].chunks(8)) {
                for (lane, image) in images.chunks_exact_mut(size).enumerate() {
                    for (entry, Row(row)) in image[first..].iter_mut().zip(rows) {
                        *entry = bytemuck::cast_slice::<_, f64>(row)[lane];
                    }
                }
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
