//! The overlaps of one step of EVO, as a product of maps of one 2×2 matrix.
//!
//! Up to a phase, the gate of feature u is cos 2u − i·sin 2u·SWAP. Once qubit k has met qubit k + 1
//! it is traced out of |ψᵢ⟩⟨ψⱼ|, which leaves a matrix ρ on qubit k + 1. In the basis where that qubit
//! starts as |0⟩, with c = cos 2u, r = −i·sin 2u and t = c + r, and with primes for the bra,
//!
//! ρ ↦ [[t·t̄′·ρ₀₀ + c·c′·ρ₁₁, t·r̄′·ρ₀₁], [r·t̄′·ρ₁₀, r·r̄′·ρ₁₁]].
//!
//! The overlap is the last trace. Its derivatives come from one pass back.

use ndarray::ArrayRef2;
use num_complex::Complex64;
use pulp::Simd;
use qkernel_runtime::vectorised;

use crate::circuit::matrix::{Square, adjoint, from_zero, product};
use crate::engine::interface::Problem;
use crate::simd::{LANES, Lanes, Operand, Wide, parts, unrolled};

type Matrix<S> = [[Wide<S>; 2]; 2];

pub(super) struct Chain<'a> {
    problem: &'a Problem<'a>,
    /// For each feature, the change from the basis of its first qubit to that of its second.
    turns: Vec<Square<2>>,
    /// The conjugates of t, c and r for each feature, for eight rows after another.
    bras: Vec<[Lanes; 3]>,
}

/// t, c and r.
fn factors(u: f64) -> [Complex64; 3] {
    let t = Complex64::cis(-2.0 * u);
    [t, t.re.into(), Complex64::new(0.0, t.im)]
}

impl<'a> Chain<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let bases: Vec<_> = problem.map.start_state().into_iter().map(from_zero).collect();
        let turns: Vec<_> =
            bases.windows(2).map(|pair| product(&adjoint(&pair[1]), &pair[0])).collect();
        let mut bras = vec![[Lanes::ZERO; 3]; problem.samples().div_ceil(LANES) * turns.len()];
        for row in 0..problem.samples() {
            for (bra, &u) in bras[row / LANES * turns.len()..].iter_mut().zip(problem.sample(row)) {
                for (lanes, factor) in bra.iter_mut().zip(factors(u)) {
                    (lanes.re[row % LANES], lanes.im[row % LANES]) = (factor.re, -factor.im);
                }
            }
        }
        Self { problem, turns, bras }
    }

    /// Writes Σⱼ `weights`ᵢⱼ·∂Kᵢⱼ/∂uᵢₖ for each feature k.
    pub fn write_slopes(&self, i: usize, weights: &ArrayRef2<f64>, slopes: &mut [f64]) {
        let kets: Vec<_> = self.problem.sample(i).iter().map(|&u| factors(u)).collect();
        let weight = |j: usize| weights.get((i, j)).map_or(0.0, |weight| 2.0 * weight).into();
        vectorised!(|simd| {
            let (mut sums, mut met) = (vec![Wide::zero(simd); kets.len()], Vec::new());
            for (batch, bras) in self.bras.chunks(kets.len()).enumerate() {
                let weights = Lanes::from_fn(|lane| weight(batch * LANES + lane));
                self.add_slopes(simd, (&kets, bras), &weights, &mut met, &mut sums);
            }
            for (slope, sum) in slopes.iter_mut().zip(sums) {
                *slope = simd.reduce_sum_f64s(sum.re);
            }
        });
    }

    /// Adds the `weights` times the conjugate overlaps times their derivatives to `sums`. `met` is
    /// scratch space for the matrix that each gate meets.
    #[inline(always)]
    fn add_slopes<S: Simd>(
        &self,
        simd: S,
        (kets, bras): (&[[Complex64; 3]], &[[Lanes; 3]]),
        weights: &Lanes,
        met: &mut Vec<Matrix<S>>,
        sums: &mut [Wide<S>],
    ) {
        let (zero, one) = (Wide::zero(simd), Wide::splat(simd, Complex64::ONE));
        for part in 0..parts::<S>() {
            let mut rho = [[one, zero], [zero, zero]];
            met.clear();
            for ((turn, ket), bra) in self.turns.iter().zip(kets).zip(bras) {
                let before = conjugated(simd, turn, &rho);
                met.push(before);
                rho = Meeting::new(simd, ket, bra, part).apply(&before);
            }
            let scale = rho[0][0].plus_product(one, rho[1][1]).conj() * weights.load(simd, part);
            let mut by_rho = [[scale, zero], [zero, scale]];
            for k in (0..kets.len()).rev() {
                let ([t, c, r], rate) = (kets[k], Complex64::new(0.0, -2.0));
                let change = Meeting::new(simd, &[rate * t, rate * r, rate * c], &bras[k], part)
                    .apply(&met[k]);
                unrolled!(
                    at < 4,
                    sums[k] = sums[k].plus_product(by_rho[at / 2][at % 2], change[at / 2][at % 2])
                );
                let [[a, b], [c, d]] = self.turns[k];
                let pulled = Meeting::new(simd, &kets[k], &bras[k], part).apply_transposed(&by_rho);
                by_rho = conjugated(simd, &[[a, c], [b, d]], &pulled);
            }
        }
    }
}

/// The map of ρ: a factor on each entry, and the factor by which ρ₁₁ passes into ρ₀₀.
struct Meeting<S: Simd> {
    factors: Matrix<S>,
    passing: Wide<S>,
}

impl<S: Simd> Meeting<S> {
    #[inline(always)]
    fn new(simd: S, ket: &[Complex64; 3], bra: &[Lanes; 3], part: usize) -> Self {
        let [t, c, r] =
            [Wide::splat(simd, ket[0]), Wide::splat(simd, ket[1]), Wide::splat(simd, ket[2])];
        let [bra_t, bra_r] = [bra[0].load(simd, part), bra[2].load(simd, part)];
        Self {
            factors: [[t * bra_t, t * bra_r], [r * bra_t, r * bra_r]],
            passing: c * bra[1].load(simd, part),
        }
    }

    #[inline(always)]
    fn apply(&self, &[[a, b], [c, d]]: &Matrix<S>) -> Matrix<S> {
        let [[fa, fb], [fc, fd]] = self.factors;
        [[(fa * a).plus_product(self.passing, d), fb * b], [fc * c, fd * d]]
    }

    #[inline(always)]
    fn apply_transposed(&self, &[[a, b], [c, d]]: &Matrix<S>) -> Matrix<S> {
        let [[fa, fb], [fc, fd]] = self.factors;
        [[fa * a, fb * b], [fc * c, (fd * d).plus_product(self.passing, a)]]
    }
}

/// V·M·V†
#[inline(always)]
fn conjugated<S: Simd>(simd: S, v: &Square<2>, m: &Matrix<S>) -> Matrix<S> {
    let (mut half, mut whole) = (*m, *m);
    unrolled!(at < 4, {
        let [first, second] = [Wide::splat(simd, v[at / 2][0]), Wide::splat(simd, v[at / 2][1])];
        half[at / 2][at % 2] = (first * m[0][at % 2]).plus_product(second, m[1][at % 2]);
    });
    unrolled!(at < 4, {
        let [first, second] =
            [Wide::splat(simd, v[at % 2][0].conj()), Wide::splat(simd, v[at % 2][1].conj())];
        whole[at / 2][at % 2] = (first * half[at / 2][0]).plus_product(second, half[at / 2][1]);
    });
    whole
}
