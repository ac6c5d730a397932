//! What can go wrong with learning.

use std::error::Error;
use std::io;
use std::path::PathBuf;

use ndarray::ArrayRef2;
use qkernel_data::{DataError, Label};
use qkernel_linalg::LinalgError;
use qkernel_runtime::{InputError, OutOfMemory, Stopped, check};
use qkernel_sim::SimError;
use qkernel_spectra::SpectraError;
use qkernel_theory::TheoryError;

pub(crate) type Result<T, E = LearnError> = std::result::Result<T, E>;

/// Why a model could not be fitted, used, saved or loaded. Rows and columns are counted from 0.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum LearnError {
    /// A setting, a size or a value breaks a rule.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// A classifier was given one class.
    #[error("every row has the class {class}, but at least two classes are needed")]
    OneClass { class: Label },
    /// A classifier was given a regression's targets.
    #[error(
        "the labels are {values} different numbers in {rows} rows, so they look like targets \
         for ridge regression: fit `Ridge` to them or, if they are classes, give them as words"
    )]
    Continuous { values: usize, rows: usize },
    /// Rows are not as wide as the training rows.
    #[error("the rows have {found} columns, but the training rows have {expected}")]
    Width { expected: usize, found: usize },
    /// A matrix of kernel values has the wrong shape.
    #[error(
        "the block is {}×{}, but must be {}×{}, test by train",
        found.0, found.1, expected.0, expected.1
    )]
    BlockShape { expected: (usize, usize), found: (usize, usize) },
    /// A kernel gave NaN or an infinity.
    #[error("the kernel of rows {row} and {column} is {value}, but must be finite")]
    KernelNotFinite { row: usize, column: usize, value: f64 },
    /// Finite inputs were too large to compute with.
    #[error("{0} overflowed: the values or the settings are too extreme")]
    Overflow(&'static str),
    /// The system could not read or write a model file.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// A file is damaged, is too new, or does not hold the kind of model that was asked for.
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },
    /// The model holds code, which a file cannot.
    #[error("the model cannot be saved: {0}")]
    NotSavable(String),
    /// A [`Kernel`](crate::Kernel) of your own failed.
    #[error(transparent)]
    Custom(Box<dyn Error + Send + Sync>),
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
    /// Whether the work was stopped, by request or by a time limit, in whichever part.
    pub fn is_cancelled(&self) -> bool {
        root_cause(self).is::<Stopped>()
    }

    /// Whether the work would not fit in memory, in whichever part.
    pub fn is_out_of_memory(&self) -> bool {
        root_cause(self).is::<OutOfMemory>()
    }
}

/// The innermost error. `source` alone would not find it, as a transparent variant is skipped.
fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    use {LearnError as Learn, SimError as Sim, SpectraError as Spectra, TheoryError as Theory};
    match error.downcast_ref() {
        Some(
            Learn::Stopped(stopped)
            | Learn::Sim(Sim::Stopped(stopped))
            | Learn::Spectra(Spectra::Stopped(stopped))
            | Learn::Theory(Theory::Stopped(stopped) | Theory::Spectra(Spectra::Stopped(stopped))),
        ) => stopped,
        Some(
            Learn::OutOfMemory(shortfall)
            | Learn::Data(DataError::OutOfMemory(shortfall))
            | Learn::Sim(Sim::OutOfMemory { shortfall, .. })
            | Learn::Spectra(Spectra::OutOfMemory(shortfall))
            | Learn::Theory(Theory::OutOfMemory(shortfall))
            | Learn::Theory(Theory::Spectra(Spectra::OutOfMemory(shortfall))),
        ) => shortfall,
        Some(Learn::Custom(inner)) => root_cause(&**inner),
        _ => error.source().map_or(error, root_cause),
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

impl From<LinalgError> for LearnError {
    fn from(error: LinalgError) -> Self {
        SpectraError::from(error).into()
    }
}

/// A `result` of finite input, unless computing it overflowed.
pub(crate) fn finite(what: &'static str, result: f64) -> Result<f64> {
    if result.is_finite() { Ok(result) } else { Err(LearnError::Overflow(what)) }
}

/// As [`finite`], for every entry of a matrix.
pub(crate) fn ensure_no_overflow(what: &'static str, result: &ArrayRef2<f64>) -> Result<()> {
    check::first_not_finite(result).map_or(Ok(()), |_| Err(LearnError::Overflow(what)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each way in which `LearnError` can hold the same cause, boxed by a user's kernel or not.
    fn nestings<C>(cause: C) -> Vec<LearnError>
    where
        C: Clone + Error + Send + Sync + 'static,
        C: Into<LearnError> + Into<SimError> + Into<SpectraError> + Into<TheoryError>,
    {
        let direct = || {
            [
                cause.clone().into(),
                LearnError::Sim(cause.clone().into()),
                LearnError::Spectra(cause.clone().into()),
                LearnError::Theory(cause.clone().into()),
                LearnError::Theory(TheoryError::Spectra(cause.clone().into())),
                LearnError::Custom(Box::new(cause.clone())),
            ]
        };
        let boxed = direct().map(|error| LearnError::Custom(Box::new(error)));
        direct().into_iter().chain(boxed).collect()
    }

    #[test]
    fn the_cause_is_found_at_any_depth() {
        let answers = |error: &LearnError| (error.is_cancelled(), error.is_out_of_memory());
        for stopped in [Stopped::Cancelled, Stopped::TimeLimit(Default::default())] {
            nestings(stopped).iter().for_each(|error| assert_eq!(answers(error), (true, false)));
        }
        let shortfall = qkernel_runtime::ensure_fits(1e30, "a test").unwrap_err();
        assert_eq!(answers(&DataError::from(shortfall.clone()).into()), (false, true));
        nestings(shortfall).iter().for_each(|error| assert_eq!(answers(error), (false, true)));
        for other in [LearnError::Overflow("a test"), LearnError::Custom("a test".into())] {
            assert_eq!(answers(&other), (false, false));
        }
    }
}
