//! Real matrix products on packed panels, with one level of Strassen's scheme.
//!
//! Sums are kept as one square for each pair of panels.

use pulp::Simd;

use crate::engine::panels::{DEPTH, Multiplier, Planes, Real};

/// One real matrix of states by 2·[`DEPTH`] amplitudes: each panel's first half, then its second.
#[derive(Clone, Copy)]
pub(super) struct Panels<'a, R> {
    pub values: &'a [R],
    pub count: usize,
}

/// Of an operand: which half of the states and of the amplitudes. Of the sums: which half of the
/// left and of the right states. Then a sign, which is 1 for the first quadrant of an operand.
type Quadrant = (usize, usize, f64);

/// Seven products in place of eight: the left operand, the right one, and where the product goes.
const STRASSEN: [[&[Quadrant]; 3]; 7] = [
    [&[(0, 0, 1.), (1, 1, 1.)], &[(0, 0, 1.), (1, 1, 1.)], &[(0, 0, 1.), (1, 1, 1.)]],
    [&[(1, 0, 1.), (1, 1, 1.)], &[(0, 0, 1.)], &[(1, 0, 1.), (1, 1, -1.)]],
    [&[(0, 0, 1.)], &[(1, 0, 1.), (1, 1, -1.)], &[(0, 1, 1.), (1, 1, 1.)]],
    [&[(1, 1, 1.)], &[(0, 1, 1.), (0, 0, -1.)], &[(0, 0, 1.), (1, 0, 1.)]],
    [&[(0, 0, 1.), (0, 1, 1.)], &[(1, 1, 1.)], &[(0, 0, -1.), (0, 1, 1.)]],
    [&[(1, 0, 1.), (0, 0, -1.)], &[(0, 0, 1.), (1, 0, 1.)], &[(1, 1, 1.)]],
    [&[(0, 1, 1.), (1, 1, -1.)], &[(0, 1, 1.), (1, 1, 1.)], &[(0, 0, 1.)]],
];

impl<S: Simd, R: Real> Multiplier<S, R> {
    /// Packs `depth` amplitudes from `start` on: real parts, imaginary parts, and re + `sign`·im.
    #[inline(always)]
    pub(super) fn pack_halves<'a>(
        self,
        states: &[Planes],
        start: usize,
        depth: usize,
        sign: f64,
        packed: &'a mut [R],
    ) -> [Panels<'a, R>; 3] {
        let third = packed.len() / 3;
        let (re, rest) = packed.split_at_mut(third);
        let (im, mixed) = rest.split_at_mut(third);
        for half in 0..depth.div_ceil(DEPTH) {
            let planes = [&mut *re, &mut *im, &mut *mixed]
                .map(|plane| &mut plane[half * third / 2..][..third / 2]);
            self.pack(
                states,
                start + half * DEPTH..start + depth.min((half + 1) * DEPTH),
                sign,
                planes,
            );
        }
        [&*re, &*im, &*mixed].map(|values| Panels { values, count: third / (2 * Self::LEN) })
    }

    /// Adds the dot products of the left and right states, over their first `depth` amplitudes, to
    /// `sums`. With `lower`, only panels on and below the diagonal are done.
    #[inline(always)]
    pub(super) fn add_product(
        self,
        [left, right]: [Panels<R>; 2],
        depth: usize,
        lower: bool,
        sums: &mut [f64],
    ) {
        for half in 0..depth.div_ceil(DEPTH) {
            let depth = (depth - half * DEPTH).min(DEPTH);
            for i in 0..left.count {
                for j in 0..if lower { i + 1 } else { right.count } {
                    let panels = [Self::panel(left, i, half), Self::panel(right, j, half)];
                    self.add_columns(
                        panels,
                        depth,
                        0..Self::WIDTH,
                        &[(i * right.count + j, 1.0)],
                        sums,
                    );
                }
            }
        }
    }

    /// As [`add_product`](Self::add_product) over all amplitudes, for even counts of panels.
    /// `scratch` has room for one panel and half the right ones.
    #[inline(always)]
    pub(super) fn add_strassen_product(
        self,
        [left, right]: [Panels<R>; 2],
        scratch: &mut [R],
        sums: &mut [f64],
    ) {
        let (rows, columns) = (left.count / 2, right.count / 2);
        let (left_sum, right_sums) = scratch[..(1 + columns) * Self::LEN].split_at_mut(Self::LEN);
        for [left_terms, right_terms, outputs] in STRASSEN {
            for (j, panel) in right_sums.chunks_exact_mut(Self::LEN).enumerate() {
                self.combine(right, right_terms, j, panel);
            }
            for i in 0..rows {
                self.combine(left, left_terms, i, left_sum);
                for (j, right_sum) in right_sums.chunks_exact(Self::LEN).enumerate() {
                    let square = |(a, b, sign): Quadrant| {
                        ((a * rows + i) * right.count + b * columns + j, sign)
                    };
                    let squares = [square(outputs[0]), square(outputs[outputs.len() - 1])];
                    let squares = &squares[..outputs.len()];
                    self.add_columns([left_sum, right_sum], DEPTH, 0..Self::WIDTH, squares, sums);
                }
            }
        }
    }

    #[inline(always)]
    fn panel(panels: Panels<'_, R>, index: usize, half: usize) -> &[R] {
        &panels.values[(half * panels.count + index) * Self::LEN..][..Self::LEN]
    }

    /// Writes panel `index` of a signed sum of quadrants.
    #[inline(always)]
    fn combine(self, panels: Panels<R>, quadrants: &[Quadrant], index: usize, out: &mut [R]) {
        let panel =
            |(rows, half, _): Quadrant| Self::panel(panels, rows * panels.count / 2 + index, half);
        if let [first, second] = *quadrants {
            let sign = R::from_f64(second.2);
            for (out, (&a, &b)) in out.iter_mut().zip(panel(first).iter().zip(panel(second))) {
                *out = a + sign * b;
            }
            self.seal(out, DEPTH);
        } else {
            out.copy_from_slice(panel(quadrants[0]));
        }
    }
}
