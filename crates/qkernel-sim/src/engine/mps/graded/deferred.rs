//! A deferred coupling, as phases of heads, of stems and of their products.
//!
//! It turns an amplitude by 2σtr, where t sums the weights of the qubits that are 1, and r those of
//! the others. Head and stem each take that angle as if the other were all 0, which leaves −4σtt′.

use std::array::from_fn;

use super::order::Branch;
use crate::engine::mps::coupling::Coupling;
use crate::simd::{LANES, Lanes, Reals};

/// The sums r and t of one head or stem. A difference from their total would lose a small one.
pub(super) type Sums = [Reals; 2];

/// What one head or stem has of the coupling.
pub(super) struct Turn {
    pub angle: Reals,
    /// A head has its t in the real part, and a stem its −4σt in the imaginary. The two are scaled
    /// against each other, so that neither leaves the range of a single.
    pub factor: Lanes,
}

pub(super) struct Deferred {
    coupling: Coupling,
    head_qubits: usize,
    /// The largest |t| of any head.
    reach: Reals,
}

impl Deferred {
    pub fn new(coupling: Coupling, head_qubits: usize) -> Self {
        let reach = from_fn(|lane| {
            let sum = |part: fn(f64, f64) -> f64| -> f64 {
                coupling.weights[..head_qubits].iter().map(|weights| part(weights[lane], 0.0)).sum()
            };
            sum(f64::max).max(-sum(f64::min))
        });
        Self { coupling, head_qubits, reach }
    }

    /// The sums of a head or stem that has one more `qubit`, with this `value`.
    fn extended(&self, mut sums: Sums, qubit: usize, value: usize) -> Sums {
        sums[value] = from_fn(|lane| sums[value][lane] + self.coupling.weights[qubit][lane]);
        sums
    }

    /// The sums of `qubits` that are all 0.
    fn all_zero(&self, qubits: std::ops::Range<usize>) -> Sums {
        qubits.fold(Sums::default(), |sums, qubit| self.extended(sums, qubit, 0))
    }

    fn angle(&self, [r, t]: &Sums) -> Reals {
        from_fn(|lane| self.coupling.signs[lane] * t[lane] * r[lane] * 2.0)
    }

    /// Those of `heads`, which have their first qubit as the highest bit.
    pub fn head_turns(&self, heads: &[usize]) -> Vec<Turn> {
        let mut all = vec![self.all_zero(self.head_qubits..self.coupling.weights.len())];
        for qubit in 0..self.head_qubits {
            all = all
                .iter()
                .flat_map(|&sums| [0, 1].map(|value| self.extended(sums, qubit, value)))
                .collect();
        }
        let turn = |sums: &Sums| {
            let re = from_fn(|lane| sums[1][lane] / self.reach[lane].max(f64::MIN_POSITIVE));
            Turn { angle: self.angle(sums), factor: Lanes { re, im: [0.0; LANES] } }
        };
        heads.iter().map(|&head| turn(&all[head])).collect()
    }

    /// Those of the stems of a sector's `tree`.
    pub fn stem_turns(&self, tree: &[Vec<Branch>]) -> Vec<Turn> {
        let mut all = vec![self.all_zero(0..self.head_qubits)];
        for (qubit, branches) in (0..self.coupling.weights.len()).rev().zip(tree) {
            all = branches.iter().map(|it| self.extended(all[it.rest], qubit, it.value)).collect();
        }
        let turn = |sums: &Sums| {
            let im =
                from_fn(|lane| sums[1][lane] * self.reach[lane] * self.coupling.signs[lane] * -4.0);
            Turn { angle: self.angle(sums), factor: Lanes { re: [0.0; LANES], im } }
        };
        all.iter().map(turn).collect()
    }
}
