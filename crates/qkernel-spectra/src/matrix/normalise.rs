//! Scaling a matrix to a unit diagonal.

use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::vectorised;

use super::checked;
use crate::SpectraError;
use crate::error::Result;

/// The matrix with entries Kᵢⱼ/√(KᵢᵢKⱼⱼ), whose diagonal is 1.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::normalise;
///
/// let third = 1.0 / 3.0;
/// assert_eq!(normalise(&array![[4.0, 2.0], [2.0, 9.0]])?, array![[1.0, third], [third, 1.0]]);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
///
/// # Errors
/// If `gram` fails [`check_gram`](crate::check_gram), or a diagonal entry is not positive.
pub fn normalise(gram: &ArrayRef2<f64>) -> Result<Array2<f64>> {
    let matrix = checked(gram)?;
    matrix.ensure_room(1.0, "a normalised copy")?;
    if let Some((row, &value)) = gram.diag().indexed_iter().find(|(_, value)| **value <= 0.0) {
        return Err(SpectraError::DiagonalNotPositive { row, value });
    }
    let roots = gram.diag().sqrt().to_vec();
    Ok(matrix.map("normalised matrix", |index, row, new| {
        let entries = new.iter_mut().zip(row).zip(&roots);
        let own = roots[index];
        vectorised!(|_| entries.for_each(|((new, old), root)| *new = old / (own * root)));
        new[index] = 1.0;
    })?)
}
