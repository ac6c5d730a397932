//! Means and their uncertainty.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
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

/// Half the width of the 95% interval for the mean of the scores of k folds.
///
/// Folds share training rows, so the variance is s²(1/k + 1/(k − 1)), not s²/k (Nadeau and Bengio,
/// 2003).
pub(crate) fn margin_over_folds(scores: &[f64]) -> f64 {
    let folds = scores.len() as f64;
    student(scores.len() - 1) * deviation(scores) * (1.0 / folds + 1.0 / (folds - 1.0)).sqrt()
}

/// The t that Student's distribution exceeds in size with probability 5%.
fn student(freedom: usize) -> f64 {
    // With t = √ν tan θ, the probability within ±t is a finite sum of powers of cos θ.
    let within = |angle: f64| {
        let (sin, cos) = angle.sin_cos();
        let odd = freedom % 2;
        let (mut term, mut sum) = (cos.powi(odd as i32), 0.0);
        for power in (odd..freedom - 1).step_by(2) {
            sum += term;
            term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
        }
        if odd == 1 { FRAC_2_PI * (angle + sin * sum) } else { sin * sum }
    };
    let (mut low, mut high) = (0f64, FRAC_PI_2);
    for _ in 0..50 {
        let middle = low.midpoint(high);
        *if within(middle) < 0.95 { &mut low } else { &mut high } = middle;
    }
    (freedom as f64).sqrt() * low.tan()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn students_quantiles_match_the_tables() {
        for (freedom, t) in [(1, 12.7062), (2, 4.3027), (4, 2.7764), (9, 2.2622), (100, 1.9840)] {
            assert!((student(freedom) - t).abs() < 1e-4, "{freedom}: {}", student(freedom));
        }
    }

    #[test]
    fn the_margin_allows_for_shared_training_rows() {
        let margin = margin_over_folds(&[1.0, 2.0, 3.0, 4.0, 5.0]);
        assert!((margin - 2.7764 * (2.5f64 * 0.45).sqrt()).abs() < 1e-3, "{margin}");
    }
}
