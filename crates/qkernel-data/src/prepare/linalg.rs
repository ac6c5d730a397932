//! The dense linear algebra of PCA, on faer.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::tridiag::tridiag_in_place;
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::householder::apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect;
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Conj, Mat, MatMut, MatRef, Par};

use super::tridiagonal::Tridiagonal;
use crate::error::{DataError, Result};

/// Reflections are applied this many at a time.
const REFLECTIONS: usize = 8;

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

/// Up to `count` of the largest eigenvalues of a symmetric matrix, falling, and their vectors as
/// columns. `floor` maps the largest eigenvalue to a bound that the others must exceed.
pub(super) fn leading_eigenpairs(
    lower: Mat<f64>,
    count: usize,
    floor: impl Fn(f64) -> f64,
) -> Result<(Vec<f64>, Mat<f64>)> {
    let size = lower.nrows();
    let scratch = self_adjoint_evd_scratch::<f64>(
        size,
        ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    let mut buffer = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut buffer);
    let above_floor = |mut values: Vec<f64>| {
        let floor = floor(values[0]);
        values.retain(|&value| value > floor);
        values
    };

    if size >= 2 * REFLECTIONS && 3 * count <= size {
        let (mut reduced, mut factors) = (lower.clone(), Mat::zeros(REFLECTIONS, size - 1));
        tridiag_in_place(reduced.as_mut(), factors.as_mut(), Par::Seq, stack, Default::default());
        let tridiagonal = Tridiagonal {
            diagonal: (0..size).map(|i| reduced[(i, i)]).collect(),
            beside: (1..size).map(|i| reduced[(i, i - 1)]).chain([0.0]).collect(),
        };
        let values = above_floor(tridiagonal.leading_values(count));
        if let Some(vectors) = tridiagonal.vectors(&values) {
            let mut vectors =
                MatRef::from_column_major_slice(&vectors, size, values.len()).to_owned();
            let basis = reduced.submatrix(1, 0, size - 1, size - 1);
            reflect(
                basis,
                factors.as_ref(),
                Conj::No,
                vectors.subrows_mut(1, size - 1),
                Par::Seq,
                stack,
            );
            return Ok((values, vectors));
        }
    }

    let (mut values, mut vectors) = (vec![0.0; size], Mat::zeros(size, size));
    let diagonal = DiagMut::from_slice_mut(&mut values);
    self_adjoint_evd(
        lower.as_ref(),
        diagonal,
        Some(vectors.as_mut()),
        Par::Seq,
        stack,
        Default::default(),
    )
    .map_err(|_| DataError::NotConverged)?;
    let values = above_floor(values.into_iter().rev().take(count).collect());
    let leading = vectors.as_ref().reverse_cols().subcols(0, values.len()).to_owned();
    Ok((values, leading))
}
