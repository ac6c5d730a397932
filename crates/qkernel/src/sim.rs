//! Quantum circuits, feature maps and fast Gram matrices.

#[cfg(feature = "mpi")]
pub use qkernel_sim::mpi;
pub use qkernel_sim::{
    Angle, BiasedKernel, Circuit, Engine, Entanglement, FeatureMap, Gate, Gradient, GradientMethod,
    Gram, InstructionSet, Job, Noise, Plan, Prepared, ProjectedKernel, SimError, State, Variables,
};
