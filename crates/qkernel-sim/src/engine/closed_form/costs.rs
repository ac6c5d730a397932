//! What the closed form costs.

/// One feature's sine, cosine and their ratios.
pub(super) const FEATURE_SECONDS: f64 = 1.5e-8;

/// Comparing one component of two vectors, in multiply-adds.
pub(super) const COMPONENT_WORK: f64 = 0.8;

/// Writing one entry and its mirror image.
pub(super) const ENTRY_SECONDS: f64 = 5e-9;
