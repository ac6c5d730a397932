//! A fitted support vector machine.

use std::fmt;

use ndarray::{Array2, ArrayRef2, Axis, aview1, s};
use qkernel_data::{Classes, Labels};
use qkernel_linalg::product;
use qkernel_runtime::ensure_fits;
use serde::{Deserialize, Serialize};

use super::machine::{Machine, Pair, pairs, vote, winner};
use crate::dual::Convergence;
use crate::error::{Result, ensure_no_overflow};
use crate::metrics::balanced_accuracy;
use crate::model::{Basis, Stored, model_methods};
use crate::targets::ensure_labelled;
use crate::training::Training;

/// A fitted [`Svm`](super::Svm). It keeps, and compares new rows with, its support vectors only.
#[derive(Clone)]
pub struct SvmModel(Parts);

#[derive(Clone, Serialize, Deserialize)]
struct Parts {
    /// The support vectors, class by class.
    basis: Basis,
    classes: Labels,
    /// How many support vectors each class has.
    counts: Vec<usize>,
    /// Each support vector's weight αy against each other class.
    weights: Array2<f64>,
    /// One for each pair of classes.
    biases: Vec<f64>,
    convergence: Convergence,
}

/// The column of the weights that class `own` has against class `other`.
fn column(own: usize, other: usize) -> usize {
    other - usize::from(other > own)
}

impl SvmModel {
    /// `machines` has one for each pair of classes.
    pub(super) fn new(training: &Training, classes: &Classes, machines: &[Machine]) -> Self {
        let (count, of_row) = (classes.labels.len(), &classes.of_row);
        let mut weights = Array2::zeros((of_row.len(), count - 1));
        for ((first, second), machine) in pairs(count).zip(machines) {
            for &(row, weight) in &machine.support {
                weights[[row, column(of_row[row], first + second - of_row[row])]] = weight;
            }
        }
        let mut members = classes.members();
        let is_support = |&row: &usize| weights.row(row).iter().any(|&weight| weight != 0.0);
        members.iter_mut().for_each(|rows| rows.retain(is_support));
        let kept = members.concat();
        let convergence = machines.iter().map(|machine| machine.convergence);
        Self(Parts {
            weights: weights.select(Axis(0), &kept),
            basis: Basis::new(training, kept),
            classes: classes.labels.clone(),
            counts: members.iter().map(Vec::len).collect(),
            biases: machines.iter().map(|machine| machine.bias).collect(),
            convergence: convergence.reduce(Convergence::and).expect("there are two classes"),
        })
    }

    /// The class of each row. Each pair of classes votes, and a tie goes to the class that sorts
    /// first.
    ///
    /// Fails if `x` is not finite or not as wide as the training rows.
    pub fn predict(&self, x: &ArrayRef2<f64>) -> Result<Labels> {
        let count = self.0.classes.len();
        let winners = self.0.basis.evaluate(x, 1, &|block| {
            let (sums, mut votes) = (self.sums(block)?, vec![0.0; count]);
            Ok(Array2::from_shape_fn((block.nrows(), 1), |(row, _)| {
                votes.fill(0.0);
                self.decide(&sums, row).for_each(|(pair, value)| vote(&mut votes, pair, value));
                winner(&aview1(&votes)) as f64
            }))
        })?;
        let winners: Vec<usize> = winners.iter().map(|&class| class as usize).collect();
        Ok(self.0.classes.select(&winners)?)
    }

    /// The decision value Σαᵢyᵢk(xᵢ, x) + b of each row for each pair of
    /// [classes](Self::classes), in the order (0, 1), (0, 2), …, (1, 2), …
    ///
    /// A positive value favours the second of the pair. Two classes give one column.
    pub fn decisions(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        self.0.basis.evaluate(x, self.0.biases.len(), &|block| {
            let sums = self.sums(block)?;
            let mut decisions = Array2::zeros((block.nrows(), self.0.biases.len()));
            for (row, mut slots) in decisions.outer_iter_mut().enumerate() {
                slots.iter_mut().zip(self.decide(&sums, row)).for_each(|(slot, d)| *slot = d.1);
            }
            Ok(decisions)
        })
    }

    /// For each class, what its support vectors add to each row's decision against each other class.
    fn sums(&self, block: &ArrayRef2<f64>) -> Result<Vec<Array2<f64>>> {
        let Parts { counts, weights, biases, .. } = &self.0;
        ensure_fits(16.0 * block.nrows() as f64 * biases.len() as f64, "the decision values")?;
        let mut end = 0;
        let sums = counts.iter().map(|count| {
            end += count;
            let own = end - count..end;
            let sums = product(&block.slice(s![.., own.clone()]), &weights.slice(s![own, ..]));
            ensure_no_overflow("a decision value", &sums).map(|()| sums)
        });
        sums.collect()
    }

    /// Each pair of classes with its decision for one `row`.
    fn decide(&self, sums: &[Array2<f64>], row: usize) -> impl Iterator<Item = (Pair, f64)> {
        pairs(sums.len()).zip(&self.0.biases).map(move |((a, b), bias)| {
            ((a, b), sums[a][[row, column(a, b)]] + sums[b][[row, column(b, a)]] + bias)
        })
    }

    /// The [balanced accuracy](balanced_accuracy) on the rows of `x` and their labels.
    pub fn score(&self, x: &ArrayRef2<f64>, y: impl Into<Labels>) -> Result<f64> {
        let y = y.into();
        ensure_labelled(x.nrows(), y.len())?;
        balanced_accuracy(y, self.predict(x)?)
    }

    /// The sorted classes.
    pub fn classes(&self) -> &Labels {
        &self.0.classes
    }

    /// Which training rows are support vectors, class by class.
    pub fn support(&self) -> &[usize] {
        &self.0.basis.kept
    }

    /// How the fit ended.
    pub fn convergence(&self) -> Convergence {
        self.0.convergence
    }
}

model_methods!(SvmModel);

impl Stored for Parts {
    const KIND: &str = "svm";

    fn is_consistent(&self) -> bool {
        let (count, kept) = (self.classes.len(), self.basis.kept.len());
        self.basis.is_consistent()
            && count >= 2
            && self.counts.len() == count
            && self.counts.iter().try_fold(0, |sum, &rows| rows.checked_add(sum)) == Some(kept)
            && self.weights.dim() == (kept, count - 1)
            && self.biases.len() == count * (count - 1) / 2
    }
}

impl fmt::Display for SvmModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Parts { basis, classes, convergence, .. } = &self.0;
        let (kernel, support) = (&basis.kernel, basis.kept.len());
        write!(f, "SVM on classes {classes}; {kernel}; {support} support vectors; {convergence}")
    }
}
