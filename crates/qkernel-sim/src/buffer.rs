//! Large arrays of numbers: allocated without aborting, aligned, and on huge pages.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use qkernel_runtime::{Bytes, OutOfMemory, default_budget};

use crate::error::Result;

const CACHE_LINE: usize = 64;

/// `len` zeros, whose pages the system hands over as they are first touched.
pub(crate) fn zeros<T: Pod>(len: usize) -> Result<Vec<T>> {
    let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| OutOfMemory {
        what: "an array".into(),
        needed: Bytes(len as f64 * size_of::<T>() as f64),
        allowed: default_budget(),
    })?;
    prefer_huge_pages(bytemuck::cast_slice_mut(&mut values));
    Ok(values)
}

/// With small pages, first touching a state takes longer than computing it.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(bytes: &mut [u8]) {
    if bytes.len() >= 3 << 20 {
        let start = bytes.as_ptr().align_offset(rustix::param::page_size());
        let pages = &mut bytes[start..];
        let advice = rustix::mm::Advice::LinuxHugepage;
        // SAFETY: the range is ours, and this advice changes neither its contents nor its access.
        let _declined =
            unsafe { rustix::mm::madvise(pages.as_mut_ptr().cast(), pages.len(), advice) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u8]) {}

/// An array that starts on a cache line, so that no vector straddles two.
#[derive(Default)]
pub(crate) struct Buffer<T = f64> {
    values: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Pod> Buffer<T> {
    pub fn zeros(len: usize) -> Result<Self> {
        let values = zeros::<T>(len.saturating_add(CACHE_LINE / size_of::<T>()))?;
        Ok(Self { start: values.as_ptr().align_offset(CACHE_LINE), values, len })
    }

    /// Sets the length, keeping the allocation if it is large enough. The contents are arbitrary.
    pub fn reuse(&mut self, len: usize) -> Result<&mut [T]> {
        if len > self.values.len() - self.start {
            self.values = Vec::new();
            (self.start, self.len) = (0, 0);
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
