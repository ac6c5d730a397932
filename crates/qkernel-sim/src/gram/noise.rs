//! What a device would measure in place of an exact matrix.

use ndarray::Array2;
use qkernel_linalg::mirror_lower;
use qkernel_runtime::check::{at_least, positive, require};
use qkernel_runtime::{ensure_fits, with_threads};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Binomial, Distribution};

use super::Gram;
use crate::error::{Result, SimError};
use crate::map::Measure;

/// Counts up to this are exact in a double.
const MAX_SHOTS: u64 = 1 << 53;

/// Global depolarising noise on each state, and then a finite number of shots for each entry.
///
/// A noisy Gram matrix is symmetric but in general not positive semidefinite.
///
/// ```
/// # use qkernel_sim::{FeatureMap, Noise};
/// let gram = FeatureMap::iqp(2).gram(&ndarray::array![[0.1, 0.2], [0.5, 0.4]])?;
/// let measured = Noise::new().depolarising(0.01).shots(10_000).seed(7).apply(&gram)?;
/// assert!((measured[[0, 1]] - gram[[0, 1]]).abs() < 0.05);
/// # Ok::<(), qkernel_sim::SimError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Noise {
    depolarising: f64,
    shots: Option<u64>,
    seed: u64,
}

impl Noise {
    /// No noise yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// With the strength p, from 0 to 1, an entry k becomes (1 − p)²k + (1 − (1 − p)²)/2^qubits.
    pub fn depolarising(self, strength: f64) -> Self {
        Self { depolarising: strength, ..self }
    }

    /// An entry k becomes Binomial(`shots`, k)/`shots`, drawn once for each unordered pair.
    pub fn shots(self, shots: u64) -> Self {
        Self { shots: Some(shots), ..self }
    }

    /// The seed of the shots, by default 0. The draws do not depend on the number of threads.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The noisy matrix. Fails for a projected or biased kernel, whose entries are not fidelities.
    pub fn apply(&self, gram: &Gram) -> Result<Array2<f64>> {
        let depolarised = self.channel(gram)?;
        ensure_fits(8.0 * gram.len() as f64, "the noisy matrix")?;
        let (mut noisy, symmetric) = (gram.mapv(depolarised), gram.rows.is_some());
        let Some(shots) = self.shots else { return Ok(noisy) };
        with_threads(200.0 * noisy.len() as f64, |threads| {
            threads.for_each(noisy.rows_mut().into_iter().enumerate(), |(index, row)| {
                let mut random = ChaCha8Rng::seed_from_u64(self.seed);
                // A block must not repeat the draws of the Gram matrix that it is used with.
                random.set_stream(2 * index as u64 + u64::from(symmetric));
                for entry in row.into_iter().take(if symmetric { index + 1 } else { usize::MAX }) {
                    let counts =
                        Binomial::new(shots, entry.clamp(0.0, 1.0)).expect("it is a probability");
                    *entry = counts.sample(&mut random) as f64 / shots as f64;
                }
            });
        });
        if symmetric {
            mirror_lower(&mut noisy);
        }
        Ok(noisy)
    }

    /// The shots for each entry at which the spread of the entries is `signal_to_noise` times the
    /// shot noise, after this depolarising: s²·mean(k(1 − k))/variance(k), off the diagonal.
    ///
    /// It is infinite if those entries are all equal, as no number of shots tells them apart.
    pub fn shots_to_resolve(&self, gram: &Gram, signal_to_noise: f64) -> Result<f64> {
        let depolarised = self.channel(gram)?;
        positive("the signal-to-noise ratio", signal_to_noise)?;
        let distinct = || gram.indexed_iter().filter(|((i, j), _)| gram.rows.is_none() || j < i);
        let count = distinct().count();
        at_least("the number of distinct pairs", count, 2)?;
        let mean = |of: &dyn Fn(f64) -> f64| {
            distinct().map(|(_, &k)| of(depolarised(k))).sum::<f64>() / count as f64
        };
        let centre = mean(&|k| k);
        let (variance, noise) = (mean(&|k| (k - centre).powi(2)), mean(&|k| k * (1.0 - k)));
        // A spread at the level of rounding is no signal.
        if variance.sqrt() <= 1e-14 * centre {
            return Ok(f64::INFINITY);
        }
        Ok((signal_to_noise.powi(2) * (noise / variance)).ceil().max(1.0))
    }

    fn channel(&self, gram: &Gram) -> Result<impl Fn(f64) -> f64 + use<>> {
        let valid = (0.0..=1.0).contains(&self.depolarising);
        require(valid, "the depolarising strength", self.depolarising, "from 0 to 1")?;
        let shots = self.shots.unwrap_or(1);
        require((1..=MAX_SHOTS).contains(&shots), "the number of shots", shots, "from 1 to 2⁵³")?;
        if gram.kernel.measure != Measure::Fidelity {
            return Err(SimError::Unsupported(format!(
                "noise applies to fidelities, not to the {}",
                gram.kernel
            )));
        }
        let intact = (1.0 - self.depolarising).powi(2);
        let floor = (1.0 - intact) * (-(gram.qubits as f64)).exp2();
        Ok(move |k| intact * k + floor)
    }
}
