//! Dense linear algebra: that of the spectra, and the gathering of rows and columns.

use ndarray::{Array2, ArrayRef2};
pub(crate) use qkernel_spectra::linalg::{
    Cholesky, add_outer_products, mirror, multiply, product, triangle, zeros,
};

/// The entries of `matrix` at `rows` and `columns`.
pub(crate) fn submatrix(matrix: &ArrayRef2<f64>, rows: &[usize], columns: &[usize]) -> Array2<f64> {
    let mut entries = Vec::with_capacity(rows.len() * columns.len());
    for &row in rows {
        let row = matrix.row(row);
        entries.extend(columns.iter().map(|&column| row[column]));
    }
    Array2::from_shape_vec((rows.len(), columns.len()), entries).expect("the length matches")
}

pub(crate) fn squared_distance<'a>(
    a: impl IntoIterator<Item = &'a f64>,
    b: impl IntoIterator<Item = &'a f64>,
) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
