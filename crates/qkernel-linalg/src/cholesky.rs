//! The Cholesky factorisation, by faer.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use ndarray::{Array2, ArrayRef2, s};
use qkernel_runtime::Threads;

use crate::views::{parallelism, view, view_mut};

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
        factorise(&mut matrix, threads).then_some(Self { lower: matrix, threads })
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
        let par = parallelism(self.threads);
        solve_lower_triangular_in_place(lower, view_mut(&mut sides), par);
        solve_upper_triangular_in_place(lower.transpose(), view_mut(&mut sides), par);
        sides
    }
}

/// Replaces the lower triangle by its Cholesky factor, and says whether it has one.
pub fn factorise(lower: &mut ArrayRef2<f64>, threads: Threads) -> bool {
    let par = parallelism(threads);
    let mut scratch =
        MemBuffer::new(cholesky_in_place_scratch::<f64>(lower.nrows(), par, Default::default()));
    let stack = MemStack::new(&mut scratch);
    cholesky_in_place(view_mut(lower), Default::default(), par, stack, Default::default()).is_ok()
}
