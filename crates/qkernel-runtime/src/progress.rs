//! Counting finished work and showing it.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{Control, Stopped};

/// Progress is reported in this many steps.
const STEPS: f64 = 1000.0;

/// Shorter work shows nothing.
const QUIET_START: Duration = Duration::from_secs(1);

pub(crate) type Listener = Arc<dyn Fn(&Progress) + Send + Sync>;

/// How far a piece of work has come.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, such as `Gram matrix`.
    pub task: String,
    /// The share that is done. It rises from 0, and is 1 only at the end.
    pub fraction: f64,
    /// The time since the task began.
    pub elapsed: Duration,
}

/// One piece of work under a [`Control`], shared by the threads that do it.
#[derive(Debug)]
pub struct Task {
    control: Control,
    name: &'static str,
    total: f64,
    done: Mutex<f64>,
    began: Instant,
}

impl Task {
    pub(crate) fn new(control: Control, name: &'static str, total: f64, began: Instant) -> Self {
        Self { control, name, total, done: Mutex::new(0.0), began }
    }

    /// The control for calls made on behalf of this task: it shares the task's clock.
    pub fn control(&self) -> &Control {
        &self.control
    }

    /// Counts `units` of work as done, and fails if the work should stop.
    pub fn advance(&self, units: f64) -> Result<(), Stopped> {
        if self.control.listener.is_some() {
            let step = |done: f64| (STEPS * done / self.total).floor().min(STEPS - 1.0);
            let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
            let before = step(*done);
            *done += units;
            if step(*done) > before {
                self.report(step(*done) / STEPS);
            }
        }
        self.control.check()
    }

    /// Reports the work as complete.
    pub fn finish(self) {
        self.report(1.0);
    }

    fn report(&self, fraction: f64) {
        if let Some(listener) = &self.control.listener {
            listener(&Progress { task: self.name.into(), fraction, elapsed: self.began.elapsed() });
        }
    }
}

pub(crate) fn terminal_bar() -> Listener {
    let shown = Mutex::new(None);
    Arc::new(move |progress| {
        let mut shown = shown.lock().unwrap_or_else(PoisonError::into_inner);
        if progress.fraction == 1.0 {
            *shown = None;
        } else if progress.elapsed >= QUIET_START {
            let bar = shown.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")
                    .expect("the template is valid");
                ProgressBar::new(STEPS as u64)
                    .with_style(style)
                    .with_finish(ProgressFinish::AndClear)
            });
            bar.set_message(progress.task.clone());
            bar.set_position((progress.fraction * STEPS) as u64);
        }
    })
}

/// A notebook cannot redraw a line, so it gets few of them, at growing intervals.
pub(crate) fn printed_lines() -> Listener {
    let last_line = Mutex::new(None::<Instant>);
    Arc::new(move |Progress { task, fraction, elapsed }| {
        let mut last_line = last_line.lock().unwrap_or_else(PoisonError::into_inner);
        let pause = (2 * QUIET_START).max(*elapsed / 3);
        if *elapsed >= QUIET_START && last_line.is_none_or(|line| line.elapsed() >= pause) {
            println!("{task}: {:.0}% after {:.0} s", 100.0 * fraction, elapsed.as_secs_f64());
            *last_line = Some(Instant::now());
        }
    })
}
