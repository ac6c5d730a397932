//! The Matérn kernels of half-integer order.

use std::fmt;

use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::{Control, Short, check};
use serde::{Deserialize, Serialize};

use super::checks::ensure_comparable;
use super::panels::{self, Method};
use super::{AnyKernel, Kernel};
use crate::error::Result;
use crate::statistics::squared_distance;

/// Beyond this order the kernel is Gaussian for any purpose.
const MOST_SMOOTHNESS: f64 = 20.5;

/// From this s on the kernel is 0 in doubles, and its polynomial could overflow.
const VANISHES_FROM: f64 = 800.0;

/// The Matérn kernel of smoothness ν = ½, 1½, 2½ and so on, with the length scale 1/√γ.
///
/// With s = √(2νγ)·‖x − x′‖ these are exp(−s), (1 + s)·exp(−s) and (1 + s + s²/3)·exp(−s). Tuning
/// sets γ to the square of the bandwidth.
///
/// ```
/// use ndarray::array;
/// use qkernel_learn::{Kernel, Matern};
///
/// let gram = Matern::new(1.5).gamma(3.0).gram(&array![[0.0], [1.0]])?;
/// assert!((gram[[0, 1]] - 4.0 * (-3f64).exp()).abs() < 1e-15);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Matern {
    nu: f64,
    gamma: f64,
}

impl Matern {
    /// The kernel of smoothness `nu`, with γ = 1.
    pub fn new(nu: f64) -> Self {
        Self { nu, gamma: 1.0 }
    }

    /// Sets γ, which must be finite and at least 0.
    pub fn gamma(self, gamma: f64) -> Self {
        Self { gamma, ..self }
    }

    /// Sets γ = c², which is to multiply the rows by c.
    pub fn bandwidth(self, c: f64) -> Self {
        self.gamma(c * c.abs())
    }
}

impl Kernel for Matern {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        let is_order = (0.0..=MOST_SMOOTHNESS).contains(&self.nu) && self.nu.fract() == 0.5;
        let rule = format_args!("one of 0.5, 1.5, 2.5, … {MOST_SMOOTHNESS}");
        check::require(is_order, "the Matérn kernel's ν", self.nu, rule)?;
        check::non_negative("gamma", self.gamma)?;
        ensure_comparable(test, train)?;
        // For ν = p + ½, each coefficient of the polynomial is this multiple of the one before.
        let p = self.nu.floor();
        let ratio = |k: f64| 2.0 * (p - k) / ((2.0 * p - k) * (k + 1.0));
        let ratios: Vec<f64> = (0..p as u32).rev().map(|k| ratio(k.into())).collect();
        let scale = (2.0 * self.nu).sqrt() * self.gamma.sqrt();
        let (width, dense) = (train.ncols(), [test, train].map(|x| x.as_standard_layout()));
        let row = |side: usize, i: usize| {
            &dense[side].as_slice().expect("the layout is standard")[i * width..][..width]
        };
        // At a kink, a distance that is found from inner products would lose half its digits.
        panels::fill(test, train, Method::Products(40), control, &|rows, columns, panel| {
            for ((i, j), entry) in panel.indexed_iter_mut() {
                let (a, b) = (row(0, rows.start + i), row(1, columns.start + j));
                let s = (scale * squared_distance(a, b).sqrt()).min(VANISHES_FROM);
                *entry = ratios.iter().fold(1.0, |sum, ratio| 1.0 + ratio * s * sum) * (-s).exp();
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
        Some(AnyKernel::Matern(*self))
    }
}

impl fmt::Display for Matern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Matérn kernel, ν = {}, γ = {}", self.nu, Short(self.gamma))
    }
}
