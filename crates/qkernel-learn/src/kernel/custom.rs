//! Users' own kernels.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array2, ArrayRef1, ArrayRef2};
use qkernel_runtime::{Control, check};

use super::Kernel;
use super::strips::{self, Part};
use crate::error::{LearnError, Result};

/// A kernel of your own, k(cx, cx′) at bandwidth c. It works with every learner and with tuning,
/// but being code it cannot be saved.
///
/// ```
/// use ndarray::array;
/// use qkernel_learn::{CustomKernel, Kernel};
///
/// let laplace = CustomKernel::new(|a, b| (-(a - b).abs().sum()).exp()).bandwidth(0.5);
/// assert_eq!(laplace.gram(&array![[0.0, 1.0], [1.0, 0.0]])?[[0, 1]], (-1f64).exp());
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone)]
pub struct CustomKernel {
    inner: Arc<dyn Kernel>,
    pub(super) bandwidth: f64,
}

impl CustomKernel {
    /// The kernel that `similarity` gives for each pair of rows, at bandwidth 1. It must be
    /// symmetric, and is called for one triangle of a Gram matrix.
    pub fn new(
        similarity: impl Fn(&ArrayRef1<f64>, &ArrayRef1<f64>) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self::wrapping(Arc::new(Pairwise(Box::new(similarity))))
    }

    pub(super) fn wrapping(inner: Arc<dyn Kernel>) -> Self {
        Self { inner, bandwidth: 1.0 }
    }

    /// Sets the number by which the rows are multiplied.
    pub fn bandwidth(self, bandwidth: f64) -> Self {
        Self { bandwidth, ..self }
    }
}

/// Whatever the user's code does, a learner gets a finite matrix of the right shape.
fn checked(matrix: Array2<f64>, expected: (usize, usize)) -> Result<Array2<f64>> {
    if matrix.dim() != expected {
        return Err(LearnError::BlockShape { expected, found: matrix.dim() });
    }
    strips::ensure_entries(&matrix, [0, 0])?;
    Ok(matrix)
}

impl Kernel for CustomKernel {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        check::non_negative("the bandwidth", self.bandwidth)?;
        strips::ensure_comparable(test, train)?;
        let (test, train) = (test * self.bandwidth, train * self.bandwidth);
        checked(self.inner.compute_block(&test, &train, control)?, (test.nrows(), train.nrows()))
    }

    fn compute_gram(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        check::non_negative("the bandwidth", self.bandwidth)?;
        strips::ensure_comparable(x, x)?;
        let gram = self.inner.compute_gram(&(x * self.bandwidth), control)?;
        let gram = checked(gram, (x.nrows(), x.nrows()))?;
        if !gram.is_empty() {
            qkernel_spectra::check_gram(&gram)?;
        }
        Ok(gram)
    }
}

impl fmt::Display for CustomKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "custom kernel, bandwidth {}", self.bandwidth)
    }
}

qkernel_runtime::debug_as_display!(CustomKernel);

type Similarity = dyn Fn(&ArrayRef1<f64>, &ArrayRef1<f64>) -> f64 + Send + Sync;

struct Pairwise(Box<Similarity>);

impl Pairwise {
    fn fill(
        &self,
        (test, train): (&ArrayRef2<f64>, &ArrayRef2<f64>),
        part: Part,
        control: &Control,
    ) -> Result<Array2<f64>> {
        // A closure may be slow, so each row or column is a chance to stop.
        let shape = (test.nrows(), train.nrows());
        strips::fill(shape, part, (1, 500), control, &|rows, columns, strip| {
            for ((i, j), entry) in strip.indexed_iter_mut() {
                *entry = self.0(&test.row(rows.start + i), &train.row(columns.start + j));
            }
        })
    }
}

impl Kernel for Pairwise {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        self.fill((test, train), Part::All, control)
    }

    fn compute_gram(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        self.fill((x, x), Part::Upper, control)
    }
}
