//! Overlaps as plain sums, for when one side has too few states to fill a panel.

use num_complex::Complex64;
use pulp::{Scalar, Simd};
use qkernel_runtime::vectorised;

use crate::engine::interface::Cursor;
use crate::engine::statevector::amplitudes::{MIN_QUBITS, Planes, WidePlanes};
use crate::error::Result;
use crate::simd::{Wide, unrolled};

/// Kets that share each load of a bra, which then does not hold up their way from memory.
const KETS: usize = 4;

/// Long runs of amplitudes stream from memory faster, but the threads must share them out.
const RUNS: usize = 8;
const RUN_LENGTHS: (usize, usize) = (2048, 8192);

/// Sets `sums` to ⟨row|column⟩, row by row, over the amplitudes that it gets from `cursor`.
pub(super) fn overlaps<'a>(
    rows: &[Planes<'a>],
    columns: &[Planes<'a>],
    sums: &mut [Complex64],
    cursor: &Cursor,
    advance: &dyn Fn(usize) -> Result<()>,
) -> Result<()> {
    sums.fill(Complex64::ZERO);
    let len = rows[0][0].len();
    // The few states stay in cache while the many pass once.
    let few_rows = rows.len() <= columns.len();
    let (few, many) = if few_rows { (rows, columns) } else { (columns, rows) };
    while let Some(run) = cursor.take((len / RUNS).clamp(RUN_LENGTHS.0, RUN_LENGTHS.1), len) {
        let cut = |states: &[Planes<'a>], index: usize| {
            states[index.min(states.len() - 1)].map(|plane| &plane[run.clone()])
        };
        for first in (0..many.len()).step_by(KETS) {
            let kets = std::array::from_fn(|k| cut(many, first + k));
            for i in 0..few.len() {
                let products = inner_products(cut(few, i), kets);
                for (j, product) in (first..many.len()).zip(products) {
                    match few_rows {
                        true => sums[i * columns.len() + j] += product,
                        false => sums[j * columns.len() + i] += product.conj(),
                    }
                }
            }
        }
        advance(run.len())?;
    }
    Ok(())
}

/// ⟨bra|ket⟩ for each of `kets`, over fewer than 32 amplitudes or a multiple of that.
fn inner_products(bra: Planes, kets: [Planes; KETS]) -> [Complex64; KETS] {
    #[inline(always)]
    fn sweep<S: Simd>(simd: S, bra: Planes, kets: [Planes; KETS]) -> [Complex64; KETS] {
        let (bra, kets) = (WidePlanes::new(simd, bra), kets.map(|ket| WidePlanes::new(simd, ket)));
        let (mut sums, mut totals) = ([Wide::zero(simd); KETS], [Complex64::ZERO; KETS]);
        for index in 0..bra.len() {
            let bra = bra.get(index).conj();
            unrolled!(k < KETS, sums[k] = sums[k].plus_product(bra, kets[k].get(index)));
        }
        for (total, sum) in totals.iter_mut().zip(sums) {
            *total = Complex64::new(simd.reduce_sum_f64s(sum.re), simd.reduce_sum_f64s(sum.im));
        }
        totals
    }
    if bra[0].len() < 1 << MIN_QUBITS {
        return sweep(Scalar::new(), bra, kets);
    }
    vectorised!(|simd| sweep(simd, bra, kets))
}
