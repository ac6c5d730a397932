//! What every qkernel crate needs from the machine: threads that end with the call, a check of
//! free memory, progress and cancelling, and files that are written whole or not at all.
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

mod control;
mod files;
mod memory;
mod progress;
mod threads;

pub use control::{Control, Stopped};
pub use files::write_atomically;
pub use memory::{Bytes, OutOfMemory, default_budget, ensure_fits, free_memory};
pub use progress::{Progress, Task};
pub use threads::{Threads, with_threads};
