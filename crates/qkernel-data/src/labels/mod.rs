//! One label for each row: numbers or words.

mod conversions;

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use ndarray::Array1;
use qkernel_runtime::check;
use serde::{Deserialize, Serialize};

use crate::error::{DataError, Result, listing};

/// The label of one row.
///
/// ```
/// use qkernel_data::Label;
///
/// assert_eq!(Label::from(1), Label::from(1.0));
/// assert_eq!(Label::from("shirt").to_string(), "shirt");
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    /// A class that is a number, or a regression target.
    Number(f64),
    /// A class that is a word.
    Word(String),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Adding zero turns −0 into 0.
            Self::Number(number) => (number + 0.0).fmt(f),
            Self::Word(word) => word.fmt(f),
        }
    }
}

/// One label for each row. Arrays, slices and vectors of numbers, strings or `bool`s convert to it.
///
/// ```
/// use qkernel_data::Labels;
///
/// let labels = Labels::from(["dress", "coat", "dress"]);
/// let classes = labels.classes()?;
/// assert_eq!(classes.labels, Labels::from(["coat", "dress"]));
/// assert_eq!(classes.of_row, [1, 0, 1]);
/// assert_eq!(classes.labels.select(&classes.of_row)?, labels);
/// assert_eq!(labels.signs()?.to_vec(), [1.0, -1.0, 1.0]);
/// # Ok::<(), qkernel_data::DataError>(())
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Labels {
    /// Classes that are numbers, or regression targets.
    Numbers(Vec<f64>),
    /// Classes that are words, which rows may share.
    Words(Vec<Arc<str>>),
}

/// The distinct values of some [`Labels`], and which of them each row has.
#[derive(Clone, Debug, PartialEq)]
pub struct Classes {
    /// Each class once: numbers ascending, words in the order of their code points.
    pub labels: Labels,
    /// For each row, the index of its class in `labels`.
    pub of_row: Vec<usize>,
}

impl Labels {
    /// How many labels there are.
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Words(words) => words.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The label of `row`, if there is such a row.
    pub fn get(&self, row: usize) -> Option<Label> {
        match self {
            Self::Numbers(numbers) => numbers.get(row).map(Label::from),
            Self::Words(words) => words.get(row).map(Label::from),
        }
    }

    /// Every label, in order.
    pub fn iter(&self) -> impl Iterator<Item = Label> + '_ {
        (0..self.len()).filter_map(|row| self.get(row))
    }

    /// The labels of `rows`, in that order. Fails if one is out of bounds.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        rows.iter().try_for_each(|&row| self.ensure_has(row))?;
        Ok(self.pick(rows))
    }

    pub(crate) fn ensure_has(&self, row: usize) -> Result<()> {
        let rows = self.len();
        Ok(check::require(row < rows, "a row index", row, format_args!("below {rows}"))?)
    }

    pub(crate) fn pick(&self, rows: &[usize]) -> Self {
        match self {
            Self::Numbers(numbers) => Self::Numbers(rows.iter().map(|&i| numbers[i]).collect()),
            Self::Words(words) => Self::Words(rows.iter().map(|&i| words[i].clone()).collect()),
        }
    }

    /// The sorted classes, and the class of each row. Fails if a label is NaN or infinite.
    pub fn classes(&self) -> Result<Classes> {
        Ok(match self {
            Self::Numbers(numbers) => {
                ensure_finite_labels(numbers)?;
                let (classes, of_row) = distinct(numbers.iter().map(|n| n + 0.0), f64::total_cmp);
                Classes { labels: Self::Numbers(classes), of_row }
            }
            Self::Words(words) => {
                let (classes, of_row) = distinct(words.iter(), Ord::cmp);
                Classes { labels: Self::Words(classes.into_iter().cloned().collect()), of_row }
            }
        })
    }

    /// For each row, where its label stands in `classes`, if it does.
    ///
    /// The number 1 matches the word `"1"`, since a file with one word among its labels is all words.
    pub fn positions_in(&self, classes: &Labels) -> Vec<Option<usize>> {
        let positions: HashMap<_, _> = classes.iter().map(|c| c.to_string()).zip(0..).collect();
        self.iter().map(|label| positions.get(&label.to_string()).copied()).collect()
    }

    /// The labels as regression targets. Fails if they are words, NaN or infinite.
    pub fn numbers(&self) -> Result<Array1<f64>> {
        match self {
            Self::Numbers(numbers) => {
                ensure_finite_labels(numbers).map(|()| numbers.clone().into())
            }
            Self::Words(words) => {
                let example = words.iter().find(|word| word.parse::<f64>().is_err());
                let example =
                    example.or(words.first()).map(|word| word.to_string()).unwrap_or_default();
                Err(DataError::NotNumbers { example })
            }
        }
    }

    /// −1 for the first of two sorted classes and +1 for the second. Fails unless there are two.
    pub fn signs(&self) -> Result<Array1<f64>> {
        let classes = self.classes()?;
        match classes.labels.len() {
            2 => Ok(classes.of_row.iter().map(|&class| [-1.0, 1.0][class]).collect()),
            classes => Err(DataError::NotTwoClasses { classes }),
        }
    }
}

impl Classes {
    /// The rows of each class, ascending.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.labels.len()];
        for (row, &class) in self.of_row.iter().enumerate() {
            members[class].push(row);
        }
        members
    }
}

fn ensure_finite_labels(numbers: &[f64]) -> Result<()> {
    let found = numbers.iter().enumerate().find(|(_, value)| !value.is_finite());
    found.map_or(Ok(()), |(row, &value)| Err(DataError::LabelNotFinite { row, value }))
}

/// The sorted distinct `values`, and the position of each value among them.
fn distinct<T>(
    values: impl Iterator<Item = T> + Clone,
    order: impl Fn(&T, &T) -> Ordering,
) -> (Vec<T>, Vec<usize>) {
    let mut sorted: Vec<T> = values.clone().collect();
    sorted.sort_unstable_by(&order);
    sorted.dedup_by(|a, b| order(a, b).is_eq());
    let positions = values.map(|v| sorted.partition_point(|c| order(c, &v).is_lt())).collect();
    (sorted, positions)
}

impl fmt::Display for Labels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]", listing(self.iter()))
    }
}

impl fmt::Debug for Labels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if matches!(self, Self::Numbers(_)) { "numbers" } else { "words" };
        write!(f, "Labels({} {kind}: {self})", self.len())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn classes_are_sorted_and_give_the_callers_labels_back() {
        let labels = Labels::from(&array![9, 2, 10, 2]);
        let classes = labels.classes().unwrap();
        assert_eq!(classes.labels, [2.0, 9.0, 10.0].into());
        assert_eq!(classes.members(), [vec![1, 3], vec![0], vec![2]]);
        assert_eq!(classes.labels.select(&classes.of_row).unwrap(), labels);
        assert!(labels.select(&[4]).unwrap_err().to_string().contains("must be below 4"));
    }

    #[test]
    fn equal_values_are_one_class_and_unequal_ones_are_not() {
        let count = |labels: Labels| labels.classes().unwrap().labels.len();
        assert_eq!(count([0.0, -0.0].into()), 1);
        assert_eq!(count([u64::MAX, u64::MAX - 1].into()), 2);
        assert_eq!(Labels::from([1.0, 3.0]).positions_in(&["x", "1"].into()), [Some(1), None]);
    }

    #[test]
    fn unfit_labels_are_named() {
        let message = |result: Result<Array1<f64>>| result.unwrap_err().to_string();
        assert!(message(Labels::from([0.0, f64::NAN]).signs()).contains("row 1 is NaN"));
        assert!(message(Labels::from([f64::INFINITY]).numbers()).contains("row 0 is inf"));
        assert!(message(Labels::from(["1", "cat"]).numbers()).contains("\"cat\""));
        assert!(message(Labels::from([2, 5, 9]).signs()).contains("there are 3"));
    }
}
