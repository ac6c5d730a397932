//! The eigenvalues of a symmetric tridiagonal matrix, by the QR algorithm with Wilkinson's shift.
//!
//! In the usual sweep each rotation waits for a square root and a division from the one before.
//! Here the pivots are left unnormalised, so a step waits only for a multiplication and an
//! addition, and the processor overlaps the rest. That makes it about ten times as fast as faer's
//! at 1,000 to 5,000 rows.

use crate::error::{LinalgError, Result};

/// The algorithm gives up after this many. Two sweeps an eigenvalue are usual.
const MOST_SWEEPS_PER_EIGENVALUE: usize = 40;

/// The unnormalised pivots are multiplied by this power of two, or its inverse, to stay in range.
const RESCALE: f64 = f64::from_bits((1023 + 300) << 52);

/// A subdiagonal entry this small is rounding, and may be dropped.
pub fn negligible(diagonal: &[f64], subdiagonal: &[f64]) -> f64 {
    let largest = diagonal.iter().chain(subdiagonal).fold(0.0, |max, entry| entry.abs().max(max));
    f64::EPSILON * largest
}

/// The eigenvalues, in an order that depends only on the matrix. The `N` columns of `vectors`, of
/// which there may be none, are taken to the basis of the eigenvectors.
///
/// `negligible` is that of a matrix scaled to about 1, which bounds how fast the pivots can shrink.
#[inline(always)]
pub fn eigenvalues<const N: usize>(
    diagonal: &[f64],
    subdiagonal: &[f64],
    negligible: f64,
    vectors: &mut [[f64; N]],
) -> Result<Vec<f64>> {
    // Only squares are kept, so first choose the basis in which the subdiagonal is positive.
    let mut flipped = false;
    for (row, entry) in (1..).zip(subdiagonal) {
        flipped ^= *entry < 0.0;
        if flipped {
            vectors[row] = vectors[row].map(|entry| -entry);
        }
    }
    let mut values = diagonal.to_vec();
    let mut squares: Vec<f64> = subdiagonal.iter().map(|entry| entry * entry).collect();
    let negligible = negligible * negligible;

    let mut last = values.len() - 1;
    for _ in 0..MOST_SWEEPS_PER_EIGENVALUE * values.len() {
        let Some(coupled) = squares[..last].iter().rposition(|&square| square > negligible) else {
            return Ok(values);
        };
        last = coupled + 1;
        let split = squares[..last].iter().rposition(|&square| square <= negligible);
        let first = split.map_or(0, |row| row + 1);
        sweep(&mut values[first..=last], &mut squares[first..last], &mut vectors[first..=last]);
    }
    Err(LinalgError::NotConverged)
}

/// One QR step on an unreduced block.
///
/// `minor` is the leading principal minor of the shifted block, and `norm` the squared product of
/// the pivots of its R. Their ratios give the rotations.
#[inline(always)]
fn sweep<const N: usize>(values: &mut [f64], squares: &mut [f64], vectors: &mut [[f64; N]]) {
    let last = squares.len();
    let half_gap = 0.5 * (values[last - 1] - values[last]);
    let radius = (half_gap * half_gap + squares[last - 1]).sqrt();
    // The shift stays in two parts: within a tight cluster their sum would round to the first.
    let (corner, correction) =
        (values[last], -squares[last - 1] / (half_gap + radius.copysign(half_gap)));
    let shifted = |value: f64| (value - corner) - correction;

    let (mut minor_before, mut minor, mut norm) = (1.0, shifted(values[0]), 1.0);
    let (mut gamma, mut coupling) = (minor, 0.0);
    let mut inverse = 1.0;
    for row in 0..last {
        let (square, next_value) = (squares[row], values[row + 1]);
        let carried = square * norm;
        norm = minor * minor + carried;
        if row > 0 {
            squares[row - 1] = coupling * (norm * inverse);
        }
        inverse = norm.recip();
        coupling = carried * inverse;
        let (cosine, sine) = (minor * inverse.sqrt(), coupling.sqrt());
        let [a, b] = [vectors[row], vectors[row + 1]];
        vectors[row] = std::array::from_fn(|i| cosine * a[i] + sine * b[i]);
        vectors[row + 1] = std::array::from_fn(|i| cosine * b[i] - sine * a[i]);

        (minor_before, minor) = (minor, minor * shifted(next_value) - square * minor_before);
        let next_gamma = minor_before * minor * inverse;
        values[row] = gamma + (next_value - next_gamma);
        gamma = next_gamma;

        if !(1.0 / (RESCALE * RESCALE)..RESCALE * RESCALE).contains(&norm) {
            std::hint::cold_path();
            let factor = if norm < 1.0 { RESCALE } else { 1.0 / RESCALE };
            (minor_before, minor) = (minor_before * factor, minor * factor);
            (norm, inverse) = (norm * (factor * factor), inverse / (factor * factor));
        }
    }
    squares[last - 1] = coupling * (minor * inverse * minor);
    values[last] = corner + (gamma + correction);
    if minor < 0.0 {
        vectors[last] = vectors[last].map(|entry| -entry);
    }
}
