//! Rows of a sample, with the equal ones merged.
//!
//! The cavity method takes each row's influence on another to be weak. That of a row on its own
//! copy is not, so copies are counted exactly instead.

use ndarray::{Array2, ArrayRef2, Axis, CowArray, Ix2};
use qkernel_linalg::submatrix;
use qkernel_spectra::Sample;

use super::copies::Copies;

/// Rows of the matrix are equal if they differ by at most this share of their diagonal entry.
const EQUAL_WITHIN: f64 = 1e-13;

pub(super) struct Rows<'a> {
    /// The lower triangle of the distinct rows' Gram matrix, stored by columns.
    pub gram: CowArray<'a, f64, Ix2>,
    /// Each one's mean label.
    pub labels: Array2<f64>,
    pub copies: Vec<Copies>,
    /// The rows of the sample that each one stands for.
    pub groups: Vec<Vec<usize>>,
}

impl<'a> Rows<'a> {
    /// Some `members` of `sample`, in any order.
    pub fn of(sample: &'a Sample, members: &[usize]) -> Self {
        let lower = &*sample.gram.lower;
        let mut members = members.to_vec();
        members.sort_unstable();
        let groups = equal_rows(lower, &members);
        let mut labels = Array2::zeros((groups.len(), sample.labels.ncols()));
        let copies = groups.iter().zip(labels.rows_mut()).map(|(group, mut mean)| {
            let own = sample.labels.select(Axis(0), group);
            mean.assign(&(own.sum_axis(Axis(0)) / group.len() as f64));
            let label_variance = (own - &mean).pow2().sum() / group.len() as f64;
            Copies { count: group.len(), label_variance }
        });
        let copies = copies.collect();
        let gram = if groups.len() == lower.nrows() {
            lower.view().into()
        } else {
            let firsts: Vec<usize> = groups.iter().map(|group| group[0]).collect();
            submatrix(&lower.t(), &firsts, &firsts).reversed_axes().into()
        };
        Self { gram, labels, copies, groups }
    }
}

/// The groups of equal rows among the rising `members`, in the order of their first rows.
fn equal_rows(lower: &ArrayRef2<f64>, members: &[usize]) -> Vec<Vec<usize>> {
    let entry = |i: usize, j: usize| lower[[i.max(j), i.min(j)]];
    let mut grouped = vec![false; members.len()];
    let mut groups = Vec::new();
    for (place, &first) in members.iter().enumerate() {
        if grouped[place] {
            continue;
        }
        let column = lower.column(first);
        let close = |a: f64, b: f64| (a - b).abs() <= EQUAL_WITHIN * column[first];
        let mut group = vec![first];
        for (&row, grouped) in members.iter().zip(&mut grouped).skip(place + 1) {
            if !*grouped
                && close(column[row], column[first])
                && members.iter().all(|&other| close(entry(first, other), entry(row, other)))
            {
                *grouped = true;
                group.push(row);
            }
        }
        groups.push(group);
    }
    groups
}
