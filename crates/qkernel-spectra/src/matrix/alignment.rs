//! The cosine between two centred kernels.

use ndarray::{Array1, ArrayRef1, ArrayRef2, Axis, aview1, s};
use qkernel_linalg::Symmetric;
use qkernel_runtime::check::same_count;

use super::{check_targets, checked};
use crate::error::Result;

/// The centred alignment ⟨HAH, HBH⟩/(‖HAH‖‖HBH‖), with H = I − 11ᵀ/M and Frobenius norms.
///
/// It is 1 for matrices that differ by a factor and a constant, and 0 if either is constant.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::centred_alignment;
///
/// let gram = array![[1.0, 0.5, 0.0], [0.5, 1.0, 0.2], [0.0, 0.2, 1.0]];
/// assert!((centred_alignment(&gram, &(3.0 * &gram + 1.0))? - 1.0).abs() < 1e-14);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
///
/// # Errors
/// If a matrix fails [`check_gram`](crate::check_gram), or their sizes differ.
pub fn centred_alignment(first: &ArrayRef2<f64>, second: &ArrayRef2<f64>) -> Result<f64> {
    let (first, second) = (checked(first)?, checked(second)?);
    same_count("rows in the second matrix", first.size(), second.size())?;
    Ok(cosine(&first, &centred_rows(&second)))
}

/// The [`centred_alignment`] of `gram` with yyᵀ, which is not formed.
///
/// # Errors
/// If `gram` fails [`check_gram`](crate::check_gram), or `y` lacks a finite value for each row.
pub fn target_alignment(gram: &ArrayRef2<f64>, y: &ArrayRef1<f64>) -> Result<f64> {
    let gram = checked(gram)?;
    check_targets(&y.view().insert_axis(Axis(1)), gram.size())?;
    let y = y / y.fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    let centred = &y - y.sum() / y.len() as f64;
    Ok(cosine(&gram, &|index| &centred.slice(s![..=index]) * centred[index]))
}

/// The cosine between `matrix`, centred, and the matrix whose rows `other` gives up to the diagonal.
fn cosine(matrix: &Symmetric<'_>, other: &(dyn Fn(usize) -> Array1<f64> + Sync)) -> f64 {
    let own = centred_rows(matrix);
    let rows = matrix.map_rows(|index| {
        let (a, b) = (&own(index), &other(index));
        [(a, b), (a, a), (b, b)].map(|(x, y)| 2.0 * x.dot(y) - x[index] * y[index])
    });
    let [ab, aa, bb] = [0, 1, 2].map(|part| rows.iter().map(|row| row[part]).sum::<f64>());
    // Centring a constant matrix leaves rounding, whose direction means nothing.
    let noise = (16.0 * f64::EPSILON * matrix.size() as f64).powi(2);
    if aa.min(bb) <= noise { 0.0 } else { (ab / (aa * bb).sqrt()).clamp(-1.0, 1.0) }
}

/// Gives each row of the centred matrix up to the diagonal, in the matrix's unit.
fn centred_rows(matrix: &Symmetric<'_>) -> impl Fn(usize) -> Array1<f64> + Sync {
    let scale = matrix.unit().recip();
    // Summing differences from one entry makes the mean of a constant row exact.
    let mean = move |values: &[f64], scale: f64| {
        let first = values[0] * scale;
        first + aview1(values).mapv(|value| value * scale - first).sum() / values.len() as f64
    };
    let means = matrix.map_rows(|index| mean(matrix.row(index), scale));
    let offsets = &aview1(&means) - mean(&means, 1.0) / 2.0;
    move |index| {
        let row = aview1(&matrix.row(index)[..=index]);
        &row * scale - offsets.slice(s![..=index]) - offsets[index]
    }
}
