//! Large zeroed buffers.

use std::ops::{Deref, DerefMut};

/// `count` zeros. Linux is asked for huge pages, which spares a page fault every 4 KiB.
pub fn zeros(count: usize) -> Vec<f64> {
    let mut buffer = vec![0.0; count];
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let unaligned = buffer.as_ptr().align_offset(HUGE_PAGE).min(count);
        let aligned = &mut buffer[unaligned..];
        let bytes = size_of_val(aligned) / HUGE_PAGE * HUGE_PAGE;
        if bytes > 0 {
            // SAFETY: these pages belong to `buffer`, and the advice leaves their content alone.
            unsafe { libc::madvise(aligned.as_mut_ptr().cast(), bytes, libc::MADV_HUGEPAGE) };
        }
    }
    buffer
}

/// Numbers that start at a cache line, so that vector loads do not straddle two.
pub struct Aligned {
    buffer: Vec<f64>,
    start: usize,
}

impl Aligned {
    pub fn zeros(count: usize) -> Self {
        let mut buffer = zeros(count + 8);
        let start = buffer.as_ptr().align_offset(64).min(8);
        buffer.truncate(start + count);
        Self { buffer, start }
    }
}

impl Deref for Aligned {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.buffer[self.start..]
    }
}

impl DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.buffer[self.start..]
    }
}
