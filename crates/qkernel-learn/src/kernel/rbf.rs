//! The Gaussian kernel, from inner products wherever those keep its digits.

use std::fmt;

use ndarray::{Array1, Array2, ArrayRef2, Axis, Zip, s};
use qkernel_linalg::{multiply, zeros};
use qkernel_runtime::{Control, Short, Threads, check, with_threads};
use serde::{Deserialize, Serialize};

use super::checks::ensure_comparable;
use super::exp::decay;
use super::panels::{self, Method, PRODUCT_PANEL_ROWS};
use super::{AnyKernel, Kernel};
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
            *entry = squared_distance(a, b);
        }
        decay(out, self.gamma);
    }
}

impl Kernel for Rbf {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>> {
        check::non_negative("gamma", self.gamma)?;
        ensure_comparable(test, train)?;
        let method = Method::Products(10);
        if test.nrows().min(train.nrows()) < FEW_ROWS {
            return panels::fill(test, train, method, control, &|rows, columns, panel| {
                let out = panel.as_slice_mut().expect("a panel of rows, or the only one, is dense");
                self.of_differences(&test.slice(s![rows, ..]), &train.slice(s![columns, ..]), out);
            });
        }
        // Far from the origin, ‖a‖² + ‖b‖² − 2a·b would cancel to nothing.
        let centre = centre(train);
        let centred_train = centred(train, &centre)?;
        let centred_test =
            (!std::ptr::eq(test, train)).then(|| centred(test, &centre)).transpose()?;
        let (train_rows, train_norms) = &centred_train;
        let (test_rows, test_norms) = centred_test.as_ref().unwrap_or(&centred_train);
        let furthest = train_norms.iter().copied().fold(0.0, f64::max);
        let harmless = MOST_CANCELLATION / self.gamma;
        panels::fill(test, train, method, control, &|rows, columns, panel| {
            let right = train_rows.slice(s![columns.clone(), ..]);
            multiply(panel, &test_rows.slice(s![rows.clone(), ..]), &right.t(), Threads::ONE);
            for (mut row, i) in panel.outer_iter_mut().zip(rows) {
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

    fn compute_gram(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        let mut gram = self.compute_block(x, x, control)?;
        gram.diag_mut().fill(1.0);
        Ok(gram)
    }

    fn current_bandwidth(&self) -> Option<f64> {
        Some(self.gamma.sqrt())
    }

    fn at_bandwidth(&self, c: f64) -> Option<Box<dyn Kernel>> {
        Some(Box::new(self.bandwidth(c)))
    }

    fn built_in(&self) -> Option<AnyKernel> {
        Some(AnyKernel::Rbf(*self))
    }
}

impl Default for Rbf {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Display for Rbf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RBF kernel, γ = {}", Short(self.gamma))
    }
}

/// A point among the rows. Unlike their mean, it does not follow a distant one.
fn centre(x: &ArrayRef2<f64>) -> Array1<f64> {
    let step = x.nrows().div_ceil(CENTRAL_ROWS);
    x.slice(s![..;step, ..])
        .map_axis(Axis(0), |column| quantile(column.to_vec(), 0.5).expect("there are rows"))
}

/// The rows less `centre`, and their squared norms.
fn centred(x: &ArrayRef2<f64>, centre: &Array1<f64>) -> Result<(Array2<f64>, Vec<f64>)> {
    let mut rows = zeros(x.nrows(), x.ncols())?;
    let sources = x.axis_chunks_iter(Axis(0), PRODUCT_PANEL_ROWS);
    let panels = rows.axis_chunks_iter_mut(Axis(0), PRODUCT_PANEL_ROWS).zip(sources);
    let norms = with_threads(4.0 * x.len() as f64, |threads| {
        threads.map(panels, |(mut rows, x)| {
            Zip::from(&mut rows).and(x).and_broadcast(centre).for_each(|to, x, c| *to = x - c);
            rows.outer_iter().map(|row| row.dot(&row)).collect::<Vec<_>>()
        })
    });
    Ok((rows, norms.concat()))
}
