//! What every qkernel crate needs from the machine: threads that end with the call, a check of
//! free memory, large arrays, vector instructions, progress and cancelling, and files that are
//! written whole or not at all.
//!
//! Programs meet only [`Control`], [`Progress`] and the errors, which `qkernel` re-exports.
//!
//! ```
//! use qkernel_runtime::{Control, Stopped};
//!
//! let control = Control::new();
//! let button = control.clone();
//! button.cancel();
//! assert_eq!(control.check(), Err(Stopped::Cancelled));
//! ```

mod buffer;
mod control;
mod display;
mod files;
mod memory;
mod progress;
mod simd;
mod threads;

pub use buffer::{Buffer, zeros};
pub use control::{Control, Stopped};
pub use files::write_atomically;
pub use memory::{
    Bytes, OutOfMemory, default_budget, ensure_fits, ensure_fits_beside, free_memory,
};
pub use progress::{Progress, Task};
pub use simd::{all_finite, first_not_finite, vectorised};
pub use threads::{Threads, with_threads};
