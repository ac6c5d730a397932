//! Real products of states that lie side by side, for the engines that multiply amplitudes.
//!
//! With states x = a + ib and y = c + id, three real products serve for four. They are those of
//! the real parts, the imaginary parts and a mixed plane, a + b or a − b.

mod multiplier;
mod pack;
mod real;

pub(super) use multiplier::{DEPTH, Multiplier, has_spare_adders};
pub(super) use real::Real;

/// The real and the imaginary parts of some amplitudes.
pub(crate) type Planes<'a> = [&'a [f64]; 2];

/// A bound on the error of an overlap in single precision, over the product of the two norms.
///
/// A sum of [`DEPTH`] rounded products is off by at most (DEPTH + 6)·2⁻²⁴ times the sum of their
/// sizes. For unit vectors those sums are at most 3 in one part of an overlap and 1 in the other.
pub(super) fn single_precision_error() -> f64 {
    10_f64.sqrt() * (DEPTH + 6) as f64 * f32::ROUNDING
}
