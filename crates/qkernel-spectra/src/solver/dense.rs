//! The routines of faer that this crate uses, each instantiated once.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use ndarray::Array2;
use qkernel_runtime::Threads;

pub fn parallelism(threads: Threads) -> Par {
    if threads.count() > 1 { Par::rayon(threads.count()) } else { Par::Seq }
}

pub fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>, par: Par) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    matmul(result.as_mut(), Accum::Replace, left, right, 1.0, par);
    result
}

/// The view of an array that is stored column by column.
pub fn view(array: &Array2<f64>) -> MatRef<'_, f64> {
    let entries = array.as_slice_memory_order().expect("the array is contiguous");
    MatRef::from_column_major_slice(entries, array.nrows(), array.ncols())
}

/// The lower triangular L with LLᵀ = `matrix` + `shift`·I, if that is positive definite.
pub fn cholesky(matrix: MatRef<'_, f64>, shift: f64, par: Par) -> Option<Mat<f64>> {
    let size = matrix.nrows();
    let mut factor = Mat::zeros(size, size);
    factor.copy_from_triangular_lower(matrix);
    (0..size).for_each(|i| factor[(i, i)] += shift);
    let mut scratch =
        MemBuffer::new(cholesky_in_place_scratch::<f64>(size, par, Default::default()));
    let stack = MemStack::new(&mut scratch);
    cholesky_in_place(factor.as_mut(), Default::default(), par, stack, Default::default()).ok()?;
    (1..size).for_each(|column| factor.col_as_slice_mut(column)[..column].fill(0.0));
    Some(factor)
}

/// Multiplies `vectors` by (LLᵀ)⁻¹.
pub fn cholesky_solve(factor: MatRef<'_, f64>, mut vectors: MatMut<'_, f64>, par: Par) {
    solve_lower_triangular_in_place(factor, vectors.as_mut(), par);
    solve_upper_triangular_in_place(factor.transpose(), vectors, par);
}
