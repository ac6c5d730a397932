//! The simulator's kernels as [`Kernel`]s.

use std::convert::identity;

use ndarray::{Array1, Array2, ArrayRef2, s};
use qkernel_runtime::Control;
use qkernel_sim::{BiasedKernel, FeatureMap, Job, ProjectedKernel};

use super::{AnyKernel, Kernel, ensure_rows};
use crate::error::Result;

/// Implements [`Kernel`] for a type whose feature map `$map` finds, with any `$more` methods.
macro_rules! simulated {
    ($variant:ident($kernel:ty), $map:path $(, $more:item)*) => {
        impl Kernel for $kernel {
            fn compute_block(
                &self,
                test: &ArrayRef2<f64>,
                train: &ArrayRef2<f64>,
                control: &Control,
            ) -> Result<Array2<f64>> {
                Ok(self.job(test).against(train).control(control).run()?.into_array())
            }

            fn compute_gram(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
                Ok(self.job(x).control(control).run()?.into_array())
            }

            fn current_bandwidth(&self) -> Option<f64> {
                $map(self).has_bandwidth().then(|| $map(self).current_bandwidth())
            }

            fn at_bandwidth(&self, c: f64) -> Option<Box<dyn Kernel>> {
                Some(Box::new(self.clone().bandwidth(c)))
            }

            fn error_bound(&self) -> f64 {
                $map(self).current_tolerance()
            }

            fn built_in(&self) -> Option<AnyKernel> {
                Some(AnyKernel::$variant(self.clone()))
            }

            fn simulation(&self, x: &ArrayRef2<f64>) -> Option<Job> {
                Some(self.job(x))
            }

            $($more)*
        }
    };
}

simulated!(Projected(ProjectedKernel), ProjectedKernel::map);
simulated!(Biased(BiasedKernel), BiasedKernel::map);
simulated!(
    Quantum(FeatureMap),
    identity,
    /// Every state has norm 1, so only the first is prepared, to check the map and the width.
    fn compute_diagonal(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array1<f64>> {
        ensure_rows(x)?;
        self.compute_gram(&x.slice(s![..x.nrows().min(1), ..]), control)?;
        Ok(Array1::ones(x.nrows()))
    }
);
