//! The reduced states of a chain, and its Pauli observables.

use super::chain::{Chain, Site, act};
use super::multiply::Product;
use crate::circuit::Pauli;
use crate::error::Result;
use crate::simd::{LANES, Lanes, Reals, transposed};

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
        let right = &adjoint(&rows, size);
        Ok(Product { left: &rows, right, mkn: [size, rest, size] }.to_vec())
    }

    /// ⟨P⟩ for a Pauli `string` whose qubits ascend.
    pub fn expectation(&mut self, string: &[(Pauli, usize)]) -> Result<Reals> {
        let (first, last) = (string[0].1, string[string.len() - 1].1);
        self.move_centre(first)?;
        // The bra's bond by the ket's. The sites on either side are isometries, and give identities.
        let mut environment = None::<Vec<Lanes>>;
        for qubit in first..=last {
            let &Site { left, right, ref values } = &self.sites[qubit];
            let mut ket = environment.map_or_else(
                || values.clone(),
                |bonds| {
                    Product { left: &bonds, right: values, mkn: [left, left, 2 * right] }.to_vec()
                },
            );
            if let Some((pauli, _)) = string.iter().find(|factor| factor.1 == qubit) {
                let matrix = pauli.matrix().map(|row| row.map(|z| Lanes::from_fn(|_| z)));
                ket = act(matrix.as_flattened(), 2, &ket, right);
            }
            let bra = adjoint(values, 2 * left);
            environment =
                Some(Product { left: &bra, right: &ket, mkn: [right, 2 * left, right] }.to_vec());
            self.spend((8 * LANES * left * right * (left + right)) as f64)?;
        }
        let diagonal = environment.iter().flatten().step_by(self.sites[last].right + 1);
        Ok(diagonal.fold([0.0; LANES], |sum, entry| {
            std::array::from_fn(|lane| sum[lane] + entry.re[lane])
        }))
    }
}

/// The conjugate transpose of a row-major matrix of so many `rows`.
fn adjoint(matrix: &[Lanes], rows: usize) -> Vec<Lanes> {
    let mut adjoint = transposed(matrix, [rows, 1, matrix.len() / rows]);
    adjoint.iter_mut().for_each(|entry| entry.im = entry.im.map(|im| -im));
    adjoint
}
