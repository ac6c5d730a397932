//! Any run of diagonal one- and two-qubit gates, as one operator.

use num_complex::Complex64;

use crate::engine::statevector::amplitudes::bits;

/// Multiplies the amplitude of the bits z by ∏ⱼ singlesⱼ^zⱼ · ∏ pair^(zₐ·z_b).
#[derive(Clone)]
pub(super) struct Diagonal {
    pub singles: Vec<Complex64>,
    /// The lower qubit, the higher qubit and their factor.
    pub pairs: Vec<(usize, usize, Complex64)>,
}

impl Diagonal {
    pub fn identity(qubits: usize) -> Self {
        Self { singles: vec![Complex64::ONE; qubits], pairs: Vec::new() }
    }

    /// The mask of the qubits that it acts on.
    pub fn support(&self) -> usize {
        let singles = self.singles.iter().enumerate().filter(|(_, z)| **z != Complex64::ONE);
        let mask = singles.fold(0, |mask, (qubit, _)| mask | 1 << qubit);
        self.pairs.iter().fold(mask, |mask, &(a, b, _)| mask | 1 << a | 1 << b)
    }

    /// Fixes the qubits outside `free` at their bits in `set`.
    ///
    /// Returns the constant that they contribute, and multiplies each free qubit's entry of
    /// `factors` by what its pairs with them contribute.
    pub fn fix(&self, free: usize, set: usize, factors: &mut [Complex64]) -> Complex64 {
        let mut constant: Complex64 = bits(set).map(|qubit| self.singles[qubit]).product();
        if set == 0 {
            return constant;
        }
        let has = |mask: usize, qubit: usize| mask >> qubit & 1 == 1;
        for &(a, b, factor) in &self.pairs {
            match (has(set, a), has(set, b)) {
                (true, true) => constant *= factor,
                (true, false) if has(free, b) => factors[b] *= factor,
                (false, true) if has(free, a) => factors[a] *= factor,
                _ => {}
            }
        }
        constant
    }
}
