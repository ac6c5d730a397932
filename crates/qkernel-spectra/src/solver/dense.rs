//! The routines of faer that this crate uses, each instantiated once.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{
    ComputeEigenvectors, SelfAdjointEvdParams, self_adjoint_evd, self_adjoint_evd_scratch,
};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, Mat, MatMut, MatRef, Par, Spec};
use ndarray::{Array2, ShapeBuilder};
use qkernel_runtime::Threads;

use super::pages;
use crate::SpectraError;
use crate::error::Result;

/// Divide and conquer stops at this size. At faer's default the leaves take most of a small problem.
const LEAF: usize = 32;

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

/// The eigenvalues of `matrix`/`unit`, falling, and its eigenvectors, stored column by column.
///
/// Only the lower triangle is read.
pub fn eigenpairs(matrix: MatRef<'_, f64>, unit: f64, par: Par) -> Result<(Vec<f64>, Array2<f64>)> {
    let size = matrix.nrows();
    // faer's eigenvalues rise, so those of the negated matrix are in our order.
    let mut negated = pages::zeros(size * size);
    for (index, column) in negated.chunks_exact_mut(size).enumerate() {
        let entries = column[index..].iter_mut().zip(matrix.get(index.., index).iter());
        entries.for_each(|(entry, value)| *entry = -value * unit.recip());
    }
    let (mut values, mut vectors) = (Diag::zeros(size), pages::zeros(size * size));
    let mut tuning: Spec<SelfAdjointEvdParams, f64> = Default::default();
    tuning.recursion_threshold = LEAF;
    let scratch = self_adjoint_evd_scratch::<f64>(size, ComputeEigenvectors::Yes, par, tuning);
    let mut scratch = pages::zeros(scratch.unaligned_bytes_required().div_ceil(size_of::<f64>()));
    scratch.clear();
    self_adjoint_evd(
        MatRef::from_column_major_slice(&negated, size, size),
        values.as_mut(),
        Some(MatMut::from_column_major_slice_mut(&mut vectors, size, size)),
        par,
        MemStack::new_any(scratch.spare_capacity_mut()),
        tuning,
    )
    .map_err(|_| SpectraError::NoConvergence)?;
    let vectors =
        Array2::from_shape_vec((size, size).f(), vectors).expect("there are size² entries");
    Ok((values.column_vector().iter().map(|value| 0.0 - value).collect(), vectors))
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
