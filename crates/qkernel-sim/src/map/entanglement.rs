//! Which qubits the strings of a Qiskit map act on.

use serde::{Deserialize, Serialize};

/// Which tuples of qubits the longer strings of a Qiskit map act on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Entanglement {
    /// All increasing tuples, in lexicographic order.
    #[default]
    Full,
    /// All runs of neighbours.
    Linear,
    /// The runs that wrap round the end, and then the linear ones.
    Circular,
    /// The linear runs, from the last to the first.
    ReverseLinear,
    /// The pairs of neighbours that start on an even qubit, and then the others.
    Pairwise,
    /// Shifted, circular and alternating: in each layer the last of the circular runs moves to the
    /// front, and in every second one each run is reversed.
    Sca,
}

impl Entanglement {
    /// Visits the tuples of `len` among `n` qubits in this `layer`.
    pub(super) fn for_each_tuple(
        self,
        n: usize,
        len: usize,
        layer: usize,
        mut visit: impl FnMut(&[usize]),
    ) {
        let Some(last_start) = n.checked_sub(len) else { return };
        let mut tuple: Vec<_> = (0..len).collect();
        if self == Self::Full {
            visit(&tuple);
            while let Some(k) = (0..len).rfind(|&k| tuple[k] < last_start + k) {
                let first = tuple[k] + 1;
                tuple[k..].iter_mut().zip(first..).for_each(|(slot, qubit)| *slot = qubit);
                visit(&tuple);
            }
            return;
        }
        let wraps = matches!(self, Self::Circular | Self::Sca) && len < n;
        let mut starts: Vec<_> =
            (last_start + 1..n).filter(|_| wraps).chain(0..=last_start).collect();
        let shift = layer % starts.len();
        match self {
            Self::ReverseLinear => starts.reverse(),
            Self::Pairwise => starts.sort_by_key(|start| start % 2),
            Self::Sca => starts.rotate_right(shift),
            _ => {}
        }
        for start in starts {
            tuple.iter_mut().zip(start..).for_each(|(slot, qubit)| *slot = qubit % n);
            if self == Self::Sca && layer % 2 == 1 {
                tuple.reverse();
            }
            visit(&tuple);
        }
    }
}
