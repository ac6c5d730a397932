//! Dense linear algebra: the shared routines, and distances.

pub(crate) use qkernel_linalg::{
    Cholesky, add_outer_products, mirror_upper, multiply, product, submatrix, triangle, zeros,
};

pub(crate) fn squared_distance<'a>(
    a: impl IntoIterator<Item = &'a f64>,
    b: impl IntoIterator<Item = &'a f64>,
) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
