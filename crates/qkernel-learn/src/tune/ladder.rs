//! Grids of round numbers, about evenly spaced in the logarithm, that can grow at either end.

use std::ops::{Range, RangeInclusive};

/// Rung k of the ladder with `digits` 1, 2, 5 is …, 0.5, 1, 2, 5, 10, … for k = …, −1, 0, 1, 2, 3, …
#[derive(Clone)]
pub(crate) struct Ladder {
    digits: &'static [u8],
    /// The rungs to try first.
    pub start: RangeInclusive<i32>,
    /// The rungs to which a search may extend.
    pub limits: RangeInclusive<i32>,
}

impl Ladder {
    pub(crate) fn new(digits: &'static [u8], start: Range<f64>, limits: Range<f64>) -> Self {
        let rung = |value: f64| (value.log10().clamp(-280.0, 280.0) * digits.len() as f64).round();
        let rungs = |values: Range<f64>| rung(values.start) as i32..=rung(values.end) as i32;
        Self { digits, start: rungs(start), limits: rungs(limits) }
    }

    pub(crate) fn value(&self, rung: i32) -> f64 {
        let decade = self.digits.len() as i32;
        let digit = self.digits[rung.rem_euclid(decade) as usize];
        // Parsing gives the same number as a literal does, which multiplying would not.
        format!("{digit}e{}", rung.div_euclid(decade)).parse().expect("this is a number")
    }

    /// The values of those `rungs` that are within the limits.
    pub(crate) fn values(&self, rungs: RangeInclusive<i32>) -> Vec<f64> {
        rungs.filter(|rung| self.limits.contains(rung)).map(|rung| self.value(rung)).collect()
    }
}
