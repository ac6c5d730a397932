//! The eigenvectors of a symmetric tridiagonal matrix, by divide and conquer.
//!
//! Cut in two, the matrix is its halves plus a term of rank one. In the basis of the halves'
//! eigenvectors that is diag(d) + zzᵀ, whose eigenvalues [`secular`] finds.

use faer::{Mat, Par};
use qkernel_runtime::{Threads, vectorised};

use super::dense::product;
use super::secular::{self, Root};
use super::simd::inner_product;
use super::tridiagonal;
use crate::error::Result;

/// Up to this size the QR algorithm is faster.
const LEAF: usize = 16;

/// Threads take this many roots or eigenvectors at a time.
const BATCH: usize = 128;

/// Replaces the diagonal by the eigenvalues, in no order, and writes their eigenvectors into the
/// `columns`, which hold zeros.
pub fn solve(
    diagonal: &mut [f64],
    subdiagonal: &[f64],
    columns: &mut [&mut [f64]],
    threads: Threads,
) -> Result<()> {
    conquer(diagonal, subdiagonal, columns, tridiagonal::negligible(diagonal, subdiagonal), threads)
}

fn conquer(
    values: &mut [f64],
    subdiagonal: &[f64],
    columns: &mut [&mut [f64]],
    negligible: f64,
    threads: Threads,
) -> Result<()> {
    let size = values.len();
    if size <= LEAF {
        let mut vectors: Vec<[f64; LEAF]> =
            (0..size).map(|i| std::array::from_fn(|j| f64::from(i == j))).collect();
        values.copy_from_slice(&tridiagonal::eigenvalues(
            values,
            subdiagonal,
            negligible,
            &mut vectors,
        )?);
        columns
            .iter_mut()
            .zip(vectors)
            .for_each(|(column, vector)| column.copy_from_slice(&vector[..size]));
        return Ok(());
    }
    let (half, threads) = (size / 2, if size > BATCH { threads } else { Threads::ONE });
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
    threads.try_map(halves, |(values, subdiagonal, mut columns)| {
        conquer(values, subdiagonal, &mut columns, negligible, threads)
    })?;
    let poles = deflate(values, columns, link, negligible);
    merge(poles, values, columns, threads);
    Ok(())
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
fn merge(mut poles: Vec<Pole>, values: &mut [f64], columns: &mut [&mut [f64]], threads: Threads) {
    let (size, count) = (values.len(), poles.len());
    let (places, weights): (Vec<f64>, Vec<f64>) =
        poles.iter().map(|pole| (pole.value, pole.z * pole.z)).collect();
    let batches = || (0..count).step_by(BATCH).map(|first| first..count.min(first + BATCH));
    let roots = threads
        .map(batches(), |batch| {
            batch.map(|index| secular::root(&places, &weights, index)).collect::<Vec<_>>()
        })
        .concat();
    let lengths =
        threads.map(batches(), |batch| consistent_weights(&places, &roots, batch)).concat();
    poles
        .iter_mut()
        .zip(lengths)
        .for_each(|(pole, square)| pole.z = square.sqrt().copysign(pole.z));

    // Grouped by the halves that they touch, the old vectors form two dense blocks.
    poles.sort_by_key(|pole| (pole.halves[1], !pole.halves[0]));
    let (places, z): (Vec<f64>, Vec<f64>) = poles.iter().map(|pole| (pole.value, pole.z)).collect();
    let parts = [
        (0..size / 2, 0..poles.partition_point(|pole| pole.halves[0])),
        (size / 2..size, poles.partition_point(|pole| !pole.halves[1])..count),
    ];
    let blocks = threads.map(parts.clone(), |(rows, group)| {
        let mut block = Mat::zeros(rows.len(), group.len());
        for (index, pole) in poles[group].iter().enumerate() {
            block.col_as_slice_mut(index).copy_from_slice(&columns[pole.column][rows.clone()]);
        }
        block
    });

    let mut taken = vec![false; size];
    poles.iter().for_each(|pole| taken[pole.column] = true);
    let mut slots: Vec<_> = values
        .iter_mut()
        .zip(columns)
        .zip(taken)
        .filter_map(|(slot, taken)| taken.then_some(slot))
        .collect();
    threads.for_each(slots.chunks_mut(BATCH).zip(roots.chunks(BATCH)), |(slots, roots)| {
        let mut mixing = Mat::zeros(count, roots.len());
        for (index, &root) in roots.iter().enumerate() {
            eigenvector(&places, &z, root, mixing.col_as_slice_mut(index));
            *slots[index].0 = root.value();
        }
        for (block, (rows, group)) in blocks.iter().zip(&parts) {
            let mixed = product(block.as_ref(), mixing.get(group.clone(), ..), Par::Seq);
            for (index, (_, column)) in slots.iter_mut().enumerate() {
                column[rows.clone()].copy_from_slice(mixed.col_as_slice(index));
            }
        }
    });
}

/// The zᵢ² for which the computed roots are exact. Gu and Eisenstat showed that with them the
/// eigenvectors are orthogonal, however close the roots.
fn consistent_weights(poles: &[f64], roots: &[Root], batch: std::ops::Range<usize>) -> Vec<f64> {
    let mut squares = vec![1.0; batch.len()];
    vectorised(
        #[inline(always)]
        || {
            for (root, &other) in roots.iter().zip(poles) {
                for (square, &pole) in squares.iter_mut().zip(&poles[batch.clone()]) {
                    *square *=
                        root.distance_to(pole) / if pole == other { -1.0 } else { pole - other };
                }
            }
        },
    );
    squares
}

/// Writes the unit eigenvector of diag(`poles`) + zzᵀ for one of its roots.
fn eigenvector(poles: &[f64], z: &[f64], root: Root, vector: &mut [f64]) {
    vectorised(
        #[inline(always)]
        || {
            for ((entry, &pole), z) in vector.iter_mut().zip(poles).zip(z) {
                *entry = z / root.distance_to(pole);
            }
            let scale = inner_product(vector, vector).sqrt().recip();
            vector.iter_mut().for_each(|entry| *entry *= scale);
        },
    );
}
