//! Finding bandwidths to start from, where the given ones make the kernel nearly the identity.

use std::f64::consts::LN_2;

use ndarray::Array2;
use qkernel_runtime::Control;

use super::landscape::{Landscape, Loss};
use crate::error::{LearnError, Result};

/// Rows are alike enough for a gradient to lead somewhere once the mean entry is this share of the
/// mean diagonal.
const ALIKE_FROM: f64 = 0.5;

const MOST_HALVINGS: usize = 20;

pub(super) struct Start {
    pub point: Vec<f64>,
    /// The loss at the landscape's own start, if that was evaluated.
    pub given_loss: Option<f64>,
}

/// Halves all bandwidths until these `rows` are alike, and takes those with the least loss.
///
/// Near the identity a loss has many shallow minima, which training would not leave.
pub(super) fn choose(
    landscape: &Landscape,
    rows: &[usize],
    loss: &mut Loss,
    control: &Control,
) -> Result<Start> {
    let mut start = Start { point: landscape.start.clone(), given_loss: None };
    if start.point.len() == landscape.parameters {
        return Ok(start);
    }
    let (mut point, mut least) = (start.point.clone(), f64::INFINITY);
    for _ in 0..=MOST_HALVINGS {
        let mut are_alike = false;
        let observed = &mut |gram: &Array2<f64>, rows: &[usize]| {
            are_alike = gram.sum() >= ALIKE_FROM * rows.len() as f64 * gram.diag().sum();
            loss(gram, rows)
        };
        let value = match landscape.evaluate(&point, rows, observed, control) {
            // Smaller features may lie outside a formula's domain.
            Err(LearnError::Sim(_)) if start.given_loss.is_some() => break,
            evaluation => evaluation?.loss,
        };
        start.given_loss.get_or_insert(value);
        if value < least {
            (start.point, least) = (point.clone(), value);
        }
        if are_alike {
            break;
        }
        point[landscape.parameters..].iter_mut().for_each(|logarithm| *logarithm -= LN_2);
    }
    Ok(start)
}
