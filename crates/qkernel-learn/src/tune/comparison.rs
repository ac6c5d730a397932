//! Whether a quantum kernel does better than classical ones on the same rows.

use std::fmt;

use ndarray::ArrayRef2;
use qkernel_data::Preprocessing;
use qkernel_runtime::{Control, Short, check, debug_as_display};
use qkernel_sim::FeatureMap;
use qkernel_spectra::{GeometricDifference, Solver};

use super::columns::Columns;
use super::search::Search;
use super::{Lesson, NestedScores};
use crate::error::Result;
use crate::kernel::{AnyKernel, Rbf};
use crate::statistics::{margin_over_folds, mean, quantile};
use crate::training::{Training, ensure_room};

/// The memory that a geometric difference needs beside its two matrices, in matrices of that size.
const GEOMETRY_MATRICES: f64 = 4.0;

/// A tuned kernel beside a tuned RBF kernel and the tuned, unentangled Rx kernel.
///
/// All three get [nested cross-validation](super::Tuner::nested) with the same folds, choice of
/// preprocessing and learner, so their scores are paired and none is flattered by its tuning. The
/// rivals always search the default grids.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// The scores of the kernel in question.
    pub quantum: NestedScores,
    /// The RBF kernel, and then the Rx kernel.
    pub rivals: Vec<Rival>,
    /// The number of rows M, by whose root the geometric differences are judged.
    pub rows: usize,
}

/// One classical kernel of a [`Comparison`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rival {
    /// `"RBF"` or `"Rx"`.
    pub name: &'static str,
    /// Its scores.
    pub scores: NestedScores,
    /// By how much the quantum kernel does better, in the mean over the folds. It is positive for a
    /// higher accuracy and for a lower error.
    pub advantage: f64,
    /// Half the width of the paired 95% interval of the advantage (Nadeau and Bengio, 2003).
    pub margin: f64,
    /// Huang et al.'s g(K_rival‖K_quantum) on all rows, with its training term and what follows
    /// from the two. Each kernel has the preprocessing that most folds chose, and their median
    /// bandwidth.
    pub geometry: GeometricDifference,
    /// The value of `geometry`.
    pub geometric_difference: f64,
}

impl Comparison {
    /// Whether the quantum kernel beats every rival by more than the margin.
    pub fn quantum_is_better(&self) -> bool {
        self.rivals.iter().all(|rival| rival.advantage > rival.margin)
    }
}

impl Search {
    pub(super) fn compare<L: Lesson>(&self, lesson: &L, x: &ArrayRef2<f64>) -> Result<Comparison> {
        if self.kernel.is_precomputed() {
            let rule = "one of rows, which the classical kernels need too";
            return Err(check::invalid("the kernel", &self.kernel, rule).into());
        }
        ensure_room(&self.kernel, x.nrows(), 2.0, GEOMETRY_MATRICES)?;
        let clock = self.control.task("comparison", 1.0);
        let control = clock.control();
        let quantum = self.nested(lesson, x, control)?;
        let columns = Columns::prepare(typical_preprocessing(&quantum), x)?;
        let quantum_training = typical_training(&self.kernel, &quantum, &columns, control)?;
        let solver = Solver::new().control(control);
        let rival = |(name, kernel)| {
            let preprocessing = self.fixed_preprocessing();
            let search =
                Self { kernel, preprocessing, bandwidths: None, penalties: None, ..self.clone() };
            let scores = search.nested(lesson, x, control)?;
            let pairs = quantum.fold_scores.iter().zip(&scores.fold_scores);
            let gains: Vec<f64> = pairs.map(|(own, its)| scores.metric.merit(own - its)).collect();
            let columns = Columns::prepare(typical_preprocessing(&scores), x)?;
            let classical = typical_training(&search.kernel, &scores, &columns, control)?;
            let geometry =
                quantum_training.measure(|gram| solver.geometry(&classical.gram, gram, None))?;
            let (advantage, margin) = (mean(&gains), margin_over_folds(&gains));
            let geometric_difference = geometry.value;
            Ok(Rival { name, scores, advantage, margin, geometry, geometric_difference })
        };
        let rivals = [
            ("RBF", AnyKernel::Rbf(Rbf::new())),
            ("Rx", AnyKernel::Quantum(FeatureMap::rx(columns.x.ncols()))),
        ];
        let rivals = rivals.into_iter().map(rival).collect::<Result<_>>()?;
        Ok(Comparison { quantum, rivals, rows: x.nrows() })
    }
}

/// The preprocessing that most folds chose.
fn typical_preprocessing(scores: &NestedScores) -> Preprocessing {
    let all = &scores.preprocessing;
    let votes = |steps: &&Preprocessing| all.iter().filter(|other| other == steps).count();
    all.iter().max_by_key(votes).cloned().unwrap_or_default()
}

/// The kernel on `columns`, at the median bandwidth of the folds that chose those.
fn typical_training<'a>(
    kernel: &AnyKernel,
    scores: &NestedScores,
    columns: &'a Columns,
    control: &Control,
) -> Result<Training<'a>> {
    let choices = scores.preprocessing.iter().zip(&scores.bandwidths);
    let bandwidths = choices.filter(|(steps, _)| **steps == columns.steps).map(|(_, &c)| c);
    let median = quantile(bandwidths.collect(), 0.5).unwrap_or(1.0);
    Training::new(kernel.at(median), &columns.x, control)
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "quantum  {}", self.quantum)?;
        for Rival { name, scores, advantage, margin, geometry, .. } in &self.rivals {
            let [score, advantage, margin] = [scores.score, *advantage, *margin].map(Short);
            let metric = scores.metric;
            writeln!(
                f,
                "{name:<8} {metric} {score}; quantum advantage {advantage:.2} ± {margin:.2}"
            )?;
            writeln!(f, "{:<8} {geometry}", "")?;
        }
        f.write_str(match self.rivals.iter().any(|rival| rival.advantage < -rival.margin) {
            true => "A classical kernel is better here.",
            false if self.quantum_is_better() => "The quantum kernel is better here.",
            false => "These rows do not show the quantum kernel to be better.",
        })
    }
}

debug_as_display!(Comparison);
