//! Rows with their labels.

use std::fmt;

use ndarray::{Array1, Array2, Axis};
use qkernel_runtime::ensure_fits;

use crate::error::{DataError, Result};
use crate::{Classes, Labels, Split};

/// Rows of features, and a label for each.
///
/// A table's labels are [`Labels`], which may be words. The tasks in [`datasets`](crate::datasets)
/// have an `Array1<f64>` of −1 and +1, which serves both as classes and as a regression target;
/// [`signed`](Self::signed) gives any two-class data that form.
///
/// ```
/// use ndarray::array;
/// use qkernel_data::Dataset;
///
/// let data = Dataset::new(array![[0.1], [0.2], [0.3], [0.4], [0.5]], [2, 5, 9, 2, 9])?;
/// let (train, test) = data.with_classes([2, 9])?.signed()?.split(0.5, 0)?;
/// assert_eq!((train.y.sum(), test.y.sum()), (0.0, 0.0));
/// # Ok::<(), qkernel_data::DataError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Dataset<Y = Labels> {
    /// One row for each sample, one column for each feature.
    pub x: Array2<f64>,
    /// One label for each row.
    pub y: Y,
}

/// What a [`Dataset`] can have as labels.
pub trait Column: Clone + Into<Labels> {
    fn pick(&self, rows: &[usize]) -> Self;
}

impl Column for Labels {
    fn pick(&self, rows: &[usize]) -> Self {
        Labels::pick(self, rows)
    }
}

impl Column for Array1<f64> {
    fn pick(&self, rows: &[usize]) -> Self {
        self.select(Axis(0), rows)
    }
}

impl Dataset {
    /// Pairs rows with labels. Fails unless there are as many of each.
    pub fn new(x: Array2<f64>, y: impl Into<Labels>) -> Result<Self> {
        let data = Self { x, y: y.into() };
        data.labels()?;
        Ok(data)
    }
}

impl<Y: Column> Dataset<Y> {
    /// The given rows, in that order. Fails if one is out of bounds.
    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Result<Self> {
        let labels = self.labels()?;
        let checked = rows.into_iter().map(|row| labels.ensure_has(row).map(|()| row));
        let rows = checked.collect::<Result<Vec<_>>>()?;
        let bytes = 8.0 * rows.len() as f64 * self.x.ncols() as f64;
        ensure_fits(bytes, format_args!("selecting {} × {} values", rows.len(), self.x.ncols()))?;
        Ok(Self { x: self.x.select(Axis(0), &rows), y: self.y.pick(&rows) })
    }

    /// The rows of the given classes, in their present order. Fails if a class has no rows.
    pub fn with_classes(&self, classes: impl Into<Labels>) -> Result<Self> {
        let (wanted, labels) = (classes.into(), self.labels()?);
        let known = labels.classes()?.labels;
        let mut places = wanted.iter().zip(wanted.positions_in(&known));
        if let Some((class, _)) = places.find(|(_, place)| place.is_none()) {
            return Err(DataError::UnknownClass { class, known: known.to_string() });
        }
        let positions = labels.positions_in(&wanted);
        self.select((0..labels.len()).filter(|&row| positions[row].is_some()))
    }

    /// Training rows and test rows, divided by [`Split::stratified`].
    ///
    /// Numbers that are measurements and not classes are divided by [`Split::random`]. They are
    /// taken for such if one stands alone, and they are fractions or have more than 20 values.
    pub fn split(&self, test_share: f64, seed: u64) -> Result<(Self, Self)> {
        let labels = self.labels()?;
        let split = match Split::stratified(&labels, test_share, seed) {
            Err(DataError::SmallClass { .. }) if are_measurements(&labels.classes()?.labels) => {
                Split::random(labels.len(), test_share, seed)
            }
            stratified => stratified,
        }?;
        Ok((self.select(split.train)?, self.select(split.test)?))
    }

    /// The same rows with [`Labels::signs`] as labels. Fails unless there are two classes.
    pub fn signed(&self) -> Result<Dataset<Array1<f64>>> {
        Ok(Dataset { y: self.labels()?.signs()?, x: self.x.clone() })
    }

    /// The fields are public, so their lengths are compared at every use.
    pub(crate) fn labels(&self) -> Result<Labels> {
        let labels: Labels = self.y.clone().into();
        if labels.len() != self.x.nrows() {
            return Err(DataError::LabelCount { rows: self.x.nrows(), labels: labels.len() });
        }
        Ok(labels)
    }
}

fn are_measurements(distinct: &Labels) -> bool {
    const MOST_CLASSES: usize = 20;
    let Labels::Numbers(values) = distinct else { return false };
    values.len() > MOST_CLASSES || values.iter().any(|value| value.fract() != 0.0)
}

impl<Y: Column> fmt::Display for Dataset<Y> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows of {} features", self.x.nrows(), self.x.ncols())?;
        match self.y.clone().into().classes() {
            Ok(Classes { labels, .. }) => write!(f, ", {} distinct labels {labels}", labels.len()),
            Err(_) => Ok(()),
        }
    }
}

impl<Y: Column> fmt::Debug for Dataset<Y> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dataset({self})")
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn rows_keep_their_labels() {
        let data = Dataset::new(array![[0.0], [1.0], [2.0], [3.0]], ["b", "c", "a", "b"]).unwrap();
        let chosen = data.with_classes(["b", "a"]).unwrap().signed().unwrap();
        assert_eq!(chosen, Dataset { x: array![[0.0], [2.0], [3.0]], y: array![1.0, -1.0, 1.0] });
    }

    #[test]
    fn measurements_are_split_at_random_but_a_lone_class_is_named() {
        let split = |y: Labels| Dataset::new(Array2::zeros((y.len(), 1)), y)?.split(0.25, 0);
        assert_eq!(split([0.5, 1.5, 2.0, 2.0].into()).unwrap().1.y.len(), 1);
        assert_eq!(split((100..140).collect()).unwrap().1.y.len(), 10);
        assert!(split([2, 2, 5, 5, 9].into()).unwrap_err().to_string().contains("class 9 has 1"));
    }

    #[test]
    fn bad_requests_are_named() {
        let message = |result: Result<Dataset>| result.unwrap_err().to_string();
        let data = Dataset::new(array![[0.0], [1.0]], [2, 5]).unwrap();
        assert!(message(data.with_classes([9])).contains("class 9; the classes are [2, 5]"));
        assert!(message(data.select(0..usize::MAX)).contains("is 2, but must be below 2"));
        assert!(
            message(Dataset { y: [1].into(), ..data }.select([0])).contains("2 rows but 1 labels")
        );
    }
}
