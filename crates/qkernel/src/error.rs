//! One error type for a program that uses several parts of the library.

use crate::data::DataError;
use crate::learn::LearnError;
use crate::plot::PlotError;

/// The result of a program that uses qkernel: `fn main() -> qkernel::Result<()>`.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error of the library. `?` converts to it, and `main` prints its message.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// From circuits, feature maps and Gram jobs.
    #[error(transparent)]
    Sim(#[from] crate::sim::SimError),
    /// From spectra and measures of a matrix.
    #[error(transparent)]
    Spectra(#[from] crate::spectra::SpectraError),
    /// From learning curves and scaling laws.
    #[error(transparent)]
    Theory(#[from] crate::theory::TheoryError),
    /// From files, data sets and preprocessing.
    #[error(transparent)]
    Data(#[from] DataError),
    /// From learners, tuning and saved models.
    #[error(transparent)]
    Learn(#[from] LearnError),
    /// From figures.
    #[error(transparent)]
    Plot(#[from] PlotError),
    /// From your own reading and writing.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

qkernel_runtime::debug_as_display!(Error);

impl Error {
    /// Whether the work was stopped, by request or by a time limit, in whichever part.
    ///
    /// ```
    /// use qkernel::prelude::*;
    ///
    /// let control = Control::new();
    /// control.cancel();
    /// let stopped = FeatureMap::rx(1).job(&array![[0.0]]).control(&control).run().unwrap_err();
    /// assert!(qkernel::Error::from(stopped).is_cancelled());
    /// ```
    pub fn is_cancelled(&self) -> bool {
        self.ask(LearnError::is_cancelled)
    }

    /// Whether the work would not fit in memory, in whichever part.
    pub fn is_out_of_memory(&self) -> bool {
        match self {
            Self::Data(error) | Self::Plot(PlotError::Data(error)) => {
                matches!(error, DataError::OutOfMemory(_))
            }
            Self::Io(error) => error.kind() == std::io::ErrorKind::OutOfMemory,
            _ => self.ask(LearnError::is_out_of_memory),
        }
    }

    /// The learners use all the parts that compute, so their error can see into those parts'.
    fn ask(&self, question: fn(&LearnError) -> bool) -> bool {
        match self {
            Self::Sim(error) => question(&error.clone().into()),
            Self::Spectra(error) => question(&error.clone().into()),
            Self::Theory(error) => question(&error.clone().into()),
            Self::Learn(error) => question(error),
            Self::Data(_) | Self::Plot(_) | Self::Io(_) => false,
        }
    }
}
