//! How large a sample's amplitudes are in each run of a sector, and what a pair therefore needs.

use std::ops::Range;

use super::short;
use crate::engine::panels::single_precision_error;

/// The precisions, in the order in which a pair goes through them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precision {
    Double,
    Single,
    /// Integers of 16 bits.
    Short,
}

pub(super) type ByPrecision<T> = [T; 3];

pub(super) const PRECISIONS: ByPrecision<Precision> =
    [Precision::Double, Precision::Single, Precision::Short];

/// The shares of a sector's allowance for rounding to each lower precision. The rest is for the tails.
const SINGLE_SHARE: f64 = 0.2;
const SHORT_SHARE: f64 = 0.25;

/// A pair stays in each precision while its tails multiply to more than this.
#[derive(Clone, Copy)]
pub(super) struct Thresholds(ByPrecision<f64>);

impl Thresholds {
    /// Those at which an overlap is off by at most `allowed`.
    pub fn new(allowed: f64, has_short: bool) -> Self {
        let short = if has_short { SHORT_SHARE * allowed } else { 0.0 };
        let single = SINGLE_SHARE * allowed;
        Self([single / single_precision_error(), short / short::error(), allowed - single - short])
    }
}

/// Some amplitudes Σₖ hₖsₖ, of heads h and stems s.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub squared_norm: f64,
    /// At least the squared norm of Σₖ |hₖsₖ|, to which rounding errors are in proportion.
    pub squared_terms: f64,
}

/// The error of an amplitude that is made in single precision, relative to the size of its terms
/// and to its own.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    pub of_terms: f64,
    pub of_sum: f64,
}

/// Bounds on what is left of a sample, or of any of several, before each run.
#[derive(Clone, Default)]
pub(super) struct Tails {
    /// On the norm, whatever the precision.
    pub norms: Vec<f64>,
    /// Two of these, times the error of a product in single precision, also cover the error of
    /// making the amplitudes in it.
    roundings: Vec<f64>,
}

impl Tails {
    /// Returns them with a bound on the norm of each of `runs`.
    pub fn new(
        runs: impl DoubleEndedIterator<Item = Size>,
        rounding: Rounding,
    ) -> (Self, Vec<f64>) {
        let empty = || Vec::with_capacity(runs.size_hint().0);
        let (mut tails, mut own) = (Self { norms: empty(), roundings: empty() }, empty());
        let (mut norms, mut errors) = (0.0, 0.0);
        for run in runs.rev() {
            let exact = run.squared_norm.max(0.0).sqrt();
            // This also covers the cancellation in the squared norm.
            let error = rounding.of_terms * run.squared_terms.sqrt() + rounding.of_sum * exact;
            let norm = exact + error;
            norms += norm * norm;
            errors += error * error;
            own.push(norm);
            tails.norms.push(norms.sqrt());
            tails.roundings.push(norms.sqrt() + errors.sqrt() / single_precision_error());
        }
        for values in [&mut own, &mut tails.norms, &mut tails.roundings] {
            values.reverse();
        }
        (tails, own)
    }

    /// Makes them hold for `other` too.
    pub fn cover(&mut self, other: &Self) {
        for (own, other) in
            [(&mut self.norms, &other.norms), (&mut self.roundings, &other.roundings)]
        {
            own.resize(other.len(), 0.0);
            own.iter_mut().zip(other).for_each(|(own, other)| *own = other.max(*own));
        }
    }

    pub fn needs(&self, other: &Self, Thresholds([double, single, short]): Thresholds) -> Needs {
        // Tails fall, so bisection finds the first product that is within a threshold.
        let end = |a: &[f64], b: &[f64], threshold: f64| {
            let mut runs = 0..a.len();
            while !runs.is_empty() {
                let middle = runs.start.midpoint(runs.end);
                runs = if a[middle] * b[middle] > threshold {
                    middle + 1..runs.end
                } else {
                    runs.start..middle
                };
            }
            runs.start
        };
        let short = end(&self.norms, &other.norms, short);
        let double = end(&self.roundings[..short], &other.roundings, double);
        Needs([0, double, end(&self.norms[..short], &other.norms, single).max(double), short])
    }
}

/// The runs at which a pair starts each precision, and at which it stops.
#[derive(Clone, Copy)]
pub(super) struct Needs([usize; 4]);

impl Needs {
    pub fn runs(self, precision: Precision) -> Range<usize> {
        self.0[precision as usize]..self.0[precision as usize + 1]
    }

    pub fn end(self) -> usize {
        self.runs(Precision::Short).end
    }
}
