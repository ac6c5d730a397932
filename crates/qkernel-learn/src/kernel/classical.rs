//! The linear and polynomial kernels, and the inner products that the RBF kernel shares.

use std::fmt;
use std::ops::Range;

use ndarray::{Array2, ArrayRef2, s};
use qkernel_linalg::multiply;
use qkernel_runtime::{Control, Threads, check};
use serde::{Deserialize, Serialize};

use super::Kernel;
use super::strips::{self, Part};
use crate::error::Result;

/// Enough rows for an efficient matrix product, and few enough to stay in cache after it.
pub(super) const STRIP: usize = 96;

/// Mirroring an entry is quicker than computing it only for wide rows.
pub(super) fn part_of_gram(x: &ArrayRef2<f64>) -> Part {
    if x.ncols() < 96 { Part::All } else { Part::Upper }
}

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

    fn compute_gram(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        Polynomial::new(1).offset(0.0).compute_gram(x, control)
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
    pub(super) gamma: f64,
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

    fn matrix(
        &self,
        (test, train): (&ArrayRef2<f64>, &ArrayRef2<f64>),
        part: Part,
        control: &Control,
    ) -> Result<Array2<f64>> {
        let Self { degree, gamma, offset } = *self;
        check::non_negative("gamma", gamma)?;
        check::non_negative("the offset", offset)?;
        strips::ensure_comparable(test, train)?;
        let cost = (STRIP, 4 + train.ncols() / 4);
        strips::fill((test.nrows(), train.nrows()), part, cost, control, &|rows, columns, strip| {
            inner_products(strip, (test, rows), (train, columns));
            // Whole runs are multiplied at a time, since `powi` would be a call for each entry.
            let rows =
                strip.outer_iter_mut().map(|row| row.into_slice().expect("it is contiguous"));
            for run in rows.flat_map(|row| row.chunks_mut(256)) {
                let mut bases = [0.0; 256];
                for (base, entry) in bases.iter_mut().zip(run.iter_mut()) {
                    *base = gamma * std::mem::replace(entry, 1.0) + offset;
                }
                for _ in 0..degree {
                    run.iter_mut().zip(&bases).for_each(|(entry, base)| *entry *= base);
                }
            }
        })
    }
}

impl Kernel for Polynomial {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        self.matrix((test, train), Part::All, control)
    }

    fn compute_gram(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        self.matrix((x, x), part_of_gram(x), control)
    }
}

/// Some of the rows of a matrix.
type Rows<'a> = (&'a ArrayRef2<f64>, Range<usize>);

pub(super) fn inner_products(strip: &mut ArrayRef2<f64>, test: Rows<'_>, train: Rows<'_>) {
    let [test, train] = [test, train].map(|(x, rows)| x.slice(s![rows, ..]));
    multiply(strip, &test, &train.t(), Threads::ONE);
}

impl fmt::Display for Polynomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (gamma, Self { degree, offset, .. }) = (qkernel_runtime::Short(self.gamma), self);
        write!(f, "polynomial kernel ({gamma} x·x′ + {offset})^{degree}")
    }
}
