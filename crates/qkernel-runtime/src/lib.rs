//! What every qkernel crate needs from the machine: threads that end with the call, a check of
//! free memory, large arrays, vector instructions, checks of input, progress and cancelling, and
//! files that are locked, or written whole or not at all.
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
mod cgroup;
pub mod check;
mod control;
mod display;
mod files;
mod memory;
mod pool;
mod progress;
pub mod simd;
#[doc(hidden)]
pub mod testing;
mod threads;

pub use buffer::{Buffer, zeros};
pub use check::InputError;
pub use control::{Control, Stopped};
pub use display::{Bytes, Short};
pub use files::{try_lock, write_atomically};
pub use memory::{OutOfMemory, default_budget, ensure_fits, ensure_fits_beside, free_memory};
pub use pool::Pool;
pub use progress::{Progress, Task};
#[doc(hidden)]
pub use pulp;
pub use simd::InstructionSet;
pub use threads::{Threads, with_threads};
