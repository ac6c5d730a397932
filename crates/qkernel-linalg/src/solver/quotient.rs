//! The quotient B = L⁻¹G of two matrices' roots, whose largest singular value compares them.
//!
//! Forming it costs as much as one Cholesky factorisation if G is triangular. A product with BBᵀ
//! then reads one triangle once, where working with the roots would read four.

use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Mat, MatRef, Par};
use ndarray::{Array2, Axis};
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::Threads;

use super::dense::view_mut;
use super::simd::{add_multiple, dot};

/// Threads take this many columns at a time.
const STRIP: usize = 96;

pub struct Quotient {
    /// Stored by columns.
    entries: Array2<f64>,
    /// For each strip of columns, the number of rows of zeros at its top.
    tops: Vec<usize>,
}

impl Quotient {
    /// The quotient of `root` by the lower triangular `factor`.
    pub fn new(factor: MatRef<'_, f64>, mut root: Array2<f64>, threads: Threads) -> Self {
        let size = root.nrows();
        let tops = threads.map(root.axis_chunks_iter_mut(Axis(1), STRIP), |mut strip| {
            let strip = view_mut(&mut strip);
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
        let entries = entries.as_slice_memory_order().expect("the root is contiguous");
        for (index, column) in entries.chunks_exact(vectors.nrows()).enumerate() {
            let top = tops[index / STRIP];
            let column = &column[top..];
            for vector in 0..vectors.ncols() {
                let along = dot(simd, column, &vectors.col_as_slice(vector)[top..]);
                add_multiple(simd, &mut images.col_as_slice_mut(vector)[top..], along, column);
            }
        }
        images
    }
}
