//! Whether a quantum kernel does better than classical ones on the same rows.

use std::fmt;

use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::{Short, check, debug_as_display};
use qkernel_sim::FeatureMap;
use qkernel_spectra::{GeometricDifference, Solver};

use crate::error::Result;
use crate::kernel::{AnyKernel, Kernel, Rbf};
use crate::statistics::{margin_over_folds, mean};
use crate::training::{ensure_room, measure_denoised};
use crate::tune::{Columns, Learner, NestedScores, Problem, Search, Tuner};

/// The memory that a geometric difference needs beside its two matrices, in matrices of that size.
const GEOMETRY_MATRICES: f64 = 4.0;

/// A tuned kernel beside a tuned RBF kernel and the tuned, unentangled Rx kernel.
///
/// All three get [nested cross-validation](Tuner::nested) with the same folds, choice of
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

impl<L: Learner> Tuner<L> {
    /// Sets this kernel against an RBF kernel and the unentangled Rx kernel: see [`Comparison`].
    pub fn compare<'a>(
        &self,
        x: &ArrayRef2<f64>,
        y: impl Into<L::Labels<'a>>,
    ) -> Result<Comparison> {
        compare(&self.search, &self.learner.problem(y.into(), x.nrows())?, x)
    }
}

fn compare(search: &Search, problem: &dyn Problem, x: &ArrayRef2<f64>) -> Result<Comparison> {
    if search.kernel.is_precomputed() {
        let rule = "one of rows, which the classical kernels need too";
        Err(check::invalid("the kernel", &search.kernel, rule))?;
    }
    ensure_room(&search.kernel, x.nrows(), 2.0, GEOMETRY_MATRICES)?;
    let clock = search.control.task("comparison", 1.0);
    let search = Search { control: clock.control().clone(), ..search.clone() };
    let (quantum, quantum_gram, features) = assess(&search, problem, x)?;
    let solver = Solver::new().control(&search.control);
    let rival = |(name, kernel)| {
        let preprocessing = search.fixed_preprocessing();
        let search = Search {
            kernel,
            preprocessing,
            bandwidths: None,
            gammas: None,
            penalties: None,
            ..search.clone()
        };
        let (scores, classical, _) = assess(&search, problem, x)?;
        let pairs = quantum.fold_scores.iter().zip(&scores.fold_scores);
        let gains: Vec<f64> = pairs.map(|(own, its)| scores.metric.merit(own - its)).collect();
        let geometry =
            measure_denoised(&quantum_gram, |gram| solver.geometry(&classical, gram, None))?;
        let (advantage, margin) = (mean(&gains), margin_over_folds(&gains));
        let geometric_difference = geometry.value;
        Ok(Rival { name, scores, advantage, margin, geometry, geometric_difference })
    };
    let rivals =
        [("RBF", AnyKernel::Rbf(Rbf::new())), ("Rx", AnyKernel::Quantum(FeatureMap::rx(features)))];
    let rivals = rivals.into_iter().map(rival).collect::<Result<_>>()?;
    Ok(Comparison { quantum, rivals, rows: x.nrows() })
}

/// A kernel's nested scores, its Gram matrix of all rows, and the number of features that it saw.
/// The matrix has the preprocessing that most folds chose, and the median bandwidth of those folds.
fn assess(
    search: &Search,
    problem: &dyn Problem,
    x: &ArrayRef2<f64>,
) -> Result<(NestedScores, Array2<f64>, usize)> {
    let scores = search.nested(problem, x)?;
    // Learned weights differ between folds, so the steps are told apart by their names.
    let folds_like = |fold: usize| -> Vec<usize> {
        let name = |fold: usize| scores.preprocessing[fold].to_string();
        (0..scores.bandwidths.len()).filter(|&other| name(other) == name(fold)).collect()
    };
    let mut folds =
        (0..scores.bandwidths.len()).map(folds_like).max_by_key(Vec::len).expect("there are folds");
    folds.sort_by(|&a, &b| scores.bandwidths[a].total_cmp(&scores.bandwidths[b]));
    let median = folds[folds.len() / 2];
    let columns = Columns::prepare(scores.preprocessing[median].clone(), x)?;
    let kernel = search.kernel.at(scores.bandwidths[median]).at_gamma(scores.gammas[median]);
    let gram = kernel.compute_gram(&columns.x, &search.control)?;
    Ok((scores, gram, columns.x.ncols()))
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
