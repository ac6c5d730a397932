//! The cosine between two centred kernels.

use ndarray::{ArrayRef1, ArrayRef2, Axis, aview1};
use qkernel_linalg::{Symmetric, inner_product};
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
    let offsets = offsets(&second);
    Ok(cosine(&first, &|index, line| centre(&second, &offsets, index, line)))
}

/// The [`centred_alignment`] of `gram` with yyᵀ, which is not formed.
///
/// # Errors
/// If `gram` fails [`check_gram`](crate::check_gram), or `y` lacks a finite value for each row.
pub fn target_alignment(gram: &ArrayRef2<f64>, y: &ArrayRef1<f64>) -> Result<f64> {
    let gram = checked(gram)?;
    check_targets(&y.view().insert_axis(Axis(1)), gram.size())?;
    let y = y / y.fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    let centred = (&y - y.sum() / y.len() as f64).to_vec();
    Ok(cosine(&gram, &|index, line| {
        line.iter_mut().zip(&centred).for_each(|(entry, value)| *entry = value * centred[index]);
    }))
}

/// The cosine between `matrix`, centred, and the matrix whose rows `other` begins to write.
fn cosine(matrix: &Symmetric<'_>, other: &(dyn Fn(usize, &mut [f64]) + Sync)) -> f64 {
    let offsets = offsets(matrix);
    let rows = matrix.map_rows(|index, _, scratch| {
        let (a, b) = scratch[..2 * (index + 1)].split_at_mut(index + 1);
        centre(matrix, &offsets, index, a);
        other(index, b);
        [(&*a, &*b), (a, a), (b, b)].map(|(x, y)| 2.0 * inner_product(x, y) - x[index] * y[index])
    });
    let [ab, aa, bb] = [0, 1, 2].map(|part| rows.iter().map(|row| row[part]).sum::<f64>());
    // Centring a constant matrix leaves rounding, whose direction means nothing.
    let noise = (16.0 * f64::EPSILON * matrix.size() as f64).powi(2);
    if aa.min(bb) <= noise { 0.0 } else { (ab / (aa * bb).sqrt()).clamp(-1.0, 1.0) }
}

/// The o for which entry (i, j) of the centred matrix is Kᵢⱼ − oᵢ − oⱼ, in the matrix's unit.
fn offsets(matrix: &Symmetric<'_>) -> Vec<f64> {
    let (size, scale) = (matrix.size(), matrix.unit().recip());
    let means = matrix.map_rows(|_, row, scaled| {
        // Summing differences from one entry makes the mean of a constant row exact.
        let first = row[0] * scale;
        scaled.iter_mut().zip(row).for_each(|(scaled, entry)| *scaled = entry * scale - first);
        first + aview1(&scaled[..size]).sum() / size as f64
    });
    let overall = means[0] + means.iter().map(|mean| mean - means[0]).sum::<f64>() / size as f64;
    means.iter().map(|mean| mean - overall / 2.0).collect()
}

/// Writes the start of row `index` of the centred matrix.
fn centre(matrix: &Symmetric<'_>, offsets: &[f64], index: usize, line: &mut [f64]) {
    let (scale, own) = (matrix.unit().recip(), offsets[index]);
    for ((centred, entry), offset) in line.iter_mut().zip(matrix.row(index)).zip(offsets) {
        *centred = entry * scale - offset - own;
    }
}
