//! The covariance operator of a sample of states.

use std::f64::consts::SQRT_2;

use faer::Mat;
use ndarray::{Array1, Array2, ArrayRef2};
use num_complex::Complex64;
use qkernel_runtime::{ensure_fits, with_threads};

use crate::error::Result;
use crate::matrix::ROUNDING;
use crate::solver::dense::{parallelism, product};
use crate::{SpectraError, Spectrum};

/// All d² eigenvalues, falling, of Σ = mean(ρ ⊗ ρᵀ) over `states`, which has a row of d amplitudes
/// for each sample.
///
/// Those that are not 0 are the eigenvalues of K/M for the fidelity kernel. This way to them takes
/// time linear in the number of samples, so it suits few qubits and very many samples.
///
/// ```
/// use ndarray::{Array2, array};
/// use num_complex::Complex64;
/// use qkernel_spectra::covariance_spectrum;
///
/// let basis_states = Array2::<Complex64>::eye(2);
/// assert!(covariance_spectrum(&basis_states)?.abs_diff_eq(&array![0.5, 0.5, 0.0, 0.0], 1e-15));
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
///
/// # Errors
/// If there are no states, one is not of unit norm, or the work does not fit in memory.
pub fn covariance_spectrum(states: &ArrayRef2<Complex64>) -> Result<Array1<f64>> {
    let (samples, dimension) = states.dim();
    if states.is_empty() {
        return Err(SpectraError::Empty { what: "sample of states" });
    }
    let (rows, columns) = (samples as f64, (dimension as f64).powi(2));
    let bytes = 8.0 * (rows * columns + columns + 4.0 * rows.min(columns).powi(2));
    ensure_fits(
        bytes,
        format_args!("the covariance of {samples} states of dimension {dimension}"),
    )?;

    // Each ρ in an orthonormal basis of the Hermitian matrices, which makes Σ real.
    let mut coordinates = Mat::zeros(dimension * dimension, samples);
    for (row, state) in states.outer_iter().enumerate() {
        let norm = state.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
        if !(1.0 - ROUNDING..=1.0 + ROUNDING).contains(&norm) {
            return Err(SpectraError::NotNormalised { row, norm });
        }
        let rho = coordinates.col_as_slice_mut(row);
        for (i, a) in state.iter().enumerate() {
            rho[i * dimension + i] = a.norm_sqr();
            for (j, b) in state.iter().enumerate().take(i) {
                let entry = a * b.conj() * SQRT_2;
                (rho[i * dimension + j], rho[j * dimension + i]) = (entry.re, entry.im);
            }
        }
    }
    let short = if columns <= rows { coordinates.as_ref() } else { coordinates.transpose() };
    let size = short.nrows();
    let square = with_threads(rows * columns * size as f64, |threads| {
        product(short, short.transpose(), parallelism(threads))
    });
    let spectrum = Spectrum::of(&Array2::from_shape_fn((size, size), |(i, j)| square[(j, i)]))?;
    let values = spectrum.eigenvalues().iter().map(|value| value * size as f64 / rows);
    Ok(values.chain(std::iter::repeat(0.0)).take(dimension * dimension).collect())
}
