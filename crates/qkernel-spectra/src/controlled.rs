//! The long calls of this crate, under a [`Control`].

use qkernel_runtime::Control;

/// Runs the calls whose time grows as the cube of the size, with progress, cancelling and a time
/// limit.
///
/// [`Spectrum::of`](crate::Spectrum::of), [`largest_eigenvalues`](crate::largest_eigenvalues) and
/// the others are short for these methods on `Solver::new()`.
///
/// ```
/// use ndarray::Array2;
/// use qkernel_runtime::{Control, Stopped};
/// use qkernel_spectra::Solver;
///
/// let control = Control::new().progress_bar();
/// let solver = Solver::new().control(&control);
/// assert_eq!(solver.spectrum(&Array2::eye(4))?.largest(), 0.25);
/// control.cancel();
/// assert_eq!(solver.spectrum(&Array2::eye(4)).unwrap_err(), Stopped::Cancelled.into());
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Solver {
    pub(crate) control: Control,
}

impl Solver {
    /// A solver that runs to the end.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reports progress to `control`, and stops when it says so.
    pub fn control(mut self, control: &Control) -> Self {
        self.control = control.clone();
        self
    }
}
