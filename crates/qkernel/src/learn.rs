//! Ridge regression, support vector machines and bandwidth tuning on any kernel.

pub use qkernel_learn::{
    AnyKernel, ClassWeights, Comparison, Convergence, CurveExperiment, CustomKernel, History,
    Kernel, LearnError, Learner, Linear, Matern, MeasuredCurve, MeasuredPoint, Metric,
    NestedScores, Objective, OuterKernel, Polynomial, Precomputed, Rbf, Ridge, RidgeModel,
    RidgePath, Rival, ScoreTable, Skip, Svm, SvmModel, Targets, Trainable, Trainer, Trial, Tuned,
    Tuner, metrics,
};
