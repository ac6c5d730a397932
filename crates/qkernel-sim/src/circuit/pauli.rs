//! Pauli strings, and rotations about them.

use num_complex::Complex64;

use super::matrix::Square;
use super::subset::check_distinct;
use super::{Angle, Circuit};

/// Paulis on different qubits.
pub(crate) type PauliString = Vec<(Pauli, usize)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pauli {
    X,
    Y,
    Z,
}

impl Pauli {
    /// Pairs each letter with its qubit, and drops the identities.
    pub fn parse(letters: &str, qubits: &[usize]) -> Result<PauliString, String> {
        if letters.chars().count() != qubits.len() {
            return Err(format!("the Pauli string {letters:?} is given {} qubits", qubits.len()));
        }
        check_distinct(qubits)?;
        let unknown = || format!("the Pauli string {letters:?} has a letter other than I, X, Y, Z");
        let factors = letters.chars().zip(qubits).filter(|(letter, _)| !"Ii".contains(*letter));
        factors
            .map(|(letter, &qubit)| Ok((Self::from_letter(letter).ok_or_else(unknown)?, qubit)))
            .collect()
    }

    pub fn matrix(self) -> Square<2> {
        let (o, l, i) = (Complex64::ZERO, Complex64::ONE, Complex64::I);
        match self {
            Self::X => [[o, l], [l, o]],
            Self::Y => [[o, -i], [i, o]],
            Self::Z => [[l, o], [o, -l]],
        }
    }

    /// A `string` as a phase times X on the qubits of one mask, after Z on those of another.
    pub fn masks(string: &[(Self, usize)]) -> (Complex64, usize, usize) {
        let all_but =
            |pauli| string.iter().filter(|f| f.0 != pauli).map(|f| 1 << f.1).sum::<usize>();
        let (flips, signs) = (all_but(Self::Z), all_but(Self::X));
        // Y = iXZ.
        (Complex64::I.powu((flips & signs).count_ones()), flips, signs)
    }

    pub fn from_letter(letter: char) -> Option<Self> {
        match letter.to_ascii_uppercase() {
            'X' => Some(Self::X),
            'Y' => Some(Self::Y),
            'Z' => Some(Self::Z),
            _ => None,
        }
    }
}

impl Circuit {
    /// exp(−iθP/2), where letter k of `paulis` acts on `qubits[k]`. It is added as standard gates.
    ///
    /// ```
    /// # use qkernel_sim::Circuit;
    /// let mut circuit = Circuit::new(3);
    /// circuit.pauli_rotation("XZY", &[0, 1, 2], 0.4);
    /// assert!((circuit.state()?.expectation("Z", &[0])? - 0.4_f64.cos()).abs() < 1e-12);
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn pauli_rotation(
        &mut self,
        paulis: &str,
        qubits: &[usize],
        theta: impl Into<Angle>,
    ) -> &mut Self {
        match Pauli::parse(paulis, qubits) {
            Ok(factors) => self.rotate_about(&factors, theta.into()),
            Err(fault) => self.fail(fault),
        }
    }

    pub(crate) fn rotate_about(&mut self, factors: &[(Pauli, usize)], theta: Angle) -> &mut Self {
        use Pauli::*;
        match *factors {
            [] => self.fail("a Pauli rotation needs at least one X, Y or Z".into()),
            [(X, qubit)] => self.rx(qubit, theta),
            [(Y, qubit)] => self.ry(qubit, theta),
            [(Z, qubit)] => self.rz(qubit, theta),
            [(X, first), (X, second)] => self.rxx(first, second, theta),
            [(Y, first), (Y, second)] => self.ryy(first, second, theta),
            [.., (_, parity), (_, last)] => {
                // Turn every factor into Z, and gather the parity of all but the last on one qubit.
                let ladder =
                    factors[..factors.len() - 1].windows(2).map(|pair| (pair[0].1, pair[1].1));
                for &(pauli, qubit) in factors {
                    match pauli {
                        X => self.h(qubit),
                        Y => self.sdg(qubit).h(qubit),
                        Z => self,
                    };
                }
                for (control, target) in ladder.clone() {
                    self.cx(control, target);
                }
                self.rzz(parity, last, theta);
                for (control, target) in ladder.rev() {
                    self.cx(control, target);
                }
                factors.iter().fold(self, |circuit, &(pauli, qubit)| match pauli {
                    X => circuit.h(qubit),
                    Y => circuit.h(qubit).s(qubit),
                    Z => circuit,
                })
            }
        }
    }
}
