//! How a map's states are compared: whole, or in parts, which takes no overlaps between them.

use std::fmt;

use qkernel_runtime::check::{non_negative, require};
use serde::{Deserialize, Serialize};

use super::{FeatureMap, observables};
use crate::circuit::{PauliString, check_subset};
use crate::error::Result;

/// A reduced state of this many qubits has a million entries.
const MAX_BIASED_QUBITS: usize = 10;

/// A map, and how its states are compared.
#[derive(Clone)]
pub(crate) struct Kernel {
    pub map: FeatureMap,
    pub measure: Measure,
}

impl FeatureMap {
    pub(crate) fn kernel(&self) -> Kernel {
        Kernel { map: self.clone(), measure: Measure::Fidelity }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Measure {
    Fidelity,
    /// Without observables, it takes the Bloch vectors.
    Projected {
        gamma: f64,
        observables: Option<Vec<String>>,
    },
    Biased {
        qubits: Vec<usize>,
    },
}

impl Measure {
    pub fn validate(&self, width: usize) -> Result<()> {
        match self {
            Self::Fidelity => Ok(()),
            Self::Projected { gamma, .. } => Ok(non_negative("gamma", *gamma)?),
            Self::Biased { qubits } => {
                let rule = format_args!("1 to {MAX_BIASED_QUBITS}");
                let valid = (1..=MAX_BIASED_QUBITS).contains(&qubits.len());
                require(valid, "the biased kernel's number of qubits", qubits.len(), rule)?;
                check_subset(qubits, width)
            }
        }
    }

    /// The observables of a projected kernel on `width` qubits, if they were chosen.
    pub fn observables(&self, width: usize) -> Result<Option<Vec<PauliString>>> {
        let Self::Projected { observables: Some(names), .. } = self else { return Ok(None) };
        observables::parse(names, width).map(Some)
    }

    /// How far an entry can move for each radian by which one of its two states is off.
    ///
    /// A fidelity is cos²θ, whose slope is at most 1. Reduced states move by at most that angle in
    /// trace distance, so each Bloch vector or observable moves by twice it, and exp(−γd²) has a slope of at
    /// most √(2γ/e). A projected kernel has so many `parts` of either kind.
    pub fn sensitivity(&self, parts: usize) -> f64 {
        match self {
            Self::Projected { gamma, .. } => {
                2.0 * (parts as f64 / std::f64::consts::E).sqrt() * gamma.sqrt()
            }
            _ => 1.0,
        }
    }
}

/// Huang et al.'s projected kernel: exp(−γ Σ_q ‖ρ_q(x) − ρ_q(x′)‖²_F) over one-qubit reduced states.
///
/// That is exp(−γ‖f(x) − f(x′)‖²/2) for the [`features`](Self::features) f, which are ⟨X⟩, ⟨Y⟩ and ⟨Z⟩
/// of each qubit unless other [`observables`](Self::observables) are set.
///
/// ```
/// # use qkernel_sim::{FeatureMap, ProjectedKernel};
/// let x = ndarray::array![[0.0], [std::f64::consts::PI]];
/// let gram = ProjectedKernel::new(FeatureMap::rx(1)).gamma(0.5).gram(&x)?;
/// assert!((gram[[0, 1]] - (-1.0_f64).exp()).abs() < 1e-12);
/// # Ok::<(), qkernel_sim::SimError>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProjectedKernel {
    map: FeatureMap,
    gamma: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    observables: Option<Vec<String>>,
}

impl ProjectedKernel {
    /// The projected kernel of `map`, with γ = 1. The map's engine, tolerance and budget apply.
    pub fn new(map: FeatureMap) -> Self {
        Self { map, gamma: 1.0, observables: None }
    }

    /// γ, which must be finite and not negative.
    pub fn gamma(self, gamma: f64) -> Self {
        Self { gamma, ..self }
    }

    /// The γ that is set.
    pub fn current_gamma(&self) -> f64 {
        self.gamma
    }

    /// The Pauli observables whose expectations are the features. `"X0 Z3"` is X on qubit 0 times Z
    /// on qubit 3, and a letter alone stands for that Pauli on each qubit in turn.
    ///
    /// ```
    /// # use qkernel_sim::{FeatureMap, ProjectedKernel};
    /// let kernel = ProjectedKernel::new(FeatureMap::rx(2)).observables(["Z", "Z0 Z1"]);
    /// let features = kernel.features(&ndarray::array![[0.0, std::f64::consts::PI]])?;
    /// assert_eq!(features.round(), ndarray::array![[1.0, -1.0, -1.0]]);
    /// # Ok::<(), qkernel_sim::SimError>(())
    /// ```
    pub fn observables(self, names: impl IntoIterator<Item: ToString>) -> Self {
        Self { observables: Some(names.into_iter().map(|name| name.to_string()).collect()), ..self }
    }

    fn measure(&self) -> Measure {
        Measure::Projected { gamma: self.gamma, observables: self.observables.clone() }
    }
}

/// The paper's biased kernel: Tr ρ_S(x)ρ_S(x′) on a subset S of the qubits. Its diagonal is not 1.
///
/// ```
/// # use qkernel_sim::{BiasedKernel, FeatureMap};
/// let x = ndarray::array![[0.0, 5.0], [1.0, -3.0]];
/// let gram = BiasedKernel::new(FeatureMap::rx(2), &[0]).gram(&x)?;
/// assert!((gram[[0, 1]] - 0.5_f64.cos().powi(2)).abs() < 1e-12);
/// # Ok::<(), qkernel_sim::SimError>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BiasedKernel {
    map: FeatureMap,
    qubits: Vec<usize>,
}

impl BiasedKernel {
    /// The kernel of `map` on 1 to 10 of its `qubits`. The map's engine, tolerance and budget apply.
    pub fn new(map: FeatureMap, qubits: &[usize]) -> Self {
        Self { map, qubits: qubits.to_vec() }
    }

    fn measure(&self) -> Measure {
        Measure::Biased { qubits: self.qubits.clone() }
    }
}

macro_rules! kernel_of_a_map {
    ($($kernel:ident),*) => {$(
        impl $kernel {
            /// The feature map.
            pub fn map(&self) -> &FeatureMap {
                &self.map
            }

            /// The same kernel of another map.
            #[doc(hidden)]
            pub fn with_map(self, map: FeatureMap) -> Self {
                Self { map, ..self }
            }

            /// Sets the map's bandwidth.
            pub fn bandwidth(self, bandwidth: f64) -> Self {
                Self { map: self.map.bandwidth(bandwidth), ..self }
            }

            pub(crate) fn kernel(&self) -> Kernel {
                Kernel { map: self.map.clone(), measure: self.measure() }
            }
        }

        impl fmt::Display for $kernel {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.kernel().fmt(f)
            }
        }
    )*};
}
kernel_of_a_map!(ProjectedKernel, BiasedKernel);

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.measure {
            Measure::Fidelity => Ok(()),
            Measure::Projected { gamma, .. } => write!(f, "projected kernel (γ = {gamma}) of the "),
            Measure::Biased { qubits } => write!(f, "biased kernel (qubits {qubits:?}) of the "),
        }?;
        self.map.fmt(f)
    }
}
