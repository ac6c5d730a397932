//! What rounding and noise leave of a Gram matrix's small eigenvalues.

/// An eigensolver's values are off by a few roundings of the largest. A ridge must be this many.
const ROUNDINGS_IN_A_RIDGE: f64 = 8.0;

/// Noise fills the spectrum about as far above 0 as below it, so a ridge must be twice as large.
const RIDGE_OVER_NOISE: f64 = 2.0;

/// The entries have rounding errors too, which can take a zero eigenvalue this many times further.
const ROUNDING_OF_ENTRIES: f64 = 100.0;

/// A matrix has a clear rank if no eigenvalue lies within this factor above the cutoff.
const GAP: f64 = 100.0;

/// The ends of a matrix's spectrum, which say how small a ridge it can resolve.
///
/// Fits, ridge paths and learning curves all ask this, so that they speak of the same model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resolution {
    largest: f64,
    least: f64,
    size: usize,
    has_clear_rank: bool,
}

impl Resolution {
    /// That of a matrix with these falling eigenvalues, of which there is at least one.
    pub fn of(values: &[f64]) -> Self {
        let (largest, least, size) = (values[0].max(0.0), values[values.len() - 1], values.len());
        let ends = Self { largest, least, size, has_clear_rank: false };
        let up_to = |limit: f64| values.partition_point(|&value| value > limit);
        let has_clear_rank = up_to(ends.cutoff()) == up_to(GAP * ends.cutoff())
            && -least <= ROUNDING_OF_ENTRIES * ends.rounding();
        Self { has_clear_rank, ..ends }
    }

    /// How far from 0 an eigensolver can leave an eigenvalue that is 0.
    pub fn rounding(&self) -> f64 {
        (self.size as f64).sqrt() * f64::EPSILON * self.largest
    }

    /// The size of the least eigenvalue, if that is negative by more than rounding, and otherwise 0.
    pub fn noise(&self) -> f64 {
        if self.least < -self.rounding() { -self.least } else { 0.0 }
    }

    /// The pseudoinverse takes eigenvalues up to this for 0.
    pub fn cutoff(&self) -> f64 {
        RIDGE_OVER_NOISE * self.rounding().max(-self.least)
    }

    /// The ridge that stands in for `ridge`: a smaller one would magnify rounding or noise.
    /// A ridge of 0 asks for the pseudoinverse, and stays if the matrix has a clear rank.
    pub fn raise(&self, ridge: f64) -> f64 {
        let floor = Self::floor(self.largest);
        if self.least >= floor || ridge == 0.0 && self.has_clear_rank {
            return ridge;
        }
        ridge.max(floor).max(-RIDGE_OVER_NOISE * self.least)
    }

    /// The least ridge that outweighs the rounding of a singular matrix with no eigenvalue above
    /// `largest`.
    pub fn floor(largest: f64) -> f64 {
        ROUNDINGS_IN_A_RIDGE * f64::EPSILON * largest
    }
}
