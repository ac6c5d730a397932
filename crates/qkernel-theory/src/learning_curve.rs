//! The learning curve of kernel ridge regression.

use std::fmt;

use ndarray::Array1;
use qkernel_runtime::check::non_negative;
use qkernel_runtime::{Control, ensure_fits, with_threads};
use qkernel_spectra::{Sample, Target};

use crate::error::Result;
use crate::model::Model;
use crate::row_wise::{RowWise, USUAL_NODES};
use crate::{Curve, Prediction};

/// The error that kernel ridge regression is expected to make, without training it.
///
/// The predictor is k(x)ᵀ(K + λI)⁻¹y, with no factor P on the ridge. An exact spectrum gets the
/// replica formula. With Dᵢ = Pηᵢ + κ,
///
/// - κ = λ + κ Σ mᵢηᵢ/Dᵢ and γ = Σ P mᵢηᵢ²/Dᵢ²,
/// - the test error is E = (Σ wᵢ(κ/Dᵢ)² + w⊥ + σ²γ)/(1 − γ),
/// - the training error is (λ/κ)²(E + σ²).
///
/// The spectrum of a Gram matrix of M rows gets the *row-wise* curve: the error on the M − P rows
/// that were not trained on, with an effective ridge rᵢ for each row. With q = P/(M − 1) and
/// A = (K + diag r)⁻¹,
///
/// - vᵢ = 1/Aᵢᵢ − rᵢ and rᵢ = (λ + (1 − q)vᵢ)/q,
/// - row i's error is eᵢ = ((Ay)ᵢ² + ((1 − q)/q) Σⱼ Aᵢⱼ²eⱼ)/Aᵢᵢ², summed over j ≠ i,
/// - the test error is the mean of eᵢ, and the training error that of (λ/(λ + vᵢ))²eᵢ.
///
/// At P = M − 1 that is leave-one-out exactly. Elsewhere it is solved to about 1%, in a time that
/// grows as M³, and checked against [resampling](crate::Method::Resampled).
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
    replica: bool,
    pub(crate) control: Control,
}

impl LearningCurve {
    /// The curve of `target`, without ridge or label noise.
    pub fn new(target: &Target) -> Self {
        let (target, control) = (target.clone(), Control::new());
        Self { target, ridge: 0.0, noise: 0.0, in_sample: false, replica: false, control }
    }

    /// Sets the ridge λ. At 0, the default, the fit is the one of least norm.
    ///
    /// One that is lost in the rounding of a Gram matrix is raised, as a fit would raise it.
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

    /// Gives a sampled spectrum the held-out error by the replica formula: E for the eigenvalues
    /// ηᵢ + λ/M at ridge 0, divided by 1 − P/M.
    ///
    /// That takes microseconds, but treats all rows alike. At P = M − 1 it is generalised
    /// cross-validation, which on real data at a small ridge can be many times too low.
    pub fn replica(mut self) -> Self {
        self.replica = true;
        self
    }

    /// Puts a sampled spectrum straight into the replica formula, as the paper does.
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
    /// The row-wise curve is solved at about ten of them and interpolated at the rest, so ask for
    /// all sizes in one call.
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
        ensure_fits(400.0 * samples.len() as f64, "the learning curve")?;
        let (sample, count) = (self.row_wise(), samples.len() as f64);
        let nodes = count.min(USUAL_NODES);
        let (units, each) = if sample.is_some() { (nodes, 0.0) } else { (count, 1.0) };
        let task = self.control.task("Learning curve", units);
        let mut points =
            with_threads(4.0 * count * self.target.levels().len() as f64, |threads| {
                threads.try_map(samples, |&count| {
                    task.advance(each)?;
                    model.predict(count)
                })
            })?;
        if let Some(sample) = sample {
            points = RowWise::with(sample, &task, |row_wise| row_wise.correct_all(&points))?;
        }
        task.finish();
        Ok(Curve(points))
    }

    /// The prediction for one training-set size. It fails as [`at`](Self::at) does.
    pub fn point(&self, samples: f64) -> Result<Prediction> {
        Ok(self.at_real(&[samples])?.0[0])
    }

    /// The part of the test error that each of the target's levels causes: wᵢ(κ/Dᵢ)²/(1 − γ).
    ///
    /// The rest is due to label noise and to power outside the levels. The row-wise error is
    /// shared out in the same proportions.
    pub fn error_per_level(&self, samples: f64) -> Result<Array1<f64>> {
        let errors = self.model(self.ridge)?.error_per_level(samples)?;
        match errors.sum() {
            sum if self.row_wise().is_some() && sum.is_normal() => {
                Ok(errors / sum * self.point(samples)?.test_error)
            }
            _ => Ok(errors),
        }
    }

    /// The sample, if it is to get the row-wise curve.
    pub(crate) fn row_wise(&self) -> Option<&Sample> {
        self.target.sample().filter(|_| !(self.replica || self.in_sample))
    }

    /// The ridge that stands in for `ridge`.
    pub(crate) fn raise(&self, ridge: f64) -> Result<f64> {
        non_negative("the ridge", ridge)?;
        Ok(self.target.sample().map_or(ridge, |sample| sample.gram.resolution().raise(ridge)))
    }

    /// The replica model at the ridge that stands in for `ridge`.
    pub(crate) fn model(&self, ridge: f64) -> Result<Model> {
        let ridge = self.raise(ridge)?;
        // A spectrum sets its tiniest eigenvalues to 0, which only the pseudoinverse may do: beside
        // a ridge that is as tiny, they count.
        let target = match self.target.sample() {
            Some(Sample { gram, .. }) if ridge > 0.0 => {
                let size = gram.values.len() as f64;
                let values: Array1<f64> = gram.values.iter().map(|t| t.max(0.0) / size).collect();
                Target::sampled(&values, self.target.powers())?
            }
            _ => self.target.clone(),
        };
        Model::new(target, ridge, self.noise, self.in_sample)
    }
}

impl fmt::Display for LearningCurve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { target, ridge, noise, .. } = self;
        write!(f, "learning curve at ridge {ridge:?} and noise variance {noise:?} for {target}")
    }
}
