//! A circuit as models store it and checkpoints digest it: its formulas listed after its gates.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::formula::Formula;
use super::{Angle, Circuit, Gate};

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    qubits: usize,
    /// A gate whose angle is a formula has the angle 0 here.
    gates: Vec<Gate>,
    formulas: Vec<(usize, Arc<Formula>)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fault: Option<String>,
}

impl From<Circuit> for Stored {
    fn from(Circuit { qubits, mut gates, fault }: Circuit) -> Self {
        let listed = |(index, gate): (usize, &mut Gate)| Some((index, gate.angle.take_formula()?));
        let formulas = gates.iter_mut().enumerate().filter_map(listed).collect();
        Self { qubits, gates, formulas, fault }
    }
}

impl TryFrom<Stored> for Circuit {
    type Error = &'static str;

    fn try_from(
        Stored { qubits, mut gates, formulas, fault }: Stored,
    ) -> Result<Self, Self::Error> {
        for (index, formula) in formulas {
            let gate = gates.get_mut(index).ok_or("a formula is for a missing gate")?;
            gate.angle = Angle::of_formula(formula);
        }
        Ok(Self { qubits, gates, fault })
    }
}
