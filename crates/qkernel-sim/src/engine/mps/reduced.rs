//! The reduced state of neighbouring qubits of a chain.

use super::chain::Chain;
use super::multiply::Product;
use crate::error::Result;
use crate::simd::{Lanes, Reals, transposed};

impl Chain<'_> {
    /// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of each qubit.
    pub fn bloch_vectors(&mut self) -> Result<Vec<[Reals; 3]>> {
        let vector = |rho: Vec<Lanes>| {
            let z = std::array::from_fn(|lane| rho[0].re[lane] - rho[3].re[lane]);
            [rho[2].re.map(|re| 2.0 * re), rho[2].im.map(|im| 2.0 * im), z]
        };
        (0..self.sites.len()).map(|qubit| self.reduced(qubit, 1).map(vector)).collect()
    }

    /// The row-major density matrices of `count` qubits from `first` on.
    pub fn reduced(&mut self, first: usize, count: usize) -> Result<Vec<Lanes>> {
        self.move_centre(first)?;
        let (size, right) = (1 << count, self.sites[first + count - 1].right);
        self.ensure_room(size * size)?;
        let joined = self.contract(first, count)?;
        let rest = joined.len() / size;
        let slices = || joined.chunks_exact(size * right);
        // One row for each value of the qubits, with both bonds along it.
        let rows: Vec<_> = (0..size)
            .flat_map(|z| slices().flat_map(move |s| &s[z * right..][..right]))
            .copied()
            .collect();
        let mut adjoint = transposed(&rows, [size, 1, rest]);
        adjoint.iter_mut().for_each(|entry| entry.im = entry.im.map(|im| -im));
        Ok(Product { left: &rows, right: &adjoint, mkn: [size, rest, size] }.to_vec())
    }
}
