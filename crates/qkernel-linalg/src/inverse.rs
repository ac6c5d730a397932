//! The inverse of a symmetric matrix under one diagonal after another, by faer.

use faer::Accum;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis, s};
use qkernel_runtime::{OutOfMemory, Threads};

use crate::arrays::zip_upper;
use crate::cholesky::factorise;
use crate::views::{parallelism, view, view_mut};
use crate::zeros;

/// A = (K + diag r)⁻¹. It keeps its memory from one r to the next.
pub struct Inverse {
    /// The lower triangle of A, stored by columns.
    lower: Array2<f64>,
    /// The inverse of the Cholesky factor.
    scratch: Array2<f64>,
    threads: Threads,
}

impl Inverse {
    /// Room for two matrices of this `size`.
    pub fn new(size: usize, threads: Threads) -> Result<Self, OutOfMemory> {
        let matrix = || zeros(size, size).map(Array2::reversed_axes);
        Ok(Self { lower: matrix()?, scratch: matrix()?, threads })
    }

    /// Inverts K/`unit` + diag `shifts`, and says whether that is positive definite. It reads the
    /// lower triangle of `gram`, which is best stored by columns.
    pub fn set(&mut self, gram: &ArrayRef2<f64>, unit: f64, shifts: &ArrayRef1<f64>) -> bool {
        let mut upper = self.lower.view_mut().reversed_axes();
        zip_upper(&mut upper, &gram.t(), self.threads, move |new, old| *new = old / unit);
        upper.diag_mut().scaled_add(1.0, shifts);
        if !factorise(&mut self.lower, self.threads) {
            return false;
        }
        let par = parallelism(self.threads);
        invert_lower_triangular(view_mut(&mut self.scratch), view(&self.lower), par);
        let (lower, upper) = (BlockStructure::TriangularLower, BlockStructure::TriangularUpper);
        let (sum, root) = (view_mut(&mut self.lower), view(&self.scratch));
        let transposed = root.transpose();
        triangular::matmul(sum, lower, Accum::Replace, transposed, upper, root, lower, 1.0, par);
        true
    }

    /// The diagonal of A.
    pub fn diagonal(&self) -> Array1<f64> {
        self.lower.diag().to_owned()
    }

    /// Replaces each entry of A off its diagonal by its square.
    pub fn square_off_diagonal(&mut self) {
        self.threads.for_each(self.lower.axis_iter_mut(Axis(1)).zip(1..), |(column, below)| {
            column.slice_move(s![below..]).mapv_inplace(|entry| entry * entry);
        });
    }

    /// The product of A, without its diagonal, and `vector`.
    pub fn off_diagonal_product(&self, vector: &ArrayRef1<f64>) -> Array1<f64> {
        let (column, par) = (vector.view().insert_axis(Axis(1)), parallelism(self.threads));
        let mut image = Array2::zeros(column.dim());
        let (lower, whole) = (view(&self.lower), BlockStructure::Rectangular);
        for (half, shape) in [
            (lower, BlockStructure::StrictTriangularLower),
            (lower.transpose(), BlockStructure::StrictTriangularUpper),
        ] {
            let sum = view_mut(&mut image);
            triangular::matmul(sum, whole, Accum::Add, half, shape, view(&column), whole, 1.0, par);
        }
        image.remove_axis(Axis(1))
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use faer::linalg::solvers::DenseSolveCore;

    use super::*;
    use crate::testing::{everywhere, square};

    #[test]
    fn the_inverse_agrees_with_that_from_an_lu_factorisation() {
        for size in [1, 9, 523] {
            let gram = square(size, |i, j| (-(i - j).abs() / 20.0).exp());
            let shifts = Array1::linspace(0.5, 2.0, size);
            let shifted = &gram / 2.0 + Array2::from_diag(&shifts);
            let expected = view(&shifted).partial_piv_lu().inverse();
            let mut expected = Array2::from_shape_fn((size, size), |index| expected[index]);
            let diagonal = expected.diag().to_owned();
            expected.diag_mut().fill(0.0);
            everywhere(|threads| {
                let mut inverse = Inverse::new(size, threads).unwrap();
                assert!(!inverse.set(&gram, 2.0, &(-2.0 * &shifts)));
                assert!(inverse.set(&gram, 2.0, &shifts));
                assert_abs_diff_eq!(inverse.diagonal(), diagonal, epsilon = 1e-13);
                let image = inverse.off_diagonal_product(&shifts);
                assert_abs_diff_eq!(image, expected.dot(&shifts), epsilon = 1e-13);
                inverse.square_off_diagonal();
                let image = inverse.off_diagonal_product(&shifts);
                assert_abs_diff_eq!(image, expected.pow2().dot(&shifts), epsilon = 1e-13);
            });
        }
    }
}
