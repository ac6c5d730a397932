//! Rzz on all pairs of some qubits, as one gate.

use serde::{Deserialize, Serialize};

use super::angle::Angle;
use super::formula::Token;

/// With the gate's angle θ, this is exp(−iθ/2 Σ_{j<k} wⱼwₖZⱼZₖ).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AllPairs {
    pub qubits: Vec<usize>,
    pub weights: Vec<Angle>,
}

impl AllPairs {
    /// How many Rzz gates it stands for.
    pub fn pair_count(&self) -> usize {
        self.qubits.len() * self.qubits.len().saturating_sub(1) / 2
    }

    /// The qubits and the angle of the Rzz gate for one of the [`pairs`] of places in `qubits`.
    pub fn rzz(&self, theta: f64, pair: [usize; 2]) -> ([usize; 2], f64) {
        let [first, second] = pair.map(|place| self.weights[place].number());
        (pair.map(|place| self.qubits[place]), theta * first * second)
    }

    /// The same where the angles may be formulas.
    pub(super) fn symbolic_rzz(&self, theta: &Angle, pair: [usize; 2]) -> ([usize; 2], Angle) {
        let [first, second] = pair.map(|place| self.weights[place].tokens());
        let product = [&theta.tokens(), &first, &[Token::Mul][..], &second, &[Token::Mul]].concat();
        (pair.map(|place| self.qubits[place]), Angle::folded(product))
    }
}

/// All j < k below `count`, in lexicographic order.
pub(crate) fn pairs(count: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..count).flat_map(move |j| (j + 1..count).map(move |k| [j, k]))
}
