//! From a circuit to its state: fuse gates, merge diagonals, sort into passes, sweep cached blocks.

mod block;
mod diagonal;
mod fuse;
mod pass;
mod program;
mod scattered;
mod schedule;
mod slice;
mod tables;
#[cfg(test)]
mod tests;

use qkernel_runtime::{Buffer, Control, Pool, Threads};

use pass::BlockPass;
use program::Operation;
pub(crate) use program::Program;
use scattered::blocks;
use schedule::{BLOCK_QUBITS, DIAGONALS_PER_PASS, passes};

use super::amplitudes::MIN_QUBITS;
use crate::error::{Result, SimError};

/// The doubles between the planes of a gathered block, which would otherwise share cache sets.
const GAP: usize = 64;

/// An upper bound on what one thread needs beside the state of `qubits` qubits.
pub(crate) fn workspace_bytes(qubits: usize) -> f64 {
    ((DIAGONALS_PER_PASS + 1) << qubits.clamp(MIN_QUBITS, BLOCK_QUBITS)) as f64 * 16.0
}

/// Runs programs, and keeps its scratch memory from one to the next.
#[derive(Default)]
pub(crate) struct Simulator {
    tables: Buffer,
    gathered: Pool<Buffer>,
}

impl Simulator {
    /// Overwrites `state`, which has two numbers for each amplitude of `program`.
    pub fn run(
        &mut self,
        program: &Program,
        state: &mut [f64],
        threads: Threads,
        control: &Control,
    ) -> Result<()> {
        assert_eq!(state.len(), 2 << program.qubits);
        let threads = if program.qubits > BLOCK_QUBITS { threads } else { Threads::ONE };
        for (index, pass) in passes(program).iter().enumerate() {
            let block_len = 1 << pass.local.count_ones();
            let diagonals =
                pass.operations.iter().filter(|op| matches!(op, Operation::Diagonal(_)));
            let tables = self.tables.reuse(2 * block_len * diagonals.count())?;
            let steps = BlockPass::new(pass, tables);
            let work = |base: usize, [re, im]: [&mut [f64]; 2]| {
                if index == 0 {
                    steps.write_start(&program.start, base, [re, im]);
                }
                steps.apply(base, [re, im]);
            };
            threads.try_for_each_with(
                blocks(state, pass.local),
                || (),
                |(), mut block| {
                    let base = block.base;
                    if block.is_contiguous() {
                        block.for_each_run(|_, planes| work(base, planes));
                    } else {
                        // Runs that lie a power of two apart would evict each other from the cache.
                        let mut scratch = self.gathered.take();
                        let (re, im) =
                            scratch.reuse(2 * block_len + GAP)?.split_at_mut(block_len + GAP);
                        let re = &mut re[..block_len];
                        if index > 0 {
                            block.copy_to([re, im]);
                        }
                        work(base, [re, im]);
                        block.copy_from([re, im]);
                        self.gathered.give(scratch);
                    }
                    Ok::<_, SimError>(control.check()?)
                },
            )?;
        }
        Ok(())
    }
}
