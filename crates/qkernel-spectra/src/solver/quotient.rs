//! The quotient B = L⁻¹G of two matrices' roots, whose largest singular value compares them.
//!
//! Forming it costs as much as one Cholesky factorisation if G is triangular. A product with BBᵀ
//! then reads one triangle once, where working with the roots would read four.

use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Mat, MatRef, Par};
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::Threads;

use super::simd::{add_multiple, dot};

/// Threads take this many columns at a time.
const STRIP: usize = 96;

pub struct Quotient {
    entries: Mat<f64>,
    /// For each strip of columns, the number of rows of zeros at its top.
    tops: Vec<usize>,
}

impl Quotient {
    /// The quotient of `root` by the lower triangular `factor`.
    pub fn new(factor: MatRef<'_, f64>, mut root: Mat<f64>, threads: Threads) -> Self {
        let size = root.nrows();
        let mut rest = Some(root.as_mut());
        let strips = std::iter::from_fn(|| {
            let columns = rest.take().filter(|columns| columns.ncols() > 0)?;
            let width = STRIP.min(columns.ncols());
            let (strip, later) = columns.split_at_col_mut(width);
            rest = Some(later);
            Some(strip)
        });
        let tops = threads.map(strips, |strip| {
            let is_zero = |&row: &usize| strip.as_ref().row(row).iter().all(|&entry| entry == 0.0);
            let top = (0..size).take_while(is_zero).count();
            solve_lower_triangular_in_place(
                factor.get(top.., top..),
                strip.get_mut(top.., ..),
                Par::Seq,
            );
            top
        });
        Self { entries: root, tops }
    }

    /// BBᵀ times `vectors`.
    pub fn apply(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        Arch::new().dispatch(Pass { quotient: self, vectors: vectors.to_owned() })
    }
}

struct Pass<'a> {
    quotient: &'a Quotient,
    vectors: Mat<f64>,
}

impl WithSimd for Pass<'_> {
    type Output = Mat<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Mat<f64> {
        let Self { quotient: Quotient { entries, tops }, vectors } = self;
        let mut images = Mat::zeros(vectors.nrows(), vectors.ncols());
        for index in 0..entries.ncols() {
            let top = tops[index / STRIP];
            let column = &entries.col_as_slice(index)[top..];
            for vector in 0..vectors.ncols() {
                let along = dot(simd, column, &vectors.col_as_slice(vector)[top..]);
                add_multiple(simd, &mut images.col_as_slice_mut(vector)[top..], along, column);
            }
        }
        images
    }
}
