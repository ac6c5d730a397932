//! Products of small complex matrices, for eight samples at once.

use pulp::Simd;
use qkernel_runtime::vectorised;

use crate::simd::{Lanes, Operand, Wide, parts, unrolled};

/// Row-major factors: `left` is m×k and `right` is k×n.
pub(super) struct Product<'a, T> {
    pub left: &'a [T],
    pub right: &'a [Lanes],
    pub mkn: [usize; 3],
}

impl<T: Operand> Product<'_, T> {
    pub fn to_vec(&self) -> Vec<Lanes> {
        let [m, _, n] = self.mkn;
        let mut out = vec![Lanes::ZERO; m * n];
        self.write(&mut out, n);
        out
    }

    /// Writes the product into `out`, whose rows start `stride` apart.
    pub fn write(&self, out: &mut [Lanes], stride: usize) {
        vectorised!(|simd| self.tiles(simd, out, stride));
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
        unrolled!(r < M, rows[r] = &self.left[(i + r) * k..][..k]);
        for part in 0..parts::<S>() {
            let mut sums = [[Wide::zero(simd); N]; M];
            let mut at = j;
            #[allow(clippy::needless_range_loop, reason = "it indexes each of the rows")]
            for inner in 0..k {
                let (next, mut right) = (&self.right[at..at + N], [Wide::zero(simd); N]);
                unrolled!(c < N, right[c] = next[c].load(simd, part));
                unrolled!(r < M, {
                    let left = rows[r][inner].load(simd, part);
                    unrolled!(c < N, sums[r][c] = sums[r][c].plus_product(left, right[c]));
                });
                at += n;
            }
            unrolled!(r < M, {
                let out = &mut out[r * stride..][..N];
                unrolled!(c < N, out[c].store(part, sums[r][c]));
            });
        }
    }
}
