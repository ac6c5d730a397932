//! The routines of faer that this crate uses, each instantiated once.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use qkernel_runtime::Threads;

use crate::SpectraError;
use crate::error::Result;

pub fn parallelism(threads: Threads) -> Par {
    if threads.count() > 1 { Par::rayon(threads.count()) } else { Par::Seq }
}

pub fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>, par: Par) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    matmul(result.as_mut(), Accum::Replace, left, right, 1.0, par);
    result
}

/// The eigenvalues of a symmetric matrix, falling, and its eigenvectors as columns.
pub fn eigenpairs(matrix: MatRef<'_, f64>, par: Par) -> Result<(Vec<f64>, Mat<f64>)> {
    let size = matrix.nrows();
    let (mut values, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
    let wanted = ComputeEigenvectors::Yes;
    let scratch = self_adjoint_evd_scratch::<f64>(size, wanted, par, Default::default());
    self_adjoint_evd(
        matrix,
        values.as_mut(),
        Some(vectors.as_mut()),
        par,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| SpectraError::NoConvergence)?;
    for column in 0..size / 2 {
        faer::perm::swap_cols_idx(vectors.as_mut(), column, size - 1 - column);
    }
    Ok((values.column_vector().iter().rev().copied().collect(), vectors))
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
