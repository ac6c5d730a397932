//! The methods by which kernels and finished matrices start jobs.

use ndarray::ArrayRef2;

use super::builder::Job;
use crate::error::Result;
use crate::gram::Gram;
use crate::map::{BiasedKernel, FeatureMap, ProjectedKernel};

macro_rules! methods {
    ($($kernel:ident),*) => {$(
        impl $kernel {
            /// The kernel between all pairs of rows of `x`, by the cheapest engine that meets the
            /// tolerance.
            ///
            /// Fails on a value that is not finite, data of another width, a bad setting, or a job
            /// that cannot fit in the memory budget. All of these are found before any long work.
            pub fn gram(&self, x: &ArrayRef2<f64>) -> Result<Gram> {
                self.job(x).run()
            }

            /// The kernel between each row of `test` and each row of `train`: test by train.
            pub fn block(&self, test: &ArrayRef2<f64>, train: &ArrayRef2<f64>) -> Result<Gram> {
                self.job(test).against(train).run()
            }

            /// The Gram matrix of `x` as a job, to plan, watch, checkpoint or share before it runs.
            pub fn job(&self, x: &ArrayRef2<f64>) -> Job {
                Job::new(self.kernel(), x)
            }
        }
    )*};
}
methods!(FeatureMap, ProjectedKernel, BiasedKernel);

impl Gram {
    /// The Gram matrix of its rows followed by `new_rows`. Only the new entries are computed.
    ///
    /// ```
    /// # use qkernel_sim::FeatureMap;
    /// # use ndarray::array;
    /// let gram = FeatureMap::iqp(2).gram(&array![[0.1, 0.2], [0.3, 0.4]])?;
    /// let larger = gram.extend(&array![[0.1, 0.2]])?;
    /// assert!((larger[[2, 1]] - gram[[0, 1]]).abs() < 1e-12);
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn extend(&self, new_rows: &ArrayRef2<f64>) -> Result<Self> {
        self.extension(new_rows).run()
    }

    /// [`extend`](Self::extend) as a job.
    pub fn extension(&self, new_rows: &ArrayRef2<f64>) -> Job {
        Job::new(self.kernel.clone(), new_rows).extending(self)
    }
}
