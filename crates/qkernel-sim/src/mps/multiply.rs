//! Products of small complex matrices, for eight samples at once.

use pulp::{Arch, Simd};

use crate::lanes::{Lanes, Operand, parts};
use crate::simd::{Wide, vectorized};

/// Row-major factors: `left` is m×k and `right` is k×n.
pub(super) struct Product<'a, T> {
    pub left: &'a [T],
    pub right: &'a [Lanes],
    pub mkn: [usize; 3],
}

impl<T: Operand> Product<'_, T> {
    pub fn to_vec(&self, arch: Arch) -> Vec<Lanes> {
        let [m, _, n] = self.mkn;
        let mut out = vec![Lanes::ZERO; m * n];
        self.write(arch, &mut out, n);
        out
    }

    /// Writes the product into `out`, whose rows start `stride` apart.
    pub fn write(&self, arch: Arch, out: &mut [Lanes], stride: usize) {
        vectorized!(arch, |simd| self.tiles(simd, out, stride));
    }

    #[inline(always)]
    fn tiles<S: Simd>(&self, simd: S, out: &mut [Lanes], stride: usize) {
        let [m, _, n] = self.mkn;
        let roomy = S::REGISTER_COUNT >= 32;
        let (height, width) = if roomy { (4, 3) } else { (2, 2) };
        for j in (0..n).step_by(width) {
            for i in (0..m).step_by(height) {
                let out = &mut out[i * stride + j..];
                macro_rules! by_size {
                    ($($m:literal $n:literal),*) => {
                        match ((m - i).min(height), (n - j).min(width)) {
                            $(($m, $n) => self.tile::<S, $m, $n>(simd, i, j, out, stride),)*
                            _ => unreachable!(),
                        }
                    };
                }
                by_size!(1 1, 1 2, 1 3, 2 1, 2 2, 2 3, 3 1, 3 2, 3 3, 4 1, 4 2, 4 3);
            }
        }
    }

    /// The `M`×`N` entries from row `i` and column `j` on, summed in registers.
    #[inline(always)]
    fn tile<S: Simd, const M: usize, const N: usize>(
        &self,
        simd: S,
        i: usize,
        j: usize,
        out: &mut [Lanes],
        stride: usize,
    ) {
        let [_, k, n] = self.mkn;
        let mut rows = [&self.left[..k]; M];
        for (r, row) in rows.iter_mut().enumerate() {
            *row = &self.left[(i + r) * k..][..k];
        }
        for part in 0..parts::<S>() {
            let mut sums = [[Wide::zero(simd); N]; M];
            for (inner, right) in (0..k).zip(self.right[j..].chunks(n)) {
                let right = &right[..N];
                for (sums, row) in sums.iter_mut().zip(rows) {
                    let left = row[inner].load(simd, part);
                    for (sum, right) in sums.iter_mut().zip(right) {
                        *sum = sum.plus_product(left, right.load(simd, part));
                    }
                }
            }
            for (r, sums) in sums.into_iter().enumerate() {
                for (out, sum) in out[r * stride..][..N].iter_mut().zip(sums) {
                    out.store(part, sum);
                }
            }
        }
    }
}
