//! One type for every kernel, so that models need no type parameter.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::Control;
use qkernel_sim::{BiasedKernel, FeatureMap, Job, ProjectedKernel};
use serde::{Deserialize, Serialize};

use super::{CustomKernel, Kernel, Linear, Polynomial, Precomputed, Rbf};
use crate::error::Result;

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

    /// The bandwidth that is set, if the kernel has one.
    pub(crate) fn bandwidth(&self) -> Option<f64> {
        match self {
            Self::Quantum(map) => Some(map.current_bandwidth()),
            Self::Projected(kernel) => Some(kernel.map().current_bandwidth()),
            Self::Biased(kernel) => Some(kernel.map().current_bandwidth()),
            Self::Rbf(kernel) => Some(kernel.gamma.sqrt()),
            Self::Polynomial(kernel) => Some(kernel.gamma.sqrt()),
            Self::Custom(kernel) => Some(kernel.bandwidth),
            Self::Linear | Self::Precomputed => None,
        }
    }

    /// The job of a quantum kernel's Gram matrix.
    pub(crate) fn simulation(&self, x: &ArrayRef2<f64>) -> Option<Job> {
        match self {
            Self::Quantum(map) => Some(map.job(x)),
            Self::Projected(kernel) => Some(kernel.job(x)),
            Self::Biased(kernel) => Some(kernel.job(x)),
            _ => None,
        }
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
