//! Reading a test file as its training table was read.

use std::path::Path;

use super::{Columns, Fault, Reader};
use crate::Table;
use crate::error::Result;

/// How a table was read.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    reader: Reader,
    /// The names of its features before they were one-hot encoded, if any was.
    features: Option<Vec<String>>,
    /// The width of a file that had no header.
    unnamed_width: Option<usize>,
}

impl Origin {
    pub(super) fn new(reader: &Reader, columns: &Columns) -> Self {
        let categories = columns.categories.clone();
        Self {
            features: (!categories.is_empty()).then(|| columns.feature_names().cloned().collect()),
            reader: Reader { one_hot: false, categories, ..reader.clone() },
            unnamed_width: (!columns.named).then_some(columns.names.len()),
        }
    }
}

impl Table {
    /// Reads another file, such as the test rows, with this table's settings, columns and
    /// categories.
    ///
    /// Columns are matched by name, so their order does not matter and others are left out. A
    /// missing one is an error, as is a category that this table lacks, or another width in files
    /// without a header. A LIBSVM file has zeros in the features that it does not name.
    pub fn read_like(&self, path: impl AsRef<Path>) -> Result<Table> {
        let Origin { reader, features, unnamed_width } = &self.origin;
        let reader = reader.clone().columns(features.as_ref().unwrap_or(&self.columns));
        let table = reader.read_table(&path, &self.label)?;
        let widths = unnamed_width.zip(table.origin.unnamed_width);
        let Some((expected, found)) = widths.filter(|(a, b)| a != b) else { return Ok(table) };
        let problem =
            format!("it has no header and {found} columns, but the other table has {expected}");
        Err(Fault::new(problem).in_file(path.as_ref()))
    }
}
