//! Preprocessing: a recipe of steps.

mod directions;
mod fill;
mod fitted;
mod pca;
mod rows;
mod scale;
mod scatter;
mod summary;
#[cfg(test)]
mod tests;

use std::fmt;

use ndarray::{ArrayRef2, CowArray};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use fill::Filler;
use fitted::Fitted;
pub use fitted::Preprocessor;
pub use pca::Pca;
use scale::Scaler;

/// Steps that prepare features, taken in the order in which they are added.
///
/// [`fit`](Self::fit) learns from the training rows alone, and the [`Preprocessor`] that it returns
/// treats any other rows in the same way.
///
/// ```
/// use ndarray::array;
/// use qkernel_data::Preprocessing;
///
/// let train = array![[1.0, 200.0, 7.0], [2.0, 400.0, 7.0], [3.0, 600.0, 7.0]];
/// let fitted = Preprocessing::new().standardise().pca(1).range(-1.0, 1.0).fit(&train)?;
/// let test = fitted.apply(&array![[2.5, 500.0, 7.0]])?;
/// assert!((test[[0, 0]] - 0.5).abs() < 1e-12);
/// # Ok::<(), qkernel_data::DataError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Preprocessing {
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    FillMissing,
    Standardise,
    Range { low: f64, high: f64 },
    ClippedRange { low: f64, high: f64 },
    Weigh(Vec<f64>),
    Pca { features: usize },
}

impl Preprocessing {
    /// No steps: rows pass through unchanged.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts the mean of a column's training values in place of each NaN in it, as scikit-learn's
    /// `SimpleImputer` does. No other step takes NaN, so this one always goes first.
    #[doc(alias = "impute")]
    pub fn fill_missing(mut self) -> Self {
        if !self.fills_missing() {
            self.steps.insert(0, Step::FillMissing);
        }
        self
    }

    /// Whether it takes rows that hold NaN.
    pub fn fills_missing(&self) -> bool {
        self.steps.first() == Some(&Step::FillMissing)
    }

    /// Maps each column to (x − mean)/σ, where σ² is the mean squared deviation, as scikit-learn's
    /// `StandardScaler` does. A column that is constant but for rounding is only centred.
    #[doc(alias = "standardize")]
    pub fn standardise(self) -> Self {
        self.then(Step::Standardise)
    }

    /// Maps each column's least and greatest training value to `low` and `high`. Other rows may
    /// fall outside that range. A constant column is only shifted, to `low`.
    #[doc(alias = "MinMaxScaler")]
    pub fn range(self, low: f64, high: f64) -> Self {
        self.then(Step::Range { low, high })
    }

    /// As [`range`](Self::range), and moves any value beyond it to the nearer end. That suits maps
    /// with `acos`, such as the Chebyshev circuit.
    pub fn range_clipped(self, low: f64, high: f64) -> Self {
        self.then(Step::ClippedRange { low, high })
    }

    /// Multiplies each column by its weight, which must be finite and above 0.
    pub fn weigh(self, weights: &[f64]) -> Self {
        self.then(Step::Weigh(weights.to_vec()))
    }

    /// The weights of its last step, if that is [`weigh`](Self::weigh).
    pub fn weights(&self) -> Option<&[f64]> {
        if let Some(Step::Weigh(weights)) = self.steps.last() { Some(weights) } else { None }
    }

    /// Keeps the leading `features` principal components, without whitening: see [`Pca`].
    pub fn pca(self, features: usize) -> Self {
        self.then(Step::Pca { features })
    }

    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// Whether there are no steps.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Fits each step to what the steps before it make of `x`.
    ///
    /// Fails if `x` is empty, holds an infinity or a NaN that is not filled, if a column to fill or
    /// a range is empty, or if PCA is asked for more features than there are rows or columns.
    pub fn fit(&self, x: &ArrayRef2<f64>) -> Result<Preprocessor> {
        let mut rows = CowArray::from(x.view());
        let mut steps: Vec<Fitted> = Vec::new();
        for step in &self.steps {
            if let Some(previous) = steps.last() {
                rows = previous.apply(&rows)?.into();
            }
            steps.push(match *step {
                Step::FillMissing => Fitted::Fill(Filler::means(&rows)?),
                Step::Standardise => Fitted::Scale(Scaler::standard(&rows)?),
                Step::Range { low, high } => Fitted::Scale(Scaler::range(&rows, low, high)?),
                Step::ClippedRange { low, high } => {
                    Fitted::Scale(Scaler::range(&rows, low, high)?.clipped(low, high))
                }
                Step::Weigh(ref weights) => Fitted::Scale(Scaler::weights(&rows, weights)?),
                Step::Pca { features } => Fitted::Pca(Pca::fit(&rows, features)?),
            });
        }
        let fitted = Preprocessor { inputs: x.ncols(), steps };
        // Only scaling and PCA have checked that the rows are finite.
        let is_checked = self.steps.iter().any(|step| *step != Step::FillMissing);
        if is_checked { Ok(fitted) } else { fitted.apply(x).map(|_| fitted) }
    }
}

impl fmt::Display for Preprocessing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.steps.iter().map(|step| match step {
            Step::FillMissing => "fill missing".to_owned(),
            Step::Standardise => "standardise".to_owned(),
            Step::Range { low, high } => format!("scale to [{low}, {high}]"),
            Step::ClippedRange { low, high } => format!("scale and clip to [{low}, {high}]"),
            Step::Weigh(_) => "weigh each column".to_owned(),
            Step::Pca { features } => format!("PCA to {features} features"),
        });
        f.write_str(&names.reduce(|a, b| a + ", then " + &b).unwrap_or("no preprocessing".into()))
    }
}
