//! Any kernel on the features of a projected one.

use std::fmt;

use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::{Control, check};
use qkernel_sim::{FeatureMap, ProjectedKernel};
use serde::{Deserialize, Serialize};

use super::{AnyKernel, Kernel};
use crate::error::Result;

/// k(f(x), f(x′)) for any kernel k and the [features](ProjectedKernel::features) f of a projected
/// kernel, whose own γ plays no part.
///
/// Its bandwidth is the map's, and its γ is the square of k's bandwidth. Tuning searches both. The
/// map's tolerance applies to the features.
///
/// ```
/// use ndarray::array;
/// use qkernel_learn::{Kernel, Linear, OuterKernel};
/// use qkernel_sim::{FeatureMap, ProjectedKernel};
///
/// let kernel = OuterKernel::new(ProjectedKernel::new(FeatureMap::rx(1)), &Linear);
/// assert!((kernel.gram(&array![[0.0], [1.0]])?[[0, 1]] - 1f64.cos()).abs() < 1e-12);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OuterKernel {
    pub(super) projection: ProjectedKernel,
    pub(super) outer: Box<AnyKernel>,
}

impl OuterKernel {
    /// The kernel `outer` on the features of `projection`.
    pub fn new(projection: ProjectedKernel, outer: &(impl Kernel + Clone)) -> Self {
        Self { projection, outer: Box::new(AnyKernel::new(outer)) }
    }

    /// The projected kernel that gives the features.
    pub fn projection(&self) -> &ProjectedKernel {
        &self.projection
    }

    /// The feature map.
    pub fn map(&self) -> &FeatureMap {
        self.projection.map()
    }

    /// The kernel that compares the features.
    pub fn outer(&self) -> &AnyKernel {
        &self.outer
    }

    /// Sets the map's bandwidth.
    pub fn bandwidth(self, bandwidth: f64) -> Self {
        Self { projection: self.projection.bandwidth(bandwidth), ..self }
    }

    pub(crate) fn with_map(self, map: FeatureMap) -> Self {
        Self { projection: self.projection.with_map(map), ..self }
    }

    fn features(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        if self.outer.is_precomputed() {
            Err(check::invalid("the outer kernel", &self.outer, "one of rows"))?;
        }
        Ok(self.projection.job(x).control(control).features()?)
    }
}

impl Kernel for OuterKernel {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        let (test, train) = (self.features(test, control)?, self.features(train, control)?);
        self.outer.compute_block(&test, &train, control)
    }

    fn compute_gram(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        self.outer.compute_gram(&self.features(x, control)?, control)
    }

    fn current_bandwidth(&self) -> Option<f64> {
        self.map().has_bandwidth().then(|| self.map().current_bandwidth())
    }

    fn at_bandwidth(&self, c: f64) -> Option<Box<dyn Kernel>> {
        Some(Box::new(self.clone().bandwidth(c)))
    }

    fn error_bound(&self) -> f64 {
        self.map().current_tolerance() + self.outer.error_bound()
    }

    fn built_in(&self) -> Option<AnyKernel> {
        Some(AnyKernel::Outer(self.clone()))
    }
}

impl fmt::Display for OuterKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, on the projected {}", self.outer, self.map())
    }
}
