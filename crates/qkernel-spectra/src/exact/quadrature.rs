//! Means over \[−π, π\].

use std::f64::consts::PI;

/// Gauss–Legendre points in each panel.
const ORDER: usize = 16;

/// Points and weights, summing to 1, of the Gauss–Legendre rule on `panels` equal panels.
pub fn uniform(panels: usize) -> Vec<(f64, f64)> {
    let rule: [_; ORDER] = std::array::from_fn(legendre_node);
    let count = panels as f64;
    let panel = |index: usize| {
        let middle = (2 * index + 1) as f64 - count;
        rule.map(|(x, weight)| (PI * (middle + x) / count, weight / (2.0 * count)))
    };
    (0..panels).flat_map(panel).collect()
}

/// A root of the Legendre polynomial, by Newton's method, and its weight on \[−1, 1\].
fn legendre_node(index: usize) -> (f64, f64) {
    let order = ORDER as f64;
    let (mut x, mut slope) = ((PI * (index as f64 + 0.75) / (order + 0.5)).cos(), 0.0);
    for _ in 0..6 {
        let (below, value) = (1..ORDER).map(|k| k as f64).fold((1.0, x), |(below, value), k| {
            (value, ((2.0 * k + 1.0) * x * value - k * below) / (k + 1.0))
        });
        slope = order * (below - x * value) / (1.0 - x * x);
        x -= value / slope;
    }
    (x, 2.0 / ((1.0 - x * x) * slope * slope))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_panel_is_exact_to_twice_its_order() {
        for power in (0..2 * ORDER as i32).step_by(2) {
            let mean: f64 =
                uniform(1).iter().map(|(x, weight)| weight * (x / PI).powi(power)).sum();
            approx::assert_relative_eq!(mean, 1.0 / f64::from(power + 1), max_relative = 1e-14);
        }
    }
}
