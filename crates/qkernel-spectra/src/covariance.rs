//! The covariance operator of a sample of states.

use ndarray::{Array1, Array2, ArrayRef2, ArrayView2, Axis, concatenate};
use num_complex::Complex64;
use qkernel_linalg::{add_outer_products_on, mirror_lower, product, zeros};
use qkernel_runtime::{Task, ensure_fits, with_threads};

use crate::error::Result;
use crate::matrix::ROUNDING;
use crate::{Solver, SpectraError};

/// This many samples are added to the covariance at a time.
const BATCH: usize = 256;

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
    Solver::new().covariance_spectrum(states)
}

impl Solver {
    /// [`covariance_spectrum`], under this solver's control.
    pub fn covariance_spectrum(&self, states: &ArrayRef2<Complex64>) -> Result<Array1<f64>> {
        let (samples, dimension) = states.dim();
        if states.is_empty() {
            return Err(SpectraError::Empty { what: "sample of states" });
        }
        let (rows, modes) = (samples as f64, (dimension as f64).powi(2));
        let side = rows.min(modes);
        ensure_fits(
            8.0 * (modes + side * (4.0 * side + 6.0 * dimension as f64)),
            format_args!("the covariance of {samples} states of dimension {dimension}"),
        )?;
        for (row, state) in states.outer_iter().enumerate() {
            let norm = state.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
            if !(1.0 - ROUNDING..=1.0 + ROUNDING).contains(&norm) {
                return Err(SpectraError::NotNormalised { row, norm });
            }
        }
        let task = self.control.task("Covariance", rows);
        let square = if modes <= rows { scatter(states, &task)? } else { fidelities(states) };
        let solver = Self::new().control(task.control());
        task.finish();
        let values = solver.spectrum(&square)?.eigenvalues() * (side / rows);
        Ok(values.into_iter().chain(std::iter::repeat(0.0)).take(dimension * dimension).collect())
    }
}

/// MΣ, in an orthonormal basis of the Hermitian matrices, which makes it real.
fn scatter(states: &ArrayRef2<Complex64>, task: &Task) -> Result<Array2<f64>> {
    let modes = states.ncols().pow(2);
    let mut sum = zeros(modes, modes)?.reversed_axes();
    with_threads(states.nrows() as f64 * (modes as f64).powi(2), |threads| {
        states.axis_chunks_iter(Axis(0), BATCH).try_for_each(|batch| {
            add_outer_products_on(&mut sum, &coordinates(batch).t(), threads);
            task.advance(batch.nrows() as f64)
        })
    })?;
    mirror_lower(&mut sum);
    Ok(sum)
}

/// The coordinates of each state's ρ in that basis: its real part plus its imaginary part.
fn coordinates(states: ArrayView2<Complex64>) -> Array2<f64> {
    let (states, (rows, dimension)) = (states.as_standard_layout(), states.dim());
    let mut entries = Vec::with_capacity(states.len() * dimension);
    for state in states.as_slice().expect("the layout is standard").chunks_exact(dimension) {
        for a in state {
            let (sum, difference) = (a.re + a.im, a.im - a.re);
            entries.extend(state.iter().map(|b| sum * b.re + difference * b.im));
        }
    }
    Array2::from_shape_vec((rows, dimension.pow(2)), entries).expect("ρ has d² entries")
}

/// The Gram matrix, which is the smaller of the two when there are few samples.
fn fidelities(states: &ArrayRef2<Complex64>) -> Array2<f64> {
    let (re, im) = (states.mapv(|entry| entry.re), states.mapv(|entry| entry.im));
    let (plain, turned) = (concatenate![Axis(1), re, im], concatenate![Axis(1), -&im, re]);
    let mut gram = product(&plain, &plain.t());
    gram.zip_mut_with(&product(&plain, &turned.t()), |re, im| *re = *re * *re + im * im);
    gram
}
