//! The inverse of a symmetric matrix under one diagonal after another.

use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, ArrayViewMut1, Axis, s};
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::{OutOfMemory, Threads};

use super::dense::{factorise, invert_factorised, parallelism, view_mut};
use super::simd::{add_multiple, dot};
use crate::zeros;

/// Threads take this many columns at a time.
const STRIP: usize = 256;

/// A = (K + diag r)⁻¹. It keeps its memory from one r to the next.
pub struct Inverse {
    /// The lower triangle of A, stored by columns.
    lower: Array2<f64>,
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
        self.for_each_column(|index, mut column| {
            column.zip_mut_with(&gram.slice(s![index.., index]), |new, old| *new = old / unit);
            column[0] += shifts[index];
        });
        let par = parallelism(self.threads);
        let definite = factorise(view_mut(&mut self.lower), par);
        if definite {
            invert_factorised(view_mut(&mut self.lower), view_mut(&mut self.scratch), par);
        }
        definite
    }

    /// The diagonal of A.
    pub fn diagonal(&self) -> Array1<f64> {
        self.lower.diag().to_owned()
    }

    /// Replaces each entry of A by its square.
    pub fn square_entries(&mut self) {
        self.for_each_column(|_, mut column| column.mapv_inplace(|entry| entry * entry));
    }

    /// Runs `work` on each column from the diagonal down, given its index.
    fn for_each_column(&mut self, work: impl Fn(usize, ArrayViewMut1<f64>) + Sync) {
        let strips = self.lower.axis_chunks_iter_mut(Axis(1), STRIP).zip((0..).step_by(STRIP));
        self.threads.for_each(strips, |(mut strip, first)| {
            for (column, index) in strip.columns_mut().into_iter().zip(first..) {
                work(index, column.slice_move(s![index..]));
            }
        });
    }

    /// The product of A, without its diagonal, and `vector`.
    pub fn off_diagonal_product(&self, vector: &ArrayRef1<f64>) -> Array1<f64> {
        let entries = self.lower.as_slice_memory_order().expect("the matrix is contiguous");
        let vector = &vector.to_vec()[..];
        let strips = entries.chunks(STRIP * vector.len()).zip((0..).step_by(STRIP));
        let parts = self
            .threads
            .map(strips, |(columns, first)| Arch::new().dispatch(Strip { columns, first, vector }));
        parts.into_iter().fold(Array1::zeros(vector.len()), |sum, part| sum + Array1::from(part))
    }
}

/// What some columns of the lower triangle, and their mirror image, add to a product.
struct Strip<'a> {
    columns: &'a [f64],
    first: usize,
    vector: &'a [f64],
}

impl WithSimd for Strip<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let Self { columns, first, vector } = self;
        let mut image = vec![0.0; vector.len()];
        for (column, index) in columns.chunks_exact(vector.len()).zip(first..) {
            let below = &column[index + 1..];
            image[index] += dot(simd, below, &vector[index + 1..]);
            add_multiple(simd, &mut image[index + 1..], vector[index], below);
        }
        image
    }
}
