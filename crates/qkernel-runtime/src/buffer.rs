//! Large arrays of numbers: allocated without aborting, aligned, and on huge pages.

use std::ops::{Deref, DerefMut};

use bytemuck::Zeroable;

use crate::{Bytes, OutOfMemory, default_budget};

const CACHE_LINE: usize = 64;

/// `len` zeros, whose pages the system hands over as they are first touched.
///
/// It fails only if the allocator refuses, so ask [`ensure_fits`](crate::ensure_fits) first.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| OutOfMemory {
        what: "an array".into(),
        needed: Bytes(len as f64 * size_of::<T>() as f64),
        allowed: default_budget(),
    })?;
    prefer_huge_pages(&mut values);
    Ok(values)
}

/// With small pages, first touching an array takes longer than filling it.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(values: &mut [T]) {
    let (bytes, start) = (size_of_val(values), values.as_mut_ptr().cast::<u8>());
    if bytes >= 3 << 20 {
        let skipped = start.align_offset(rustix::param::page_size());
        let advice = rustix::mm::Advice::LinuxHugepage;
        // SAFETY: the range is ours, and this advice changes neither its contents nor its access.
        let _declined =
            unsafe { rustix::mm::madvise(start.add(skipped).cast(), bytes - skipped, advice) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}

/// An array that starts on a cache line, so that no vector straddles two.
#[derive(Default)]
pub struct Buffer<T = f64> {
    values: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Zeroable> Buffer<T> {
    /// `len` [`zeros`].
    pub fn zeros(len: usize) -> Result<Self, OutOfMemory> {
        let spare = CACHE_LINE / size_of::<T>();
        let values = zeros::<T>(len.saturating_add(spare))?;
        Ok(Self { start: values.as_ptr().align_offset(CACHE_LINE).min(spare), values, len })
    }

    /// Sets the length, keeping the allocation if it is large enough. The contents are arbitrary.
    pub fn reuse(&mut self, len: usize) -> Result<&mut [T], OutOfMemory> {
        if len > self.values.len() - self.start {
            *self = Self { values: Vec::new(), start: 0, len: 0 };
            *self = Self::zeros(len)?;
        }
        self.len = len;
        Ok(self)
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values[self.start..][..self.len]
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[self.start..][..self.len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_is_aligned_and_zero_at_any_size() {
        for len in [0, 1, 1001, 1 << 20] {
            let buffer = Buffer::<f64>::zeros(len).unwrap();
            assert_eq!((buffer.len(), buffer.as_ptr().addr() % CACHE_LINE), (len, 0));
            assert!(buffer.iter().all(|&value| value == 0.0));
        }
    }

    #[test]
    fn what_the_allocator_refuses_is_an_error() {
        assert_eq!(zeros::<f64>(1 << 57).unwrap_err().needed, Bytes(2f64.powi(60)));
        assert!(Buffer::<f64>::default().reuse(usize::MAX).is_err());
    }
}
