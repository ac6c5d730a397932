//! The gradient of any loss of a Gram matrix.
//!
//! A `method` is chosen for the job. It gives the derivatives by each scaled row and each parameter,
//! from the loss's own derivatives by the entries of the matrix.

mod adjoint;
mod closed_form;
mod differences;
mod method;
mod result;
mod settings;

use ndarray::{Array1, Array2, ArrayRef2, Axis};
use qkernel_linalg::product;
use qkernel_runtime::{Stopped, check, simd};

pub use result::Gradient;
pub use settings::{GradientMethod, Variables};

use crate::error::{Result, SimError};
use crate::job::Job;
use crate::map::{BiasedKernel, FeatureMap, Measure, ProjectedKernel};
use result::{Loss, symmetrised};

/// A loss, and its derivative by each entry of the matrix that it was given.
type Evaluation = (f64, Array2<f64>);

macro_rules! gradient_of {
    ($($kernel:ident),*) => {$(
        impl $kernel {
            /// A `loss` of the Gram matrix of `x`, and its gradient: see [`Job::gradient`].
            pub fn gradient(
                &self,
                x: &ArrayRef2<f64>,
                variables: Variables,
                loss: impl FnOnce(&Array2<f64>) -> (f64, Array2<f64>),
            ) -> Result<Gradient> {
                self.job(x).gradient(variables, loss)
            }
        }
    )*};
}
gradient_of!(FeatureMap, ProjectedKernel, BiasedKernel);

impl Job {
    /// A `loss` of the Gram matrix K, and its gradient by these `variables` of the map.
    ///
    /// `loss` is called once, and returns L(K) and the matrix ∂L/∂Kᵢⱼ, which need not be symmetric.
    /// [`GradientMethod`] says how the rest is found.
    ///
    /// It fails where [`run`](Self::run) would, for a block, for the Haar embedding, and if the loss
    /// or a derivative is not finite.
    ///
    /// ```
    /// # use qkernel_sim::{FeatureMap, Variables};
    /// // K₀₁ = cos²(f·0.4) for the factor f on the feature.
    /// let job = FeatureMap::rx(1).job(&ndarray::array![[0.0], [0.8]]);
    /// let entry = ndarray::array![[0.0, 1.0], [0.0, 0.0]];
    /// let gradient = job.gradient(Variables::Bandwidths, |gram| (gram[[0, 1]], entry))?;
    /// assert!((gradient.feature_bandwidths[0] + 0.4 * 0.8_f64.sin()).abs() < 1e-12);
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn gradient(
        &self,
        variables: Variables,
        loss: impl FnOnce(&Array2<f64>) -> (f64, Array2<f64>),
    ) -> Result<Gradient> {
        self.try_gradient(variables, false, |gram| Ok::<_, SimError>(loss(gram)))
    }

    /// The same for a loss that may fail. With `of_features`, it is a loss of a projected kernel's
    /// [`features`](Self::features).
    #[doc(hidden)]
    pub fn try_gradient<E: From<SimError>>(
        &self,
        variables: Variables,
        of_features: bool,
        loss: impl FnOnce(&Array2<f64>) -> Result<Evaluation, E>,
    ) -> Result<Gradient, E> {
        let (mut loss, mut failure) = (Some(loss), None);
        let gradient = self.differentiate(variables, of_features, &mut |matrix| {
            let evaluation = loss.take().expect("it is called once")(matrix);
            evaluation
                .map_err(|error| failure = Some(error))
                .map_err(|()| Stopped::Cancelled.into())
        });
        failure.map_or_else(|| Ok(gradient?), Err)
    }

    fn differentiate(
        &self,
        variables: Variables,
        of_features: bool,
        evaluate: &mut dyn FnMut(&Array2<f64>) -> Result<Evaluation>,
    ) -> Result<Gradient> {
        let clock = self.control.task("Plan", 1.0);
        let job = &self.without_checkpoint().control(clock.control());
        let (problem, mut value) = (job.problem(&job.control)?, 0.0);
        let (method, _) = method::choose(job, &problem, variables)?;
        let mut checked = |matrix: &Array2<f64>| {
            let slopes;
            (value, slopes) = evaluate(matrix)?;
            check::require(value.is_finite(), "the loss", value, "finite")?;
            let rule = format_args!("{:?}, as that of the matrix", matrix.dim());
            check::require(
                slopes.dim() == matrix.dim(),
                "the shape of the loss's derivative",
                slopes.dim(),
                rule,
            )?;
            check::finite("the loss's derivative", &slopes)?;
            Ok(slopes)
        };
        let loss: Loss = match *problem.measure {
            Measure::Projected { gamma, .. } if !of_features => {
                &mut move |features| through_gaussian(features, gamma, &mut checked)
            }
            _ => &mut checked,
        };
        let slopes = simd::using(problem.arch, || match method {
            GradientMethod::Adjoint => adjoint::slopes(job, &problem, loss),
            GradientMethod::ClosedForm => closed_form::slopes(job, &problem, loss),
            GradientMethod::Differences => differences::slopes(job, variables, loss),
        })?;
        Gradient::new(value, slopes, variables, method)
    }
}

/// The derivatives by the `features` f of a `loss` of exp(−γ‖fᵢ − fⱼ‖²/2).
fn through_gaussian(features: &ArrayRef2<f64>, gamma: f64, loss: Loss) -> Result<Array2<f64>> {
    let centred = features - features.mean_axis(Axis(0)).expect("there are rows");
    let mut gram = product(&centred, &centred.t());
    let halves: Array1<f64> = gram.diag().mapv(|square| square / 2.0);
    for ((i, j), entry) in gram.indexed_iter_mut() {
        *entry = (-gamma * (halves[i] + halves[j] - *entry).max(0.0)).exp();
    }
    let pulls = symmetrised(loss(&gram)?) * gram;
    let own = &centred * &pulls.sum_axis(Axis(1)).insert_axis(Axis(1));
    Ok(gamma * (product(&pulls, &centred) - own))
}
