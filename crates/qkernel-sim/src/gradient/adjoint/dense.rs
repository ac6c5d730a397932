//! One pass over a state and its costate, for a matrix on one or two qubits.
//!
//! The lowest qubits lie within a vector, and the others across vectors. Either way, an amplitude
//! meets those whose index differs from its own by each subset d of the qubits.

use num_complex::Complex64;
use pulp::Simd;
use qkernel_runtime::vectorised;

use crate::circuit::matrix::Square;
use crate::engine::statevector::amplitudes::{Block, bases, halves_mut};
use crate::simd::{Wide, from_lanes, unrolled};

/// Returns ρ = |ψ⟩⟨λ| on the ascending `qubits` if it is to `measure`, and then applies any `matrix`
/// to both `states`.
pub(super) fn pass<const N: usize>(
    states: [&mut [f64]; 2],
    qubits: [usize; 2],
    matrix: Option<&Square<N>>,
    measure: bool,
) -> Square<N> {
    #[inline(always)]
    fn dispatch<S: Simd, const N: usize>(
        simd: S,
        states: [&mut [f64]; 2],
        mask: usize,
        matrix: Option<&Square<N>>,
        measure: bool,
    ) -> Square<N> {
        let across = mask / S::F64_LANES;
        // A constant mask turns the exchange of lanes into one instruction.
        macro_rules! within {
            ($($lanes:literal)*) => {
                match mask % S::F64_LANES {
                    $($lanes if const { $lanes < S::F64_LANES && 1 << usize::count_ones($lanes) <= N } => {
                        run::<S, N, $lanes>(simd, states, across, matrix, measure)
                    })*
                    _ => unreachable!("a vector has at most eight lanes"),
                }
            };
        }
        within!(0 1 2 3 4 5 6)
    }
    let mask = 1 << qubits[0] | 1 << qubits[1];
    vectorised!(|simd| dispatch(simd, states, mask, matrix, measure))
}

/// The bits of `value`, moved up to the set bits of `mask`, which has at most two.
#[inline(always)]
const fn deposit(value: usize, mask: usize) -> usize {
    let lowest = mask & mask.wrapping_neg();
    (value & 1) * lowest + (value >> 1 & 1) * (mask - lowest)
}

/// The inverse of [`deposit`].
#[inline(always)]
const fn extract(index: usize, mask: usize) -> usize {
    let lowest = mask & mask.wrapping_neg();
    (index & lowest != 0) as usize + 2 * (index & (mask - lowest) != 0) as usize
}

/// The qubits are those of the mask `WITHIN` in a lane's index, and of `across` in a vector's.
#[inline(always)]
fn run<S: Simd, const N: usize, const WITHIN: usize>(
    simd: S,
    [state, costate]: [&mut [f64]; 2],
    across: usize,
    matrix: Option<&Square<N>>,
    measure: bool,
) -> Square<N> {
    // The qubits have so many values in one vector, and take so many vectors.
    let values = 1 << WITHIN.count_ones();
    let vectors = N / values;
    let (mut state, mut costate) =
        (Block::new(simd, halves_mut(state)), Block::new(simd, halves_mut(costate)));
    let zero = Wide::zero(simd);
    let (mut factors, mut sums) = ([[zero; N]; N], [[zero; N]; N]);
    if let Some(matrix) = matrix {
        unrolled!(
            v < N,
            unrolled!(
                d < N,
                if v < vectors {
                    let own = |lane| extract(lane, WITHIN) + values * v;
                    factors[v][d].re = from_lanes::<S>(|lane| matrix[own(lane)][own(lane) ^ d].re);
                    factors[v][d].im = from_lanes::<S>(|lane| matrix[own(lane)][own(lane) ^ d].im);
                }
            )
        );
    }
    for base in bases(state.vectors(), across) {
        let (mut kets, mut bras) = ([zero; N], [zero; N]);
        unrolled!(
            v < N,
            if v < vectors {
                (kets[v], bras[v]) =
                    (state.get(base | deposit(v, across)), costate.get(base | deposit(v, across)));
            }
        );
        macro_rules! partner {
            ($group:ident, $v:ident, $d:ident) => {
                $group[$v ^ ($d / values)].flip(deposit($d % values, WITHIN))
            };
        }
        if measure {
            unrolled!(
                v < N,
                unrolled!(
                    d < N,
                    if v < vectors {
                        sums[v][d] = sums[v][d].plus_product(partner!(kets, v, d), bras[v].conj());
                    }
                )
            );
        }
        if matrix.is_some() {
            unrolled!(
                v < N,
                if v < vectors {
                    let (mut ket, mut bra) = (zero, zero);
                    unrolled!(d < N, {
                        ket = ket.plus_product(factors[v][d], partner!(kets, v, d));
                        bra = bra.plus_product(factors[v][d], partner!(bras, v, d));
                    });
                    state.set(base | deposit(v, across), ket);
                    costate.set(base | deposit(v, across), bra);
                }
            );
        }
    }
    let mut rho = [[Complex64::ZERO; N]; N];
    unrolled!(
        v < N,
        unrolled!(
            d < N,
            if v < vectors && measure {
                unrolled!(
                    value < N,
                    if value < values {
                        let own = value + values * v;
                        let chosen =
                            from_lanes::<S>(|lane| f64::from(extract(lane, WITHIN) == value));
                        let total = |sum| simd.reduce_sum_f64s(simd.mul_f64s(chosen, sum));
                        rho[own ^ d][own] =
                            Complex64::new(total(sums[v][d].re), total(sums[v][d].im));
                    }
                );
            }
        )
    );
    rho
}
