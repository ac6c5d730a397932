//! Low-rank factorisation by Gram–Schmidt with pivoting, which is the engine's only truncation.
//!
//! It takes a fraction of an SVD's time, and every sample runs the same instructions. What it
//! leaves out is measured, not estimated.

use std::array::from_fn;

use pulp::Simd;
use qkernel_runtime::vectorised;

use crate::error::Result;
use crate::simd::{LANES, Lanes, Operand, Reals, Wide, normalise, norms_squared, part_of, parts};

/// A remainder below this share of the norm is rounding, not truncation.
const ROUNDING: f64 = 2e-15;

/// Ranks up to this cost next to nothing, so they are kept whatever the allowance.
const FREE_RANK: usize = 2;

/// `count` vectors of `len` entries, each written as a sum of `rank` orthonormal ones.
pub(super) struct Split {
    pub rank: usize,
    /// Beyond its own rank, a sample's basis vectors and weights are zero.
    pub ranks: [usize; LANES],
    /// rank × count
    pub weights: Vec<Lanes>,
    /// rank × len
    pub basis: Vec<Lanes>,
    /// The Frobenius norms of all the vectors, and of what the basis misses.
    pub norm: Reals,
    pub missed: Reals,
}

/// Splits `vectors`, each of `len` entries, missing at most `allowed` in Frobenius norm.
/// `watch` is told each rank before it is worked on.
pub(super) fn split(
    mut vectors: Vec<Lanes>,
    len: usize,
    allowed: Reals,
    watch: &mut dyn FnMut(usize) -> Result<()>,
) -> Result<Split> {
    vectorised!(|simd| orthogonalise(simd, &mut vectors, len, allowed, watch))
}

#[inline(always)]
fn orthogonalise<S: Simd>(
    simd: S,
    vectors: &mut [Lanes],
    len: usize,
    allowed: Reals,
    watch: &mut dyn FnMut(usize) -> Result<()>,
) -> Result<Split> {
    let count = vectors.len() / len;
    let mut remainders = Vec::with_capacity(count);
    for vector in vectors.chunks_exact(len) {
        remainders.push(norms_squared(simd, vector));
    }
    let norm = survey(&remainders).0.map(f64::sqrt);
    let rounding = norm.map(|norm| ROUNDING * norm);
    let spent: Reals = rounding.map(|rounding| rounding * rounding / count as f64);
    let room = count.min(len).min(32);
    let (weights, basis) = (Vec::with_capacity(room * count), Vec::with_capacity(room * len));
    let mut split =
        Split { rank: 0, ranks: [0; LANES], weights, basis, norm, missed: [0.0; LANES] };
    loop {
        let (left_over, pivots) = survey(&remainders);
        split.missed =
            from_fn(|l| Some(left_over[l].sqrt()).filter(|&m| m > rounding[l]).unwrap_or(0.0));
        let free = split.rank < FREE_RANK;
        let active: [bool; LANES] =
            from_fn(|l| split.missed[l] > if free { 0.0 } else { allowed[l] });
        if active == [false; LANES] {
            return Ok(split);
        }
        if split.rank == count.min(len) {
            // The basis of the lanes that are still active is complete.
            split.missed = from_fn(|lane| if active[lane] { 0.0 } else { split.missed[lane] });
            return Ok(split);
        }
        split.rank += 1;
        watch(split.rank)?;

        split.basis.resize(split.rank * len, Lanes::ZERO);
        let (earlier, direction) = split.basis.split_at_mut((split.rank - 1) * len);
        for lane in (0..LANES).filter(|&lane| active[lane]) {
            split.ranks[lane] += 1;
            // The first lane to want a vector fetches it for all that do.
            let wants = |other: usize| active[other] && pivots[other] == pivots[lane];
            if !(0..lane).any(wants) {
                let mask = from_fn(|other| f64::from(wants(other)));
                for (sum, entry) in direction.iter_mut().zip(&vectors[pivots[lane] * len..]) {
                    sum.add_scaled(&mask, entry);
                }
            }
        }
        // A small remainder is mostly rounding error, and has drifted from the earlier directions.
        for earlier in earlier.chunks_exact(len) {
            remove_component(simd, direction, earlier);
        }
        normalise(simd, direction);

        for (vector, remainder) in vectors.chunks_exact_mut(len).zip(&mut remainders) {
            let mut weight = Lanes::ZERO;
            if (0..LANES).fold(false, |any, l| any | (active[l] & (remainder[l] > spent[l]))) {
                (weight, *remainder) = remove_component(simd, vector, direction);
            }
            split.weights.push(weight);
        }
    }
}

/// The sum of the squared norms, and where the largest is.
#[inline(always)]
fn survey(remainders: &[Reals]) -> (Reals, [usize; LANES]) {
    let (mut sums, mut largest, mut pivots) = ([0.0; LANES], [0.0; LANES], [0; LANES]);
    for (index, remainder) in remainders.iter().enumerate() {
        for (lane, &remainder) in remainder.iter().enumerate() {
            sums[lane] += remainder;
            let larger = remainder > largest[lane];
            pivots[lane] = if larger { index } else { pivots[lane] };
            largest[lane] = if larger { remainder } else { largest[lane] };
        }
    }
    (sums, pivots)
}

/// Takes the part along `direction` out of `vector`: returns its size, and the rest's squared norm.
#[inline(always)]
fn remove_component<S: Simd>(simd: S, vector: &mut [Lanes], direction: &[Lanes]) -> (Lanes, Reals) {
    let (mut component, mut remainder) = (Lanes::ZERO, [0.0; LANES]);
    let zero = simd.splat_f64s(0.0);
    for part in 0..parts::<S>() {
        // Four separate sums, as each waits for its own last addition.
        let mut sums = [zero; 4];
        for (entry, along) in vector.iter().zip(direction) {
            let (v, d) = (entry.load(simd, part), along.load(simd, part));
            for (sum, (a, b)) in
                sums.iter_mut().zip([(d.re, v.re), (d.im, v.im), (d.re, v.im), (d.im, v.re)])
            {
                *sum = simd.mul_add_e_f64s(a, b, *sum);
            }
        }
        let (re, im) = (simd.add_f64s(sums[0], sums[1]), simd.sub_f64s(sums[2], sums[3]));
        component.store(part, Wide { simd, re, im });
        let minus = Wide { simd, re: simd.neg_f64s(re), im: simd.neg_f64s(im) };
        let mut norms = [zero; 2];
        for (entry, along) in vector.iter_mut().zip(direction) {
            let rest = entry.load(simd, part).plus_product(minus, along.load(simd, part));
            norms[0] = simd.mul_add_e_f64s(rest.re, rest.re, norms[0]);
            norms[1] = simd.mul_add_e_f64s(rest.im, rest.im, norms[1]);
            entry.store(part, rest);
        }
        *part_of::<S>(&mut remainder, part) = simd.add_f64s(norms[0], norms[1]);
    }
    (component, remainder)
}
