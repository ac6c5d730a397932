//! The eigenvectors of a symmetric tridiagonal matrix, by divide and conquer.
//!
//! Cut in two, the matrix is its halves plus a term of rank one. In the basis of the halves'
//! eigenvectors that is diag(d) + zzᵀ, whose eigenvalues [`secular`] finds.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use qkernel_runtime::{Buffer, Control, OutOfMemory, Threads, vectorised};

use super::secular::{self, Root};
use super::simd::inner_product;
use super::tridiagonal;
use crate::error::Result;

/// Up to this size the QR algorithm is faster.
const LEAF: usize = 16;

/// Threads take this many roots or eigenvectors at a time.
const BATCH: usize = 128;

/// Says, of all the eigenvalues, which need their eigenvectors.
pub type Wanted<'a> = dyn Fn(&[f64]) -> Vec<bool> + Sync + 'a;

/// Replaces the diagonal by the eigenvalues, in no order, and writes the `wanted` eigenvectors into
/// the `columns`, which hold zeros.
pub fn solve(
    diagonal: &mut [f64],
    subdiagonal: &[f64],
    columns: &mut [&mut [f64]],
    wanted: &Wanted<'_>,
    threads: Threads,
    control: &Control,
) -> Result<()> {
    let negligible = tridiagonal::negligible(diagonal, subdiagonal);
    conquer(diagonal, subdiagonal, columns, Job { negligible, wanted, threads, control })
}

#[derive(Clone, Copy)]
struct Job<'a> {
    negligible: f64,
    wanted: &'a Wanted<'a>,
    threads: Threads,
    control: &'a Control,
}

fn conquer(
    values: &mut [f64],
    subdiagonal: &[f64],
    columns: &mut [&mut [f64]],
    mut job: Job<'_>,
) -> Result<()> {
    let size = values.len();
    if size <= LEAF {
        let mut vectors: Vec<[f64; LEAF]> =
            (0..size).map(|i| std::array::from_fn(|j| f64::from(i == j))).collect();
        let found = vectorised!(|_| tridiagonal::eigenvalues(
            values,
            subdiagonal,
            job.negligible,
            &mut vectors
        ),);
        values.copy_from_slice(&found?);
        columns
            .iter_mut()
            .zip(vectors)
            .for_each(|(column, vector)| column.copy_from_slice(&vector[..size]));
        return Ok(());
    }
    if size <= BATCH {
        job.threads = Threads::ONE;
    }
    let half = size / 2;
    let link = subdiagonal[half - 1];
    values[half - 1..=half].iter_mut().for_each(|value| *value -= link.abs());
    let ((first_values, second_values), (first, second)) =
        (values.split_at_mut(half), columns.split_at_mut(half));
    let halves: [(_, _, Vec<_>); 2] = [
        (
            first_values,
            &subdiagonal[..half - 1],
            first.iter_mut().map(|c| &mut c[..half]).collect(),
        ),
        (second_values, &subdiagonal[half..], second.iter_mut().map(|c| &mut c[half..]).collect()),
    ];
    let all = Job { wanted: &|values| vec![true; values.len()], ..job };
    job.threads.try_map(halves, |(values, subdiagonal, mut columns)| {
        conquer(values, subdiagonal, &mut columns, all)
    })?;
    let poles = deflate(values, columns, link, job.negligible);
    merge(poles, values, columns, job)
}

/// An eigenvector of one half, or a mixture of some, that the link between the halves disturbs.
#[derive(Clone, Copy)]
struct Pole {
    column: usize,
    value: f64,
    z: f64,
    /// Whether the vector has entries in the first half, and in the second.
    halves: [bool; 2],
}

/// The poles, strictly rising. Every other column is left as an eigenvector of the whole.
fn deflate(
    values: &mut [f64],
    columns: &mut [&mut [f64]],
    link: f64,
    negligible: f64,
) -> Vec<Pole> {
    let (half, scale) = (values.len() / 2, link.abs().sqrt());
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut poles: Vec<Pole> = Vec::with_capacity(order.len());
    for column in order {
        let z = if column < half {
            scale * columns[column][half - 1]
        } else {
            scale.copysign(link) * columns[column][half]
        };
        if scale * z.abs() <= negligible {
            continue;
        }
        let mut pole =
            Pole { column, value: values[column], z, halves: [column < half, column >= half] };
        // Two poles that all but coincide are rotated so that one takes the whole disturbance.
        let close = |last: &mut Pole| {
            ((pole.value - last.value) * z * last.z).abs() <= negligible * (z * z + last.z * last.z)
        };
        if let Some(last) = poles.pop_if(close) {
            let length = z.hypot(last.z);
            let (cosine, sine) = (z / length, last.z / length);
            let [freed, kept] =
                columns.get_disjoint_mut([last.column, column]).expect("poles differ");
            for (a, b) in freed.iter_mut().zip(kept.iter_mut()) {
                (*a, *b) = (cosine * *a - sine * *b, sine * *a + cosine * *b);
            }
            let rise = (pole.value - last.value) * cosine * cosine;
            values[last.column] = pole.value - rise;
            let halves = [0, 1].map(|part| last.halves[part] || pole.halves[part]);
            pole = Pole { column, value: last.value + rise, z: length, halves };
        }
        poles.push(pole);
    }
    poles
}

/// Replaces the values and columns of the poles by the eigenpairs that they combine into.
fn merge(
    mut poles: Vec<Pole>,
    values: &mut [f64],
    columns: &mut [&mut [f64]],
    job: Job<'_>,
) -> Result<()> {
    let (size, count, threads) = (values.len(), poles.len(), job.threads);
    let (places, weights): (Vec<f64>, Vec<f64>) =
        poles.iter().map(|pole| (pole.value, pole.z * pole.z)).collect();
    let batches = || (0..count).step_by(BATCH).map(|first| first..count.min(first + BATCH));
    let roots = threads.map(batches(), |batch| secular::roots(&places, &weights, batch)).concat();
    let lengths =
        threads.map(batches(), |batch| consistent_weights(&places, &roots, batch)).concat();
    poles
        .iter_mut()
        .zip(lengths)
        .for_each(|(pole, square)| pole.z = square.sqrt().copysign(pole.z));

    // Each root takes over the column of one pole.
    let mut slots = vec![None; size];
    for (pole, root) in poles.iter().zip(roots) {
        (values[pole.column], slots[pole.column]) = (root.value(), Some(root));
    }
    let wanted = (job.wanted)(values);

    // Grouped by the halves that they touch, the old vectors form two dense blocks.
    poles.sort_by_key(|pole| (pole.halves[1], !pole.halves[0]));
    let (places, z): (Vec<f64>, Vec<f64>) = poles.iter().map(|pole| (pole.value, pole.z)).collect();
    let parts = [
        (0..size / 2, 0..poles.partition_point(|pole| pole.halves[0])),
        (size / 2..size, poles.partition_point(|pole| !pole.halves[1])..count),
    ];
    let blocks = threads.try_map(parts.clone(), |(rows, group)| {
        let mut block = Buffer::zeros(stride(&rows) * group.len())?;
        for (copy, pole) in block.chunks_exact_mut(stride(&rows)).zip(&poles[group]) {
            copy[..rows.len()].copy_from_slice(&columns[pole.column][rows.clone()]);
        }
        Ok::<_, OutOfMemory>(block)
    })?;

    let slots = columns.iter_mut().zip(slots).zip(wanted);
    let mut slots: Vec<_> =
        slots.filter_map(|((column, root), wanted)| wanted.then_some((column, root?))).collect();
    let workspace =
        || [Mat::zeros(count, BATCH.min(count)), Mat::zeros(size - size / 2, BATCH.min(count))];
    threads.try_for_each_with(slots.chunks_mut(BATCH), workspace, |[mixing, mixed], slots| {
        for (index, &(_, root)) in slots.iter().enumerate() {
            eigenvector(&places, &z, root, mixing.col_as_slice_mut(index));
        }
        for (block, (rows, group)) in blocks.iter().zip(&parts) {
            let old = MatRef::from_column_major_slice_with_stride(
                block,
                rows.len(),
                group.len(),
                stride(rows),
            );
            let new = mixed.get_mut(..rows.len(), ..slots.len());
            matmul(
                new,
                Accum::Replace,
                old,
                mixing.get(group.clone(), ..slots.len()),
                1.0,
                Par::Seq,
            );
            for (index, (column, _)) in slots.iter_mut().enumerate() {
                column[rows.clone()].copy_from_slice(&mixed.col_as_slice(index)[..rows.len()]);
            }
        }
        Ok(job.control.check()?)
    })
}

/// The distance at which columns of these rows each start on a cache line.
fn stride(rows: &Range<usize>) -> usize {
    rows.len().next_multiple_of(8)
}

/// The zᵢ² for which the computed roots are exact. Gu and Eisenstat showed that with them the
/// eigenvectors are orthogonal, however close the roots.
fn consistent_weights(poles: &[f64], roots: &[Root], batch: Range<usize>) -> Vec<f64> {
    let mut squares = vec![1.0; batch.len()];
    vectorised!(|_| {
        for (root, &other) in roots.iter().zip(poles) {
            for (square, &pole) in squares.iter_mut().zip(&poles[batch.clone()]) {
                *square *= root.distance_to(pole) / if pole == other { -1.0 } else { pole - other };
            }
        }
    },);
    squares
}

/// Writes the unit eigenvector of diag(`poles`) + zzᵀ for one of its roots.
fn eigenvector(poles: &[f64], z: &[f64], root: Root, vector: &mut [f64]) {
    vectorised!(|_| {
        for ((entry, &pole), z) in vector.iter_mut().zip(poles).zip(z) {
            *entry = z / root.distance_to(pole);
        }
        let scale = inner_product(vector, vector).sqrt().recip();
        vector.iter_mut().for_each(|entry| *entry *= scale);
    },);
}
