//! A matrix in tridiagonal form, and what can be had from that.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2, Axis};
use qkernel_runtime::{Control, Task, Threads, vectorised, with_threads};

use super::reflectors::Reflectors;
use super::{Eigenpairs, divide_and_conquer, householder, qr, unscaled};
use crate::error::Result;
use crate::{Symmetric, zeros};

/// So many vectors fill the widest registers, and are rotated in the time that one takes.
const VECTORS_PER_JOB: usize = 8;

/// Picks, from all the eigenvalues, falling, those whose eigenvectors are wanted.
pub type Selection<'a> = dyn Fn(&[f64]) -> Range<usize> + Sync + 'a;

/// A symmetric matrix as `unit`·QTQᵀ, with T tridiagonal and Q a product of reflectors.
pub struct Reduction {
    pub(super) reflectors: Reflectors,
    pub(super) diagonal: Vec<f64>,
    pub(super) subdiagonal: Vec<f64>,
    pub(super) unit: f64,
}

impl Reduction {
    /// Reduces `matrix`, in a time that grows as the cube of its size.
    pub fn of(matrix: &Symmetric<'_>, control: &Control) -> Result<Self> {
        matrix.ensure_room(1.1, "the spectrum")?;
        let cube = (matrix.size() as f64).powi(3);
        let task = control.task("Spectrum", cube);
        let reduced =
            with_threads(cube / 8.0, |threads| householder::reduce(matrix, threads, &task))?;
        task.finish();
        Ok(reduced)
    }

    /// The eigenvalues, falling.
    pub fn eigenvalues(&self) -> Result<Vec<f64>> {
        let no_vectors = &mut vec![[]; self.diagonal.len()];
        let negligible = qr::negligible(&self.diagonal, &self.subdiagonal);
        let mut values =
            qr::eigenvalues(&self.diagonal, &self.subdiagonal, negligible, no_vectors)?;
        values.sort_by(|a, b| b.total_cmp(a));
        unscaled(values, self.unit)
    }

    /// Uᵀ·`vectors`, for the eigenvectors U in the order of the eigenvalues, without forming U.
    pub fn coordinates(&self, vectors: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        let (size, count) = vectors.dim();
        let mut result = vectors.t().as_standard_layout().into_owned();
        let entries = result.as_slice_mut().expect("the layout is standard");
        with_threads((size * size) as f64 * (count / VECTORS_PER_JOB) as f64, |threads| {
            threads.try_map(entries.chunks_mut(VECTORS_PER_JOB * size), |vectors| {
                self.reflectors.transform(vectors);
                if vectors.len() == size {
                    self.rotate::<1>(vectors)
                } else {
                    self.rotate::<VECTORS_PER_JOB>(vectors)
                }
            })
        })?;
        Ok(result.reversed_axes())
    }

    /// Takes up to `N` vectors, laid end to end, from the basis of T to that of its eigenvectors.
    fn rotate<const N: usize>(&self, vectors: &mut [f64]) -> Result<()> {
        let Self { diagonal, subdiagonal, .. } = self;
        let size = diagonal.len();
        let mut rows = vec![[0.0; N]; size];
        for (index, &entry) in vectors.iter().enumerate() {
            rows[index % size][index / size] = entry;
        }
        let negligible = qr::negligible(diagonal, subdiagonal);
        let values = vectorised!(|_| qr::eigenvalues(diagonal, subdiagonal, negligible, &mut rows));
        let order = falling_order(&values?);
        for (index, entry) in vectors.iter_mut().enumerate() {
            *entry = rows[order[index % size]][index / size];
        }
        Ok(())
    }

    /// All eigenvalues, falling, and the eigenvectors of a `selection`.
    ///
    /// It advances `task` by twice the cube of the size.
    pub fn eigenpairs(
        &self,
        selection: &Selection<'_>,
        threads: Threads,
        task: &Task,
    ) -> Result<Eigenpairs> {
        let size = self.diagonal.len();
        let cube = (size as f64).powi(3);
        let (values, all) =
            divide_and_conquer::solve(&self.diagonal, &self.subdiagonal, threads, task.control())?;
        task.advance(0.5 * cube)?;

        let order = falling_order(&values);
        let values = unscaled(order.iter().map(|&index| values[index]), self.unit)?;
        let selected = &order[selection(&values)];
        let mut vectors = zeros(selected.len(), size)?.reversed_axes();
        threads.for_each(vectors.axis_iter_mut(Axis(1)).zip(selected), |(mut vector, &index)| {
            vector.assign(&all.column(index));
        });
        drop(all);
        self.reflectors
            .back_transform(&mut vectors, threads, &|share| task.advance(1.5 * cube * share))?;
        Ok((values, vectors))
    }
}

fn falling_order(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}
