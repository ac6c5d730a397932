//! The few routines of faer that the crate uses, on ndarray's types.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::{Array2, ArrayRef2, Axis, ShapeBuilder, s};
use qkernel_runtime::{Threads, with_threads};

use crate::error::Result;

fn borrow(matrix: &ArrayRef2<f64>) -> MatRef<'_, f64> {
    let ((rows, columns), strides) = (matrix.dim(), matrix.strides());
    // SAFETY: the pointer, shape and strides describe an array that is borrowed for as long.
    unsafe { MatRef::from_raw_parts(matrix.as_ptr(), rows, columns, strides[0], strides[1]) }
}

fn borrow_mut(matrix: &mut ArrayRef2<f64>) -> MatMut<'_, f64> {
    let ((rows, columns), strides) = (matrix.dim(), [matrix.strides()[0], matrix.strides()[1]]);
    // SAFETY: as above; the borrow is exclusive, and no two entries of a mutable array overlap.
    unsafe {
        MatMut::from_raw_parts_mut(matrix.as_mut_ptr(), rows, columns, strides[0], strides[1])
    }
}

/// A large matrix of zeros.
pub(crate) fn zeros(rows: usize, columns: usize) -> Result<Array2<f64>> {
    let entries = qkernel_runtime::zeros(rows.saturating_mul(columns))?;
    Ok(Array2::from_shape_vec((rows, columns), entries).expect("the length matches"))
}

/// A copy of the upper triangle of `gram`, which is the lower one stored by columns.
pub(crate) fn triangle(gram: &ArrayRef2<f64>, threads: Threads) -> Result<Array2<f64>> {
    let mut copy = zeros(gram.nrows(), gram.ncols())?;
    threads.for_each(copy.axis_chunks_iter_mut(Axis(0), 64).enumerate(), |(index, mut strip)| {
        let first = 64 * index;
        let source = gram.slice(s![first..first + strip.nrows(), first..]);
        strip.slice_mut(s![.., first..]).assign(&source);
    });
    Ok(copy)
}

fn par(threads: Threads) -> Par {
    if threads.count() > 1 { Par::rayon(threads.count()) } else { Par::Seq }
}

/// Sets `result` to `left · right`.
pub(crate) fn multiply(
    result: &mut ArrayRef2<f64>,
    left: &ArrayRef2<f64>,
    right: &ArrayRef2<f64>,
    threads: Threads,
) {
    matmul(borrow_mut(result), Accum::Replace, borrow(left), borrow(right), 1.0, par(threads));
}

/// `left · right`, on the threads that it deserves.
pub(crate) fn product(left: &ArrayRef2<f64>, right: &ArrayRef2<f64>) -> Array2<f64> {
    let mut result = Array2::zeros((left.nrows(), right.ncols()));
    with_threads(left.len() as f64 * right.ncols() as f64, |threads| {
        multiply(&mut result, left, right, threads);
    });
    result
}

/// The lower triangle of `rows · rowsᵀ`, stored by columns.
pub(crate) fn lower_outer_product(rows: &ArrayRef2<f64>) -> Array2<f64> {
    let mut result = Array2::zeros((rows.nrows(), rows.nrows()).f());
    let (rows, whole) = (borrow(rows), BlockStructure::Rectangular);
    let (lower, replace) = (BlockStructure::TriangularLower, Accum::Replace);
    let target = borrow_mut(&mut result);
    triangular::matmul(target, lower, replace, rows, whole, rows.transpose(), whole, 1.0, Par::Seq);
    result
}

/// The factor L of a positive definite matrix LLᵀ.
pub(crate) struct Cholesky {
    lower: Array2<f64>,
    threads: Threads,
}

impl Cholesky {
    /// Reads the lower triangle of `matrix`, which is best stored by columns, with `shift` added to
    /// its diagonal. Gives nothing if that is not positive definite.
    pub(crate) fn new(mut matrix: Array2<f64>, shift: f64, threads: Threads) -> Option<Self> {
        matrix.diag_mut().mapv_inplace(|entry| entry + shift);
        let par = par(threads);
        let scratch = cholesky_in_place_scratch::<f64>(matrix.nrows(), par, Default::default());
        let mut scratch = MemBuffer::new(scratch);
        let (target, stack) = (borrow_mut(&mut matrix), MemStack::new(&mut scratch));
        cholesky_in_place(target, Default::default(), par, stack, Default::default()).ok()?;
        Some(Self { lower: matrix, threads })
    }

    /// The least variance that any row has beyond what the rows before it explain.
    pub(crate) fn least_pivot(&self) -> f64 {
        self.lower.diag().fold(f64::INFINITY, |least, entry| (entry * entry).min(least))
    }

    /// Solves with the leading part of the matrix that has as many rows as `sides`.
    pub(crate) fn solve(&self, mut sides: Array2<f64>) -> Array2<f64> {
        // The factor of a leading part is the leading part of the factor.
        let lower = borrow(&self.lower).submatrix(0, 0, sides.nrows(), sides.nrows());
        let par = par(self.threads);
        solve_lower_triangular_in_place(lower, borrow_mut(&mut sides), par);
        solve_upper_triangular_in_place(lower.transpose(), borrow_mut(&mut sides), par);
        sides
    }
}

/// The entries of `matrix` at `rows` and `columns`.
pub(crate) fn submatrix(matrix: &ArrayRef2<f64>, rows: &[usize], columns: &[usize]) -> Array2<f64> {
    let mut entries = Vec::with_capacity(rows.len() * columns.len());
    for &row in rows {
        let row = matrix.row(row);
        entries.extend(columns.iter().map(|&column| row[column]));
    }
    Array2::from_shape_vec((rows.len(), columns.len()), entries).expect("the length matches")
}
