//! The routines of faer that this crate uses, each instantiated once.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use ndarray::ArrayRef2;
use qkernel_runtime::Threads;

pub fn parallelism(threads: Threads) -> Par {
    if threads.count() > 1 { Par::rayon(threads.count()) } else { Par::Seq }
}

pub fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>, par: Par) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    matmul(result.as_mut(), Accum::Replace, left, right, 1.0, par);
    result
}

pub fn view(array: &ArrayRef2<f64>) -> MatRef<'_, f64> {
    let ((rows, columns), strides) = (array.dim(), array.strides());
    // SAFETY: the pointer, shape and strides describe an array that is borrowed for as long.
    unsafe { MatRef::from_raw_parts(array.as_ptr(), rows, columns, strides[0], strides[1]) }
}

pub fn view_mut(array: &mut ArrayRef2<f64>) -> MatMut<'_, f64> {
    let ((rows, columns), strides) = (array.dim(), [array.strides()[0], array.strides()[1]]);
    // SAFETY: as above; the borrow is exclusive, and no two entries of a mutable array overlap.
    unsafe { MatMut::from_raw_parts_mut(array.as_mut_ptr(), rows, columns, strides[0], strides[1]) }
}

/// Replaces the lower triangle by its Cholesky factor, and says whether it has one.
pub fn factorise(lower: MatMut<'_, f64>, par: Par) -> bool {
    let mut scratch =
        MemBuffer::new(cholesky_in_place_scratch::<f64>(lower.nrows(), par, Default::default()));
    let stack = MemStack::new(&mut scratch);
    cholesky_in_place(lower, Default::default(), par, stack, Default::default()).is_ok()
}

/// Replaces a Cholesky factor L by the lower triangle of (LLᵀ)⁻¹.
pub fn invert_factorised(mut factor: MatMut<'_, f64>, mut scratch: MatMut<'_, f64>, par: Par) {
    invert_lower_triangular(scratch.as_mut(), factor.as_ref(), par);
    let (lower, upper) = (BlockStructure::TriangularLower, BlockStructure::TriangularUpper);
    let (sum, inverse) = (factor.as_mut(), scratch.as_ref());
    let transposed = inverse.transpose();
    triangular::matmul(sum, lower, Accum::Replace, transposed, upper, inverse, lower, 1.0, par);
}

/// Adds the lower triangle of `columns · columnsᵀ` to `sum`.
pub fn add_outer_products(sum: MatMut<'_, f64>, columns: MatRef<'_, f64>, par: Par) {
    let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(
        sum,
        lower,
        Accum::Add,
        columns,
        whole,
        columns.transpose(),
        whole,
        1.0,
        par,
    );
}

/// Multiplies `vectors` by (LLᵀ)⁻¹.
pub fn cholesky_solve(factor: MatRef<'_, f64>, mut vectors: MatMut<'_, f64>, par: Par) {
    solve_lower_triangular_in_place(factor, vectors.as_mut(), par);
    solve_upper_triangular_in_place(factor.transpose(), vectors, par);
}
