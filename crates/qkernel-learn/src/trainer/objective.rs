//! The losses of a Gram matrix that labels give, with their derivatives.

use ndarray::{Array2, Axis};
use qkernel_data::Labels;
use qkernel_runtime::{Control, check};

use super::alignment::alignment_loss;
use crate::descent::{History, Loss};
use crate::error::{LearnError, Result};
use crate::svm::Svm;
use crate::targets::are_targets;
use crate::tune::Learner;

/// A looser fit would make the objective too rough for a line search.
const DUAL_TOLERANCE: f64 = 1e-6;

/// What a [`Trainer`](super::Trainer) trains for.
///
/// The alignments compare K with YYᵀ. Y holds the regression targets, or a column for each of k
/// classes that is 1 − 1/k on its rows and −1/k on the others. For two classes YYᵀ is yyᵀ/2, for
/// labels y of ±1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Objective {
    /// Raises the cosine between the two matrices once both are centred, as in
    /// [`target_alignment`](qkernel_spectra::target_alignment).
    CentredAlignment,
    /// Raises their cosine as they are. A constant kernel scores well on it if one class is common.
    Alignment,
    /// Lowers the optimum of an SVM's dual, Σα − ½·Σ αᵢαⱼyᵢyⱼKᵢⱼ, which widens the margin. It is
    /// summed over the pairs of classes.
    SvmDual {
        /// The SVM's C.
        c: f64,
    },
}

impl Objective {
    pub(super) fn history(self) -> History {
        match self {
            Self::CentredAlignment => History::new("centred alignment", true),
            Self::Alignment => History::new("alignment", true),
            Self::SvmDual { .. } => History::new("SVM dual objective", false),
        }
    }

    pub(super) fn loss<'a>(self, y: &Labels, control: &'a Control) -> Result<Box<Loss<'a>>> {
        if let Self::SvmDual { c } = self {
            check::positive("C", c)?;
            let problem = Svm::new().c(c).tolerance(DUAL_TOLERANCE).problem(y.clone(), y.len())?;
            return Ok(Box::new(move |gram, rows| problem.dual_objective(gram, rows, control)));
        }
        let classes = y.classes()?;
        let count = classes.labels.len();
        let targets = match classes.labels.get(0) {
            Some(class) if count == 1 => return Err(LearnError::OneClass { class }),
            _ if are_targets(&classes) => y.numbers()?.insert_axis(Axis(1)),
            _ => {
                qkernel_runtime::ensure_fits(8.0 * y.len() as f64 * count as f64, "the targets")?;
                let entry = |(row, class): (usize, _)| {
                    f64::from(classes.of_row[row] == class) - 1.0 / count as f64
                };
                Array2::from_shape_fn((y.len(), count), entry)
            }
        };
        Ok(alignment_loss(targets, self == Self::CentredAlignment))
    }
}
