//! Amplitude encoding: the row itself, normalised, is the state.

use crate::circuit::Circuit;
use crate::error::{Result, SimError};

pub(super) fn qubits(features: usize) -> usize {
    features.max(2).saturating_sub(1).ilog2() as usize + 1
}

/// u/‖u‖
pub(crate) fn normalised(u: &[f64]) -> Result<Vec<f64>> {
    let largest = u.iter().fold(0.0, |largest, value| value.abs().max(largest));
    if largest == 0.0 {
        return Err(SimError::Unsupported("amplitude encoding has no state for all zeros".into()));
    }
    let norm = u.iter().map(|value| (value / largest).powi(2)).sum::<f64>().sqrt();
    Ok(u.iter().map(|value| value / largest / norm).collect())
}

/// Möttönen et al.'s circuit (2005): from the top down, each qubit is turned by an angle that depends
/// on all those above it.
pub(super) fn circuit(u: &[f64]) -> Result<Circuit> {
    let (qubits, mut norms) = (qubits(u.len()), normalised(u)?);
    norms.resize(1 << qubits, 0.0);
    let mut levels = Vec::new();
    for _ in 0..qubits {
        let halves =
            norms.chunks(2).map(|pair| (2.0 * pair[1].atan2(pair[0]), pair[0].hypot(pair[1])));
        let (angles, above): (Vec<_>, _) = halves.unzip();
        levels.push(angles);
        norms = above;
    }
    let mut circuit = Circuit::new(qubits);
    for (target, angles) in levels.into_iter().enumerate().rev() {
        // A CX flips the sign of later turns. In Gray's order the signs are Walsh functions.
        let (count, turns) = (angles.len(), walsh_coefficients(angles));
        let gray = |step: usize| (step % count) ^ ((step % count) >> 1);
        for step in 0..count {
            circuit.ry(target, turns[gray(step)]);
            if let Some(control) = (gray(step) ^ gray(step + 1)).checked_ilog2() {
                circuit.cx(target + 1 + control as usize, target);
            }
        }
    }
    Ok(circuit)
}

fn walsh_coefficients(mut values: Vec<f64>) -> Vec<f64> {
    for bit in 0..values.len().ilog2() {
        for (lower, upper) in values.chunks_mut(2 << bit).map(|run| run.split_at_mut(1 << bit)) {
            lower
                .iter_mut()
                .zip(upper)
                .for_each(|(a, b)| (*a, *b) = ((*a + *b) / 2.0, (*a - *b) / 2.0));
        }
    }
    values
}
