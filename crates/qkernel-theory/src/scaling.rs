//! How the bandwidth must shrink as qubits are added.

use std::fmt;

use ndarray::{Array1, ArrayRef1, ArrayRef2};
use qkernel_runtime::Short;
use qkernel_runtime::check::{positive, require, same_count};

use crate::TheoryError;
use crate::error::Result;

/// The paper's procedure for the exponent α in c ∝ n^−α that holds the largest eigenvalue steady.
///
/// 1. For each bandwidth c, divide the largest eigenvalue at each n by that at the least n.
/// 2. Fit ln(ratio) = A + Bn, and solve for the n\* at which the ratio falls to a threshold.
/// 3. Fit ln c = const − α ln n\*, leaving out each c whose ratio does not fall or has n\* ≤ 0.
///
/// Small bandwidths give α near ½ almost automatically, by extrapolating far beyond the data, so
/// report n\* with α. This is not the bandwidth of least error.
///
/// ```
/// use ndarray::Array2;
/// use qkernel_spectra::RxSpectrum;
/// use qkernel_theory::ScalingLaw;
///
/// let (bandwidths, qubits) = ([0.001, 0.003, 0.01, 0.03], [4, 8, 12]);
/// let largest = Array2::from_shape_fn((4, 3), |(row, column)| {
///     RxSpectrum::new(qubits[column], bandwidths[row]).unwrap().largest()
/// });
/// let fit = ScalingLaw::new().fit(&bandwidths, &qubits, &largest)?;
/// assert!((fit.exponent() - 0.502).abs() < 5e-4);
/// # Ok::<(), qkernel_theory::TheoryError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScalingLaw {
    threshold: f64,
}

impl ScalingLaw {
    /// The procedure at the paper's threshold of 0.8.
    pub fn new() -> Self {
        Self { threshold: 0.8 }
    }

    /// Sets the ratio, between 0 and 1, that defines n\*.
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.threshold = threshold;
        self
    }

    /// Fits `largest` eigenvalues of K/M, with a row for each bandwidth and a column for each width.
    ///
    /// # Errors
    /// If the shape does not match, a number is not positive and finite, or fewer than two widths
    /// or two bandwidths are usable.
    pub fn fit(
        &self,
        bandwidths: &[f64],
        qubits: &[usize],
        largest: &ArrayRef2<f64>,
    ) -> Result<ScalingFit> {
        let threshold = self.threshold;
        require(
            0.0 < threshold && threshold < 1.0,
            "the threshold",
            threshold,
            "above 0 and below 1",
        )?;
        let (rows, columns) = largest.dim();
        same_count("rows of eigenvalues, one for each bandwidth", bandwidths.len(), rows)?;
        same_count("columns of eigenvalues, one for each number of qubits", qubits.len(), columns)?;
        let rows = bandwidths.iter().zip(largest.outer_iter());
        let decays = rows.map(|(&bandwidth, row)| self.decay(bandwidth, qubits, &row));
        let decays = decays.collect::<Result<Vec<_>>>()?;
        let crossings = decays.iter().filter_map(|d| Some((d.crossing?.ln(), d.bandwidth.ln())));
        let (intercept, slope) =
            line(crossings.collect(), "bandwidths whose largest eigenvalue falls")?;
        Ok(ScalingFit { exponent: -slope, intercept, threshold, qubits: qubits.to_vec(), decays })
    }

    fn decay(&self, bandwidth: f64, qubits: &[usize], largest: &ArrayRef1<f64>) -> Result<Decay> {
        positive("a bandwidth", bandwidth)?;
        largest.iter().try_for_each(|&value| positive("a largest eigenvalue", value))?;
        let first =
            qubits.iter().zip(largest).min_by_key(|(n, _)| **n).map_or(1.0, |(_, &value)| value);
        let points =
            qubits.iter().zip(largest).map(|(&n, value)| (n as f64, value.ln() - first.ln()));
        let (intercept, slope) = line(points.collect(), "numbers of qubits")?;
        let crossing = Some((self.threshold.ln() - intercept) / slope);
        let crossing = crossing.filter(|n| slope < 0.0 && *n > 0.0 && n.is_finite());
        Ok(Decay { bandwidth, ratios: largest / first, intercept, slope, crossing })
    }
}

impl Default for ScalingLaw {
    fn default() -> Self {
        Self::new()
    }
}

/// The intercept and slope of the least-squares line.
fn line(points: Vec<(f64, f64)>, what: &'static str) -> Result<(f64, f64)> {
    if points.iter().all(|point| point.0 == points[0].0) {
        return Err(TheoryError::TooFewPoints { what, found: points.len().min(1) });
    }
    let (x, y): (Vec<_>, Vec<_>) = points.into_iter().unzip();
    let [mean_x, mean_y] = [&x, &y].map(|values| values.iter().sum::<f64>() / x.len() as f64);
    let (x, y) = (Array1::from(x) - mean_x, Array1::from(y) - mean_y);
    let slope = x.dot(&y) / x.dot(&x);
    Ok((mean_y - slope * mean_x, slope))
}

/// How the largest eigenvalue falls with the number of qubits n, at one bandwidth.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decay {
    /// The bandwidth c.
    pub bandwidth: f64,
    /// The largest eigenvalue at each n, over that at the least n.
    pub ratios: Array1<f64>,
    /// A in ln(ratio) = A + Bn.
    pub intercept: f64,
    /// B.
    pub slope: f64,
    /// The n\* at which the line reaches the threshold, unless this bandwidth was left out.
    pub crossing: Option<f64>,
}

/// The fitted law c ∝ n^−α. It prints with the n\* of each bandwidth.
#[derive(Clone, PartialEq)]
pub struct ScalingFit {
    exponent: f64,
    intercept: f64,
    threshold: f64,
    qubits: Vec<usize>,
    decays: Vec<Decay>,
}

impl ScalingFit {
    /// α.
    pub fn exponent(&self) -> f64 {
        self.exponent
    }

    /// The bandwidth that the law gives for this many qubits.
    pub fn bandwidth_for(&self, qubits: f64) -> f64 {
        (self.intercept - self.exponent * qubits.ln()).exp()
    }

    /// The ratio that defines n\*.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// The numbers of qubits that were measured.
    pub fn qubits(&self) -> &[usize] {
        &self.qubits
    }

    /// The first fit, for each bandwidth.
    pub fn decays(&self) -> &[Decay] {
        &self.decays
    }
}

impl fmt::Display for ScalingFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "α = {:.3} at threshold {}", Short(self.exponent), self.threshold)?;
        write!(f, "\n bandwidth          n*")?;
        for Decay { bandwidth, crossing, .. } in &self.decays {
            let crossing = crossing.map_or("left out".into(), |n| Short(n).to_string());
            write!(f, "\n{:>10}{crossing:>12}", Short(*bandwidth))?;
        }
        Ok(())
    }
}

impl fmt::Debug for ScalingFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ScalingFit(α = {:.3}, {} bandwidths)", Short(self.exponent), self.decays.len())
    }
}
