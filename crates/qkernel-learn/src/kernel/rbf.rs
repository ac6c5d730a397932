//! The Gaussian kernel, from inner products wherever those keep its digits.

use std::fmt;

use ndarray::{Array1, Array2, ArrayRef2, Axis, Zip, s};
use qkernel_linalg::zeros;
use qkernel_runtime::{Control, check, with_threads};
use serde::{Deserialize, Serialize};

use super::Kernel;
use super::classical::{STRIP, inner_products, part_of_gram};
use super::exp::decay;
use super::strips::{self, Part};
use crate::error::Result;
use crate::statistics::{quantile, squared_distance};

/// For fewer test rows than this, preparing a matrix product costs more than it saves.
const FEW_ROWS: usize = 4;

/// ‖a‖² + ‖b‖² − 2a·b is off by a rounding of the norms. That may be this many roundings of the
/// squared distance, or of 1/γ. Beyond both, the distance is summed from the differences.
const MOST_CANCELLATION: f64 = 256.0;

/// The centre is the median of about this many rows.
const CENTRAL_ROWS: usize = 15;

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
    pub(super) gamma: f64,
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
            *entry = squared_distance(a, b);
        }
        decay(out, self.gamma);
    }

    fn matrix(
        &self,
        (test, train): (&ArrayRef2<f64>, &ArrayRef2<f64>),
        part: Part,
        control: &Control,
    ) -> Result<Array2<f64>> {
        check::non_negative("gamma", self.gamma)?;
        strips::ensure_comparable(test, train)?;
        let (shape, cost) = ((test.nrows(), train.nrows()), (STRIP, 10 + train.ncols() / 4));
        if test.nrows().min(train.nrows()) < FEW_ROWS {
            return strips::fill(shape, Part::All, cost, control, &|rows, _, strip| {
                let out = strip.as_slice_mut().expect("strips are contiguous");
                self.of_differences(&test.slice_axis(Axis(0), rows.into()), train, out);
            });
        }
        // Far from the origin, ‖a‖² + ‖b‖² − 2a·b would cancel to nothing.
        let centre = centre(train);
        let centred = |x: &ArrayRef2<f64>| -> Result<_> {
            let mut rows = zeros(x.nrows(), x.ncols())?;
            let chunks = rows.axis_chunks_iter_mut(Axis(0), STRIP);
            let norms = with_threads(4.0 * x.len() as f64, |threads| {
                threads.map(chunks.zip(x.axis_chunks_iter(Axis(0), STRIP)), |(mut rows, raw)| {
                    Zip::from(&mut rows)
                        .and(raw)
                        .and_broadcast(&centre)
                        .for_each(|to, x, centre| *to = x - centre);
                    rows.outer_iter().map(|row| row.dot(&row)).collect::<Vec<_>>()
                })
            });
            Ok((norms.concat(), rows))
        };
        let own = centred(train)?;
        let other = (part == Part::All).then(|| centred(test)).transpose()?;
        let (train_norms, train_rows) = &own;
        let (test_norms, test_rows) = other.as_ref().unwrap_or(&own);
        let furthest = train_norms.iter().copied().fold(0.0, f64::max);
        let harmless = MOST_CANCELLATION / self.gamma;
        strips::fill(shape, part, cost, control, &|rows, columns, strip| {
            inner_products(strip, (test_rows, rows.clone()), (train_rows, columns.clone()));
            for (mut row, i) in strip.outer_iter_mut().zip(rows) {
                let (row, own) = (row.as_slice_mut().expect("rows are contiguous"), test_norms[i]);
                for (entry, other) in row.iter_mut().zip(&train_norms[columns.clone()]) {
                    *entry = (own + other) - 2.0 * *entry;
                }
                if own + furthest > harmless {
                    for (entry, j) in row.iter_mut().zip(columns.clone()) {
                        let norms = own + train_norms[j];
                        let is_sound = norms <= harmless || norms < MOST_CANCELLATION * *entry;
                        if !is_sound {
                            *entry = squared_distance(test.row(i), train.row(j));
                        }
                    }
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

impl Default for Rbf {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Display for Rbf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RBF kernel, γ = {}", qkernel_runtime::Short(self.gamma))
    }
}

/// A point among the rows. Unlike their mean, it does not follow a distant one.
fn centre(x: &ArrayRef2<f64>) -> Array1<f64> {
    let step = x.nrows().div_ceil(CENTRAL_ROWS);
    x.slice(s![..;step, ..])
        .map_axis(Axis(0), |column| quantile(column.to_vec(), 0.5).expect("there are rows"))
}
