//! What can go wrong with learning, and the checks that several modules share.

use std::io;
use std::path::PathBuf;

use ndarray::ArrayRef2;
use qkernel_data::{DataError, Label};
use qkernel_runtime::{OutOfMemory, Stopped, check::first_not_finite};
use qkernel_sim::SimError;
use qkernel_spectra::SpectraError;
use qkernel_theory::TheoryError;

pub(crate) type Result<T, E = LearnError> = std::result::Result<T, E>;

/// Why a model could not be fitted, used, saved or loaded. Rows and columns are counted from 0.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum LearnError {
    /// A setting or a size breaks a rule.
    #[error("{name} is {value}, but must be {rule}")]
    Invalid {
        /// What is at fault.
        name: &'static str,
        /// Its value.
        value: String,
        /// What it must be.
        rule: String,
    },
    /// A classifier was given one class.
    #[error("every row has the class {class}, but at least two classes are needed")]
    OneClass {
        /// The class.
        class: Label,
    },
    /// A classifier was given a regression's targets.
    #[error(
        "the labels are {values} different numbers in {rows} rows, so they look like targets \
         for ridge regression: fit `Ridge` to them or, if they are classes, give them as words"
    )]
    Continuous {
        /// How many different numbers there are.
        values: usize,
        /// How many labels there are.
        rows: usize,
    },
    /// Rows are not as wide as the training rows.
    #[error("the rows have {found} columns, but the training rows have {expected}")]
    Width {
        /// The width of the training rows.
        expected: usize,
        /// The width of these rows.
        found: usize,
    },
    /// A matrix of kernel values has the wrong shape.
    #[error(
        "the block is {}×{}, but must be {}×{}, test by train",
        found.0, found.1, expected.0, expected.1
    )]
    BlockShape {
        /// The numbers of test rows and of training rows.
        expected: (usize, usize),
        /// Its shape.
        found: (usize, usize),
    },
    /// A kernel gave NaN or an infinity.
    #[error("the kernel of rows {row} and {column} is {value}, but must be finite")]
    KernelNotFinite {
        /// The row of the matrix.
        row: usize,
        /// The column of the matrix.
        column: usize,
        /// The entry.
        value: f64,
    },
    /// Finite inputs were too large to compute with.
    #[error("{0} overflowed: the values or the settings are too extreme")]
    Overflow(&'static str),
    /// The system could not read or write a model file.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file is damaged, is too new, or does not hold the kind of model that was asked for.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// The model holds code, which a file cannot.
    #[error("the model cannot be saved: {0}")]
    NotSavable(String),
    /// A [`Kernel`](crate::Kernel) of your own failed.
    #[error(transparent)]
    Custom(Box<dyn std::error::Error + Send + Sync>),
    /// The rows or labels are unusable.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A quantum kernel could not be computed.
    #[error(transparent)]
    Sim(SimError),
    /// A Gram matrix is not square, symmetric or semidefinite.
    #[error(transparent)]
    Spectra(SpectraError),
    /// An error could not be predicted.
    #[error(transparent)]
    Theory(TheoryError),
    /// The work would not fit in memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The work was cancelled or ran out of time.
    #[error(transparent)]
    Stopped(#[from] Stopped),
}

qkernel_runtime::debug_as_display!(LearnError);

impl LearnError {
    pub(crate) fn invalid(name: &'static str, value: impl ToString, rule: impl ToString) -> Self {
        Self::Invalid { name, value: value.to_string(), rule: rule.to_string() }
    }

    /// Whether the work was stopped or lacked memory, so that the kernel is not to blame.
    pub(crate) fn is_interruption(&self) -> bool {
        matches!(
            self,
            Self::Stopped(_)
                | Self::OutOfMemory(_)
                | Self::Spectra(SpectraError::OutOfMemory(_))
                | Self::Theory(TheoryError::OutOfMemory(_))
        )
    }

    /// Whether the kernel is sound, but too costly to compute at this bandwidth.
    pub(crate) fn is_out_of_reach(&self) -> bool {
        matches!(self, Self::Sim(SimError::OutOfMemory { .. } | SimError::Entangled { .. }))
    }
}

/// Stopping is one variant, whichever crate noticed it.
macro_rules! from_error {
    ($($error:ident => $variant:ident),*) => {$(
        impl From<$error> for LearnError {
            fn from(error: $error) -> Self {
                match error {
                    $error::Stopped(stopped) => Self::Stopped(stopped),
                    other => Self::$variant(other),
                }
            }
        }
    )*};
}

from_error!(SimError => Sim, SpectraError => Spectra, TheoryError => Theory);

pub(crate) fn ensure_positive(name: &'static str, value: f64) -> Result<()> {
    let valid = value.is_finite() && value > 0.0;
    valid.then_some(()).ok_or_else(|| LearnError::invalid(name, value, "finite and above 0"))
}

pub(crate) fn ensure_non_negative(name: &'static str, value: f64) -> Result<()> {
    let valid = value.is_finite() && value >= 0.0;
    valid.then_some(()).ok_or_else(|| LearnError::invalid(name, value, "finite and at least 0"))
}

pub(crate) fn ensure_at_least(name: &'static str, value: usize, least: usize) -> Result<()> {
    let refuse = || LearnError::invalid(name, value, format!("at least {least}"));
    (value >= least).then_some(()).ok_or_else(refuse)
}

/// Refuses no rows at all, or a number of labels that differs from theirs.
pub(crate) fn ensure_labelled(rows: usize, labels: usize) -> Result<()> {
    if rows != labels {
        return Err(DataError::LabelCount { rows, labels }.into());
    }
    ensure_at_least("the number of rows", rows, 1)
}

pub(crate) fn ensure_finite(x: &ArrayRef2<f64>) -> Result<()> {
    Ok(qkernel_runtime::check::finite("the data", x).map_err(DataError::from)?)
}

pub(crate) fn ensure_no_overflow(what: &'static str, result: &ArrayRef2<f64>) -> Result<()> {
    first_not_finite(result).map_or(Ok(()), |_| Err(LearnError::Overflow(what)))
}
