//! The learning curve of kernel ridge regression.

use std::fmt;

use ndarray::Array1;
use qkernel_runtime::{Control, ensure_fits, with_threads};
use qkernel_spectra::Target;

use crate::error::Result;
use crate::model::Model;
use crate::{Curve, Prediction};

/// The error that kernel ridge regression is expected to make, from the spectrum alone.
///
/// The predictor is k(x)ᵀ(K + λI)⁻¹y, with no factor P on the ridge. With Dᵢ = Pηᵢ + κ,
///
/// - κ = λ + κ Σ mᵢηᵢ/Dᵢ and γ = Σ P mᵢηᵢ²/Dᵢ²,
/// - the test error is E = (Σ wᵢ(κ/Dᵢ)² + w⊥ + σ²γ)/(1 − γ),
/// - the training error is (λ/κ)²(E + σ²).
///
/// A spectrum estimated from M samples gets the error on the M − P samples that were not trained
/// on: E for the eigenvalues ηᵢ + λ/M at ridge 0, divided by 1 − P/M.
///
/// ```
/// use ndarray::{Array1, Array2};
/// use qkernel_spectra::Spectrum;
/// use qkernel_theory::LearningCurve;
///
/// // A kernel that sees every input as unrelated to every other learns nothing.
/// let target = Spectrum::of(&Array2::eye(100))?.project(&Array1::ones(100))?;
/// let curve = LearningCurve::new(&target).ridge(1e-3).at(&[10, 50, 90])?;
/// assert!(curve.test_errors().iter().all(|error| (error - 1.0).abs() < 1e-12));
/// # Ok::<(), qkernel_theory::TheoryError>(())
/// ```
#[derive(Clone, Debug)]
pub struct LearningCurve {
    pub(crate) target: Target,
    pub(crate) ridge: f64,
    noise: f64,
    in_sample: bool,
    pub(crate) control: Control,
}

impl LearningCurve {
    /// The curve of `target`, without ridge or label noise.
    pub fn new(target: &Target) -> Self {
        let control = Control::new();
        Self { target: target.clone(), ridge: 0.0, noise: 0.0, in_sample: false, control }
    }

    /// Sets the ridge λ. At 0, the default, the fit is the one of least norm.
    pub fn ridge(mut self, ridge: f64) -> Self {
        self.ridge = ridge;
        self
    }

    /// Sets the variance σ² of the noise on the training labels.
    ///
    /// This is for exact spectra. Sampled labels already hold their noise, and more is refused.
    pub fn noise(mut self, variance: f64) -> Self {
        self.noise = variance;
        self
    }

    /// Treats a sampled spectrum as exact, as the paper does.
    ///
    /// The training points then count among the test points, so the curve falls to 0 as P nears M
    /// even if nothing is learned.
    pub fn in_sample(mut self) -> Self {
        self.in_sample = true;
        self
    }

    /// Reports progress to `control`, and stops when it says so.
    pub fn control(mut self, control: &Control) -> Self {
        self.control = control.clone();
        self
    }

    /// The predictions for each of these training-set sizes.
    ///
    /// # Errors
    /// If the ridge or the noise is negative or not finite, or a size is not below the number of
    /// samples that the spectrum was estimated from.
    pub fn at(&self, samples: &[usize]) -> Result<Curve> {
        self.at_real(&samples.iter().map(|&count| count as f64).collect::<Vec<_>>())
    }

    /// As [`at`](Self::at), for sizes that are fractional or astronomical.
    pub fn at_real(&self, samples: &[f64]) -> Result<Curve> {
        let model = self.model(self.ridge)?;
        ensure_fits(200.0 * samples.len() as f64, "the learning curve")?;
        let task = self.control.task("Learning curve", samples.len() as f64);
        let operations = 4.0 * samples.len() as f64 * self.target.levels().len() as f64;
        let points = with_threads(operations, |threads| {
            threads.try_map(samples, |&count| {
                task.advance(1.0)?;
                model.predict(count)
            })
        })?;
        task.finish();
        Ok(Curve(points))
    }

    /// The prediction for one training-set size. It fails as [`at`](Self::at) does.
    pub fn point(&self, samples: f64) -> Result<Prediction> {
        self.model(self.ridge)?.predict(samples)
    }

    /// The part of the test error that each of the target's levels causes: wᵢ(κ/Dᵢ)²/(1 − γ).
    ///
    /// The rest is due to label noise and to power outside the levels.
    pub fn error_per_level(&self, samples: f64) -> Result<Array1<f64>> {
        self.model(self.ridge)?.error_per_level(samples)
    }

    pub(crate) fn model(&self, ridge: f64) -> Result<Model<'_>> {
        Model::new(&self.target, ridge, self.noise, self.in_sample)
    }
}

impl fmt::Display for LearningCurve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { target, ridge, noise, .. } = self;
        write!(f, "learning curve at ridge {ridge:?} and noise variance {noise:?} for {target}")
    }
}
