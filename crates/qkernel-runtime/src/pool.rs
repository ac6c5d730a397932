//! Scratch memory that threads borrow and give back, since touching fresh memory is slow.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Idle workspaces of one kind. It never holds more than were once in use together.
#[derive(Default)]
pub struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    /// An idle workspace as it was left, or else a new one.
    pub fn take(&self) -> T {
        self.idle().pop().unwrap_or_default()
    }

    /// Keeps `workspace` for the next [`take`](Self::take).
    pub fn give(&self, workspace: T) {
        self.idle().push(workspace);
    }

    /// Runs `work` with a workspace that no other thread has.
    pub fn lend<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut workspace = self.take();
        let result = work(&mut workspace);
        self.give(workspace);
        result
    }

    fn idle(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workspace_is_lent_again_but_never_twice_at_once() {
        let pool = Pool::<Vec<u8>>::default();
        pool.lend(|first| first.push(1));
        pool.lend(|again| pool.lend(|other| assert_eq!((again.len(), other.len()), (1, 0))));
    }
}
