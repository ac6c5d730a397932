//! The dense linear algebra of PCA, on faer.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use crate::error::{DataError, Result};

/// Adds `factor`·`left`·`right` to `sum`.
pub(super) fn add_product(sum: MatMut<f64>, factor: f64, left: MatRef<f64>, right: MatRef<f64>) {
    matmul(sum, Accum::Add, left, right, factor, Par::Seq);
}

/// Adds the lower triangle of `columns`·`columns`ᵀ to `sum`.
pub(super) fn add_outer_products(sum: MatMut<f64>, columns: MatRef<f64>) {
    use BlockStructure::{Rectangular, TriangularLower};
    let (left, right) = (columns, columns.transpose());
    triangular::matmul(
        sum,
        TriangularLower,
        Accum::Add,
        left,
        Rectangular,
        right,
        Rectangular,
        1.0,
        Par::Seq,
    );
}

/// The `count` largest eigenvalues of a symmetric matrix, descending, and their vectors as columns.
pub(super) fn leading_eigenpairs(lower: Mat<f64>, count: usize) -> Result<(Vec<f64>, Mat<f64>)> {
    let size = lower.nrows();
    let (mut values, mut vectors) = (vec![0.0; size], Mat::zeros(size, size));
    let scratch = self_adjoint_evd_scratch::<f64>(
        size,
        ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    self_adjoint_evd(
        lower.as_ref(),
        DiagMut::from_slice_mut(&mut values),
        Some(vectors.as_mut()),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| DataError::NotConverged)?;
    let leading = vectors.as_ref().reverse_cols().subcols(0, count).to_owned();
    Ok((values.into_iter().rev().take(count).collect(), leading))
}
