//! The blocks of a state. They interleave in memory, so slices cannot express them.

use std::marker::PhantomData;

use crate::engine::statevector::amplitudes::bases;

/// Exclusive access to the amplitudes whose indices differ from `base` only in the `local` bits.
pub(super) struct Scattered<'a> {
    pub base: usize,
    local: usize,
    /// The number of amplitudes in the whole state.
    len: usize,
    state: *mut f64,
    borrow: PhantomData<&'a mut [f64]>,
}

// SAFETY: it stands for a `&mut` to its own amplitudes, which no other block has.
unsafe impl Send for Scattered<'_> {}

/// Cuts `state` into the blocks within which the qubits of `local` vary.
pub(super) fn blocks(
    state: &mut [f64],
    local: usize,
) -> impl Iterator<Item = Scattered<'_>> + Send {
    let len = state.len() / 2;
    assert!(len.is_power_of_two() && local < len);
    let first = Scattered { base: 0, local, len, state: state.as_mut_ptr(), borrow: PhantomData };
    bases(len, local).scan(first, |first, base| Some(Scattered { base, ..*first }))
}

impl Scattered<'_> {
    pub fn is_contiguous(&self) -> bool {
        (self.local + 1).is_power_of_two()
    }

    /// Visits the real and imaginary parts of each contiguous run, with its offset in the block.
    pub fn for_each_run(&mut self, mut visit: impl FnMut(usize, [&mut [f64]; 2])) {
        let run = 1 << self.local.trailing_ones();
        let fixed = (!self.local | (run - 1)) & (self.len - 1);
        for (number, offset) in bases(self.len, fixed).enumerate() {
            let planes = [0, self.len].map(|plane| {
                // SAFETY: every index of the run is below `len` and is `base` outside the local
                // bits. `blocks` gives each base once, so nothing else refers to these numbers.
                unsafe {
                    std::slice::from_raw_parts_mut(
                        self.state.add(plane + (self.base | offset)),
                        run,
                    )
                }
            });
            visit(number * run, planes);
        }
    }

    pub fn copy_to(&mut self, [re, im]: [&mut [f64]; 2]) {
        self.for_each_run(|at, run| {
            re[at..][..run[0].len()].copy_from_slice(run[0]);
            im[at..][..run[1].len()].copy_from_slice(run[1]);
        });
    }

    pub fn copy_from(&mut self, [re, im]: [&[f64]; 2]) {
        self.for_each_run(|at, run| {
            run[0].copy_from_slice(&re[at..][..run[0].len()]);
            run[1].copy_from_slice(&im[at..][..run[1].len()]);
        });
    }
}
