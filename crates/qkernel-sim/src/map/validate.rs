//! The checks on a map's settings and on data.

use ndarray::ArrayRef2;
use qkernel_runtime::check::{at_least, invalid, non_negative, require};

use super::{Entanglement, Family, FeatureMap};
use crate::circuit::{MAX_QUBITS, check_gate_count, check_subset};
use crate::error::{Result, SimError};

/// Products of three such angles are still finite.
const MAX_ANGLE: f64 = 1e100;

/// States saved in single precision are this close to norm 1.
const NORMALISED_WITHIN: f64 = 1e-6;

impl FeatureMap {
    pub(crate) fn validate(&self) -> Result<()> {
        let (features, most) = (self.features, MAX_QUBITS - 1);
        let valid = (1..=most).contains(&features);
        require(valid, "the number of features", features, format_args!("1 to {most}"))?;
        let factors = self.feature_bandwidths.as_deref();
        for &bandwidth in factors.unwrap_or_default().iter().chain([&self.bandwidth]) {
            non_negative("the bandwidth", bandwidth)?;
        }
        let count = factors.map_or(features, <[_]>::len);
        let rule = format_args!("{features}, as the map has {features} features");
        require(count == features, "the number of feature bandwidths", count, rule)?;
        let coupling = self.coupling.unwrap_or_default();
        require(coupling.is_finite(), "the coupling", coupling, "finite")?;
        for value in &self.parameters {
            require(value.is_finite(), "a parameter", value, "finite")?;
        }
        at_least("the number of layers", self.layers.unwrap_or(1), 1)?;
        at_least("the number of steps", self.steps.unwrap_or(1), 1)?;
        self.settings.validate()?;
        self.validate_family()?;
        check_gate_count(self.gate_count())
    }

    fn validate_family(&self) -> Result<()> {
        use Family::*;
        let family = &self.family;
        let settings = [
            (
                "layers",
                self.layers.is_some(),
                matches!(family, Iqp | PennylaneIqp | QiskitPauli(_)),
            ),
            ("steps", self.steps.is_some(), matches!(family, Evo)),
            ("coupling", self.coupling.is_some(), matches!(family, Iqp)),
            ("entanglement", self.entanglement.is_some(), matches!(family, QiskitPauli(_))),
            ("pairs", self.pairs.is_some(), matches!(family, QiskitPauli(_))),
            ("seed", self.seed.is_some(), matches!(family, Evo | Haar)),
            ("initial state", self.initial_state.is_some(), matches!(family, Evo)),
            ("parameters", !self.parameters.is_empty(), matches!(family, Circuit(_))),
        ];
        if let Some((name, ..)) = settings.into_iter().find(|&(_, set, applies)| set && !applies) {
            return Err(SimError::Unsupported(format!(
                "the {} map has no {name} to set",
                self.name()
            )));
        }
        if let QiskitPauli(strings) = family {
            at_least("the number of Pauli strings", strings.len(), 1)?;
            for string in strings {
                let valid =
                    !string.is_empty() && string.chars().all(|letter| "XYZxyz".contains(letter));
                require(valid, "a Pauli string", string, "made of X, Y and Z")?;
                let in_pairs =
                    self.pairs.is_some() || self.entanglement == Some(Entanglement::Pairwise);
                let rule = "of one or two letters, as the qubits are entangled in pairs";
                require(!in_pairs || string.len() <= 2, "a Pauli string", string, rule)?;
            }
        }
        if let Some(pairs) = &self.pairs {
            let rule = "left out where pairs are listed";
            self.entanglement
                .map_or(Ok(()), |set| require(false, "the entanglement", set, rule))?;
            pairs.iter().try_for_each(|pair| check_subset(pair, self.features))?;
        }
        let Some(state) = &self.initial_state else { return Ok(()) };
        let (rows, qubits) = (state.len(), self.features + 1);
        let rule = format_args!("{qubits}, as the map has {qubits} qubits");
        require(rows == qubits, "the initial state's number of rows", rows, rule)?;
        for (qubit, amplitudes) in state.iter().enumerate() {
            let norm = amplitudes.iter().map(|z| z.norm_sqr()).sum::<f64>().sqrt();
            if !(amplitudes.len() == 2 && (norm - 1.0).abs() <= NORMALISED_WITHIN) {
                let shown: Vec<_> = amplitudes.iter().map(|z| z.to_string()).collect();
                let value = format!("[{}] for qubit {qubit}", shown.join(", "));
                return Err(invalid("the initial state", value, "two amplitudes of norm 1").into());
            }
        }
        Ok(())
    }

    /// Appends u for each row of `x`, which messages call `data`.
    pub(crate) fn append_scaled(
        &self,
        data: &'static str,
        x: &ArrayRef2<f64>,
        u: &mut Vec<f64>,
    ) -> Result<()> {
        if x.ncols() != self.features {
            return Err(SimError::Width { data, columns: x.ncols(), features: self.features });
        }
        u.reserve(x.len());
        for (row, values) in x.rows().into_iter().enumerate() {
            for (column, &value) in values.iter().enumerate() {
                let factor =
                    self.feature_bandwidths.as_ref().map_or(1.0, |factors| factors[column]);
                let scaled = self.bandwidth * factor * value;
                if scaled.is_nan() || scaled.abs() > MAX_ANGLE {
                    return Err(SimError::BadFeature { data, row, column, value });
                }
                // Adding 0 turns −0 into 0, so that equal rows have equal bits.
                u.push(scaled + 0.0);
            }
        }
        Ok(())
    }
}
