//! Rows of a principal submatrix, gathered when they are first needed.

use ndarray::ArrayView2;

use super::passes::Aligned;

pub(super) struct Rows<'a> {
    /// The whole Gram matrix, row by row.
    entries: &'a [f64],
    width: usize,
    /// The rows and columns that the submatrix has, in rising order.
    members: Vec<usize>,
    /// Where each row begins in `gathered`. Empty if the submatrix is the whole matrix.
    starts: Vec<Option<usize>>,
    gathered: Aligned,
}

impl<'a> Rows<'a> {
    /// `gram` must be in standard layout.
    pub(super) fn new(gram: ArrayView2<'a, f64>, members: Vec<usize>) -> Self {
        Self::within(gram.to_slice().expect("rows are contiguous"), gram.ncols(), members)
    }

    /// The smaller submatrix on `positions` of this one.
    pub(super) fn select(&self, positions: &[usize]) -> Self {
        Self::within(self.entries, self.width, positions.iter().map(|&k| self.members[k]).collect())
    }

    fn within(entries: &'a [f64], width: usize, members: Vec<usize>) -> Self {
        let starts = if members.len() == width { Vec::new() } else { vec![None; members.len()] };
        Self { entries, width, members, starts, gathered: Aligned::default() }
    }

    pub(super) fn members(&self) -> &[usize] {
        &self.members
    }

    pub(super) fn diagonal(&self) -> Aligned {
        Aligned::collect(self.members.iter().map(|&row| self.entries[row * (self.width + 1)]))
    }

    /// Makes row `k` available to [`get`](Self::get).
    #[inline(always)]
    pub(super) fn fetch(&mut self, k: usize) {
        if self.starts.get(k) == Some(&None) {
            self.gather(k);
        }
    }

    fn gather(&mut self, k: usize) {
        let row = &self.entries[self.members[k] * self.width..][..self.width];
        self.starts[k] = Some(self.gathered.append(self.members.iter().map(|&column| row[column])));
    }

    #[inline(always)]
    pub(super) fn get(&self, k: usize) -> &[f64] {
        match self.starts.get(k) {
            None => &self.entries[k * self.width..][..self.width],
            Some(start) => {
                let start = start.expect("the row was fetched");
                &self.gathered[start..][..Aligned::padded(self.members.len())]
            }
        }
    }
}
