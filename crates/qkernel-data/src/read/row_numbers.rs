//! Telling row numbers by their values alone, in a file of any format.

use std::collections::HashSet;

use ndarray::ArrayRef2;

use super::Columns;
use super::fault::{Fault, Outcome, quoted};

/// In fewer rows than this, a feature may well have the values of an identifier by chance.
pub(super) const MANY_ROWS: usize = 20;

/// The place and the column of each feature that may be doubted, in a table of so many `rows`.
pub(super) fn open_to_doubt(
    columns: &Columns,
    rows: usize,
) -> impl Iterator<Item = (usize, usize)> {
    let is_telling = rows >= MANY_ROWS && columns.features.len() > 1;
    let features = columns.features.iter().copied().enumerate();
    features.filter(move |(_, column)| is_telling && !columns.kept.contains(column))
}

/// They may be shuffled, and up to half of them may have gone to another file.
pub(super) fn may_be(mut values: impl Iterator<Item = f64>, rows: usize) -> bool {
    let (mut seen, mut least, mut most) = (HashSet::new(), f64::MAX, 0.0);
    values.all(|value| {
        (least, most) = (value.min(least), value.max(most));
        let is_near = least >= 0.0 && most - least < 2.0 * rows as f64;
        is_near && value.fract() == 0.0 && seen.insert(value as u64)
    })
}

pub(super) fn doubt(name: &str) -> String {
    format!(
        "the column {} may number the rows, and so leak their labels; leave it out with \
        `Reader::ignore`, or use it as a feature with `Reader::keep`",
        quoted(name)
    )
}

/// Refuses the features `x` if one of them may number the rows.
pub(super) fn refuse_among(x: &ArrayRef2<f64>, columns: &Columns) -> Outcome<()> {
    let mut doubted = open_to_doubt(columns, x.nrows());
    match doubted.find(|&(place, _)| may_be(x.column(place).iter().copied(), x.nrows())) {
        Some((_, column)) => Err(Fault::new(doubt(&columns.names[column]))),
        None => Ok(()),
    }
}
