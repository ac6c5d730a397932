//! The checks that every matrix and target passes on its way in.

use ndarray::ArrayRef2;
use qkernel_linalg::Symmetric;
use qkernel_runtime::check::{finite, same_count};
use qkernel_runtime::ensure_fits;

use crate::SpectraError;
use crate::error::{Result, in_range};

/// Relative faults up to this are rounding. It admits a matrix that was kept in single precision.
pub(crate) const ROUNDING: f64 = 1e-7;

/// Checks that `gram` is square, not empty, finite and symmetric, as every function here does.
///
/// Mirrored entries may differ by 10⁻⁷ of the largest entry.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::check_gram;
///
/// assert!(check_gram(&array![[1.0, 0.5], [0.5, 1.0]]).is_ok());
/// let error = check_gram(&array![[1.0, 0.5], [0.2, 1.0]]).unwrap_err();
/// assert!(error.to_string().contains("row 0, column 1 holds 0.5"));
/// ```
pub fn check_gram(gram: &ArrayRef2<f64>) -> Result<()> {
    checked(gram).map(drop)
}

/// Checks that `targets` has a finite row for each of `samples` samples.
pub(crate) fn check_targets(targets: &ArrayRef2<f64>, samples: usize) -> Result<()> {
    same_count("target values, one for each row of the matrix", samples, targets.nrows())?;
    if targets.is_empty() {
        return Err(SpectraError::Empty { what: "targets" });
    }
    ensure_fits(24.0 * targets.len() as f64, "projecting the targets")?;
    finite("the targets", targets)?;
    in_range("target's power", targets.fold(0.0, |sum, value| sum + value * value))?;
    Ok(())
}

/// `gram`, if it passes [`check_gram`].
pub(crate) fn checked(gram: &ArrayRef2<f64>) -> Result<Symmetric<'_>> {
    let (size, columns) = gram.dim();
    if size != columns {
        return Err(SpectraError::NotSquare { rows: size, columns });
    }
    if size == 0 {
        return Err(SpectraError::Empty { what: "matrix" });
    }
    let matrix = Symmetric::new(gram)?;
    let tolerance = ROUNDING * matrix.largest();
    if matrix.asymmetry().is_finite() && matrix.asymmetry() <= tolerance {
        return Ok(matrix);
    }
    finite("the matrix", gram)?;
    let ((row, column), &value) = gram
        .indexed_iter()
        .find(|&((row, column), value)| (value - gram[[column, row]]).abs() > tolerance)
        .expect("the survey found such a pair");
    Err(SpectraError::NotSymmetric { row, column, value, mirrored: gram[[column, row]] })
}
