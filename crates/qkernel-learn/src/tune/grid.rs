//! The values that a search tries: the caller's, or round numbers on a logarithmic scale.

use std::ops::{Range, RangeInclusive};

/// Grids stay within 10 to the power of ± this, which leaves room to walk on without overflow.
const MOST_DECADES: f64 = 280.0;

/// The caller's `values`, rising and without repeats.
pub(crate) fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

/// With the `digits` 1, 2 and 5, the values at the indices −1, 0, 1, 2, 3 are 0.5, 1, 2, 5, 10.
pub struct LogGrid {
    digits: &'static [u8],
    /// The indices to try first.
    pub(super) start: RangeInclusive<i32>,
    /// The indices to which a search may extend.
    pub(super) limits: RangeInclusive<i32>,
}

impl LogGrid {
    pub(crate) fn new(digits: &'static [u8], start: Range<f64>, limits: Range<f64>) -> Self {
        let decades = |value: f64| value.log10().clamp(-MOST_DECADES, MOST_DECADES);
        let index = |value| (decades(value) * digits.len() as f64).round() as i32;
        let indices = |values: Range<f64>| index(values.start)..=index(values.end);
        Self { digits, start: indices(start), limits: indices(limits) }
    }

    pub(super) fn value(&self, index: i32) -> f64 {
        let decade = self.digits.len() as i32;
        let digit = self.digits[index.rem_euclid(decade) as usize];
        // Parsing gives the same number as a literal does, which multiplying would not.
        format!("{digit}e{}", index.div_euclid(decade)).parse().expect("this is a number")
    }

    /// The values at those `indices` that are within the limits.
    pub(super) fn values(&self, indices: RangeInclusive<i32>) -> Vec<f64> {
        indices.filter(|index| self.limits.contains(index)).map(|index| self.value(index)).collect()
    }
}
