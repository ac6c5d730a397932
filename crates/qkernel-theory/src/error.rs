//! What can go wrong.

use qkernel_runtime::{InputError, OutOfMemory, Short, Stopped, debug_as_display};
use qkernel_spectra::SpectraError;

pub(crate) type Result<T> = std::result::Result<T, TheoryError>;

/// Why a prediction could not be made.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum TheoryError {
    /// A number breaks its rule, or two sizes that must agree do not.
    #[error(transparent)]
    Invalid(#[from] InputError),
    /// A sampled spectrum was asked about a training set as large as its own sample.
    #[error(
        "a spectrum estimated from {estimated_from} samples predicts only for fewer than \
         {estimated_from} training samples, not for {requested}"
    )]
    BeyondSample { requested: f64, estimated_from: usize },
    /// The row-wise equations have no solution that double precision can find.
    #[error("the row-wise curve cannot be resolved at a ridge of {}; give a larger ridge", Short(*.ridge))]
    Unresolved { ridge: f64 },
    /// Label noise was added to labels that already hold theirs.
    #[error(
        "the powers of a sampled target already include its label noise, so the noise variance \
         must be 0, but is {variance:?}"
    )]
    NoiseCountedTwice { variance: f64 },
    /// A stage past the last was asked for.
    #[error("there is no stage {stage} among {stages} stages counted from 0")]
    NoSuchStage { stage: usize, stages: usize },
    /// A line cannot be fitted.
    #[error("the fit needs at least 2 different {what}, but has {found}")]
    TooFewPoints { what: &'static str, found: usize },
    /// A spectrum could not be formed.
    #[error(transparent)]
    Spectra(#[from] SpectraError),
    /// The work was refused before allocating.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The work was cancelled or ran out of time.
    #[error(transparent)]
    Stopped(#[from] Stopped),
}

debug_as_display!(TheoryError);
