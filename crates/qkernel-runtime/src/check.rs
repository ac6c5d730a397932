//! The checks of input that every crate makes, and their error.

use std::fmt::{Debug, Display};

use ndarray::ArrayRef2;

/// Input that a call refuses before it does any work.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum InputError {
    /// A setting or an argument breaks a rule.
    #[error("{name} is {value}, but must be {rule}")]
    Invalid { name: &'static str, value: String, rule: String },
    /// An array holds NaN or an infinity.
    #[error("row {row}, column {column} of {what} is {value}, but every value must be finite")]
    NotFinite { what: &'static str, row: usize, column: usize, value: f64 },
    /// Two counts that must be equal differ.
    #[error("expected {expected} {what}, but found {found}")]
    Mismatch { what: &'static str, expected: usize, found: usize },
}

crate::debug_as_display!(InputError);

type Result = std::result::Result<(), InputError>;

/// The error for a `value` of `name` that is not what `rule` says it must be.
pub fn invalid(name: &'static str, value: impl Display, rule: impl Display) -> InputError {
    InputError::Invalid { name, value: value.to_string(), rule: rule.to_string() }
}

/// Refuses the `value` of `name` unless `holds`.
pub fn require(holds: bool, name: &'static str, value: impl Debug, rule: impl Display) -> Result {
    if holds { Ok(()) } else { Err(invalid(name, format_args!("{value:?}"), rule)) }
}

/// Requires a finite number above 0.
pub fn positive(name: &'static str, value: f64) -> Result {
    require(value.is_finite() && value > 0.0, name, value, "finite and above 0")
}

/// Requires a finite number of at least 0.
pub fn non_negative(name: &'static str, value: f64) -> Result {
    require(value.is_finite() && value >= 0.0, name, value, "finite and at least 0")
}

/// Requires a count of at least `least`.
pub fn at_least(name: &'static str, value: usize, least: usize) -> Result {
    require(value >= least, name, value, format_args!("at least {least}"))
}

/// Requires as many of `what` as `expected`.
pub fn same_count(what: &'static str, expected: usize, found: usize) -> Result {
    if expected == found { Ok(()) } else { Err(InputError::Mismatch { what, expected, found }) }
}

/// Requires that no entry of `x`, which the error calls `what`, is NaN or infinite.
pub fn finite(what: &'static str, x: &ArrayRef2<f64>) -> Result {
    first_not_finite(x).map_or(Ok(()), |(row, column, value)| {
        Err(InputError::NotFinite { what, row, column, value })
    })
}

/// Whether no value is NaN or infinite.
pub fn all_finite(values: &[f64]) -> bool {
    // An early exit would keep the loop from being vectorised.
    crate::vectorised!(|_| values.iter().fold(true, |finite, value| finite & value.is_finite()))
}

/// The row, column and value of the first entry that is NaN or infinite.
pub fn first_not_finite(x: &ArrayRef2<f64>) -> Option<(usize, usize, f64)> {
    let strided = || x.fold(true, |finite, value| finite & value.is_finite());
    if x.is_empty() || x.as_slice_memory_order().map_or_else(strided, all_finite) {
        return None;
    }
    let found = x.indexed_iter().find(|(_, value)| !value.is_finite());
    found.map(|((row, column), &value)| (row, column, value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::{Array2, s};

    #[test]
    fn the_first_bad_entry_is_found_in_any_memory_order() {
        let mut x = Array2::from_elem((5, 37), f64::MAX);
        (x[[1, 36]], x[[4, 2]]) = (f64::INFINITY, f64::NEG_INFINITY);
        crate::simd::for_each_set(|_| {
            assert_eq!(first_not_finite(&x), Some((1, 36, f64::INFINITY)));
            assert_eq!(first_not_finite(&x.t()), Some((2, 4, f64::NEG_INFINITY)));
            assert_eq!(first_not_finite(&x.slice(s![.., ..;2])), Some((1, 18, f64::INFINITY)));
            assert_eq!(first_not_finite(&x.slice(s![.., 1..;2])), None);
        });
    }
}
