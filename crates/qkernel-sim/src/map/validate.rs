//! The checks on a map's settings and on data.

use ndarray::ArrayRef2;

use super::{Family, FeatureMap};
use crate::circuit::{MAX_GATES, MAX_QUBITS};
use crate::error::{Result, SimError, require};

/// Products of three such angles are still finite.
const MAX_ANGLE: f64 = 1e100;

/// States saved in single precision are this close to norm 1.
const NORMALISED_WITHIN: f64 = 1e-6;

impl FeatureMap {
    pub(crate) fn validate(&self) -> Result<()> {
        let rule = format_args!("a map takes 1 to {}", MAX_QUBITS - 1);
        require(
            (1..MAX_QUBITS).contains(&self.features),
            "the number of features",
            self.features,
            rule,
        )?;
        let factors = self.feature_bandwidths.as_deref();
        for &bandwidth in factors.unwrap_or_default().iter().chain([&self.bandwidth]) {
            let valid = bandwidth.is_finite() && bandwidth >= 0.0;
            require(valid, "the bandwidth", bandwidth, "it must be finite and not negative")?;
        }
        let (count, rule) = (
            factors.map_or(self.features, <[_]>::len),
            format_args!("the map has {} features", self.features),
        );
        require(count == self.features, "the number of feature bandwidths", count, rule)?;
        let rule = "it must be at least 0 and below 1";
        require((0.0..1.0).contains(&self.tolerance), "the tolerance", self.tolerance, rule)?;
        let gib = self.memory_gib.unwrap_or(1.0);
        require(gib > 0.0, "the memory budget in GiB", gib, "it must be positive")?;
        let coupling = self.coupling.unwrap_or_default();
        require(coupling.is_finite(), "the coupling", coupling, "it must be finite")?;
        for (name, count) in
            [("the number of layers", self.layers), ("the number of steps", self.steps)]
        {
            require(count != Some(0), name, 0, "it must be at least 1")?;
        }
        self.validate_family()?;
        let rule = format_args!("a circuit has at most {MAX_GATES}");
        let gates = self.gate_count();
        require(
            gates <= MAX_GATES as f64,
            "the number of gates in the map",
            format_args!("{gates:e}"),
            rule,
        )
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
            ("seed", self.seed.is_some(), matches!(family, Evo | Haar)),
            ("initial state", self.initial_state.is_some(), matches!(family, Evo)),
        ];
        if let Some((name, ..)) = settings.into_iter().find(|&(_, set, applies)| set && !applies) {
            return Err(SimError::Unsupported(format!(
                "the {} map has no {name} to set",
                self.name()
            )));
        }
        if let QiskitPauli(strings) = family {
            require(!strings.is_empty(), "the list of Pauli strings", strings, "it needs one")?;
            for string in strings {
                let valid =
                    !string.is_empty() && string.chars().all(|letter| "XYZxyz".contains(letter));
                require(valid, "a Pauli string", string, "it must consist of X, Y and Z")?;
            }
        }
        let Some(state) = &self.initial_state else { return Ok(()) };
        let rule =
            format_args!("EVO on {} features has {} qubits", self.features, self.features + 1);
        require(
            state.len() == self.features + 1,
            "the initial state's number of rows",
            state.len(),
            rule,
        )?;
        state.iter().enumerate().try_for_each(|(qubit, amplitudes)| {
            let norm = amplitudes.iter().map(|z| z.norm_sqr()).sum::<f64>().sqrt();
            let valid = amplitudes.len() == 2 && (norm - 1.0).abs() <= NORMALISED_WITHIN;
            let shown: Vec<_> =
                if valid { Vec::new() } else { amplitudes.iter().map(|z| z.to_string()).collect() };
            let value = format_args!("[{}] for qubit {qubit}", shown.join(", "));
            require(valid, "the initial state", value, "each qubit needs two amplitudes of norm 1")
        })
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
