//! What every fitted model has, whatever it has learnt: a kernel, kept rows, and a file format.

mod basis;
mod saving;

pub(crate) use basis::Basis;
pub(crate) use saving::{Stored, load, save};

/// Gives the shared methods to a model that wraps [`Stored`] parts with a `basis`. They are not
/// generic, so that reading and writing are compiled in this crate.
macro_rules! model_methods {
    ($model:ident) => {
        impl $model {
            /// The kernel, with its bandwidth.
            pub fn kernel(&self) -> &$crate::kernel::AnyKernel {
                &self.0.basis.kernel
            }

            /// What is done to rows before the kernel sees them, if anything.
            pub fn preprocessor(&self) -> Option<&qkernel_data::Preprocessor> {
                self.0.basis.preprocessor.as_ref()
            }

            /// Sets how predictions report progress and are stopped.
            pub fn control(mut self, control: &qkernel_runtime::Control) -> Self {
                self.0.basis.control = control.clone();
                self
            }

            /// Writes the model, with its kernel and preprocessing, whole or not at all.
            /// Fails if the kernel holds a closure.
            pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<()> {
                $crate::model::save(&self.0, path.as_ref())
            }

            /// Reads what [`save`](Self::save) wrote. Fails if the file is damaged or too new.
            pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
                $crate::model::load(path.as_ref()).map(Self)
            }
        }

        qkernel_runtime::debug_as_display!($model);
    };
}

pub(crate) use model_methods;
