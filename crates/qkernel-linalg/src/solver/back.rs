//! Many vectors taken back from the tridiagonal matrix's basis to the full matrix's.
//!
//! A batch of them lies side by side in the lanes, so a reflector needs no sum across lanes, and
//! the batch stays in cache from the first reflector to the last.

use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::{Stopped, Threads};

use super::band::{Chase, WIDTH};
use super::reflector::{HEADROOM, Reflectors};
use super::simd::inner_product;
use super::unchase::unchase;

/// The width of a batch, in registers.
pub const REGISTERS: usize = 4;

/// The reflectors that share a pass. Their sums take 24 registers.
const GROUP: usize = 6;
const _: () = assert!(GROUP <= HEADROOM);

/// Threads take this many vectors at a time: one batch, or several of narrower registers.
const SHARE: usize = 8 * REGISTERS;

/// One entry of each vector. `pulp` does not align its types, and a split store costs double.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Row<V>(pub [V; REGISTERS]);

/// The way back.
pub struct Back<'a> {
    size: usize,
    chase: Option<&'a Chase>,
    groups: Vec<Group<'a>>,
}

/// Consecutive reflectors, from row `top` on, with the inner products of each with the later ones.
struct Group<'a> {
    top: usize,
    reflectors: [&'a [f64]; GROUP],
    overlaps: [[f64; GROUP]; GROUP],
}

impl<'a> Back<'a> {
    pub fn new(reflectors: &'a Reflectors, chase: Option<&'a Chase>) -> Self {
        let tops = reflectors.tops();
        let group = |top: usize| {
            let reflectors: [&[f64]; GROUP] = std::array::from_fn(|i| {
                let is_there = tops.contains(&(top + i));
                if is_there {
                    reflectors.starting_at(top + i, top)
                } else {
                    &[0.0; GROUP][..tops.end - top]
                }
            });
            let overlap =
                |i, j| if i < j { inner_product(reflectors[i], reflectors[j]) } else { 0.0 };
            let overlaps = std::array::from_fn(|i| std::array::from_fn(|j| overlap(i, j)));
            Group { top, reflectors, overlaps }
        };
        Self { size: tops.end, chase, groups: tops.clone().step_by(GROUP).map(group).collect() }
    }

    /// Takes `vectors`, laid end to end, all the way, and tells `done` how many at a time.
    pub fn take(
        &self,
        vectors: &mut [f64],
        threads: Threads,
        done: &(dyn Fn(usize) -> Result<(), Stopped> + Sync),
    ) -> Result<(), Stopped> {
        let finished = threads.try_map(vectors.chunks_mut(SHARE * self.size), |vectors| {
            Arch::new().dispatch(Share { back: self, vectors });
            done(vectors.len() / self.size)
        });
        finished.map(drop)
    }
}

struct Share<'a> {
    back: &'a Back<'a>,
    vectors: &'a mut [f64],
}

impl WithSimd for Share<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { back, vectors } = self;
        let (size, lanes) = (back.size, REGISTERS * S::F64_LANES);
        let mut rows = vec![Row([simd.splat_f64s(0.0); REGISTERS]); size + WIDTH + 1];
        for vectors in vectors.chunks_mut(lanes * size) {
            // Eight rows at a time use the whole of each cache line.
            for (first, rows) in (0..).step_by(8).zip(rows[..size].chunks_mut(8)) {
                for (lane, vector) in vectors.chunks_exact(size).enumerate() {
                    for (entry, Row(row)) in vector[first..].iter().zip(&mut *rows) {
                        bytemuck::cast_slice_mut(row)[lane] = *entry;
                    }
                }
            }
            if let Some(chase) = back.chase {
                unchase(simd, chase, &mut rows);
            }
            for group in back.groups.iter().rev() {
                let rows = &mut rows[group.top..size];
                if S::REGISTER_COUNT >= 32 {
                    group.undo::<S, REGISTERS>(simd, rows, 0);
                } else {
                    group.undo::<S, { REGISTERS / 2 }>(simd, rows, 0);
                    group.undo::<S, { REGISTERS / 2 }>(simd, rows, REGISTERS / 2);
                }
            }
            for (first, rows) in (0..).step_by(8).zip(rows[..size].chunks(8)) {
                for (lane, vector) in vectors.chunks_exact_mut(size).enumerate() {
                    for (entry, Row(row)) in vector[first..].iter_mut().zip(rows) {
                        *entry = bytemuck::cast_slice::<_, f64>(row)[lane];
                    }
                }
            }
        }
    }
}

impl Group<'_> {
    /// Applies the reflectors, last first, to `N` registers of each row, from register `first` on.
    #[inline(always)]
    #[allow(
        clippy::needless_range_loop,
        clippy::manual_memcpy,
        reason = "the indices name registers"
    )]
    fn undo<S: Simd, const N: usize>(&self, simd: S, rows: &mut [Row<S::f64s>], first: usize) {
        let reflectors: [_; GROUP] = std::array::from_fn(|i| &self.reflectors[i][..rows.len()]);
        let mut along = [[simd.splat_f64s(0.0); N]; GROUP];
        for index in 0..rows.len() {
            for i in 0..GROUP {
                let entry = simd.splat_f64s(reflectors[i][index]);
                for r in 0..N {
                    along[i][r] = simd.mul_add_e_f64s(entry, rows[index].0[first + r], along[i][r]);
                }
            }
        }
        for later in (0..GROUP).rev() {
            for i in 0..later {
                let overlap = simd.splat_f64s(self.overlaps[i][later]);
                for r in 0..N {
                    along[i][r] = simd.negate_mul_add_e_f64s(overlap, along[later][r], along[i][r]);
                }
            }
        }
        // Going back up starts on the rows that are still in the nearest cache.
        for index in (0..rows.len()).rev() {
            let mut row: [_; N] = std::array::from_fn(|r| rows[index].0[first + r]);
            for i in 0..GROUP {
                let entry = simd.splat_f64s(reflectors[i][index]);
                for r in 0..N {
                    row[r] = simd.negate_mul_add_e_f64s(entry, along[i][r], row[r]);
                }
            }
            // With debug assertions, `copy_from_slice` would keep the row out of registers.
            for r in 0..N {
                rows[index].0[first + r] = row[r];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use pulp::Scalar;

    use super::*;
    use crate::solver::reflector;

    /// Scalar code takes the path of every instruction set with 16 registers.
    #[test]
    fn few_registers_undo_the_reflectors_too() {
        let size = 21;
        let mut reflectors = Reflectors::packed(size).unwrap();
        for column in 0..size - 1 {
            let v = reflectors.column_mut(column);
            v.iter_mut().zip(column..).for_each(|(entry, i)| *entry = (i as f64).cos());
            reflector::make(Scalar, v);
        }
        let originals: Vec<f64> = (0..5 * size).map(|i| (i as f64).sin()).collect();
        let mut vectors = originals.clone();
        reflectors.apply(Scalar, &mut vectors);
        Share { back: &Back::new(&reflectors, None), vectors: &mut vectors }.with_simd(Scalar);
        assert_abs_diff_eq!(vectors[..], originals[..], epsilon = 1e-14);
    }
}
