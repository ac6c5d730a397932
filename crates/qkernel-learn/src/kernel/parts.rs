//! Reaching the feature map and the γ inside a quantum kernel of any kind.

use qkernel_sim::{FeatureMap, ProjectedKernel};

use super::{AnyKernel, Kernel, OuterKernel, Rbf};

impl AnyKernel {
    /// The feature map of a quantum kernel.
    pub fn map(&self) -> Option<&FeatureMap> {
        match self {
            Self::Quantum(map) => Some(map),
            Self::Biased(kernel) => Some(kernel.map()),
            _ => self.projection().map(ProjectedKernel::map),
        }
    }

    /// The same kernel of another map, or unchanged if it has none.
    pub(crate) fn with_map(&self, map: FeatureMap) -> Self {
        match self.clone() {
            Self::Quantum(_) => Self::Quantum(map),
            Self::Projected(kernel) => Self::Projected(kernel.with_map(map)),
            Self::Biased(kernel) => Self::Biased(kernel.with_map(map)),
            Self::Outer(kernel) => Self::Outer(kernel.with_map(map)),
            other => other,
        }
    }

    pub(crate) fn projection(&self) -> Option<&ProjectedKernel> {
        match self {
            Self::Projected(kernel) => Some(kernel),
            Self::Outer(kernel) => Some(&kernel.projection),
            _ => None,
        }
    }

    /// The kernel by which a projected one compares its features.
    pub(crate) fn outer(&self) -> Option<Self> {
        match self {
            Self::Projected(kernel) => {
                Some(Self::Rbf(Rbf::new().gamma(kernel.current_gamma() / 2.0)))
            }
            Self::Outer(kernel) => Some(kernel.outer().clone()),
            _ => None,
        }
    }

    /// The γ of a projected kernel, unless its outer kernel has none.
    pub(crate) fn gamma(&self) -> Option<f64> {
        match self {
            Self::Projected(kernel) => Some(kernel.current_gamma()),
            _ => self.outer()?.current_bandwidth().map(|c| c * c),
        }
    }

    /// The same kernel at this γ, if one is given.
    pub(crate) fn at_gamma(&self, gamma: Option<f64>) -> Self {
        match (self.clone(), gamma) {
            (Self::Projected(kernel), Some(gamma)) => Self::Projected(kernel.gamma(gamma)),
            (Self::Outer(kernel), Some(gamma)) => {
                Self::Outer(OuterKernel { outer: kernel.outer.at(gamma.sqrt()).into(), ..kernel })
            }
            (unchanged, _) => unchanged,
        }
    }
}
