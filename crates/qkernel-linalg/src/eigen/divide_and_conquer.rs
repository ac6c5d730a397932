//! The eigenvectors of a symmetric tridiagonal matrix, by divide and conquer.
//!
//! Cut in two, the matrix is its halves plus a term of rank one. In the basis of the halves'
//! eigenvectors that is diag(d) + zzᵀ, whose eigenvalues [`secular`] finds. At 1,000 to
//! 5,000 rows this is 2.5 to 4.6 times as fast as faer's divide and conquer.

use ndarray::{Array2, ArrayView1, ArrayViewMut2, Axis, s};
use qkernel_runtime::{Control, OutOfMemory, Threads, vectorised};

use super::qr;
use super::secular::{self, Root};
use crate::error::Result;
use crate::vector::dot;
use crate::{multiply, zeros};

/// Up to this many rows the QR algorithm is faster.
const LEAF_ROWS: usize = 16;

/// Threads take this many roots or eigenvectors at a time.
const BATCH: usize = 128;

/// The eigenvalues, in no order, and their eigenvectors, stored by columns.
pub fn solve(
    diagonal: &[f64],
    subdiagonal: &[f64],
    threads: Threads,
    control: &Control,
) -> Result<(Vec<f64>, Array2<f64>)> {
    let mut values = diagonal.to_vec();
    let mut vectors = zeros(values.len(), values.len())?.reversed_axes();
    let job = Job { negligible: qr::negligible(diagonal, subdiagonal), threads, control };
    conquer(&mut values, subdiagonal, vectors.view_mut(), job)?;
    Ok((values, vectors))
}

/// What all levels of the recursion share.
#[derive(Clone, Copy)]
struct Job<'a> {
    negligible: f64,
    threads: Threads,
    control: &'a Control,
}

/// Replaces the diagonal in `values` by the eigenvalues, and the zeros in `vectors` by eigenvectors.
fn conquer(
    values: &mut [f64],
    subdiagonal: &[f64],
    mut vectors: ArrayViewMut2<f64>,
    mut job: Job<'_>,
) -> Result<()> {
    let size = values.len();
    if size <= LEAF_ROWS {
        // Row i of the identity, in the basis of the eigenvectors, becomes eigenvector i.
        let mut rows: [[f64; LEAF_ROWS]; LEAF_ROWS] =
            std::array::from_fn(|i| std::array::from_fn(|j| f64::from(i == j)));
        let found =
            vectorised!(|_| qr::eigenvalues(values, subdiagonal, job.negligible, &mut rows));
        values.copy_from_slice(&found?);
        vectors.assign(&ndarray::aview2(&rows).slice(s![..size, ..size]).t());
        return Ok(());
    }
    if size <= BATCH {
        job.threads = Threads::ONE;
    }
    let half = size / 2;
    let link = subdiagonal[half - 1];
    values[half - 1..=half].iter_mut().for_each(|value| *value -= link.abs());
    let (first_values, second_values) = values.split_at_mut(half);
    let (first, second) = vectors.multi_slice_mut((s![..half, ..half], s![half.., half..]));
    let halves = [
        (first_values, &subdiagonal[..half - 1], first),
        (second_values, &subdiagonal[half..], second),
    ];
    job.threads.try_map(halves, |(values, subdiagonal, vectors)| {
        conquer(values, subdiagonal, vectors, job)
    })?;
    let mut columns: Vec<_> = (vectors.axis_iter_mut(Axis(1)))
        .map(|column| column.into_slice().expect("the columns are contiguous"))
        .collect();
    let poles = deflate(values, &mut columns, link, job.negligible);
    merge(poles, values, &mut columns, job)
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
    Job { threads, control, .. }: Job<'_>,
) -> Result<()> {
    let (size, count) = (values.len(), poles.len());
    let roots = solve_secular_equation(&mut poles, threads);

    // Each root takes over the column of one pole.
    let mut root_of_column = vec![None; size];
    for (pole, root) in poles.iter().zip(roots) {
        (values[pole.column], root_of_column[pole.column]) = (root.value(), Some(root));
    }

    // Sorted by the halves that they touch, the old vectors form two dense blocks.
    poles.sort_by_key(|pole| (pole.halves[1], !pole.halves[0]));
    let (places, z): (Vec<f64>, Vec<f64>) = poles.iter().map(|pole| (pole.value, pole.z)).collect();
    let halves = [
        (0..size / 2, 0..poles.partition_point(|pole| pole.halves[0])),
        (size / 2..size, poles.partition_point(|pole| !pole.halves[1])..count),
    ];
    let blocks = threads.try_map(halves, |(rows, touching)| {
        let mut block = zeros(touching.len(), rows.len())?;
        for (mut copy, pole) in block.rows_mut().into_iter().zip(&poles[touching.clone()]) {
            copy.assign(&ArrayView1::from(&columns[pole.column][rows.clone()]));
        }
        Ok::<_, OutOfMemory>((rows, touching, block))
    })?;

    let changed = columns.iter_mut().zip(root_of_column);
    let mut changed: Vec<_> = changed.filter_map(|(column, root)| Some((column, root?))).collect();
    let workspace = || [count, size - size / 2].map(|len| Array2::zeros((BATCH.min(count), len)));
    threads.try_for_each_with(changed.chunks_mut(BATCH), workspace, |[weights, new], batch| {
        for (row, &(_, root)) in weights.rows_mut().into_iter().zip(&*batch) {
            eigenvector(&places, &z, root, row.into_slice().expect("the rows are contiguous"));
        }
        for (rows, touching, block) in &blocks {
            let weights = weights.slice(s![..batch.len(), touching.clone()]);
            let mut new = new.slice_mut(s![..batch.len(), ..rows.len()]);
            multiply(&mut new, &weights, block, Threads::ONE);
            for (new, (column, _)) in new.rows().into_iter().zip(&mut *batch) {
                new.assign_to(&mut column[rows.clone()]);
            }
        }
        Ok(control.check()?)
    })
}

/// The root just above each of the rising `poles`, whose z are changed to make those roots exact.
fn solve_secular_equation(poles: &mut [Pole], threads: Threads) -> Vec<Root> {
    let (places, weights): (Vec<f64>, Vec<f64>) =
        poles.iter().map(|pole| (pole.value, pole.z * pole.z)).collect();
    let batches =
        (0..poles.len()).step_by(BATCH).map(|first| first..places.len().min(first + BATCH));
    let root = |index| vectorised!(|simd| secular::root(simd, &places, &weights, index));
    let roots = threads.map(batches, |batch| batch.map(root).collect::<Vec<_>>()).concat();
    let squares =
        threads.map(places.chunks(BATCH), |batch| consistent_weights(&places, &roots, batch));
    for (pole, square) in poles.iter_mut().zip(squares.concat()) {
        pole.z = square.sqrt().copysign(pole.z);
    }
    roots
}

/// The zᵢ² of a `batch` of poles for which the computed roots are exact. Gu and Eisenstat showed
/// that with them the eigenvectors are orthogonal, however close the roots.
fn consistent_weights(poles: &[f64], roots: &[Root], batch: &[f64]) -> Vec<f64> {
    let mut squares = vec![1.0; batch.len()];
    vectorised!(|_| {
        for (root, &other) in roots.iter().zip(poles) {
            for (square, &pole) in squares.iter_mut().zip(batch) {
                *square *= root.distance_to(pole) / if pole == other { -1.0 } else { pole - other };
            }
        }
    });
    squares
}

/// Writes the unit eigenvector of diag(`poles`) + zzᵀ for one of its roots.
fn eigenvector(poles: &[f64], z: &[f64], root: Root, vector: &mut [f64]) {
    vectorised!(|simd| {
        for ((entry, &pole), z) in vector.iter_mut().zip(poles).zip(z) {
            *entry = z / root.distance_to(pole);
        }
        let scale = dot(simd, vector, vector).sqrt().recip();
        vector.iter_mut().for_each(|entry| *entry *= scale);
    });
}
