//! Product states and diagonals over a block, built by multiplication with no sine per amplitude.

use num_complex::Complex64;
use pulp::Simd;

use super::schedule::BLOCK_QUBITS;
use crate::engine::statevector::amplitudes::Block;
use crate::simd::Wide;

const HALF: usize = BLOCK_QUBITS.div_ceil(2);

/// The amplitudes of a product state of at most [`HALF`] qubits.
#[repr(align(64))]
struct Table {
    re: [f64; 1 << HALF],
    im: [f64; 1 << HALF],
}

impl Table {
    #[inline(always)]
    fn new(scale: Complex64, qubits: &[[Complex64; 2]]) -> Self {
        let mut table = Self { re: [scale.re; 1 << HALF], im: [scale.im; 1 << HALF] };
        for (qubit, &[zero, one]) in qubits.iter().enumerate() {
            let (re, upper_re) = table.re[..2 << qubit].split_at_mut(1 << qubit);
            let (im, upper_im) = table.im[..2 << qubit].split_at_mut(1 << qubit);
            for ((re, im), upper) in re.iter_mut().zip(im).zip(upper_re.iter_mut().zip(upper_im)) {
                let (lower, higher) =
                    (Complex64::new(*re, *im) * zero, Complex64::new(*re, *im) * one);
                (*re, *im, *upper.0, *upper.1) = (lower.re, lower.im, higher.re, higher.im);
            }
        }
        table
    }

    #[inline(always)]
    fn at(&self, index: usize) -> Complex64 {
        Complex64::new(self.re[index % (1 << HALF)], self.im[index % (1 << HALF)])
    }
}

/// A product state over a block, as the outer product of its low and its high qubits.
pub(super) struct Outer {
    low: Table,
    high: Table,
}

impl Outer {
    #[inline(always)]
    pub fn new(scale: Complex64, qubits: &[[Complex64; 2]]) -> Self {
        let (low, high) = qubits.split_at(qubits.len().min(HALF));
        Self { low: Table::new(Complex64::ONE, low), high: Table::new(scale, high) }
    }

    /// The two factors of vector `index`.
    #[inline(always)]
    fn factors<S: Simd>(&self, simd: S, index: usize) -> (Wide<S>, Wide<S>) {
        let per_row = (1 << HALF) / S::F64_LANES;
        let re = S::as_simd_f64s(&self.low.re).0[index % per_row];
        let im = S::as_simd_f64s(&self.low.im).0[index % per_row];
        (Wide { simd, re, im }, Wide::splat(simd, self.high.at(index / per_row)))
    }
}

impl<S: Simd> Block<'_, S> {
    /// Sets the block to the sum of `terms`, or with `keep` adds that sum to it.
    #[inline(always)]
    pub(super) fn add_products(&mut self, terms: &[Outer], keep: bool) {
        for first in (0..self.vectors() / 4).map(|group| 4 * group) {
            let mut sums = [Wide::zero(self.simd); 4];
            if keep {
                (0..4).for_each(
                    #[inline(always)]
                    |k| sums[k] = self.get(first | k),
                );
            }
            for term in terms {
                for (k, sum) in sums.iter_mut().enumerate() {
                    let (low, high) = term.factors(self.simd, first | k);
                    *sum = sum.plus_product(low, high);
                }
            }
            for (k, sum) in sums.into_iter().enumerate() {
                self.set(first | k, sum);
            }
        }
    }

    /// Multiplies each amplitude by its entry of `table`, and of `outer` if there is one.
    #[inline(always)]
    pub(super) fn multiply(&mut self, table: [&[f64]; 2], outer: Option<&Outer>) {
        let simd = self.simd;
        let (re, im) = (S::as_simd_f64s(table[0]).0, S::as_simd_f64s(table[1]).0);
        for (index, (&re, &im)) in re.iter().zip(im).enumerate() {
            let mut factor = Wide { simd, re, im };
            if let Some(outer) = outer {
                let (low, high) = outer.factors(simd, index);
                factor = factor * (low * high);
            }
            self.set(index, self.get(index) * factor);
        }
    }
}

/// Tabulates ∏ⱼ singlesⱼ^zⱼ · ∏ pairs[j][k]^(zⱼ·zₖ) over k < j, doubling once per qubit.
#[inline(always)]
pub(super) fn tabulate<S: Simd>(
    simd: S,
    [re, im]: [&mut [f64]; 2],
    singles: &[Complex64],
    pairs: &[[[Complex64; 2]; BLOCK_QUBITS]],
) {
    (re[0], im[0]) = (1.0, 0.0);
    for (qubit, &single) in singles.iter().enumerate() {
        let len = 1 << qubit;
        re.copy_within(..len, len);
        im.copy_within(..len, len);
        let (re, im) = (&mut re[len..2 * len], &mut im[len..2 * len]);
        if qubit <= HALF {
            let factors = Table::new(single, &pairs[qubit][..qubit]);
            for (index, (re, im)) in re.iter_mut().zip(im).enumerate() {
                Complex64 { re: *re, im: *im } = Complex64::new(*re, *im) * factors.at(index);
            }
        } else {
            let factors = Outer::new(single, &pairs[qubit][..qubit]);
            let mut upper = Block::new(simd, [re, im]);
            for index in 0..upper.vectors() {
                let (low, high) = factors.factors(simd, index);
                upper.set(index, upper.get(index) * (low * high));
            }
        }
    }
}
