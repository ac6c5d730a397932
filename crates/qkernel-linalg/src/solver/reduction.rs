//! A matrix in tridiagonal form, and what can be had from that.

use std::ops::Range;

use faer::MatRef;
use ndarray::{Array2, ArrayRef2, ShapeBuilder};
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::{Control, Task, Threads, with_threads, zeros};

use super::back::Back;
use super::band::Chase;
use super::reflector::Reflectors;
use super::{direct, divide, panels, tridiagonal};
use crate::Symmetric;
use crate::error::{Result, in_range};

/// Several targets are rotated this many at a time, in the time that one takes.
const GROUP: usize = 8;

/// Past this many rows the triangle leaves the caches, and going by way of a band is faster.
const DIRECT_FOR_VALUES: usize = 2400;

/// The band costs eigenvectors a second step back, so for them it pays only later.
const DIRECT_FOR_VECTORS: usize = 3600;

/// Picks, from all the eigenvalues, falling, those whose eigenvectors are wanted.
pub type Selection<'a> = dyn Fn(&[f64]) -> Range<usize> + Sync + 'a;

/// A matrix's tridiagonal form, divided by `unit`, with the reflectors that lead to it.
pub struct Reduction {
    reflectors: Reflectors,
    /// The way on from a band, if the reflectors lead only that far.
    chase: Option<Chase>,
    diagonal: Vec<f64>,
    subdiagonal: Vec<f64>,
    unit: f64,
}

impl Reduction {
    pub fn of(matrix: &Symmetric<'_>, control: &Control) -> Result<Self> {
        matrix.ensure_room(1.6, "the spectrum")?;
        let (size, work) = (matrix.size(), (matrix.size() as f64).powi(3));
        let task = control.task("Spectrum", work);
        let reduction = with_threads(work / 8.0, |threads| {
            Self::new(matrix.view(), matrix.unit(), size <= DIRECT_FOR_VALUES, threads, &task)
        })?;
        task.finish();
        Ok(reduction)
    }

    /// Advances `task` by the cube of the size.
    fn new(
        matrix: MatRef<'_, f64>,
        unit: f64,
        is_direct: bool,
        threads: Threads,
        task: &Task,
    ) -> Result<Self> {
        if is_direct {
            let (diagonal, subdiagonal, reflectors) = direct::reduce(matrix, unit, threads, task)?;
            return Ok(Self { reflectors, chase: None, diagonal, subdiagonal, unit });
        }
        let (band, reflectors) = panels::reduce(matrix, unit, threads, task)?;
        let (diagonal, subdiagonal, chase) = Arch::new().dispatch(band)?;
        Ok(Self { reflectors, chase: Some(chase), diagonal, subdiagonal, unit })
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

    /// Advances `task` by twice the cube of the size.
    fn eigenpairs(
        &self,
        selection: &Selection<'_>,
        threads: Threads,
        task: &Task,
    ) -> Result<(Vec<f64>, Array2<f64>)> {
        let size = self.diagonal.len();
        let chosen = |values: &[f64]| {
            let order = falling_order(values);
            let falling: Vec<f64> = order.iter().map(|&index| values[index] * self.unit).collect();
            order[selection(&falling)].to_vec()
        };
        let wanted = |values: &[f64]| {
            let mut wanted = vec![false; size];
            chosen(values).into_iter().for_each(|index| wanted[index] = true);
            wanted
        };
        let (mut values, mut vectors) = (self.diagonal.clone(), zeros(size * size)?);
        let mut columns: Vec<_> = vectors.chunks_exact_mut(size).collect();
        divide::solve(
            &mut values,
            &self.subdiagonal,
            &mut columns,
            &wanted,
            threads,
            task.control(),
        )?;
        let share = (size as f64).powi(3) / 2.0;
        task.advance(share)?;

        keep_columns(&mut vectors, size, &chosen(&values));
        let each = 3.0 * share / (vectors.len() / size) as f64;
        let back = Back::new(&self.reflectors, self.chase.as_ref());
        back.take(&mut vectors, threads, &|count| task.advance(each * count as f64))?;
        Ok((self.unscaled(&values, &falling_order(&values))?, by_columns(size, vectors)))
    }
}

/// All eigenvalues of `matrix`, falling, and the eigenvectors of a `selection`, stored by columns.
///
/// Only the lower triangle is read. `unit` is near its largest entry.
pub fn eigenpairs(
    matrix: MatRef<'_, f64>,
    unit: f64,
    selection: &Selection<'_>,
    threads: Threads,
    control: &Control,
) -> Result<(Vec<f64>, Array2<f64>)> {
    let size = matrix.nrows();
    let task = control.task("Eigenvectors", 3.0 * (size as f64).powi(3));
    let reduction = Reduction::new(matrix, unit, size <= DIRECT_FOR_VECTORS, threads, &task)?;
    let pairs = reduction.eigenpairs(selection, threads, &task)?;
    task.finish();
    Ok(pairs)
}

fn falling_order(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

/// Leaves of a square matrix the `kept` columns, in that order. Fresh memory would cost more.
fn keep_columns(entries: &mut Vec<f64>, size: usize, kept: &[usize]) {
    // Where each column is now, and which one is in each place.
    let (mut places, mut occupants): (Vec<_>, Vec<_>) = (0..size).map(|i| (i, i)).unzip();
    for (place, &column) in kept.iter().enumerate() {
        let from = places[column];
        if from > place {
            let (before, after) = entries.split_at_mut(from * size);
            before[place * size..][..size].swap_with_slice(&mut after[..size]);
            occupants[from] = occupants[place];
            places[occupants[from]] = from;
        }
    }
    entries.truncate(size * kept.len());
    entries.shrink_to_fit();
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
        reduction.reflectors.apply(simd, vectors);
        if let Some(chase) = &reduction.chase {
            chase.apply(simd, vectors);
        }
        if vectors.len() == reduction.diagonal.len() {
            reduction.rotate::<1>(vectors)
        } else {
            reduction.rotate::<GROUP>(vectors)
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use ndarray::{Array1, s};

    use super::*;
    use crate::solver::dense::view;

    /// Kernels of every rank, and matrices that are diagonal, banded, graded or indefinite.
    const ENTRIES: [fn(f64, f64) -> f64; 8] = [
        |_, _| 0.0,
        |i, j| f64::from(i == j),
        |i, j| f64::from(i % 7.0 == j % 7.0),
        |i, j| 1.0 / (i + j + 1.0),
        |i, j| 0.3f64.powf(i + j) * if i == j { 1.0 } else { 0.5 },
        |i, j| {
            if i == j { (i - 48.0).abs() / 99.0 } else { f64::from((i - j).abs() == 1.0) / 99.0 }
        },
        |i, j| (-(i - j).abs() / 20.0).exp(),
        |i, j| (i * j + i + j).sin(),
    ];

    #[test]
    fn both_routes_give_eigenpairs_and_coordinates() {
        for size in [1, 2, 3, 7, 8, 9, 31, 32, 33, 34, 39, 64, 65, 66, 97, 129, 193, 301] {
            for (entry, is_direct) in
                ENTRIES.iter().flat_map(|entry| [(entry, true), (entry, false)])
            {
                let matrix =
                    Array2::from_shape_fn((size, size), |(i, j)| entry(i as f64, j as f64));
                with_threads(f64::INFINITY, |threads| check(&matrix, is_direct, threads));
            }
        }
    }

    fn check(matrix: &Array2<f64>, is_direct: bool, threads: Threads) {
        let (size, task) = (matrix.nrows(), Control::new().task("Test", 1.0));
        let reduction = Reduction::new(view(matrix), 1.0, is_direct, threads, &task).unwrap();
        let values = Array1::from(reduction.eigenvalues().unwrap());
        let epsilon = 1e-13 * values[0].max(-values[size - 1]);
        for ranks in [0..size, size / 3..size / 2] {
            let (all, vectors) = reduction.eigenpairs(&|_| ranks.clone(), threads, &task).unwrap();
            assert_abs_diff_eq!(Array1::from(all), values, epsilon = epsilon);
            assert_abs_diff_eq!(
                vectors.t().dot(&vectors),
                Array2::eye(ranks.len()),
                epsilon = 1e-12
            );
            assert_abs_diff_eq!(
                matrix.dot(&vectors),
                vectors * values.slice(s![ranks]),
                epsilon = epsilon
            );
        }
        let y = Array2::from_shape_fn((size, 3), |(i, j)| {
            ((i * i + j) as f64).cos() / (size as f64).sqrt()
        });
        let a = reduction.coordinates(&y).unwrap();
        assert_abs_diff_eq!(a.t().dot(&a), y.t().dot(&y), epsilon = 1e-13);
        assert_abs_diff_eq!(
            (&a.t() * &values).dot(&a),
            y.t().dot(matrix).dot(&y),
            epsilon = epsilon
        );
    }
}
