//! The names that most programs and notebooks need: `use qkernel::prelude::*`.

pub use ndarray::{self, Array1, Array2, Axis, array, s};
pub use num_complex::{self, Complex64};

pub use crate::Control;
pub use crate::data::{
    Dataset, Labels, Preprocessing, datasets, read_matrix, read_table, write_matrix, write_table,
};
pub use crate::learn::{
    ClassWeights, CurveExperiment, CustomKernel, Kernel, Precomputed, Rbf, Ridge, RidgeModel, Svm,
    SvmModel, Trainer, metrics,
};
pub use crate::plot::{Figure, NotebookDisplay, Plot, TextTable};
pub use crate::sim::{
    Angle, BiasedKernel, Circuit, Engine, Entanglement, FeatureMap, Gram, Noise, ProjectedKernel,
};
pub use crate::spectra::{Repair, RxSpectrum, Spectrum};
pub use crate::theory::LearningCurve;
