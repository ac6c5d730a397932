//! The classical kernels, each a function of inner products.

use std::fmt;
use std::ops::Range;

use ndarray::{Array2, ArrayRef2, Axis, Zip, s};
use qkernel_runtime::{Control, Threads, with_threads};
use serde::{Deserialize, Serialize};

use super::Kernel;
use super::exp::decay;
use super::strips::{self, Part};
use crate::error::{Result, ensure_non_negative};
use crate::linalg::{multiply, zeros};

/// Enough rows for an efficient matrix product, and few enough to stay in cache after it.
const STRIP: usize = 96;

/// For fewer test rows than this, preparing a matrix product costs more than it saves.
const FEW_ROWS: usize = 4;

/// Mirroring an entry is quicker than computing it only for wide rows.
fn part_of_gram(x: &ArrayRef2<f64>) -> Part {
    if x.ncols() < 96 { Part::All } else { Part::Upper }
}

/// The Gaussian kernel exp(−γ‖x − x′‖²). Tuning sets γ to the square of the bandwidth.
///
/// ```
/// use ndarray::array;
/// use qkernel_learn::{Kernel, Rbf};
///
/// let gram = Rbf::new().gamma(0.5).gram(&array![[0.0, 0.0], [1.0, 1.0]])?;
/// assert!((gram[[0, 1]] - (-1f64).exp()).abs() < 1e-15);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rbf {
    gamma: f64,
}

impl Rbf {
    /// The kernel with γ = 1.
    pub fn new() -> Self {
        Self { gamma: 1.0 }
    }

    /// Sets γ, which must be finite and at least 0.
    pub fn gamma(self, gamma: f64) -> Self {
        Self { gamma }
    }

    /// Sets γ = c², which is to multiply the rows by c.
    pub fn bandwidth(self, c: f64) -> Self {
        self.gamma(c * c.abs())
    }

    fn of_differences(&self, test: &ArrayRef2<f64>, train: &ArrayRef2<f64>, out: &mut [f64]) {
        let (test, train) = (test.as_standard_layout(), train.as_standard_layout());
        let width = train.ncols();
        let [test, train] = [&test, &train].map(|x| x.as_slice().expect("the layout is standard"));
        let pairs = test.chunks(width).flat_map(|a| train.chunks(width).map(move |b| (a, b)));
        for (entry, (a, b)) in out.iter_mut().zip(pairs) {
            *entry = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum();
        }
        decay(out, self.gamma);
    }

    fn matrix(
        &self,
        (test, train): (&ArrayRef2<f64>, &ArrayRef2<f64>),
        part: Part,
        control: &Control,
    ) -> Result<Array2<f64>> {
        ensure_non_negative("gamma", self.gamma)?;
        strips::ensure_comparable(test, train)?;
        let (shape, cost) = ((test.nrows(), train.nrows()), (STRIP, 10 + train.ncols() / 4));
        if test.nrows().min(train.nrows()) < FEW_ROWS {
            return strips::fill(shape, Part::All, cost, control, &|rows, _, strip| {
                let out = strip.as_slice_mut().expect("strips are contiguous");
                self.of_differences(&test.slice_axis(Axis(0), rows.into()), train, out);
            });
        }
        // Far from the origin, ‖a‖² + ‖b‖² − 2a·b would cancel to nothing.
        let centre = train.mean_axis(Axis(0)).expect("there are rows");
        let centred = |x: &ArrayRef2<f64>| -> Result<_> {
            let mut rows = zeros(x.nrows(), x.ncols())?;
            let chunks = rows.axis_chunks_iter_mut(Axis(0), STRIP);
            let norms = with_threads(4.0 * x.len() as f64, |threads| {
                threads.map(chunks.zip(x.axis_chunks_iter(Axis(0), STRIP)), |(mut rows, raw)| {
                    Zip::from(&mut rows)
                        .and(raw)
                        .and_broadcast(&centre)
                        .for_each(|to, x, mean| *to = x - mean);
                    rows.outer_iter().map(|row| row.dot(&row)).collect::<Vec<_>>()
                })
            });
            Ok((norms.concat(), rows))
        };
        let own = centred(train)?;
        let other = (part == Part::All).then(|| centred(test)).transpose()?;
        let ((train_norms, train), (test_norms, test)) = (&own, other.as_ref().unwrap_or(&own));
        strips::fill(shape, part, cost, control, &|rows, columns, strip| {
            inner_products(strip, (test, rows.clone()), (train, columns.clone()));
            for (mut row, own) in strip.outer_iter_mut().zip(&test_norms[rows]) {
                let row = row.as_slice_mut().expect("rows are contiguous");
                for (entry, other) in row.iter_mut().zip(&train_norms[columns.clone()]) {
                    *entry = (own + other) - 2.0 * *entry;
                }
                decay(row, self.gamma);
            }
        })
    }
}

impl Kernel for Rbf {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        self.matrix((test, train), Part::All, control)
    }

    fn compute_gram(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        let mut gram = self.matrix((x, x), part_of_gram(x), control)?;
        gram.diag_mut().fill(1.0);
        Ok(gram)
    }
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

    fn matrix(
        &self,
        (test, train): (&ArrayRef2<f64>, &ArrayRef2<f64>),
        part: Part,
        control: &Control,
    ) -> Result<Array2<f64>> {
        let Self { degree, gamma, offset } = *self;
        ensure_non_negative("gamma", gamma)?;
        ensure_non_negative("the offset", offset)?;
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

fn inner_products(strip: &mut ArrayRef2<f64>, test: Rows<'_>, train: Rows<'_>) {
    let [test, train] = [test, train].map(|(x, rows)| x.slice(s![rows, ..]));
    multiply(strip, &test, &train.t(), Threads::ONE);
}

impl Default for Rbf {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Display for Rbf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RBF kernel, γ = {}", crate::display::Short(self.gamma))
    }
}

impl fmt::Display for Polynomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (gamma, Self { degree, offset, .. }) = (crate::display::Short(self.gamma), self);
        write!(f, "polynomial kernel ({gamma} x·x′ + {offset})^{degree}")
    }
}
