//! The dense linear algebra that qkernel's crates share, on ndarray's types. It checks nothing:
//! shapes must agree, and entries must be finite.

mod error;
mod mirror;
#[doc(hidden)]
pub mod solver;
mod symmetric;

use faer::linalg::matmul::matmul;
use faer::{Accum, Par};
use ndarray::{Array2, ArrayRef2, Axis, s};
use qkernel_runtime::{Control, OutOfMemory, Threads, with_threads};

pub use crate::error::LinalgError;
pub use crate::mirror::{mirror_lower, mirror_upper};
use crate::solver::dense::{self, parallelism, view, view_mut};
pub use crate::solver::inverse::Inverse;
use crate::solver::krylov::{self, Search, Wanted};
use crate::solver::scatter;
pub use crate::symmetric::Symmetric;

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

/// The entries of `matrix` at `rows` and `columns`.
pub fn submatrix(matrix: &ArrayRef2<f64>, rows: &[usize], columns: &[usize]) -> Array2<f64> {
    let mut entries = Vec::with_capacity(rows.len() * columns.len());
    for &row in rows {
        let row = matrix.row(row);
        entries.extend(columns.iter().map(|&column| row[column]));
    }
    Array2::from_shape_vec((rows.len(), columns.len()), entries).expect("the length matches")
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

/// Eigenvalues, falling, and their eigenvectors, as the columns of a matrix stored by columns.
pub type Eigenpairs = (Vec<f64>, Array2<f64>);

/// The `count` largest of a symmetric matrix. Only its `lower` triangle, stored by columns, is read.
pub fn leading_eigenpairs(mut lower: Array2<f64>, count: usize) -> Result<Eigenpairs, LinalgError> {
    mirror_lower(&mut lower);
    let (matrix, control) = (Symmetric::new(&lower)?, Control::new());
    let (mut values, vectors) = match krylov::largest(&matrix, count, Wanted::Vectors, &control)? {
        Some(pairs) => pairs,
        None => matrix.eigenpairs(&|_| 0..count, &control)?,
    };
    values.truncate(count);
    Ok((values, vectors))
}

/// The `count` largest of XᵀX, which is not formed, unless they take over `patience` products.
pub fn leading_eigenpairs_of_scatter(
    x: &ArrayRef2<f64>,
    count: usize,
    patience: usize,
    threads: Threads,
) -> Result<Option<Eigenpairs>, LinalgError> {
    let rows = x.as_slice().expect("the rows lie end to end");
    Search { size: x.ncols(), count, wanted: Wanted::Vectors, patience, control: &Control::new() }
        .run(&|vectors| scatter::product(rows, vectors, threads))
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
    pub fn into_lower(mut self) -> Array2<f64> {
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

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use approx::assert_abs_diff_eq;
    use ndarray::{Array1, aview1};

    use super::*;

    /// Checks the leading `count` of falling `values`, in the basis of sine waves.
    fn assert_found(values: Array1<f64>, count: usize) {
        let (size, step) = (values.len(), PI / (values.len() + 1) as f64);
        let wave = |(i, k)| (2.0 * step / PI).sqrt() * (step * ((i + 1) * (k + 1)) as f64).sin();
        let waves = Array2::from_shape_fn((size, size), wave);
        let matrix = (&waves * &values).dot(&waves).reversed_axes();
        let (found, vectors) = leading_eigenpairs(matrix.clone(), count).unwrap();
        assert_abs_diff_eq!(aview1(&found), values.slice(s![..count]), epsilon = 1e-12);
        assert_abs_diff_eq!(matrix.dot(&vectors), &vectors * &aview1(&found), epsilon = 1e-12);
        assert_abs_diff_eq!(vectors.t().dot(&vectors), Array2::eye(count), epsilon = 1e-12);
    }

    #[test]
    fn no_copy_of_a_repeated_eigenvalue_is_missed() {
        for copies in [2, 5, 12] {
            let value = |k: usize| match k.saturating_sub(copies - 1) {
                rank @ 0..30 => 0.8f64.powi(rank as i32),
                _ => 1e-3 / k as f64,
            };
            assert_found(Array1::from_shape_fn(601, value), copies + 1);
        }
    }

    #[test]
    fn falling_flat_and_short_spectra_are_found_at_any_size() {
        for size in [5, 24, 67, 208] {
            for count in [1, 4, size / 3, size / 2] {
                assert_found(Array1::from_shape_fn(size, |k| 1.0 / (k + 1) as f64), count);
                assert_found(Array1::linspace(1.0, 0.9, size), count);
                assert_found(Array1::from_shape_fn(size, |k| f64::from(k < 3)), count);
            }
        }
    }
}
