//! The cavity equations for one training-set size and one ridge.
//!
//! With A = (K + diag r)⁻¹, the other rows leave row i the variance vᵢ = 1/Aᵢᵢ − rᵢ, which in turn
//! sets rᵢ. They miss its label by bᵢ = (Ay)ᵢ/Aᵢᵢ on average, and Wᵢⱼ = (Aᵢⱼ/Aᵢᵢ)² carries row j's
//! noise to it. W is also ∂vᵢ/∂rⱼ, so one inverse gives both the errors and Newton's step.

use ndarray::{Array1, ArrayRef1};
use qkernel_linalg::Inverse;
use qkernel_runtime::{Control, Threads};
use qkernel_spectra::Sample;

use super::copies::{Draw, Effective};
use super::rows::Rows;
use crate::TheoryError;
use crate::error::Result;

/// The ridges have settled once a step in their logarithms has this root mean square. The error is
/// then within about 1% of its limit.
const SETTLED: f64 = 0.02;

/// Far from the root, a step in the logarithm of a ridge is cut to this.
const LONGEST_STEP: f64 = 4.0;

const MOST_ROUNDS: usize = 50;

/// A linear system is solved until its residual has shrunk by this factor.
const RESIDUAL: f64 = 1e-3;

pub(super) struct Cavity<'a> {
    rows: Rows<'a>,
    inverse: Inverse,
}

/// What the equations say of one row.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    /// Which row of the sample.
    pub row: usize,
    pub variance: f64,
    /// Its squared error when it is held out, and when it is trained on.
    pub test_error: f64,
    pub training_error: f64,
}

/// The mean test error and the mean training error.
pub(super) fn mean_errors(outcomes: &[Outcome]) -> [f64; 2] {
    let count = outcomes.len() as f64;
    outcomes.iter().fold([0.0; 2], |[test, training], outcome| {
        [test + outcome.test_error / count, training + outcome.training_error / count]
    })
}

impl<'a> Cavity<'a> {
    /// The memory for so many rows: their matrix, and two for its inverse.
    pub fn bytes(rows: usize) -> f64 {
        3.0 * 8.0 * (rows as f64).powi(2)
    }

    /// The equations for some `members` of `sample`.
    pub fn new(sample: &'a Sample, members: &[usize], threads: Threads) -> Result<Self> {
        let rows = Rows::of(sample, members);
        Ok(Self { inverse: Inverse::new(rows.copies.len(), threads)?, rows })
    }

    /// Newton's method in ln r, from a `guess` of the variance of each row of the sample.
    pub fn solve(
        &mut self,
        samples: f64,
        ridge: f64,
        guess: &ArrayRef1<f64>,
        control: &Control,
    ) -> Result<Vec<Outcome>> {
        let Self { rows: Rows { gram, labels, copies, groups }, inverse } = self;
        let size: f64 = copies.iter().map(|row| row.count as f64).sum();
        // In this unit, squares of the inverse neither overflow nor underflow.
        let unit = gram.diag().fold(ridge, |largest, &entry| entry.max(largest));
        let share = (samples / (size - 1.0)).min(1.0);
        let draw = Draw { share, ridge: (ridge / unit).max(f64::MIN_POSITIVE) };
        let effective = |variances: &Array1<f64>| -> Vec<Effective> {
            copies.iter().zip(variances).map(|(row, &v)| row.effective(draw, v)).collect()
        };
        let guess = groups.iter().map(|group| guess[group[0]] / unit).collect();
        let mut ridges: Array1<f64> = effective(&guess).iter().map(|row| row.ridge).collect();
        for _ in 0..MOST_ROUNDS {
            control.check()?;
            if !inverse.set(gram, unit, &ridges) {
                break;
            }
            let diagonal = inverse.diagonal();
            let mut biases = Array1::zeros(copies.len());
            for y in labels.columns() {
                biases += &(inverse.off_diagonal_product(&y) / &diagonal + y).pow2();
            }
            inverse.square_off_diagonal();

            let variances = (diagonal.recip() - &ridges).mapv(|variance| variance.max(0.0));
            let next = effective(&variances);
            let each = |part: fn(&Effective) -> f64| next.iter().map(part).collect::<Array1<_>>();
            let (wanted, gains) = (each(|row| row.ridge), each(|row| row.gain));
            // This factor is 1 at the root, and elsewhere it keeps the system positive definite.
            let system = Feedback { inverse, diagonal, gains: &gains * &ridges / &wanted };
            let shortfall = (&wanted / &ridges).ln();
            let changes = system.solve(system.carry(&(&ridges * &shortfall)));
            let step = shortfall + gains * &changes / wanted;
            if step.dot(&step) <= SETTLED * SETTLED * step.len() as f64 {
                let misses = system.solve(biases + system.carry(&each(|row| row.noise)));
                if !misses.sum().is_finite() {
                    break;
                }
                let outcomes = groups.iter().enumerate().flat_map(|(index, group)| {
                    let (copies, variance, miss) = (copies[index], variances[index], misses[index]);
                    let test_error = copies.test_error(draw, variance, miss);
                    let training_error = copies.training_error(draw, variance, miss);
                    let variance = unit * (variance + changes[index]);
                    group.iter().map(move |&row| Outcome {
                        row,
                        variance,
                        test_error,
                        training_error,
                    })
                });
                return Ok(outcomes.collect());
            }
            ridges *= &step.clamp(-LONGEST_STEP, LONGEST_STEP).exp();
        }
        Err(TheoryError::Unresolved { ridge })
    }
}

/// The linear system x = source + W(gains ∘ x).
struct Feedback<'a> {
    /// Its entries off the diagonal are squared.
    inverse: &'a Inverse,
    /// Aᵢᵢ.
    diagonal: Array1<f64>,
    gains: Array1<f64>,
}

impl Feedback<'_> {
    /// W times `vector`.
    fn carry(&self, vector: &Array1<f64>) -> Array1<f64> {
        self.inverse.off_diagonal_product(vector) / self.diagonal.pow2()
    }

    /// By conjugate gradients, as the system is symmetric under the weights `gains` ∘ Aᵢᵢ².
    fn solve(&self, source: Array1<f64>) -> Array1<f64> {
        let weights = &self.gains * &self.diagonal.pow2();
        let unit = source.fold(f64::MIN_POSITIVE, |largest, entry| entry.abs().max(largest));
        let inner = |a: &Array1<f64>, b: &Array1<f64>| (a * b).dot(&weights);
        let mut residual = source / unit;
        let (mut solution, mut direction) = (Array1::zeros(residual.len()), residual.clone());
        let mut square = inner(&residual, &residual);
        let enough = RESIDUAL * RESIDUAL * square;
        for _ in 0..2 * residual.len() {
            if square <= enough {
                break;
            }
            let image = &direction - self.carry(&(&self.gains * &direction));
            let length = square / inner(&direction, &image);
            solution.scaled_add(length, &direction);
            residual.scaled_add(-length, &image);
            let before = std::mem::replace(&mut square, inner(&residual, &residual));
            direction = direction * (square / before) + &residual;
        }
        // Adding the residual is one plain iteration, which also solves the rows without weight.
        (solution + residual) * unit
    }
}
