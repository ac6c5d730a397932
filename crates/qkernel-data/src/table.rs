//! A data set with the names of its columns.

use std::fmt;
use std::ops::Deref;

use crate::Dataset;
use crate::error::listing;
use crate::read::Origin;

/// A [`Dataset`] with the names of its columns, as [`read_table`](crate::read_table) gives it.
///
/// It derefs to the data set, so `table.x`, `table.y` and `table.split(…)` work.
#[derive(Clone)]
pub struct Table {
    /// The rows and their labels.
    pub data: Dataset,
    /// The name of each column of `x`.
    pub columns: Vec<String>,
    /// The name of the label column.
    pub label: String,
    /// The file's other columns, which are not in `x`: its row numbers and identifiers, and those
    /// that the [`Reader`](crate::Reader) was to leave out.
    pub left_out: Vec<String>,
    /// Which of the file's rows, counted from 0, were dropped for a [missing](crate::Missing) value.
    pub dropped_rows: Vec<usize>,
    pub(crate) origin: Origin,
}

impl Table {
    /// Names the feature columns and the label of `data`, so that it can be [written](crate::write_table).
    pub fn new(data: Dataset, columns: impl IntoIterator<Item: ToString>, label: &str) -> Self {
        let columns = columns.into_iter().map(|name| name.to_string()).collect();
        let (left_out, dropped_rows, origin) = Default::default();
        Self { data, columns, label: label.to_owned(), left_out, dropped_rows, origin }
    }

    /// Its size and labels, and what was left out of it, in words.
    #[doc(hidden)]
    pub fn summary(&self) -> String {
        let mut summary = self.data.to_string();
        if !self.left_out.is_empty() {
            summary += &format!("; left out: {}", listing(&self.left_out));
        }
        if !self.dropped_rows.is_empty() {
            summary += &format!("; {} incomplete row(s) dropped", self.dropped_rows.len());
        }
        summary
    }
}

impl Deref for Table {
    type Target = Dataset;

    fn deref(&self) -> &Dataset {
        &self.data
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} from {}: {}", self.label, listing(&self.columns), self.summary())
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table({self})")
    }
}
