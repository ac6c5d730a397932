//! The linear and polynomial kernels.

use std::fmt;

use ndarray::{Array2, ArrayRef2, s};
use qkernel_linalg::multiply;
use qkernel_runtime::{Control, Short, Threads, check};
use serde::{Deserialize, Serialize};

use super::checks::ensure_comparable;
use super::panels::{self, Method};
use super::{AnyKernel, Kernel};
use crate::error::Result;

/// Powers are taken of this many entries at a time, since `powi` would be a call for each.
const POWER_RUN: usize = 256;

/// The inner product x·x′. It has no bandwidth, which would only rescale C or the ridge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Linear;

impl Kernel for Linear {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        Polynomial::new(1).offset(0.0).compute_block(test, train, control)
    }

    fn current_bandwidth(&self) -> Option<f64> {
        None
    }

    fn built_in(&self) -> Option<AnyKernel> {
        Some(AnyKernel::Linear)
    }
}

/// The kernel (γ x·x′ + offset)^degree. Tuning sets γ to the square of the bandwidth.
///
/// ```
/// use ndarray::array;
/// use qkernel_learn::{Kernel, Polynomial};
///
/// let block = Polynomial::new(3).gamma(0.5).block(&array![[1.0, 2.0]], &array![[2.0, 1.0]])?;
/// assert_eq!(block, array![[27.0]]);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Polynomial {
    degree: u8,
    gamma: f64,
    offset: f64,
}

impl Polynomial {
    /// The kernel of that degree with γ = 1 and offset 1.
    pub fn new(degree: u8) -> Self {
        Self { degree, gamma: 1.0, offset: 1.0 }
    }

    /// Sets γ, which must be finite and at least 0.
    pub fn gamma(self, gamma: f64) -> Self {
        Self { gamma, ..self }
    }

    /// Sets γ = c², which is to multiply the rows by c.
    pub fn bandwidth(self, c: f64) -> Self {
        self.gamma(c * c.abs())
    }

    /// Sets the offset, which must be finite and at least 0 for the kernel to be semidefinite.
    pub fn offset(self, offset: f64) -> Self {
        Self { offset, ..self }
    }
}

impl Kernel for Polynomial {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        let Self { degree, gamma, offset } = *self;
        check::non_negative("gamma", gamma)?;
        check::non_negative("the offset", offset)?;
        ensure_comparable(test, train)?;
        panels::fill(test, train, Method::Products(4), control, &|rows, columns, panel| {
            let (test, train) = (test.slice(s![rows, ..]), train.slice(s![columns, ..]));
            multiply(panel, &test, &train.t(), Threads::ONE);
            let rows = panel.outer_iter_mut().map(|row| row.into_slice().expect("rows are dense"));
            for run in rows.flat_map(|row| row.chunks_mut(POWER_RUN)) {
                let mut bases = [0.0; POWER_RUN];
                for (base, entry) in bases.iter_mut().zip(run.iter_mut()) {
                    *base = gamma * std::mem::replace(entry, 1.0) + offset;
                }
                for _ in 0..degree {
                    run.iter_mut().zip(&bases).for_each(|(entry, base)| *entry *= base);
                }
            }
        })
    }

    fn current_bandwidth(&self) -> Option<f64> {
        Some(self.gamma.sqrt())
    }

    fn at_bandwidth(&self, c: f64) -> Option<Box<dyn Kernel>> {
        Some(Box::new(self.bandwidth(c)))
    }

    fn built_in(&self) -> Option<AnyKernel> {
        Some(AnyKernel::Polynomial(*self))
    }
}

impl fmt::Display for Polynomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [gamma, offset] = [self.gamma, self.offset].map(Short);
        write!(f, "polynomial kernel ({gamma} x·x′ + {offset})^{}", self.degree)
    }
}
