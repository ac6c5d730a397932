//! One type for every kernel, so that models need no type parameter.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::{Control, Threads};
use qkernel_sim::{BiasedKernel, FeatureMap, Job, ProjectedKernel};
use serde::{Deserialize, Serialize};

use super::{CustomKernel, Kernel, Linear, Polynomial, Precomputed, Rbf};
use crate::error::Result;

/// Fewer qubits than this are cheap at any bandwidth.
const WIDE: usize = 16;

/// Estimated seconds of one core, for each row and each entry, that barely entangled maps stay below.
const COSTLY_ROW: f64 = 2.5e-5;
const COSTLY_ENTRY: f64 = 1e-7;

/// The kernel that a model holds. Match on it to get a tuned feature map back.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AnyKernel {
    /// The fidelity kernel of a feature map.
    Quantum(FeatureMap),
    /// A projected quantum kernel.
    Projected(ProjectedKernel),
    /// A quantum kernel on some of the qubits.
    Biased(BiasedKernel),
    /// The Gaussian kernel.
    Rbf(Rbf),
    /// The inner product.
    Linear,
    /// A polynomial kernel.
    Polynomial(Polynomial),
    /// Kernel values that the caller computes.
    Precomputed,
    /// A closure, or any other type that implements [`Kernel`].
    #[serde(skip_deserializing, serialize_with = "refuse")]
    Custom(CustomKernel),
}

fn refuse<S: serde::Serializer>(_: &CustomKernel, _: S) -> Result<S::Ok, S::Error> {
    Err(serde::ser::Error::custom("a custom kernel is code; fit to its precomputed matrix instead"))
}

impl AnyKernel {
    pub(crate) fn new(kernel: &(impl Kernel + Clone)) -> Self {
        let wrap = || Self::Custom(CustomKernel::wrapping(Arc::new(kernel.clone())));
        Self::recognise(kernel).unwrap_or_else(wrap)
    }

    fn recognise(kernel: &dyn Any) -> Option<Self> {
        (kernel.downcast_ref().cloned())
            .or_else(|| kernel.downcast_ref().cloned().map(Self::Quantum))
            .or_else(|| kernel.downcast_ref().cloned().map(Self::Projected))
            .or_else(|| kernel.downcast_ref().cloned().map(Self::Biased))
            .or_else(|| kernel.downcast_ref().copied().map(Self::Rbf))
            .or_else(|| kernel.is::<Linear>().then_some(Self::Linear))
            .or_else(|| kernel.downcast_ref().copied().map(Self::Polynomial))
            .or_else(|| kernel.is::<Precomputed>().then_some(Self::Precomputed))
            .or_else(|| kernel.downcast_ref().cloned().map(Self::Custom))
    }

    pub(crate) fn is_precomputed(&self) -> bool {
        matches!(self, Self::Precomputed)
    }

    pub(crate) fn has_bandwidth(&self) -> bool {
        !matches!(self, Self::Linear | Self::Precomputed)
    }

    /// The feature map of a quantum kernel, and the job of its Gram matrix.
    pub(crate) fn simulation(&self, x: &ArrayRef2<f64>) -> Option<(&FeatureMap, Job)> {
        match self {
            Self::Quantum(map) => Some((map, map.job(x))),
            Self::Projected(kernel) => Some((kernel.map(), kernel.job(x))),
            Self::Biased(kernel) => Some((kernel.map(), kernel.job(x))),
            _ => None,
        }
    }

    /// Whether this is a circuit so wide and so entangling that a larger bandwidth costs far more.
    /// It should be asked at a small one, where planning is quick.
    pub(crate) fn is_costly(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<bool> {
        let Some((map, job)) = self.simulation(x) else { return Ok(false) };
        if map.qubits()? < WIDE {
            return Ok(false);
        }
        let work = job.control(control).plan()?.seconds * Threads::available() as f64;
        Ok(work / x.nrows() as f64 > COSTLY_ROW + COSTLY_ENTRY * x.nrows() as f64)
    }

    /// The Gram matrix, and how far beyond rounding any entry may be from exact.
    pub(crate) fn bounded_gram(
        &self,
        x: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<(Array2<f64>, f64)> {
        let Some((_, job)) = self.simulation(x) else {
            return Ok((self.compute_gram(x, control)?, 0.0));
        };
        let gram = job.control(control).run()?;
        let bound = gram.error_bound();
        Ok((gram.into_array(), bound))
    }

    /// The same kernel with its bandwidth replaced.
    pub(crate) fn at(&self, bandwidth: f64) -> Self {
        match self.clone() {
            Self::Quantum(kernel) => Self::Quantum(kernel.bandwidth(bandwidth)),
            Self::Projected(kernel) => Self::Projected(kernel.bandwidth(bandwidth)),
            Self::Biased(kernel) => Self::Biased(kernel.bandwidth(bandwidth)),
            Self::Rbf(kernel) => Self::Rbf(kernel.bandwidth(bandwidth)),
            Self::Polynomial(kernel) => Self::Polynomial(kernel.bandwidth(bandwidth)),
            Self::Custom(kernel) => Self::Custom(kernel.bandwidth(bandwidth)),
            fixed @ (Self::Linear | Self::Precomputed) => fixed,
        }
    }

    fn inner(&self) -> (&dyn Kernel, &dyn fmt::Display) {
        match self {
            Self::Quantum(kernel) => (kernel, kernel),
            Self::Projected(kernel) => (kernel, kernel),
            Self::Biased(kernel) => (kernel, kernel),
            Self::Rbf(kernel) => (kernel, kernel),
            Self::Linear => (&Linear, &"linear kernel"),
            Self::Polynomial(kernel) => (kernel, kernel),
            Self::Precomputed => (&Precomputed, &"precomputed kernel"),
            Self::Custom(kernel) => (kernel, kernel),
        }
    }
}

impl Kernel for AnyKernel {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        self.inner().0.compute_block(test, train, control)
    }

    fn compute_gram(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        self.inner().0.compute_gram(x, control)
    }
}

impl fmt::Display for AnyKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner().1.fmt(f)
    }
}
