//! Users' own kernels, behind checks of all that they return.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis};
use qkernel_runtime::{Control, Short, check};

use super::checks::{ensure_comparable, ensure_entries, ensure_rows};
use super::panels::{self, Method};
use super::{AnyKernel, Kernel};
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
    /// The factor on the rows. It stays 1 if `inner` sets its own bandwidth.
    scale: f64,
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
        Self { inner, scale: 1.0 }
    }

    /// Sets the bandwidth, by which a closure's rows are multiplied.
    pub fn bandwidth(self, c: f64) -> Self {
        match self.inner.at_bandwidth(c) {
            Some(inner) => Self::wrapping(inner.into()),
            None => Self { scale: c / self.inner.current_bandwidth().unwrap_or(1.0), ..self },
        }
    }

    fn scaled(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        check::non_negative("the bandwidth", self.scale)?;
        check::non_negative("the kernel's error bound", self.error_bound())?;
        Ok(x * self.scale)
    }
}

/// Whatever the user's code does, a learner gets a finite matrix of the right shape.
fn checked(matrix: Array2<f64>, expected: (usize, usize)) -> Result<Array2<f64>> {
    if matrix.dim() != expected {
        return Err(LearnError::BlockShape { expected, found: matrix.dim() });
    }
    ensure_entries(&matrix, [0, 0])?;
    Ok(matrix)
}

/// Sets mirrored entries to their mean, if both can be within `error` of the same value.
fn symmetrise_within(gram: &mut Array2<f64>, error: f64) {
    for (i, j) in (0..gram.nrows()).flat_map(|i| (0..i).map(move |j| (i, j))) {
        if (gram[[i, j]] - gram[[j, i]]).abs() <= 2.0 * error {
            gram[[i, j]] = gram[[i, j]].midpoint(gram[[j, i]]);
            gram[[j, i]] = gram[[i, j]];
        }
    }
}

impl Kernel for CustomKernel {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        ensure_comparable(test, train)?;
        let block = self.inner.compute_block(&self.scaled(test)?, &self.scaled(train)?, control)?;
        checked(block, (test.nrows(), train.nrows()))
    }

    fn compute_gram(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        ensure_comparable(x, x)?;
        let gram = self.inner.compute_gram(&self.scaled(x)?, control)?;
        let mut gram = checked(gram, (x.nrows(), x.nrows()))?;
        if self.error_bound() > 0.0 {
            symmetrise_within(&mut gram, self.error_bound());
        }
        if !gram.is_empty() {
            qkernel_spectra::check_gram(&gram)?;
        }
        Ok(gram)
    }

    fn compute_diagonal(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array1<f64>> {
        ensure_rows(x)?;
        let diagonal = self.inner.compute_diagonal(&self.scaled(x)?, control)?;
        check::same_count("values in the kernel's diagonal", x.nrows(), diagonal.len())?;
        check::finite("the kernel's diagonal", &diagonal.view().insert_axis(Axis(1)))?;
        Ok(diagonal)
    }

    fn current_bandwidth(&self) -> Option<f64> {
        self.inner.current_bandwidth().map(|own| own * self.scale)
    }

    fn at_bandwidth(&self, c: f64) -> Option<Box<dyn Kernel>> {
        self.current_bandwidth().map(|_| Box::new(self.clone().bandwidth(c)) as _)
    }

    fn error_bound(&self) -> f64 {
        self.inner.error_bound()
    }

    fn built_in(&self) -> Option<AnyKernel> {
        Some(AnyKernel::Custom(self.clone()))
    }
}

impl fmt::Display for CustomKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("custom kernel")?;
        self.current_bandwidth().map_or(Ok(()), |c| write!(f, ", bandwidth {}", Short(c)))
    }
}

qkernel_runtime::debug_as_display!(CustomKernel);

type Similarity = dyn Fn(&ArrayRef1<f64>, &ArrayRef1<f64>) -> f64 + Send + Sync;

/// A closure as a kernel.
struct Pairwise(Box<Similarity>);

impl Kernel for Pairwise {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        panels::fill(test, train, Method::Closure, control, &|rows, columns, panel| {
            for ((i, j), entry) in panel.indexed_iter_mut() {
                *entry = self.0(&test.row(rows.start + i), &train.row(columns.start + j));
            }
        })
    }
}
