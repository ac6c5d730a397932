//! Checks of lists of qubits.

use qkernel_runtime::check::require;

use crate::error::SimError;

/// Checks that `subset` names different qubits of a state of `width` qubits.
pub(crate) fn check_subset(subset: &[usize], width: usize) -> Result<(), SimError> {
    let rule = format_args!("below {width}, as the state has {width} qubits");
    subset.iter().try_for_each(|&qubit| require(qubit < width, "a qubit", qubit, rule))?;
    check_distinct(subset).map_err(SimError::Unsupported)
}

pub(super) fn check_distinct(qubits: &[usize]) -> Result<(), String> {
    repeated(qubits)
        .map_or(Ok(()), |qubit| Err(format!("qubit {qubit} is named twice in {qubits:?}")))
}

/// A qubit that is named more than once.
pub(super) fn repeated(qubits: &[usize]) -> Option<usize> {
    // Nearly every list is a gate's one or two qubits, and needs no sorted copy.
    if qubits.is_sorted_by(|a, b| a < b) || qubits.is_sorted_by(|a, b| a > b) {
        return None;
    }
    let mut sorted = qubits.to_vec();
    sorted.sort_unstable();
    sorted.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
