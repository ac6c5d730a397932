//! Symmetric eigenproblems.
//!
//! A [`Reduction`] takes a matrix to tridiagonal form by [`householder`] [`reflectors`]. From there
//! the [`qr`] algorithm gives the eigenvalues and a target's coordinates, and
//! [`divide_and_conquer`] gives the eigenvectors. The largest few eigenpairs need only products
//! with the matrix, for [`lanczos`].

mod divide_and_conquer;
mod householder;
mod lanczos;
mod qr;
mod reduction;
pub(crate) mod reflectors;
mod secular;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2, ArrayRef2, Axis};
use qkernel_runtime::{Control, Threads, with_threads};

use crate::error::{LinalgError, Result, in_range};
use crate::{Symmetric, add_product, mirror_lower, product};
use lanczos::{Lanczos, Operator, Precision};
pub use reduction::{Reduction, Selection};

/// Eigenvalues, falling, and their eigenvectors, as the columns of a matrix stored by columns.
pub type Eigenpairs = (Vec<f64>, Array2<f64>);

/// So many rows of X stay in the cache between the two halves of a product with XᵀX.
const CACHED_ROWS: usize = 16;

impl Symmetric<'_> {
    /// All eigenvalues, falling, and the eigenvectors of a `selection`.
    pub fn eigenpairs(&self, selection: &Selection<'_>, control: &Control) -> Result<Eigenpairs> {
        self.ensure_room(4.0, "the eigendecomposition")?;
        let cube = (self.size() as f64).powi(3);
        let task = control.task("Eigenvectors", 3.0 * cube);
        let pairs = with_threads(cube / 2.0, |threads| {
            householder::reduce(self, threads, &task)?.eigenpairs(selection, threads, &task)
        })?;
        task.finish();
        Ok(pairs)
    }

    /// The `count` largest eigenvalues, falling, with repeated ones repeated.
    pub fn largest_eigenvalues(&self, count: usize, control: &Control) -> Result<Vec<f64>> {
        let mut values = match self.lanczos(count, Precision::Values, control)? {
            Some((values, _)) => values,
            None => Reduction::of(self, control)?.eigenvalues()?,
        };
        values.truncate(count);
        Ok(values)
    }

    /// The `count` largest eigenpairs, unless finding all would be faster.
    fn lanczos(
        &self,
        count: usize,
        precision: Precision,
        control: &Control,
    ) -> Result<Option<Eigenpairs>> {
        let size = self.size();
        let lanczos = Lanczos { size, count, precision, most_products: size / 4, control };
        let usual_products = 20 + 4 * count;
        if usual_products > lanczos.most_products {
            return Ok(None);
        }
        self.ensure_room((100.0 * count as f64 / size as f64).min(1.0), "the largest eigenvalues")?;
        let found = with_threads(8.0 * (size * size * count) as f64, |threads| {
            lanczos.run(&|vectors| self.scaled_product(vectors, threads))
        })?;
        let Some((values, vectors)) = found else { return Ok(None) };
        Ok(Some((unscaled(values, self.unit())?, vectors)))
    }
}

/// The `count` largest of a symmetric matrix. Only its `lower` triangle is read.
pub fn leading_eigenpairs(mut lower: Array2<f64>, count: usize) -> Result<Eigenpairs> {
    mirror_lower(&mut lower);
    let (matrix, control) = (Symmetric::new(&lower)?, Control::new());
    let (mut values, vectors) = match matrix.lanczos(count, Precision::Vectors, &control)? {
        Some(pairs) => pairs,
        None => matrix.eigenpairs(&|_| 0..count, &control)?,
    };
    values.truncate(count);
    Ok((values, vectors))
}

/// The `count` largest of XᵀX, which is not formed, unless they take over `most_products` products.
pub fn leading_eigenpairs_of_scatter(
    x: &ArrayRef2<f64>,
    count: usize,
    most_products: usize,
    threads: Threads,
) -> Result<Option<Eigenpairs>> {
    let operator = |vectors: &ArrayRef2<f64>| {
        let shares = x.axis_chunks_iter(Axis(0), x.nrows().div_ceil(threads.count()));
        let images = threads.map(shares, |share| {
            let mut images = Array2::zeros(vectors.dim());
            for rows in share.axis_chunks_iter(Axis(0), CACHED_ROWS) {
                add_product(&mut images, 1.0, &product(vectors, &rows.t()), &rows);
            }
            images
        });
        images.into_iter().reduce(|sum, part| sum + part).expect("there is a row")
    };
    let (size, control) = (x.ncols(), &Control::new());
    Lanczos { size, count, precision: Precision::Vectors, most_products, control }.run(&operator)
}

/// The largest eigenvalue of a symmetric `operator` on `size` dimensions, and its eigenvector.
///
/// The operator maps each row of its argument to that row of its result.
pub fn largest_eigenpair(
    size: usize,
    operator: &Operator<'_>,
    control: &Control,
) -> Result<(f64, Array1<f64>)> {
    let precision = Precision::Values;
    let lanczos = Lanczos { size, count: 1, precision, most_products: size, control };
    let (values, vectors) = lanczos.run(operator)?.ok_or(LinalgError::NotConverged)?;
    Ok((values[0], vectors.remove_axis(Axis(1))))
}

/// The eigenvalues of a matrix, from those of the matrix divided by `unit`.
fn unscaled(values: impl IntoIterator<Item = f64>, unit: f64) -> Result<Vec<f64>> {
    values.into_iter().map(|value| in_range("eigenvalues", value * unit)).collect()
}
