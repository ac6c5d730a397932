//! What can go wrong with a figure.

use std::path::PathBuf;

use qkernel_data::DataError;

pub(crate) type Result<T> = std::result::Result<T, PlotError>;

/// Why a figure could not be drawn or saved.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum PlotError {
    /// A step in building the figure was wrong, or what it shows could not be computed.
    #[error("the figure cannot be drawn: {0}")]
    Invalid(String),
    /// The file's name asks for another format than SVG.
    #[error("cannot save {}: figures are SVG, so the name must end in .svg", .0.display())]
    Format(PathBuf),
    /// The file could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The figure's numbers could not be written.
    #[error(transparent)]
    Data(#[from] DataError),
}

qkernel_runtime::debug_as_display!(PlotError);
