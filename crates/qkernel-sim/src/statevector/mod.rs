//! The tuned statevector engine: fuse, merge diagonals, sort into passes, sweep cached blocks.
//!
//! A state is one array: all real parts, then all imaginary parts.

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

use std::sync::{Mutex, PoisonError};

use pulp::Arch;
use qkernel_runtime::{Buffer, Control, Threads};

pub(crate) use block::bases;
use pass::BlockPass;
use program::Operation;
pub(crate) use program::Program;
use scattered::blocks;
use schedule::{BLOCK_QUBITS, DIAGONALS_PER_PASS, passes};

use crate::error::{Result, SimError};

/// The kernels work on four whole vectors at a time, so smaller states are padded.
pub(crate) const MIN_QUBITS: usize = 5;

/// An upper bound on what one thread needs beside the state of `qubits` qubits.
pub(crate) fn workspace_bytes(qubits: usize) -> f64 {
    ((DIAGONALS_PER_PASS + 1) << qubits.clamp(MIN_QUBITS, BLOCK_QUBITS)) as f64 * 16.0
}

/// The positions of the set bits of `mask`, rising.
#[inline(always)]
pub(crate) fn bits(mut mask: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// Runs programs, and keeps its scratch memory from one to the next.
pub(crate) struct Simulator {
    arch: Arch,
    threads: Threads,
    tables: Buffer,
    gathered: Mutex<Vec<Buffer>>,
}

impl Simulator {
    pub fn new(arch: Arch, threads: Threads) -> Self {
        Self { arch, threads, tables: Buffer::default(), gathered: Mutex::default() }
    }

    /// Overwrites `state`, which has two numbers for each amplitude of `program`.
    pub fn run(&mut self, program: &Program, state: &mut [f64], control: &Control) -> Result<()> {
        assert_eq!(state.len(), 2 << program.qubits);
        let threads = if program.qubits > BLOCK_QUBITS { self.threads } else { Threads::ONE };
        let spares = || self.gathered.lock().unwrap_or_else(PoisonError::into_inner);
        for (index, pass) in passes(program).iter().enumerate() {
            let block_len = 1 << pass.local.count_ones();
            let diagonals =
                pass.operations.iter().filter(|op| matches!(op, Operation::Diagonal(_)));
            let tables = self.tables.reuse(2 * block_len * diagonals.count())?;
            let steps = BlockPass::new(self.arch, pass, tables);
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
                        let mut scratch = spares().pop().unwrap_or_default();
                        let (re, im) =
                            scratch.reuse(2 * block_len + 64)?.split_at_mut(block_len + 64);
                        let re = &mut re[..block_len];
                        if index > 0 {
                            block.copy_to([re, im]);
                        }
                        work(base, [re, im]);
                        block.copy_from([re, im]);
                        spares().push(scratch);
                    }
                    Ok::<_, SimError>(control.check()?)
                },
            )?;
        }
        Ok(())
    }
}
