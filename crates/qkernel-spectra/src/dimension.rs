//! How many directions a spectrum really has.

use ndarray::ArrayRef1;
use qkernel_runtime::check::finite;
use qkernel_runtime::ensure_fits;

use crate::SpectraError;
use crate::error::Result;
use crate::sample::round_to_semidefinite;

/// The approximate dimension of Huang et al. (2021), from all M eigenvalues of a Gram matrix.
///
/// With t₁ ≥ … ≥ t_M scaled to sum to M, it is Σₖ (tₖ + … + t_M)/(M − k + 1): 1 for rank one,
/// M for the identity, and 0 for a matrix of zeros.
///
/// ```
/// use ndarray::array;
/// use qkernel_spectra::approximate_dimension;
///
/// assert_eq!(approximate_dimension(&array![0.0, 4.0, 0.0, 0.0])?, 1.0);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
///
/// # Errors
/// If there are no eigenvalues, or one is not finite or is negative by more than rounding.
pub fn approximate_dimension(eigenvalues: &ArrayRef1<f64>) -> Result<f64> {
    Ok(approximate(falling(eigenvalues)?.iter()))
}

/// exp(−Σ p ln p), for the eigenvalues p scaled to sum to 1: r if r of them are equal and the rest 0.
///
/// It fails as [`approximate_dimension`] does.
pub fn effective_rank(eigenvalues: &ArrayRef1<f64>) -> Result<f64> {
    Ok(entropic(falling(eigenvalues)?.iter()))
}

fn falling(eigenvalues: &ArrayRef1<f64>) -> Result<Vec<f64>> {
    if eigenvalues.is_empty() {
        return Err(SpectraError::Empty { what: "spectrum" });
    }
    ensure_fits(24.0 * eigenvalues.len() as f64, "sorting the eigenvalues")?;
    finite("the eigenvalues", &eigenvalues.view().insert_axis(ndarray::Axis(1)))?;
    let mut values = eigenvalues.to_vec();
    values.sort_by(|a, b| b.total_cmp(a));
    round_to_semidefinite(&mut values)?;
    Ok(values)
}

/// Falling eigenvalues scaled to sum to 1, or none if all are 0.
fn shares<'a>(falling: impl Iterator<Item = &'a f64>) -> Vec<f64> {
    let mut shares: Vec<f64> = falling.copied().collect();
    let largest = shares[0];
    let total: f64 = shares.iter().rev().map(|value| value / largest).sum();
    shares.iter_mut().for_each(|value| *value = *value / largest / total);
    if largest > 0.0 { shares } else { Vec::new() }
}

pub(crate) fn approximate<'a>(falling: impl Iterator<Item = &'a f64>) -> f64 {
    let shares = shares(falling);
    let (mut tail, mut dimension) = (0.0, 0.0);
    for (share, count) in shares.iter().rev().zip(1usize..) {
        tail += share;
        dimension += tail / count as f64;
    }
    dimension * shares.len() as f64
}

pub(crate) fn entropic<'a>(falling: impl Iterator<Item = &'a f64>) -> f64 {
    let terms = shares(falling).into_iter().filter(|&p| p > 0.0).map(|p| -p * p.ln());
    terms.reduce(|sum, term| sum + term).map_or(0.0, f64::exp)
}
