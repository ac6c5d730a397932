//! A symbolic circuit, checked once and then bound to one row after another.

use std::sync::Arc;

use qkernel_runtime::check::require;

use super::formula::{Formula, Token};
use super::{Angle, Circuit};
use crate::error::Result;

/// All of a circuit that is the same for every row, and the formulas for the rest.
pub(crate) struct Compiled {
    /// It has 0 for each angle that depends on the row.
    pub template: Circuit,
    slots: Vec<Slot>,
    parameters: Vec<f64>,
}

/// An angle that depends on the row: its gate, its place among that gate's angles, and its formula.
struct Slot {
    gate: usize,
    place: usize,
    formula: Arc<Formula>,
}

impl Compiled {
    /// Checks `circuit` for rows of so many `features`, and works out what `parameters` alone decide.
    pub fn new(mut circuit: Circuit, features: usize, parameters: &[f64]) -> Result<Self> {
        circuit.validate_gates()?;
        let (mut slots, mut stack, mut needed) = (Vec::new(), Vec::new(), 0);
        for (index, gate) in circuit.gates.iter_mut().enumerate() {
            for place in 0..=gate.weights().len() {
                let Some(formula) = gate.angle_mut(place).take_formula() else { continue };
                let mut varies = false;
                for &token in &formula.0 {
                    match token {
                        Token::Feature(j) if j >= features => {
                            let problem = format!("uses feature {j}, but the map has {features}");
                            return Err(gate.error(index, problem + " features"));
                        }
                        Token::Number(value) if !value.is_finite() => {
                            let problem = format!("has the constant {value}, which is not finite");
                            return Err(gate.error(index, problem));
                        }
                        Token::Feature(_) => varies = true,
                        Token::Parameter(k) => needed = k.saturating_add(1).max(needed),
                        _ => {}
                    }
                }
                if varies {
                    slots.push(Slot { gate: index, place, formula });
                } else if needed <= parameters.len() {
                    let angle = formula.evaluate(&[], parameters, &mut stack);
                    *gate.angle_mut(place) = angle.map_err(|why| gate.error(index, why))?.into();
                }
            }
        }
        let rule = format_args!("{needed} for this circuit; FeatureMap::parameters sets them");
        require(parameters.len() == needed, "the number of parameters", parameters.len(), rule)?;
        circuit.validate_angles()?;
        Ok(Self { template: circuit, slots, parameters: parameters.to_vec() })
    }

    /// The valid circuit for the scaled row `u`, with a number for every angle.
    pub fn bind(&self, u: &[f64]) -> Result<Circuit> {
        let mut circuit = self.template.clone();
        self.rebind(&mut circuit, u).map(|()| circuit)
    }

    /// The same in place of `circuit`, which is the template or has been bound before.
    pub fn rebind(&self, circuit: &mut Circuit, u: &[f64]) -> Result<()> {
        let mut stack = Vec::new();
        for &Slot { gate: index, place, ref formula } in &self.slots {
            let gate = &mut circuit.gates[index];
            let angle = formula.evaluate(u, &self.parameters, &mut stack);
            *gate.angle_mut(place) = Angle::from(angle.map_err(|why| gate.error(index, why))?);
        }
        circuit.validate_angles()
    }
}
