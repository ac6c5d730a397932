//! Cache blocking: operations are sorted into passes, each of which reads the state once.

use super::program::{Operation, Program};

/// A block of 2¹⁴ amplitudes is 256 KiB, which any current second-level cache holds.
pub(super) const BLOCK_QUBITS: usize = 14;

/// The lowest qubits are in every block, so that memory is read in runs.
const RUN_QUBITS: usize = 6;

/// Each diagonal of a pass keeps a table the size of a block.
pub(super) const DIAGONALS_PER_PASS: usize = 3;

/// How many operations may be skipped in search of more for a pass. It keeps scheduling linear.
const LOOK_AHEAD: usize = 1024;

pub(super) struct Pass<'a> {
    /// The mask of the qubits that vary within a block.
    pub local: usize,
    pub operations: Vec<&'a Operation>,
}

/// There is always a first pass, which also writes the start state.
pub(super) fn passes(program: &Program) -> Vec<Pass<'_>> {
    let all = (1_usize << program.qubits) - 1;
    let width = program.qubits.min(BLOCK_QUBITS) as u32;
    let mut remaining: Vec<_> = program.operations.iter().rev().collect();
    let mut passes = Vec::new();
    while passes.is_empty() || !remaining.is_empty() {
        let mut local = all & ((1 << RUN_QUBITS) - 1);
        let (mut operations, mut skipped) = (Vec::new(), Vec::new());
        let (mut blocked, mut diagonals) = (0, 0);
        while blocked != all && skipped.len() < LOOK_AHEAD {
            let Some(operation) = remaining.pop() else { break };
            // A diagonal needs no amplitude but the one that it multiplies.
            let (touched, needed, tables) = match operation {
                Operation::Diagonal(diagonal) => (diagonal.support(), 0, 1),
                Operation::Rotation(rotation) => (1 << rotation.qubit, 1 << rotation.qubit, 0),
                Operation::Pair([a, b], _) => (1 << a | 1 << b, 1 << a | 1 << b, 0),
            };
            let fits = (local | needed).count_ones() <= width;
            if touched & blocked == 0 && fits && diagonals + tables <= DIAGONALS_PER_PASS {
                local |= needed;
                diagonals += tables;
                operations.push(operation);
            } else {
                blocked |= touched;
                skipped.push(operation);
            }
        }
        remaining.extend(skipped.into_iter().rev());
        while local.count_ones() < width {
            local |= local + 1;
        }
        passes.push(Pass { local, operations });
    }
    passes
}
