//! What the entries of a Gram matrix say before any eigenvalue is computed.

use std::fmt;

use ndarray::{ArrayRef2, aview1};
use qkernel_runtime::Short;
use qkernel_runtime::check::require;

use super::checked;
use crate::error::{Result, in_range};

/// Statistics of a Gram matrix's entries, which show whether the kernel has concentrated.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::Concentration;
///
/// let entries = Concentration::of(&array![[1.0, 0.5], [0.5, 1.0]])?;
/// assert_eq!((entries.off_diagonal_mean, entries.purity), (0.5, 0.75));
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Concentration {
    /// The mean of the entries off the diagonal.
    pub off_diagonal_mean: f64,
    /// Their variance: the mean squared distance from that mean.
    pub off_diagonal_variance: f64,
    /// The mean of all entries. For a fidelity kernel this is the purity of the mean state.
    pub purity: f64,
    /// Bounds on the largest eigenvalue of K/M: the mean of the entries, and their root mean square.
    ///
    /// For entries between 0 and 1 the second is at most the square root of the purity.
    pub largest_eigenvalue_bounds: (f64, f64),
}

impl Concentration {
    /// Measures `gram`.
    ///
    /// # Errors
    /// If it fails [`check_gram`](crate::check_gram), or has only one row.
    pub fn of(gram: &ArrayRef2<f64>) -> Result<Self> {
        let matrix = checked(gram)?;
        let (size, unit) = (matrix.size() as f64, matrix.unit());
        let rule = "at least 2, for an off-diagonal";
        require(size > 1.0, "the number of rows", matrix.size(), rule)?;
        // Each row is centred on its own mean while in cache, so a tiny variance keeps its digits.
        let rows = matrix.map_rows(|index| {
            let scaled = &aview1(&matrix.row(index)[..index]) * unit.recip();
            let mean = scaled.mean().unwrap_or(0.0);
            let centred = scaled - mean;
            (index as f64, mean, centred.dot(&centred))
        });
        let pairs = size * (size - 1.0) / 2.0;
        let mean = rows.iter().map(|(count, mean, _)| count * mean).sum::<f64>() / pairs;
        let spread =
            rows.iter().map(|(count, own, squares)| squares + count * (own - mean).powi(2));
        let variance = spread.sum::<f64>() / pairs;

        let with_diagonal = |off_diagonal: f64, power| {
            let diagonal = (&gram.diag() / unit).powi(power).sum();
            (2.0 * pairs * off_diagonal + diagonal) / (size * size)
        };
        let purity = with_diagonal(mean, 1) * unit;
        let root_mean_square = with_diagonal(variance + mean * mean, 2).sqrt() * unit;
        Ok(Self {
            off_diagonal_mean: mean * unit,
            off_diagonal_variance: in_range("variance", variance * unit * unit)?,
            purity,
            largest_eigenvalue_bounds: (purity, root_mean_square),
        })
    }
}

impl fmt::Display for Concentration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [mean, variance, purity] =
            [self.off_diagonal_mean, self.off_diagonal_variance, self.purity].map(Short);
        write!(f, "off-diagonal mean {mean} and variance {variance}, purity {purity}")
    }
}
