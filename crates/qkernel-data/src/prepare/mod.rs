//! Preprocessing: a recipe, and its form once fitted to training rows.

mod directions;
mod linalg;
mod pca;
mod rows;
mod scale;
mod summary;
#[cfg(test)]
mod tests;
mod tridiagonal;

use std::fmt;

use ndarray::{Array2, ArrayRef2, CowArray};
use qkernel_runtime::ensure_fits;
use serde::{Deserialize, Serialize};

use crate::error::{DataError, Result, ensure_finite};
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Standardise,
    Range { low: f64, high: f64 },
    Pca { features: usize },
}

impl Preprocessing {
    /// No steps: rows pass through unchanged.
    pub fn new() -> Self {
        Self::default()
    }

    /// Maps each column to (x − mean)/σ, where σ² is the mean squared deviation, as scikit-learn's
    /// `StandardScaler` does. A constant column is only centred.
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
    /// Fails if `x` is empty or not finite, if a range is empty, or if PCA is asked for more
    /// features than there are rows or columns.
    pub fn fit(&self, x: &ArrayRef2<f64>) -> Result<Preprocessor> {
        let mut rows = CowArray::from(x.view());
        let mut steps: Vec<Fitted> = Vec::new();
        for step in &self.steps {
            if let Some(previous) = steps.last() {
                rows = previous.apply(&rows)?.into();
            }
            steps.push(match *step {
                Step::Standardise => Fitted::Scale(Scaler::standard(&rows)?),
                Step::Range { low, high } => Fitted::Scale(Scaler::range(&rows, low, high)?),
                Step::Pca { features } => Fitted::Pca(Pca::fit(&rows, features)?),
            });
        }
        if steps.is_empty() {
            ensure_input(x, x.ncols(), x.ncols())?;
        }
        Ok(Preprocessor { inputs: x.ncols(), steps })
    }
}

impl fmt::Display for Preprocessing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.steps.iter().map(|step| match step {
            Step::Standardise => "standardise".to_owned(),
            Step::Range { low, high } => format!("scale to [{low}, {high}]"),
            Step::Pca { features } => format!("PCA to {features} features"),
        });
        f.write_str(&names.reduce(|a, b| a + ", then " + &b).unwrap_or("no preprocessing".into()))
    }
}

/// A [`Preprocessing`] that has been fitted to training rows.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Preprocessor {
    inputs: usize,
    steps: Vec<Fitted>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fitted {
    Scale(Scaler),
    Pca(Pca),
}

impl Fitted {
    fn apply(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        match self {
            Self::Scale(scaler) => scaler.apply(x),
            Self::Pca(pca) => pca.apply(x),
        }
    }
}

impl Preprocessor {
    /// How many columns it takes.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// How many columns it gives.
    pub fn outputs(&self) -> usize {
        self.pca().map_or(self.inputs, |pca| pca.components().nrows())
    }

    /// Its last PCA step, if it has one.
    pub fn pca(&self) -> Option<&Pca> {
        self.steps.iter().rev().find_map(|step| match step {
            Fitted::Pca(pca) => Some(pca),
            Fitted::Scale(_) => None,
        })
    }

    /// The prepared rows.
    ///
    /// Fails if `x` has another width than the training rows or is not finite, or if the
    /// preprocessor was loaded from a damaged file.
    pub fn apply(&self, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        ensure_shape(x, self.inputs, 0)?;
        let Some((first, rest)) = self.steps.split_first() else {
            ensure_input(x, self.inputs, self.inputs)?;
            return Ok(x.to_owned());
        };
        rest.iter().try_fold(first.apply(x)?, |rows, step| step.apply(&rows))
    }

    /// Checks that a deserialised preprocessor is consistent, without waiting for its first use.
    pub fn validate(&self) -> Result<()> {
        let no_rows = Array2::zeros((0, self.inputs.min(isize::MAX as usize)));
        match self.apply(&no_rows) {
            Err(DataError::Width { .. }) => Err(DataError::Damaged("its steps differ in width")),
            other => other.map(drop),
        }
    }
}

impl fmt::Display for Preprocessor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (steps, inputs, outputs) = (self.steps.len(), self.inputs, self.outputs());
        write!(f, "{steps} step(s) from {inputs} columns to {outputs}")
    }
}

impl fmt::Debug for Preprocessor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Preprocessor({self})")
    }
}

/// Refuses rows that are not `inputs` wide, or whose result of `outputs` columns would not fit.
fn ensure_shape(x: &ArrayRef2<f64>, inputs: usize, outputs: usize) -> Result<()> {
    if x.ncols() != inputs {
        return Err(DataError::Width { expected: inputs, found: x.ncols() });
    }
    let bytes = 8.0 * x.nrows() as f64 * outputs as f64;
    Ok(ensure_fits(bytes, format_args!("preprocessing {} rows", x.nrows()))?)
}

fn ensure_input(x: &ArrayRef2<f64>, inputs: usize, outputs: usize) -> Result<()> {
    ensure_shape(x, inputs, outputs)?;
    ensure_finite(x)
}

/// Returns `result` if it is finite, and otherwise blames `x`. NaN spreads, so this spares a pass.
fn finite_result(result: Array2<f64>, x: &ArrayRef2<f64>) -> Result<Array2<f64>> {
    let Err(DataError::NotFinite { column, .. }) = ensure_finite(&result) else {
        return Ok(result);
    };
    ensure_finite(x)?;
    Err(DataError::Overflow { column })
}
