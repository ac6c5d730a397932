//! Where each variable lies in the solver's arrays, and the kernel rows in that order.
//!
//! The arrays are one or more *copies* of the problem's rows, each padded to whole cache lines. A
//! row's first variable has its slot in the first copy, its second in the second, and so on. One
//! kernel row, read once for each copy, thus serves however many variables share it.

use ndarray::ArrayView2;
use qkernel_runtime::{Buffer, OutOfMemory};

use super::Variable;
use super::passes::{LINE, padded};

pub(super) struct Rows<'a> {
    /// The whole Gram matrix, row by row.
    entries: &'a [f64],
    width: usize,
    /// The row of the Gram matrix at each position of a copy.
    members: Vec<usize>,
    pub copies: usize,
    /// The members' entries in the kernel rows that have been needed. They lie in that order, so
    /// that a sparse solution leaves most of the pages untouched.
    cache: Buffer,
    /// How much of the cache is in use.
    used: usize,
    /// Where the row of each position starts in the cache. It is empty if the members are all the
    /// rows in order, which are then read in place.
    starts: Vec<Option<usize>>,
}

impl<'a> Rows<'a> {
    /// The rows of `variables`, and the slot of each variable.
    pub(super) fn new(gram: ArrayView2<'a, f64>, variables: &[Variable]) -> (Self, Vec<usize>) {
        let (entries, width) = (gram.to_slice().expect("the layout is standard"), gram.ncols());
        let mut members: Vec<usize> = variables.iter().map(|variable| variable.row).collect();
        members.sort();
        members.dedup();
        let mut starts = vec![None; members.len()];
        if 2 * members.len() > width {
            // Reading past the few other rows is cheaper than gathering.
            members = (0..width).collect();
            starts.clear();
        }
        let stride = members.len().next_multiple_of(LINE);
        let mut next_slots = vec![0; width];
        members.iter().enumerate().for_each(|(position, &row)| next_slots[row] = position);
        let slots = variables.iter().map(|variable| {
            next_slots[variable.row] += stride;
            next_slots[variable.row] - stride
        });
        let slots: Vec<usize> = slots.collect();
        let copies = slots.iter().max().map_or(1, |last| last / stride + 1);
        (Self { entries, width, members, copies, cache: Buffer::default(), used: 0, starts }, slots)
    }

    /// The rows of a problem that has only the variables in `slots`, in one copy.
    pub(super) fn select(&self, slots: &[usize]) -> Self {
        let members = slots.iter().map(|&slot| self.members[self.position(slot)]).collect();
        let starts = vec![None; slots.len()];
        Self { members, copies: 1, cache: Buffer::default(), used: 0, starts, ..*self }
    }

    /// The slots from one copy to the next.
    #[inline(always)]
    fn stride(&self) -> usize {
        self.members.len().next_multiple_of(LINE)
    }

    /// How many slots there are, without the padding of the last copy.
    pub(super) fn slots(&self) -> usize {
        (self.copies - 1) * self.stride() + self.members.len()
    }

    /// Where a slot lies within its copy, and so within a kernel row.
    #[inline(always)]
    pub(super) fn position(&self, slot: usize) -> usize {
        if self.copies == 1 { slot } else { slot % self.stride() }
    }

    /// The diagonal entry at each position.
    pub(super) fn diagonal(&self) -> Result<Buffer, OutOfMemory> {
        padded(self.members.iter().map(|&row| self.entries[row * (self.width + 1)]), 0.0)
    }

    /// Makes the kernel row of `slot` available to [`get`](Self::get).
    #[inline(always)]
    pub(super) fn fetch(&mut self, slot: usize) -> Result<(), OutOfMemory> {
        let position = self.position(slot);
        if self.starts.get(position) == Some(&None) { self.gather(position) } else { Ok(()) }
    }

    fn gather(&mut self, position: usize) -> Result<(), OutOfMemory> {
        if self.used == 0 {
            self.cache = Buffer::zeros(self.members.len() * self.stride())?;
        }
        let row = &self.entries[self.members[position] * self.width..][..self.width];
        let gathered = self.cache[self.used..].iter_mut();
        gathered.zip(&self.members).for_each(|(entry, &column)| *entry = row[column]);
        self.starts[position] = Some(self.used);
        self.used += self.stride();
        Ok(())
    }

    #[inline(always)]
    pub(super) fn get(&self, slot: usize) -> &[f64] {
        let position = self.position(slot);
        match self.starts.get(position) {
            None => &self.entries[position * self.width..][..self.width],
            Some(start) => &self.cache[start.expect("the row was fetched")..][..self.stride()],
        }
    }
}
