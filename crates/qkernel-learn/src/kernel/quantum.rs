//! The simulator's kernels as [`Kernel`]s.

use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::Control;
use qkernel_sim::{BiasedKernel, FeatureMap, ProjectedKernel};

use super::Kernel;
use crate::error::Result;

macro_rules! simulated {
    ($($kernel:ty),*) => {$(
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
        }
    )*};
}

simulated!(FeatureMap, ProjectedKernel, BiasedKernel);
