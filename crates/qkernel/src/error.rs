//! One error type for a program that uses several parts of the library.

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
    Data(#[from] crate::data::DataError),
    /// From learners, tuning and saved models.
    #[error(transparent)]
    Learn(#[from] crate::learn::LearnError),
    /// From figures.
    #[error(transparent)]
    Plot(#[from] crate::plot::PlotError),
    /// From your own reading and writing.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

qkernel_runtime::debug_as_display!(Error);
