//! What every fitted model can do, whatever it has learnt.

/// The methods of a model that wraps [`Stored`](crate::saving::Stored) parts with a `basis`.
macro_rules! model_methods {
    ($model:ident) => {
        impl $model {
            /// The kernel, with its bandwidth.
            pub fn kernel(&self) -> &$crate::AnyKernel {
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
                $crate::saving::save(&self.0, path.as_ref())
            }

            /// Reads what [`save`](Self::save) wrote. Fails if the file is damaged or too new.
            pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
                $crate::saving::load(path.as_ref()).map(Self)
            }
        }
    };
}

pub(crate) use model_methods;
