//! Sums over the amplitudes of a statevector: Pauli overlaps and reduced states.

use ndarray::Array2;
use num_complex::Complex64;
use pulp::Simd;
use qkernel_runtime::{Buffer, Control, vectorised, zeros};

use super::amplitudes::{Planes, WidePlanes, bases, bits};
use super::overlaps::Overlaps;
use crate::circuit::Pauli;
use crate::engine::interface::{Cursor, Precision};
use crate::error::Result;
use crate::simd::{Wide, from_lanes};

/// ⟨bra|X^flips Z^signs|ket⟩, for masks of qubits and padded states.
pub(crate) fn pauli_overlap(bra: Planes, ket: Planes, flips: usize, signs: usize) -> Complex64 {
    vectorised!(|simd| signed_sum(simd, bra, ket, flips, signs))
}

/// ⟨P⟩ in a padded state.
pub(crate) fn expectation(state: Planes, string: &[(Pauli, usize)]) -> f64 {
    let (phase, flips, signs) = Pauli::masks(string);
    (phase * pauli_overlap(state, state, flips, signs)).re
}

#[inline(always)]
fn signed_sum<S: Simd>(simd: S, bra: Planes, ket: Planes, flips: usize, signs: usize) -> Complex64 {
    let sign = |index: usize| 1.0 - 2.0 * ((index & signs).count_ones() % 2) as f64;
    let (bra, ket) = (WidePlanes::new(simd, bra), WidePlanes::new(simd, ket));
    let mut sums = [Wide::zero(simd); 4];
    for first in (0..ket.len()).step_by(4) {
        for (index, sum) in (first..).zip(&mut sums) {
            let partner = bra.get(index ^ (flips / S::F64_LANES));
            let partner =
                if flips.is_multiple_of(S::F64_LANES) { partner } else { partner.flip(flips) };
            let sign = simd.splat_f64s(sign(index * S::F64_LANES));
            let (re, im) = (simd.mul_f64s(sign, partner.re), simd.mul_f64s(sign, partner.im));
            *sum = sum.plus_product(Wide { simd, re, im }.conj(), ket.get(index));
        }
    }
    let (lane_signs, mut total) = (from_lanes::<S>(sign), Complex64::ZERO);
    for sum in sums {
        total.re += simd.reduce_sum_f64s(simd.mul_f64s(lane_signs, sum.re));
        total.im += simd.reduce_sum_f64s(simd.mul_f64s(lane_signs, sum.im));
    }
    total
}

/// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of one qubit of a padded state, in one sweep.
pub(crate) fn bloch_vector(state: Planes, qubit: usize) -> [f64; 3] {
    #[inline(always)]
    fn sweep<S: Simd>(simd: S, state: Planes, stride: usize) -> [f64; 3] {
        let (state, apart) = (WidePlanes::new(simd, state), stride / S::F64_LANES);
        let (mut coherence, mut zeros) = ([Wide::zero(simd); 2], [simd.splat_f64s(0.0); 2]);
        // Two vectors a turn, so that two chains of additions overlap.
        let other = if apart == 1 { 2 } else { 1 };
        for base in bases(state.len(), apart | other) {
            for (k, index) in [base, base | other].into_iter().enumerate() {
                let zero = state.get(index);
                let one = if apart == 0 { zero.flip(stride) } else { state.get(index | apart) };
                coherence[k] = coherence[k].plus_product(zero.conj(), one);
                zeros[k] = zero.add_norm_to(zeros[k]);
            }
        }
        let doubled = from_lanes::<S>(|lane| if lane & stride == 0 { 2.0 } else { 0.0 });
        let mut vector = [0.0, 0.0, -1.0];
        for k in 0..2 {
            for (total, sum) in vector.iter_mut().zip([coherence[k].re, coherence[k].im, zeros[k]])
            {
                *total += simd.reduce_sum_f64s(simd.mul_f64s(doubled, sum));
            }
        }
        vector
    }
    // A constant stride turns the exchange of lanes into one instruction.
    vectorised!(|simd| match qubit {
        0 => sweep(simd, state, 1),
        1 => sweep(simd, state, 2),
        2 => sweep(simd, state, 4),
        _ => sweep(simd, state, 8 << (qubit - 3)),
    })
}

/// The memory that [`density_matrix`] takes.
pub(crate) fn bytes(qubits: usize, kept: usize) -> f64 {
    let rows = (kept as f64).exp2();
    16.0 * ((qubits as f64).exp2() + rows * rows) + Overlaps::bytes(rows, 0.0)
}

/// With one row for each value of the `kept` qubits, the reduced state is the rows' overlaps.
pub(crate) fn density_matrix(
    state: Planes,
    kept: &[usize],
    control: &Control,
) -> Result<Array2<Complex64>> {
    let (len, size) = (state[0].len(), 1 << kept.len());
    let offset = |value: usize| bits(value).map(|bit| 1 << kept[bit]).sum::<usize>();
    let mut regrouped = Buffer::<f64>::zeros(2 * len)?;
    for (index, row) in regrouped.chunks_exact_mut(len / size).enumerate() {
        let source = &state[index % 2][offset(index / 2)..];
        row.iter_mut().zip(bases(len, offset(size - 1))).for_each(|(slot, at)| *slot = source[at]);
    }
    let rows = regrouped.chunks_exact(2 * len / size);
    let rows: Vec<_> = rows.map(|row| [&row[..len / size], &row[len / size..]]).collect();
    let mut overlaps = Overlaps::default();
    overlaps
        .compute(&rows, None, Precision::Double, &Cursor::default(), &|_| Ok(control.check()?))?;
    let mut matrix = zeros(size * size)?;
    for i in 0..size {
        overlaps.read_row(i, &mut matrix[i * size..][..=i]);
        for j in 0..=i {
            let overlap = matrix[i * size + j];
            (matrix[j * size + i], matrix[i * size + j]) = (overlap, overlap.conj());
        }
    }
    Ok(Array2::from_shape_vec((size, size), matrix).expect("the lengths match"))
}
