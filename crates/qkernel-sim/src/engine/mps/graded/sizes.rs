//! The norms of blocks of amplitudes, without the amplitudes.
//!
//! With Gₖₗ = Σ h̄ₖhₗ over some heads and Hₖₗ = Σ s̄ₖsₗ over some stems, their block has the squared
//! norm Σ GₖₗHₖₗ. By the triangle inequality, its terms' sizes have a norm of at most Σ √(GₖₖHₖₖ).

use std::array::from_fn;

use pulp::Simd;
use qkernel_runtime::vectorised;

use super::order::{Run, sides};
use crate::simd::{LANES, Lanes, Operand, Reals, Wide, part_of, parts};

/// For each side of the blocks, √Gₖₖ and then the Gₖₗ with l < k.
pub(super) struct Moments {
    bond: usize,
    roots: Vec<Reals>,
    products: Vec<Lanes>,
}

impl Moments {
    /// Each of the `count` columns of `factors` is a head, or each a stem.
    pub fn new(factors: &[Lanes], count: usize, in_patch: usize) -> Self {
        let mut moments =
            Self { bond: factors.len() / count, roots: Vec::new(), products: Vec::new() };
        vectorised!(|simd| for side in sides(count, in_patch) {
            for (k, row) in factors.chunks_exact(count).enumerate() {
                let row = &row[side.clone()];
                let square = inner_product(simd, row, row).re;
                moments.roots.push(from_fn(|lane| square[lane].sqrt()));
                for other in factors.chunks_exact(count).take(k) {
                    moments.products.push(inner_product(simd, row, &other[side.clone()]));
                }
            }
        });
        moments
    }

    /// For each of `runs` of these heads and `stems`, its squared norm and that of its terms' sizes.
    pub fn sizes(&self, stems: &Self, runs: &[Run]) -> Vec<[Reals; 2]> {
        let mut sizes = vec![[[0.0; LANES]; 2]; runs.len()];
        vectorised!(|simd| for (run, [norms, terms]) in runs.iter().zip(&mut sizes) {
            for &[head, stem] in &run.blocks {
                add_block(simd, [self.side(head), stems.side(stem)], [norms, terms]);
            }
        });
        sizes
    }

    #[inline(always)]
    fn side(&self, index: usize) -> (&[Reals], &[Lanes]) {
        let pairs = self.bond * (self.bond - 1) / 2;
        (&self.roots[index * self.bond..][..self.bond], &self.products[index * pairs..][..pairs])
    }
}

#[inline(always)]
fn add_block<S: Simd>(
    simd: S,
    [heads, stems]: [(&[Reals], &[Lanes]); 2],
    [norms, terms]: [&mut Reals; 2],
) {
    for part in 0..parts::<S>() {
        let [mut size, mut diagonal, mut re, mut im] = [simd.splat_f64s(0.0); 4];
        for (head, stem) in heads.0.iter().zip(stems.0) {
            let term = simd.mul_f64s(S::as_simd_f64s(head).0[part], S::as_simd_f64s(stem).0[part]);
            size = simd.add_f64s(size, term);
            diagonal = simd.mul_add_e_f64s(term, term, diagonal);
        }
        for (head, stem) in heads.1.iter().zip(stems.1) {
            let (head, stem) = (head.load(simd, part), stem.load(simd, part));
            re = simd.mul_add_e_f64s(head.re, stem.re, re);
            im = simd.mul_add_e_f64s(head.im, stem.im, im);
        }
        let norm = simd.mul_add_e_f64s(simd.splat_f64s(2.0), simd.sub_f64s(re, im), diagonal);
        let (norms, terms) = (part_of::<S>(norms, part), part_of::<S>(terms, part));
        *norms = simd.add_f64s(*norms, norm);
        *terms = simd.mul_add_e_f64s(size, size, *terms);
    }
}

#[inline(always)]
fn inner_product<S: Simd>(simd: S, bra: &[Lanes], ket: &[Lanes]) -> Lanes {
    let mut product = Lanes::ZERO;
    for part in 0..parts::<S>() {
        let mut sum = Wide::zero(simd);
        for (bra, ket) in bra.iter().zip(ket) {
            sum = sum.plus_product(bra.load(simd, part).conj(), ket.load(simd, part));
        }
        product.store(part, sum);
    }
    product
}
