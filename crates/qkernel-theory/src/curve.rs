//! Predicted errors, for one training-set size or many.

use std::fmt;

use ndarray::Array1;
use qkernel_runtime::Short;

/// The theory that made a prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The cavity method, which gives each row of a sample its own effective ridge.
    RowWise,
    /// Leave-one-out within random subsets of a sample. It stands in for the cavity method where
    /// it shows that to be too low, as it is if most rows have a near copy.
    Resampled,
    /// The replica formula, which gives all inputs the same one.
    Replica,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::RowWise => "the row-wise theory",
            Self::Resampled => "resampling",
            Self::Replica => "the replica theory",
        })
    }
}

/// What the theory predicts for one training-set size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The number of training samples P.
    pub samples: f64,
    /// The ridge λ. It is above the one that was set if the Gram matrix cannot resolve that one.
    pub ridge: f64,
    /// The replica formula's effective ridge κ. A mode is half learned when Pη = κ.
    pub kappa: f64,
    /// Its γ, between 0 and 1. Errors are amplified by 1/(1 − γ).
    pub gamma: f64,
    /// The mean squared error on new inputs.
    ///
    /// For an exact spectrum it leaves out the noise of the test labels. For a sampled one it is
    /// the error against labels like those given, noise included.
    pub test_error: f64,
    /// The mean squared residual on the training labels, if there are any.
    pub training_error: Option<f64>,
    /// The theory that gave the two errors.
    pub method: Method,
}

impl fmt::Display for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [test_error, ridge] = [self.test_error, self.ridge].map(Short);
        write!(f, "test error {test_error} with {} samples and ridge {ridge}", self.samples)
    }
}

/// Predictions for several training-set sizes. It prints as a table.
#[derive(Clone, PartialEq)]
pub struct Curve(pub(crate) Vec<Prediction>);

impl Curve {
    /// One prediction for each size, in the order asked for.
    pub fn points(&self) -> &[Prediction] {
        &self.0
    }

    /// The training-set sizes.
    pub fn samples(&self) -> Array1<f64> {
        self.0.iter().map(|point| point.samples).collect()
    }

    /// The [test error](Prediction::test_error) at each size.
    pub fn test_errors(&self) -> Array1<f64> {
        self.0.iter().map(|point| point.test_error).collect()
    }

    /// The training error at each size, with 0 for an empty training set.
    pub fn training_errors(&self) -> Array1<f64> {
        self.0.iter().map(|point| point.training_error.unwrap_or(0.0)).collect()
    }
}

impl fmt::Display for Curve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "   samples  test error  training error           κ           γ")?;
        for &Prediction { samples, test_error, training_error, kappa, gamma, .. } in &self.0 {
            let whole = samples.fract() == 0.0 && samples < 1e10;
            let samples = if whole { samples.to_string() } else { Short(samples).to_string() };
            let training = training_error.map_or("–".into(), |error| Short(error).to_string());
            let [test, kappa, gamma] = [test_error, kappa, gamma].map(Short);
            write!(f, "\n{samples:>10}{test:>12}{training:>16}{kappa:>12}{gamma:>12}")?;
        }
        let methods = [Method::RowWise, Method::Resampled, Method::Replica].into_iter();
        let used = methods.filter(|method| self.0.iter().any(|point| point.method == *method));
        let used = used.map(|method| method.to_string()).collect::<Vec<_>>().join(" and ");
        self.0
            .first()
            .map_or(Ok(()), |first| write!(f, "\nat ridge {}, by {used}", Short(first.ridge)))
    }
}

impl fmt::Debug for Curve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Curve({} points", self.0.len())?;
        self.0.last().map_or(Ok(()), |last| write!(f, ", ending at {last}"))?;
        write!(f, ")")
    }
}
