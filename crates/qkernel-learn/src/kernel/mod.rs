//! Kernels, and one type for them all, so that models need no type parameter and can be saved.
//!
//! A kernel of ours is a file that implements [`Kernel`], and a line in `register_kernels!`.

mod checks;
mod custom;
mod exp;
mod interface;
mod matern;
mod outer;
mod panels;
mod parts;
mod polynomial;
mod precomputed;
mod quantum;
mod rbf;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayRef2};
use qkernel_runtime::Control;
use qkernel_sim::{BiasedKernel, FeatureMap, Job, ProjectedKernel};
use serde::{Deserialize, Serialize};

use crate::error::Result;
pub(crate) use checks::{ensure_block, ensure_rows};
pub use custom::CustomKernel;
pub use interface::Kernel;
pub use matern::Matern;
pub use outer::OuterKernel;
pub use polynomial::{Linear, Polynomial};
pub use precomputed::Precomputed;
pub use rbf::Rbf;

/// Defines [`AnyKernel`] with a variant for each kernel that has settings. A model file holds the
/// variant's name, in snake case, and the settings.
macro_rules! register_kernels {
    ($(#[$doc:meta] $variant:ident($kernel:ty),)*) => {
        /// The kernel that a model holds. Match on it to get a tuned feature map back.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum AnyKernel {
            $(#[$doc] $variant($kernel),)*
            /// The inner product.
            Linear,
            /// Kernel values that the caller computes.
            Precomputed,
            /// A closure, or any other type that implements [`Kernel`].
            #[serde(skip_deserializing, serialize_with = "refuse")]
            Custom(CustomKernel),
        }

        impl AnyKernel {
            fn inner(&self) -> (&dyn Kernel, &dyn fmt::Display) {
                match self {
                    $(Self::$variant(kernel) => (kernel, kernel),)*
                    Self::Linear => (&Linear, &"linear kernel"),
                    Self::Precomputed => (&Precomputed, &"precomputed kernel"),
                    Self::Custom(kernel) => (kernel, kernel),
                }
            }
        }
    };
}

register_kernels! {
    /// The fidelity kernel of a feature map.
    Quantum(FeatureMap),
    /// A projected quantum kernel.
    Projected(ProjectedKernel),
    /// A quantum kernel on some of the qubits.
    Biased(BiasedKernel),
    /// Another kernel on the features of a projected one.
    Outer(OuterKernel),
    /// The Gaussian kernel.
    Rbf(Rbf),
    /// A Matérn kernel.
    Matern(Matern),
    /// A polynomial kernel.
    Polynomial(Polynomial),
}

fn refuse<S: serde::Serializer>(_: &CustomKernel, _: S) -> Result<S::Ok, S::Error> {
    Err(serde::ser::Error::custom("a custom kernel is code; fit to its precomputed matrix instead"))
}

impl AnyKernel {
    pub(crate) fn new(kernel: &(impl Kernel + Clone)) -> Self {
        let wrap = || Self::Custom(CustomKernel::wrapping(Arc::new(kernel.clone())));
        kernel.built_in().unwrap_or_else(wrap)
    }

    pub(crate) fn is_precomputed(&self) -> bool {
        matches!(self, Self::Precomputed)
    }

    /// The same kernel at the bandwidth c, or unchanged if it has none.
    pub(crate) fn at(&self, c: f64) -> Self {
        self.at_bandwidth(c).and_then(|kernel| kernel.built_in()).unwrap_or_else(|| self.clone())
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

    fn compute_diagonal(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array1<f64>> {
        self.inner().0.compute_diagonal(x, control)
    }

    fn current_bandwidth(&self) -> Option<f64> {
        self.inner().0.current_bandwidth()
    }

    fn at_bandwidth(&self, c: f64) -> Option<Box<dyn Kernel>> {
        self.inner().0.at_bandwidth(c)
    }

    fn error_bound(&self) -> f64 {
        self.inner().0.error_bound()
    }

    fn built_in(&self) -> Option<AnyKernel> {
        Some(self.clone())
    }

    fn simulation(&self, x: &ArrayRef2<f64>) -> Option<Job> {
        self.inner().0.simulation(x)
    }
}

impl fmt::Display for AnyKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner().1.fmt(f)
    }
}
