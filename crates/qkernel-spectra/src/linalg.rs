//! The dense linear algebra that qkernel's crates share, on ndarray's types. It checks nothing:
//! shapes must agree, and entries must be finite.

use faer::linalg::matmul::matmul;
use faer::{Accum, Par};
use ndarray::{Array2, ArrayRef2, Axis, s};
use qkernel_runtime::{Control, OutOfMemory, Threads, with_threads};

use crate::SpectraError;
use crate::solver::dense::{self, parallelism, view, view_mut};
use crate::solver::eigenpairs;

/// A large matrix of zeros.
pub fn zeros(rows: usize, columns: usize) -> Result<Array2<f64>, OutOfMemory> {
    let entries = qkernel_runtime::zeros(rows.saturating_mul(columns))?;
    Ok(Array2::from_shape_vec((rows, columns), entries).expect("the length matches"))
}

/// A copy of the upper triangle of `gram`, which is the lower one stored by columns.
pub fn triangle(gram: &ArrayRef2<f64>, threads: Threads) -> Result<Array2<f64>, OutOfMemory> {
    let mut copy = zeros(gram.nrows(), gram.ncols())?;
    threads.for_each(copy.axis_chunks_iter_mut(Axis(0), 64).enumerate(), |(index, mut strip)| {
        let first = 64 * index;
        let source = gram.slice(s![first..first + strip.nrows(), first..]);
        strip.slice_mut(s![.., first..]).assign(&source);
    });
    Ok(copy)
}

/// `left · right`, on the threads that it deserves.
pub fn product(left: &ArrayRef2<f64>, right: &ArrayRef2<f64>) -> Array2<f64> {
    let mut result = Array2::zeros((left.nrows(), right.ncols()));
    with_threads(left.len() as f64 * right.ncols() as f64, |threads| {
        multiply(&mut result, left, right, threads);
    });
    result
}

/// Sets `result` to `left · right`.
pub fn multiply(
    result: &mut ArrayRef2<f64>,
    left: &ArrayRef2<f64>,
    right: &ArrayRef2<f64>,
    threads: Threads,
) {
    matmul(view_mut(result), Accum::Replace, view(left), view(right), 1.0, parallelism(threads));
}

/// Adds `factor · left · right` to `sum`, on this thread.
pub fn add_product(
    sum: &mut ArrayRef2<f64>,
    factor: f64,
    left: &ArrayRef2<f64>,
    right: &ArrayRef2<f64>,
) {
    matmul(view_mut(sum), Accum::Add, view(left), view(right), factor, Par::Seq);
}

/// Adds the lower triangle of `columns · columnsᵀ` to `sum`, which is best stored by columns, on
/// this thread.
pub fn add_outer_products(sum: &mut ArrayRef2<f64>, columns: &ArrayRef2<f64>) {
    dense::add_outer_products(view_mut(sum), view(columns), Par::Seq);
}

/// The `count` largest eigenvalues of a semidefinite matrix, falling, and their eigenvectors, as
/// the columns of a matrix stored by columns. Only the `lower` triangle is read.
pub fn leading_eigenpairs(
    lower: &ArrayRef2<f64>,
    count: usize,
    threads: Threads,
) -> Result<(Vec<f64>, Array2<f64>), SpectraError> {
    let unit = lower.diag().fold(f64::MIN_POSITIVE, |largest, entry| entry.abs().max(largest));
    let count = count.min(lower.nrows());
    let (mut values, vectors) =
        eigenpairs(view(lower), unit, &|_| 0..count, threads, &Control::new())?;
    values.truncate(count);
    Ok((values, vectors))
}

/// The factor L of a positive definite matrix LLᵀ.
pub struct Cholesky {
    lower: Array2<f64>,
    threads: Threads,
}

impl Cholesky {
    /// Reads the lower triangle of `matrix`, which is best stored by columns, with `shift` added to
    /// its diagonal. Gives nothing if that is not positive definite.
    pub fn new(mut matrix: Array2<f64>, shift: f64, threads: Threads) -> Option<Self> {
        matrix.diag_mut().mapv_inplace(|entry| entry + shift);
        dense::factorise(view_mut(&mut matrix), parallelism(threads))
            .then_some(Self { lower: matrix, threads })
    }

    /// L, with zeros above its diagonal.
    pub(crate) fn into_lower(mut self) -> Array2<f64> {
        for (index, mut column) in self.lower.columns_mut().into_iter().enumerate() {
            column.slice_mut(s![..index]).fill(0.0);
        }
        self.lower
    }

    /// The least variance that any row has beyond what the rows before it explain.
    pub fn least_pivot(&self) -> f64 {
        self.lower.diag().fold(f64::INFINITY, |least, entry| (entry * entry).min(least))
    }

    /// Solves with the leading part of the matrix that has as many rows as `sides`.
    pub fn solve(&self, mut sides: Array2<f64>) -> Array2<f64> {
        // The factor of a leading part is the leading part of the factor.
        let lower = view(&self.lower).submatrix(0, 0, sides.nrows(), sides.nrows());
        dense::cholesky_solve(lower, view_mut(&mut sides), parallelism(self.threads));
        sides
    }
}
