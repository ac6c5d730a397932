//! Means and their uncertainty, quantiles and distances.

use ndarray::ArrayRef2;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The share of cases in which an interval holds the true mean.
const CONFIDENCE: f64 = 0.95;

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(crate) fn mean_square(values: &ArrayRef2<f64>) -> f64 {
    values.fold(0.0, |sum, value| sum + value * value) / values.len() as f64
}

/// The value that has this `share` of the `values` below it, if there are any.
pub(crate) fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values.get((share * values.len() as f64) as usize).copied()
}

/// The sample standard deviation, or 0 if there is one value or any is infinite.
pub(crate) fn deviation(values: &[f64]) -> f64 {
    let mean = mean(values);
    if values.len() < 2 || !mean.is_finite() {
        return 0.0;
    }
    let norm = values.iter().fold(0.0, |norm: f64, value| norm.hypot(value - mean));
    norm / (values.len() as f64 - 1.0).sqrt()
}

pub(crate) fn standard_error(values: &[f64]) -> f64 {
    deviation(values) / (values.len() as f64).sqrt()
}

/// Half the width of the confidence interval for the mean of the scores of k folds.
///
/// Folds share training rows, so the variance is s²(1/k + 1/(k − 1)), not s²/k (Nadeau and Bengio,
/// 2003).
pub(crate) fn margin_over_folds(scores: &[f64]) -> f64 {
    let folds = scores.len() as f64;
    student(folds - 1.0) * deviation(scores) * (1.0 / folds + 1.0 / (folds - 1.0)).sqrt()
}

/// The t within which Student's distribution lies with the probability [`CONFIDENCE`].
fn student(freedom: f64) -> f64 {
    let distribution = StudentsT::new(0.0, 1.0, freedom).expect("there are at least two folds");
    distribution.inverse_cdf(CONFIDENCE.midpoint(1.0))
}

pub(crate) fn squared_distance<'a>(
    a: impl IntoIterator<Item = &'a f64>,
    b: impl IntoIterator<Item = &'a f64>,
) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn students_quantiles_match_the_tables() {
        for (freedom, t) in [(1, 12.7062), (2, 4.3027), (4, 2.7764), (9, 2.2622), (100, 1.9840)] {
            let ours = student(f64::from(freedom));
            assert!((ours - t).abs() < 1e-4, "{freedom}: {ours}");
        }
    }

    #[test]
    fn the_margin_allows_for_shared_training_rows() {
        let margin = margin_over_folds(&[1.0, 2.0, 3.0, 4.0, 5.0]);
        assert!((margin - 2.7764 * (2.5f64 * 0.45).sqrt()).abs() < 1e-3, "{margin}");
    }
}
