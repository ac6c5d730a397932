//! How many modes a class or a stage of the Rx kernel holds, as exact integers.

use std::fmt;

use num_bigint::BigUint;
use qkernel_runtime::ensure_fits;

use super::{MOST_QUBITS_COUNTED, check_qubits};
use crate::error::Result;

/// n!/(k₁!k₂!k₃!): the number of modes with `counts` k₁, k₂ and k₃ of the three kinds of factor.
///
/// # Errors
/// Unless their sum n is between 1 and 100,000.
pub fn class_multiplicity(mut counts: [usize; 3]) -> Result<BigUint> {
    check_qubits(counts.into_iter().fold(0, usize::saturating_add), MOST_QUBITS_COUNTED)?;
    counts.sort_unstable();
    let divisors = (1..=counts[0]).chain(1..=counts[1]);
    Ok(divisors
        .zip(counts[2] + 1..)
        .fold(1u8.into(), |product, (below, above)| product * above / below))
}

/// The degeneracies N(n, k): how many eigenvalues scale as n⁻ᵏ at a bandwidth of a/√n.
///
/// N(n, k) is the coefficient of zᵏ in (1 + z + z²)ⁿ. It prints like the paper's Tables 1 and 3.
///
/// ```
/// use qkernel_spectra::DegeneracyTable;
///
/// let table = DegeneracyTable::new(10, 3)?;
/// assert_eq!(table.degeneracies(), [1u32, 10, 55, 210].map(Into::into));
/// assert!(table.to_string().ends_with("n^-3          210  ψ₁^7 ψ₂^3, ψ₁^8 ψ₂ ψ₃"));
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct DegeneracyTable {
    qubits: usize,
    degeneracies: Vec<BigUint>,
}

impl DegeneracyTable {
    /// The stages k from 0 to `last_stage`. Those past 2n are empty.
    ///
    /// # Errors
    /// Unless there are 1 to 100,000 qubits, and the table fits in memory.
    pub fn new(qubits: usize, last_stage: usize) -> Result<Self> {
        check_qubits(qubits, MOST_QUBITS_COUNTED)?;
        let filled = last_stage.min(2 * qubits) as f64;
        let bytes = 24.0 * last_stage as f64 + filled * (0.2 * qubits as f64).min(2.0 * filled);
        ensure_fits(bytes, format_args!("a table of {last_stage} stages"))?;
        let mut counts: Vec<BigUint> = vec![1u8.into()];
        for k in 1..=last_stage {
            counts.push(match k {
                1 => qubits.into(),
                // From comparing coefficients in (1 + z + z²)f′ = n(1 + 2z)f.
                _ if k <= qubits => {
                    (&counts[k - 1] * (qubits + 1 - k) + &counts[k - 2] * (2 * qubits + 2 - k)) / k
                }
                _ if k <= 2 * qubits => counts[2 * qubits - k].clone(),
                _ => BigUint::ZERO,
            });
        }
        Ok(Self { qubits, degeneracies: counts })
    }

    /// N(n, k) for each k.
    pub fn degeneracies(&self) -> &[BigUint] {
        &self.degeneracies
    }

    /// The first few kinds of eigenfunction in a stage.
    fn states(&self, stage: usize) -> String {
        const SHOWN: usize = 4;
        let kinds = stage.saturating_sub(self.qubits)..stage / 2 + 1;
        let more = if kinds.len() > SHOWN { ", …" } else { "" };
        let state = |third: usize| {
            let counts = [self.qubits + third - stage, stage - 2 * third, third];
            let factors =
                ["ψ₁", "ψ₂", "ψ₃"].into_iter().zip(counts).filter_map(|pair| match pair {
                    (_, 0) => None,
                    (name, 1) => Some(name.to_string()),
                    (name, count) => Some(format!("{name}^{count}")),
                });
            factors.collect::<Vec<_>>().join(" ")
        };
        kinds.take(SHOWN).map(state).collect::<Vec<_>>().join(", ") + more
    }
}

impl fmt::Display for DegeneracyTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = format!("N({}, k)", self.qubits);
        let counts: Vec<_> = self.degeneracies.iter().map(BigUint::to_string).collect();
        let width = counts.iter().map(String::len).fold(heading.len(), usize::max).min(120);
        write!(f, "scaling  {heading:>width$}  eigenstates")?;
        for (stage, count) in counts.iter().enumerate() {
            let scaling = if stage == 0 { "1".into() } else { format!("n^-{stage}") };
            write!(f, "\n{scaling:<7}  {count:>width$}  {}", self.states(stage))?;
        }
        Ok(())
    }
}

impl fmt::Debug for DegeneracyTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DegeneracyTable({} qubits, {} stages)", self.qubits, self.degeneracies.len())
    }
}
