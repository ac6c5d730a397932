//! A matrix in tridiagonal form, and what can be had from that.

use faer::{MatMut, MatRef};
use ndarray::{Array2, ArrayRef2, ShapeBuilder};
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::{Control, Threads, with_threads, zeros};

use super::band::Chase;
use super::panels::Panels;
use super::unchase::Unchase;
use super::{divide, tridiagonal};
use crate::error::{Result, in_range};
use crate::matrix::Symmetric;

/// Several targets are rotated this many at a time, in the time that one takes.
const GROUP: usize = 8;

/// Threads take this many eigenvectors back through the chase at a time.
const BATCH: usize = 64;

/// A matrix's tridiagonal form, divided by `unit`, with the reflectors that lead to it.
pub struct Reduction {
    panels: Panels,
    chase: Chase,
    diagonal: Vec<f64>,
    subdiagonal: Vec<f64>,
    unit: f64,
}

impl Reduction {
    pub fn of(matrix: &Symmetric<'_>, control: &Control) -> Result<Self> {
        matrix.ensure_room(1.6, "the spectrum")?;
        // Threads meet twice a panel, which pays only from a few hundred rows.
        with_threads((matrix.size() as f64).powi(3) / 30.0, |threads| {
            Self::new(matrix.view(), matrix.unit(), threads, control)
        })
    }

    fn new(
        matrix: MatRef<'_, f64>,
        unit: f64,
        threads: Threads,
        control: &Control,
    ) -> Result<Self> {
        let (band, panels) = Panels::reduce(matrix, unit, threads, control)?;
        let (diagonal, subdiagonal, chase) = Arch::new().dispatch(band)?;
        Ok(Self { panels, chase, diagonal, subdiagonal, unit })
    }

    /// The eigenvalues, falling.
    pub fn eigenvalues(&self) -> Result<Vec<f64>> {
        let values = self.diagonalise(&mut ())?;
        self.unscaled(&values, &falling_order(&values))
    }

    /// Uᵀ·`vectors`, for the eigenvectors U in the order of the eigenvalues, without forming U.
    pub fn coordinates(&self, vectors: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        let (size, count) = vectors.dim();
        let mut columns: Vec<f64> = vectors.t().iter().copied().collect();
        with_threads((size * size) as f64 * (count / GROUP) as f64, |threads| {
            threads.try_map(columns.chunks_mut(GROUP * size), |vectors| {
                Arch::new().dispatch(Group { reduction: self, vectors })
            })
        })?;
        Ok(by_columns(size, columns))
    }

    /// Takes up to `N` vectors, laid end to end, from the tridiagonal basis to the eigenvectors'.
    #[inline(always)]
    fn rotate<const N: usize>(&self, vectors: &mut [f64]) -> Result<()> {
        let size = self.diagonal.len();
        let mut rows = vec![[0.0; N]; size];
        vectors.iter().enumerate().for_each(|(i, &entry)| rows[i % size][i / size] = entry);
        let order = falling_order(&self.diagonalise(&mut rows)?);
        vectors
            .iter_mut()
            .enumerate()
            .for_each(|(i, entry)| *entry = rows[order[i % size]][i / size]);
        Ok(())
    }

    #[inline(always)]
    fn diagonalise(&self, passengers: &mut impl tridiagonal::Passengers) -> Result<Vec<f64>> {
        let Self { diagonal, subdiagonal, .. } = self;
        let negligible = tridiagonal::negligible(diagonal, subdiagonal);
        tridiagonal::eigenvalues(diagonal, subdiagonal, negligible, passengers)
    }

    fn unscaled(&self, values: &[f64], order: &[usize]) -> Result<Vec<f64>> {
        order.iter().map(|&index| in_range("eigenvalues", values[index] * self.unit)).collect()
    }
}

/// The eigenvalues of `matrix`, falling, and its eigenvectors, stored column by column.
///
/// Only the lower triangle is read. `unit` is near its largest entry.
pub fn eigenpairs(
    matrix: MatRef<'_, f64>,
    unit: f64,
    threads: Threads,
) -> Result<(Vec<f64>, Array2<f64>)> {
    let size = matrix.nrows();
    let reduction = Reduction::new(matrix, unit, threads, &Control::new())?;
    let (mut values, mut inner) = (reduction.diagonal.clone(), zeros(size * size)?);
    let mut columns: Vec<_> = inner.chunks_exact_mut(size).collect();
    divide::solve(&mut values, &reduction.subdiagonal, &mut columns, threads)?;

    let order = falling_order(&values);
    let sorted: Vec<&[f64]> = order.iter().map(|&index| &*columns[index]).collect();
    let mut outer = zeros(size * size)?;
    threads.for_each(
        sorted.chunks(BATCH).zip(outer.chunks_mut(BATCH * size)),
        |(vectors, images)| {
            Arch::new().dispatch(Unchase { chase: &reduction.chase, vectors, images });
        },
    );
    reduction.panels.undo(MatMut::from_column_major_slice_mut(&mut outer, size, size), threads);
    Ok((reduction.unscaled(&values, &order)?, by_columns(size, outer)))
}

fn falling_order(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

fn by_columns(rows: usize, entries: Vec<f64>) -> Array2<f64> {
    Array2::from_shape_vec((rows, entries.len() / rows).f(), entries)
        .expect("the columns are whole")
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
        if vectors.len() == reduction.diagonal.len() {
            reduction.rotate::<1>(vectors)
        } else {
            reduction.rotate::<GROUP>(vectors)
        }
    }
}
