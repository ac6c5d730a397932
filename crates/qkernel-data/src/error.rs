//! What can go wrong with data.

use std::io;
use std::path::PathBuf;

use qkernel_runtime::{InputError, OutOfMemory, debug_as_display};

use crate::Label;

pub(crate) type Result<T> = std::result::Result<T, DataError>;

/// Why data could not be read, written, split or prepared.
///
/// Rows and columns of arrays are counted from 0. Lines and columns of files are counted from 1.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// The system could not read or write a file.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file is broken, is ambiguous, or does not hold what was asked for.
    #[error("{}{}: {problem}", path.display(), place(*line, *column))]
    File {
        /// The file.
        path: PathBuf,
        /// The line of a text file.
        line: Option<usize>,
        /// The column of a text file.
        column: Option<usize>,
        /// What is wrong, and what to do.
        problem: String,
    },
    /// A setting or a size breaks a rule, or a value is NaN or infinite.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// Finite values were too large to compute with.
    #[error("the values in column {column} are too large: preprocessing them overflows")]
    Overflow {
        /// The column.
        column: usize,
    },
    /// Missing values cannot be filled from a column that has no others.
    #[error(
        "column {column} has no value in any training row, so it cannot be filled; leave it out"
    )]
    EmptyColumn {
        /// The column.
        column: usize,
    },
    /// A label is NaN or infinite.
    #[error("the label of row {row} is {value}, but every label must be finite")]
    LabelNotFinite {
        /// Its row.
        row: usize,
        /// The label.
        value: f64,
    },
    /// Words were found where numbers are needed.
    #[error("the labels are words, such as {example:?}, but numbers are needed")]
    NotNumbers {
        /// One of the words.
        example: String,
    },
    /// Signs were asked of labels that do not have two classes.
    #[error("labels of -1 and +1 need exactly 2 classes, but there are {classes}")]
    NotTwoClasses {
        /// How many classes there are.
        classes: usize,
    },
    /// There is not one label for each row.
    #[error("there are {rows} rows but {labels} labels; each row needs one label")]
    LabelCount {
        /// How many rows there are.
        rows: usize,
        /// How many labels there are.
        labels: usize,
    },
    /// A class was asked for that no row has.
    #[error("no row has the class {class}; the classes are {known}")]
    UnknownClass {
        /// The class.
        class: Label,
        /// The first few classes that there are.
        known: String,
    },
    /// A class is too small to be in every part of a split.
    #[error("class {class} has {rows} row(s), but needs one in each of the {parts} folds or parts")]
    SmallClass {
        /// The class.
        class: Label,
        /// How many rows it has.
        rows: usize,
        /// How many parts there are.
        parts: usize,
    },
    /// Rows are not as wide as those that a preprocessor was fitted to.
    #[error("the rows have {found} columns, but the preprocessing was fitted to {expected}")]
    Width {
        /// The width of the rows that it was fitted to.
        expected: usize,
        /// The width of these rows.
        found: usize,
    },
    /// A fitted preprocessor contradicts itself, as it may if it comes from a damaged file.
    #[error("the fitted preprocessing is damaged: {0}")]
    Damaged(&'static str),
    /// The eigensolver gave up.
    #[error("the eigenvalues of the covariance matrix did not converge")]
    NotConverged,
    /// The work would not fit in memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

debug_as_display!(DataError);

fn place(line: Option<usize>, column: Option<usize>) -> String {
    let named = [("line", line), ("column", column)];
    named.iter().filter_map(|(name, at)| at.map(|at| format!(", {name} {at}"))).collect()
}

/// The first few of `items`, for a message.
pub(crate) fn listing(items: impl IntoIterator<Item: ToString>) -> String {
    const SHOWN: usize = 12;
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    shown.extend(items.next().map(|_| "…".to_owned()));
    shown.join(", ")
}
