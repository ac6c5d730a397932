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
    pub(crate) origin: Origin,
}

impl Table {
    /// Names the feature columns and the label of `data`, so that it can be [written](crate::write_table).
    pub fn new(data: Dataset, columns: impl IntoIterator<Item: ToString>, label: &str) -> Self {
        let columns = columns.into_iter().map(|name| name.to_string()).collect();
        Self { data, columns, label: label.to_owned(), origin: Origin::default() }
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
        write!(f, "{} from {}: {}", self.label, listing(&self.columns), self.data)
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table({self})")
    }
}
