//! Real matrix products on packed panels, with one level of Strassen's scheme.
//!
//! A panel holds [`DEPTH`] amplitudes of three vectors' worth of states, with the states of one
//! amplitude side by side. Sums are kept as one square for each pair of panels.

use bytemuck::Pod;
use pulp::Simd;

use crate::simd::prefetch;

/// The amplitudes in a panel. A panel then fits the first-level cache.
pub(super) const DEPTH: usize = 128;

/// `f64`, or `f32` for products whose sums are still kept in `f64`.
pub(super) trait Real:
    Pod + Into<f64> + std::ops::Add<Output = Self> + std::ops::Mul<Output = Self>
{
    type Vector<S: Simd>: Pod;
    fn from_f64(value: f64) -> Self;
    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;
    fn mul_add<S: Simd>(
        simd: S,
        factors: [Self::Vector<S>; 2],
        sum: Self::Vector<S>,
    ) -> Self::Vector<S>;
}

impl Real for f64 {
    type Vector<S: Simd> = S::f64s;

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn splat<S: Simd>(self, simd: S) -> S::f64s {
        simd.splat_f64s(self)
    }

    #[inline(always)]
    fn mul_add<S: Simd>(simd: S, [a, b]: [S::f64s; 2], sum: S::f64s) -> S::f64s {
        simd.mul_add_e_f64s(a, b, sum)
    }
}

impl Real for f32 {
    type Vector<S: Simd> = S::f32s;

    /// Values whose products would be subnormal, and so slow, become 0.
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        if value.abs() < 1e-15 { 0.0 } else { value as f32 }
    }

    #[inline(always)]
    fn splat<S: Simd>(self, simd: S) -> S::f32s {
        simd.splat_f32s(self)
    }

    #[inline(always)]
    fn mul_add<S: Simd>(simd: S, [a, b]: [S::f32s; 2], sum: S::f32s) -> S::f32s {
        simd.mul_add_e_f32s(a, b, sum)
    }
}

/// The states in a panel.
pub(super) const fn width<S: Simd, R: Real>() -> usize {
    3 * size_of::<R::Vector<S>>() / size_of::<R>()
}

/// One real matrix of states by 2·[`DEPTH`] amplitudes: each panel's first half, then its second.
#[derive(Clone, Copy)]
pub(super) struct Panels<'a, R> {
    pub values: &'a [R],
    pub count: usize,
}

impl<'a, R: Real> Panels<'a, R> {
    #[inline(always)]
    fn get<S: Simd>(self, panel: usize, half: usize) -> &'a [R] {
        let len = DEPTH * width::<S, R>();
        &self.values[(half * self.count + panel) * len..][..len]
    }

    /// Writes panel `index` of a signed sum of quadrants.
    #[inline(always)]
    fn combine<S: Simd>(self, quadrants: &[Quadrant], index: usize, out: &mut [R]) {
        let panel = |(rows, half, _): Quadrant| self.get::<S>(rows * self.count / 2 + index, half);
        if let [first, second] = *quadrants {
            let sign = R::from_f64(second.2);
            for (out, (&a, &b)) in out.iter_mut().zip(panel(first).iter().zip(panel(second))) {
                *out = a + sign * b;
            }
        } else {
            out.copy_from_slice(panel(quadrants[0]));
        }
    }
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

/// Adds the dot products of the left and right states, over their first `depth` amplitudes, to
/// `sums`. With `lower`, only panels on and below the diagonal are done.
#[inline(always)]
pub(super) fn add_product<S: Simd, R: Real>(
    simd: S,
    [left, right]: [Panels<R>; 2],
    depth: usize,
    lower: bool,
    sums: &mut [f64],
) {
    let width = width::<S, R>();
    for half in 0..depth.div_ceil(DEPTH) {
        let len = (depth - half * DEPTH).min(DEPTH).next_multiple_of(4) * width;
        for i in 0..left.count {
            for j in 0..if lower { i + 1 } else { right.count } {
                let panels = [&left.get::<S>(i, half)[..len], &right.get::<S>(j, half)[..len]];
                add_square(simd, panels, &[(i * right.count + j, 1.0)], sums);
            }
        }
    }
}

/// As [`add_product`] over all amplitudes, for even counts of panels. `scratch` has room for one
/// panel and half the right ones.
#[inline(always)]
pub(super) fn add_strassen_product<S: Simd, R: Real>(
    simd: S,
    [left, right]: [Panels<R>; 2],
    scratch: &mut [R],
    sums: &mut [f64],
) {
    let len = DEPTH * width::<S, R>();
    let (rows, columns) = (left.count / 2, right.count / 2);
    let (left_sum, right_sums) = scratch[..(1 + columns) * len].split_at_mut(len);
    for [left_terms, right_terms, outputs] in STRASSEN {
        for (j, panel) in right_sums.chunks_exact_mut(len).enumerate() {
            right.combine::<S>(right_terms, j, panel);
        }
        for i in 0..rows {
            left.combine::<S>(left_terms, i, left_sum);
            for (j, right_sum) in right_sums.chunks_exact(len).enumerate() {
                let square =
                    |(a, b, sign): Quadrant| ((a * rows + i) * right.count + b * columns + j, sign);
                let squares = [square(outputs[0]), square(outputs[outputs.len() - 1])];
                add_square(simd, [left_sum, right_sum], &squares[..outputs.len()], sums);
            }
        }
    }
}

/// Adds the product of two panels, with a sign, to each of `squares`. Within a square the left
/// states are adjacent.
#[inline(always)]
fn add_square<S: Simd, R: Real>(
    simd: S,
    panels: [&[R]; 2],
    squares: &[(usize, f64)],
    sums: &mut [f64],
) {
    // As many columns as leave the operands enough registers.
    match (width::<S, R>(), S::REGISTER_COUNT) {
        (width, 32..) if width % 8 == 0 => add_columns::<S, R, 8>(simd, panels, squares, sums),
        (width, 32..) if width % 6 == 0 => add_columns::<S, R, 6>(simd, panels, squares, sums),
        _ => add_columns::<S, R, 3>(simd, panels, squares, sums),
    }
}

#[inline(always)]
fn add_columns<S: Simd, R: Real, const N: usize>(
    simd: S,
    [left, right]: [&[R]; 2],
    squares: &[(usize, f64)],
    sums: &mut [f64],
) {
    let width = width::<S, R>();
    let left = bytemuck::cast_slice::<R, R::Vector<S>>(left).as_chunks::<3>().0;
    for strip in 0..width / N {
        let mut products = [[R::from_f64(0.0).splat(simd); 3]; N];
        let place = |square: usize| (square * width + strip * N) * width;
        // The sums and the next right panel lie beyond the near caches. Asking for a line of each
        // now and then has them there in time.
        let targets =
            [squares[0].0, squares[squares.len() - 1].0].map(|at| sums[place(at)..].as_ptr());
        let next = right.as_ptr_range().end.wrapping_add(strip * DEPTH * N);
        for (turn, (left, right)) in
            left.as_chunks::<4>().0.iter().zip(right.chunks_exact(4 * width)).enumerate()
        {
            if 8 * turn < N * width {
                targets.iter().for_each(|target| prefetch(target.wrapping_add(8 * turn)));
            }
            for line in 0..(4 * N * size_of::<R>()).div_ceil(64) {
                prefetch(next.wrapping_add(4 * N * turn).wrapping_byte_add(64 * line));
            }
            for (left, right) in left.iter().zip(right.chunks_exact(width)) {
                for (products, right) in products.iter_mut().zip(&right.as_chunks::<N>().0[strip]) {
                    let right = right.splat(simd);
                    for (product, &left) in products.iter_mut().zip(left) {
                        *product = R::mul_add(simd, [left, right], *product);
                    }
                }
            }
        }
        let stored = products;
        let products: &[R] = bytemuck::cast_slice(stored.as_flattened());
        for &(square, sign) in squares {
            let sums = &mut sums[place(square)..][..N * width];
            for (sum, &product) in sums.iter_mut().zip(products) {
                *sum += sign * product.into();
            }
        }
    }
}
