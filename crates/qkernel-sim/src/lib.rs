//! Quantum circuits, feature maps and fast Gram matrices.
//!
//! A [`FeatureMap`] sends each row of data to a quantum state, and [`gram`](FeatureMap::gram) gives
//! the fidelities between them. A planner picks the engine: a closed form, dense statevectors, or
//! matrix-product states or their largest amplitudes, with a bound on the error.
//!
//! ```
//! use ndarray::Array2;
//! use qkernel_sim::{Engine, FeatureMap};
//!
//! let x = Array2::from_shape_fn((10, 40), |(row, column)| ((row * column) as f64).cos());
//! let gram = FeatureMap::iqp(40).bandwidth(0.02).gram(&x)?;
//! assert_eq!(gram.engine(), Engine::Mps);
//! assert!(gram.error_bound() <= 1e-9 && gram[[0, 0]] == 1.0);
//! # Ok::<(), qkernel_sim::SimError>(())
//! ```
//!
//! A [`Job`] adds a plan, progress, cancelling, checkpoints and, with the feature `mpi`, clusters.
//! [`Prepared`] rows keep their states, for one test row at a time.
//! [`Job::gradient`] differentiates any loss of the matrix.
//! [`Circuit`] and [`State`] are the simulator on its own.

// Each module uses only those above it.
mod error;

mod settings;
mod simd;

mod circuit;

mod map;

mod engine;

mod gram;
mod state;

mod job;

mod gradient;

pub use circuit::{Angle, Circuit, Gate};
pub use error::SimError;
pub use gradient::{Gradient, GradientMethod, Variables};
pub use gram::{Gram, Noise};
pub use job::{Job, Plan, Prepared};
pub use map::{BiasedKernel, Entanglement, FeatureMap, ProjectedKernel};
#[cfg(feature = "mpi")]
pub use mpi;
pub use qkernel_runtime::{Control, InstructionSet, Progress, Stopped};
pub use settings::Engine;
pub use state::State;
