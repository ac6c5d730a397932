//! Ridge regression, support vector machines and bandwidth tuning on any kernel.

pub use qkernel_learn::{
    AnyKernel, ClassWeights, Comparison, Convergence, CurveExperiment, CustomKernel, Kernel,
    LearnError, Learner, Linear, MeasuredCurve, MeasuredPoint, Metric, NestedScores, Polynomial,
    Precomputed, Rbf, Ridge, RidgeModel, RidgePath, Rival, ScoreTable, Skip, Svm, SvmModel,
    Targets, Trial, Tuned, Tuner, metrics,
};
