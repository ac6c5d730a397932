//! Ridge regression, support vector machines and bandwidth tuning on any kernel.
//!
//! Settings ([`Svm`], [`Ridge`]) are fitted with a [`Kernel`] to rows and give a model, which
//! predicts, scores and saves. `tune` searches for the bandwidth and the penalty first. A
//! [`Trainer`] trains the kernel itself.
//!
//! ```
//! use ndarray::Array2;
//! use qkernel_learn::Svm;
//! use qkernel_sim::FeatureMap;
//!
//! // Points on a spiral, labelled by whether they lie within the unit circle.
//! let radius = |row: usize| row as f64 / 50.0;
//! let x = Array2::from_shape_fn((100, 2), |(row, column)| {
//!     radius(row) * (2.4 * row as f64 + 1.57 * column as f64).sin()
//! });
//! let y: Vec<_> = (0..100).map(|row| if radius(row) < 1.0 { "in" } else { "out" }).collect();
//!
//! let tuned = Svm::new().tune(&FeatureMap::iqp(2)).folds(5).fit(&x, &y)?;
//! println!("{tuned}");
//! assert_eq!(tuned.predict(&ndarray::array![[0.1, 0.2], [1.2, -1.2]])?, ["in", "out"].into());
//! # Ok::<(), qkernel_learn::LearnError>(())
//! ```

mod by_theory;
mod comparison;
mod descent;
mod dual;
mod error;
mod kernel;
pub mod metrics;
mod model;
mod ridge;
mod statistics;
mod svm;
mod targets;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod trainer;
mod training;
mod tune;

pub use comparison::{Comparison, Rival};
pub use descent::History;
pub use dual::Convergence;
pub use error::LearnError;
pub use kernel::{
    AnyKernel, CustomKernel, Kernel, Linear, Matern, OuterKernel, Polynomial, Precomputed, Rbf,
};
pub use metrics::Metric;
pub use ridge::{CurveExperiment, MeasuredCurve, MeasuredPoint, Ridge, RidgeModel, RidgePath};
pub use svm::{ClassWeights, Svm, SvmModel};
pub use targets::Targets;
pub use trainer::{Objective, Trainable, Trainer};
pub use tune::{Learner, NestedScores, ScoreTable, Skip, Trial, Tuned, Tuner};
