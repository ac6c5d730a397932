//! A symbolic circuit, checked once and then bound to one row after another.

use std::sync::Arc;

use qkernel_runtime::check::require;

use super::formula::{Formula, Token};
use super::{Angle, Circuit, InputSlopes, Tape};
use crate::error::Result;

/// All of a circuit that is the same for every row, and the formulas for the rest.
pub(crate) struct Compiled {
    /// It has 0 for each angle that depends on the row.
    pub template: Circuit,
    slots: Vec<Slot>,
    /// The angles that parameters alone decide.
    fixed: Vec<Slot>,
    parameters: Vec<f64>,
}

/// An angle that is a formula: its gate, its place among that gate's angles, and its formula.
struct Slot {
    gate: usize,
    place: usize,
    formula: Arc<Formula>,
}

impl Compiled {
    /// Checks `circuit` for rows of so many `features`, and works out what `parameters` alone decide.
    pub fn new(mut circuit: Circuit, features: usize, parameters: &[f64]) -> Result<Self> {
        circuit.validate_formulas(features)?;
        let needed = circuit.parameter_count();
        let rule = format_args!("{needed} for this circuit; FeatureMap::parameters sets them");
        require(parameters.len() == needed, "the number of parameters", parameters.len(), rule)?;
        let (mut slots, mut fixed, mut stack) = (Vec::new(), Vec::new(), Vec::new());
        for (index, gate) in circuit.gates.iter_mut().enumerate() {
            for place in 0..=gate.weights().len() {
                let Some(formula) = gate.angle_mut(place).take_formula() else { continue };
                if formula.0.iter().any(|token| matches!(token, Token::Feature(_))) {
                    slots.push(Slot { gate: index, place, formula });
                } else {
                    let angle = formula.evaluate(&[], parameters, &mut stack);
                    *gate.angle_mut(place) = angle.map_err(|why| gate.error(index, why))?.into();
                    fixed.push(Slot { gate: index, place, formula });
                }
            }
        }
        circuit.validate_angles()?;
        Ok(Self { template: circuit, slots, fixed, parameters: parameters.to_vec() })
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

    /// For each gate, whether one of its angles is a formula.
    pub fn variable_gates(&self) -> Vec<bool> {
        let mut varies = vec![false; self.template.gates.len()];
        self.slots.iter().chain(&self.fixed).for_each(|slot| varies[slot.gate] = true);
        varies
    }

    /// The chain rule at the scaled row `u`: adds to `slopes` what follows from the derivative
    /// `by_angle` of each gate and place.
    pub fn add_slopes(
        &self,
        u: &[f64],
        by_angle: impl Fn(usize, usize) -> f64,
        slopes: &mut InputSlopes,
        tape: &mut Tape,
    ) {
        for Slot { gate, place, formula } in self.slots.iter().chain(&self.fixed) {
            formula.add_slopes([u, &self.parameters], by_angle(*gate, *place), slopes, tape);
        }
    }
}
