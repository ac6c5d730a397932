//! Watching and stopping long work.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::progress::{self, Listener, Progress, Task};

/// Why work ended early.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    /// [`Control::cancel`] was called.
    #[error("the work was cancelled")]
    Cancelled,
    /// The [`Control::time_limit`] ran out.
    #[error("the time limit of {0:?} ran out")]
    TimeLimit(Duration),
}

crate::debug_as_display!(Stopped);

/// Reports the progress of long work, and stops it on request or at a time limit.
///
/// Clones share one cancel switch, so keep a clone to cancel from another thread.
/// The default is silent, except in evcxr, where long work prints a line now and then.
///
/// ```
/// use qkernel_runtime::Control;
/// use std::time::Duration;
///
/// let control = Control::new().progress_bar().time_limit(Duration::from_secs(60));
/// assert!(control.check().is_ok());
/// ```
#[derive(Clone)]
pub struct Control {
    cancelled: Arc<AtomicBool>,
    time_limit: Option<Duration>,
    started: Option<Instant>,
    pub(crate) listener: Option<Listener>,
}

impl Control {
    /// No time limit, and not cancelled.
    pub fn new() -> Self {
        let in_notebook = std::env::var_os("EVCXR_IS_RUNTIME").is_some();
        let listener = in_notebook.then(progress::printed_lines);
        Self { cancelled: Arc::default(), time_limit: None, started: None, listener }
    }

    /// Calls `listener` as work advances, at most a thousand times a task and never concurrently.
    pub fn on_progress(mut self, listener: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.listener = Some(Arc::new(listener));
        self
    }

    /// Draws a bar on standard error, if that is a terminal.
    pub fn progress_bar(mut self) -> Self {
        self.listener = self.listener.or_else(|| Some(progress::terminal_bar()));
        self
    }

    /// Gives each call that uses this control `limit` to finish.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = Some(limit);
        self
    }

    /// Stops every call that uses this control or a clone of it, now and later.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// The same without reports of progress.
    #[doc(hidden)]
    pub fn quiet(self) -> Self {
        Self { listener: None, ..self }
    }

    /// Fails once the work should stop. A kernel of your own can call this in its loops.
    pub fn check(&self) -> Result<(), Stopped> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Stopped::Cancelled);
        }
        match (self.started, self.time_limit) {
            (Some(start), Some(limit)) if start.elapsed() >= limit => {
                Err(Stopped::TimeLimit(limit))
            }
            _ => Ok(()),
        }
    }

    /// Starts the clock, unless an enclosing call has, and a task of `total` units of work.
    #[doc(hidden)]
    pub fn task(&self, name: &'static str, total: f64) -> Task {
        let now = Instant::now();
        Task::new(Self { started: self.started.or(Some(now)), ..self.clone() }, name, total, now)
    }
}

impl Default for Control {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control")
            .field("cancelled", &self.cancelled)
            .field("time_limit", &self.time_limit)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Mutex;

    #[test]
    fn inner_calls_share_the_outer_clock_and_new_calls_get_their_own() {
        let limit = Duration::from_millis(300);
        let control = Control::new().time_limit(limit);
        let outer = control.task("outer", 1.0);
        std::thread::sleep(limit);
        assert_eq!(outer.control().task("inner", 1.0).advance(0.0), Err(Stopped::TimeLimit(limit)));
        assert_eq!(control.task("later", 1.0).advance(0.0), Ok(()));
    }

    #[test]
    fn progress_rises_to_one() {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let record = Arc::clone(&seen);
        let control = Control::new().on_progress(move |p| record.lock().unwrap().push(p.fraction));
        let task = control.task("work", 4.0);
        task.advance(1.0).unwrap();
        task.advance(1.0).unwrap();
        task.finish();
        assert_eq!(*seen.lock().unwrap(), [0.25, 0.5, 1.0]);
    }
}
