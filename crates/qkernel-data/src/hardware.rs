//! Getting the machine's full speed: its vector instructions and its huge pages.

use bytemuck::Zeroable;

/// Runs `work` with the best instructions that the processor has. They reach only inlined code, so
/// mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// `count` zeros, on huge pages where Linux has them: faulting small pages in takes longer than
/// reading a cached file into them.
pub(crate) fn zeros<T: Zeroable + Clone>(count: usize) -> Vec<T> {
    let values = vec![T::zeroed(); count];
    #[cfg(target_os = "linux")]
    {
        const PAGE: usize = 2 << 20;
        let start = values.as_ptr().cast::<u8>().cast_mut();
        let skipped = start.align_offset(PAGE);
        let length = size_of_val(&values[..]).saturating_sub(skipped) / PAGE * PAGE;
        if length > 0 {
            // SAFETY: the range lies inside the vector, and this advice does not change its content.
            unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
    values
}
