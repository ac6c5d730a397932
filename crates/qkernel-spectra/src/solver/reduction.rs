//! Eigenvalues, and coordinates along the eigenvectors, without the eigenvectors.

use ndarray::{Array2, ArrayRef2};
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::{Control, with_threads};

use super::band::Chase;
use super::panels::Panels;
use super::tridiagonal;
use crate::error::{Result, in_range};
use crate::matrix::Symmetric;

/// Several vectors are rotated this many at a time, in the time that one takes.
const GROUP: usize = 8;

/// A matrix's tridiagonal form, with the reflectors that lead to it.
pub struct Reduction {
    panels: Panels,
    chase: Chase,
    diagonal: Vec<f64>,
    subdiagonal: Vec<f64>,
    /// Where the tridiagonal solver leaves the largest eigenvalue, the second, and so on.
    order: Vec<usize>,
}

impl Reduction {
    /// The eigenvalues of `matrix`, falling, and its reduction.
    pub fn new(matrix: &Symmetric<'_>, control: &Control) -> Result<(Vec<f64>, Self)> {
        matrix.ensure_room(1.6, "the spectrum")?;
        // Threads meet twice a panel, which pays only from a few hundred rows.
        let operations = (matrix.size() as f64).powi(3) / 30.0;
        let (band, panels) =
            with_threads(operations, |threads| Panels::reduce(matrix, threads, control))?;
        let (diagonal, subdiagonal, chase) = Arch::new().dispatch(band);
        let values = tridiagonal::eigenvalues(&diagonal, &subdiagonal, &mut ())?;
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
        let unit = matrix.unit();
        let values = order.iter().map(|&index| in_range("eigenvalues", values[index] * unit));
        Ok((values.collect::<Result<_>>()?, Self { panels, chase, diagonal, subdiagonal, order }))
    }

    /// Uᵀ·`vectors`, for the eigenvectors U in the order of the eigenvalues.
    pub fn coordinates(&self, vectors: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        let (size, count) = vectors.dim();
        let mut columns: Vec<f64> = vectors.t().iter().copied().collect();
        with_threads((size * size) as f64 * (count / GROUP) as f64, |threads| {
            threads.try_map(columns.chunks_mut(GROUP * size), |group| {
                Arch::new().dispatch(Group { reduction: self, vectors: group })
            })
        })?;
        Ok(Array2::from_shape_fn((size, count), |(row, column)| {
            columns[column * size + self.order[row]]
        }))
    }

    /// Takes up to `N` vectors, laid end to end, from the tridiagonal basis to the eigenvectors'.
    #[inline(always)]
    fn rotate<const N: usize>(&self, vectors: &mut [f64]) -> Result<()> {
        let size = self.order.len();
        let mut rows = vec![[0.0; N]; size];
        vectors.iter().enumerate().for_each(|(i, &entry)| rows[i % size][i / size] = entry);
        tridiagonal::eigenvalues(&self.diagonal, &self.subdiagonal, &mut rows)?;
        vectors.iter_mut().enumerate().for_each(|(i, entry)| *entry = rows[i % size][i / size]);
        Ok(())
    }
}

/// Up to `GROUP` vectors, laid end to end, to be replaced by their coordinates.
struct Group<'a> {
    reduction: &'a Reduction,
    vectors: &'a mut [f64],
}

impl WithSimd for Group<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let Self { reduction, vectors } = self;
        reduction.panels.apply(simd, vectors);
        reduction.chase.apply(simd, vectors);
        if vectors.len() == reduction.order.len() {
            reduction.rotate::<1>(vectors)
        } else {
            reduction.rotate::<GROUP>(vectors)
        }
    }
}
