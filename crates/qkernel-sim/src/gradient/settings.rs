//! What is differentiated by, and how.

use std::fmt;

/// What of a feature map is varied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variables {
    /// The [`parameters`](crate::FeatureMap::parameters) of its circuit.
    Parameters,
    /// Its [`feature_bandwidths`](crate::FeatureMap::feature_bandwidths).
    Bandwidths,
    /// Both.
    All,
}

impl Variables {
    /// Whether the parameters are among them.
    pub fn has_parameters(self) -> bool {
        self != Self::Bandwidths
    }

    /// Whether the features' bandwidths are among them.
    pub fn has_bandwidths(self) -> bool {
        self != Self::Parameters
    }
}

/// How a gradient is found. The first of these that suits the job is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GradientMethod {
    /// Exactly and at any width, for the fidelity kernel of Rx, Ry and one step of EVO.
    ClosedForm,
    /// Exactly, by one backward sweep over each row's statevector. It is for the fidelity and
    /// projected kernels of any circuit with formulas, unless differences would be far quicker.
    Adjoint,
    /// By central differences, which take two matrices for each variable. Relative to the largest
    /// derivative, their error is about 10⁻⁹ on exact matrices, and 10⁻⁵ at the default tolerance.
    Differences,
}

impl fmt::Display for GradientMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ClosedForm => "closed form",
            Self::Adjoint => "adjoint method",
            Self::Differences => "central differences",
        })
    }
}
