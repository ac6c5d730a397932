//! Rounds of work that last microseconds, which is less than a sleeping thread needs to wake.
//!
//! Each part has a thread that spins between rounds and keeps that part in its own cache. The
//! leader does any part that nobody has begun, so it never waits for a thread that is not there.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, RwLock, TryLockError};

use qkernel_runtime::Threads;

/// Announced in place of a round, this sends the helpers home.
const DISMISSED: usize = usize::MAX;

/// After this many spins, the thread that is waited for may well need this core.
const SPINS: usize = 2000;

const POISONED: &str = "another thread of the team panicked";

/// Keeps what different threads write on different cache lines.
#[repr(align(128))]
struct Apart<T>(T);

/// Parts `P`, each of which is worked on once a round, by the round's orders `O`.
pub struct Team<'a, O, P> {
    announced: Apart<AtomicUsize>,
    /// The orders and each part are kept with the number of their latest round.
    orders: Apart<RwLock<(usize, O)>>,
    parts: Vec<Apart<Mutex<(usize, P)>>>,
    work: &'a (dyn Fn(&O, &mut P) + Sync),
}

impl<'a, O: Send + Sync, P: Send> Team<'a, O, P> {
    /// Runs `lead` with a team of as many threads as there are `parts`.
    pub fn run<R: Send>(
        orders: O,
        parts: Vec<P>,
        work: &'a (dyn Fn(&O, &mut P) + Sync),
        threads: Threads,
        lead: impl FnOnce(&Self) -> R + Send,
    ) -> R {
        let team = Self {
            announced: Apart(AtomicUsize::new(0)),
            orders: Apart(RwLock::new((0, orders))),
            parts: parts.into_iter().map(|part| Apart(Mutex::new((0, part)))).collect(),
            work,
        };
        // Roles are handed out in order, so no helper starts without a leader.
        let roles = [Some(lead)].into_iter().chain((1..team.parts.len()).map(|_| None));
        let mut results = threads.map(roles.enumerate(), |(index, lead)| match lead {
            Some(lead) => Some(lead(Leading(&team).0)),
            None => team.help(index),
        });
        results.swap_remove(0).expect("the first role leads")
    }

    /// Starts a round, with the orders as `change` leaves them. The last must have been collected.
    pub fn order(&self, change: impl FnOnce(&mut O)) {
        let mut orders = self.orders.0.write().expect(POISONED);
        change(&mut orders.1);
        orders.0 += 1;
        let round = orders.0;
        drop(orders);
        self.announced.0.fetch_max(round, Ordering::Release);
    }

    /// Shows each part to `read`, with its index, once this round's work on it is done.
    #[inline(always)]
    pub fn collect(&self, mut read: impl FnMut(usize, &P)) {
        for index in 0..self.parts.len() {
            read(index, &wait_for(|| self.caught_up(index)).1);
        }
    }

    /// Leaves the remaining rounds to the leader.
    pub fn dismiss(&self) {
        self.announced.0.store(DISMISSED, Ordering::Release);
    }

    fn help<R>(&self, index: usize) -> Option<R> {
        let mut seen = 0;
        while seen != DISMISSED {
            self.caught_up(index);
            seen =
                wait_for(|| Some(self.announced.0.load(Ordering::Acquire)).filter(|&r| r > seen));
        }
        None
    }

    /// The part, with this round's work done, unless another thread has it.
    fn caught_up(&self, index: usize) -> Option<MutexGuard<'_, (usize, P)>> {
        let mut part = match self.parts[index].0.try_lock() {
            Err(TryLockError::WouldBlock) => return None,
            part => part.expect(POISONED),
        };
        let (round, orders) = &*self.orders.0.read().expect(POISONED);
        if part.0 < *round {
            (self.work)(orders, &mut part.1);
            part.0 = *round;
        }
        Some(part)
    }
}

/// Dismisses the helpers however the leader ends.
struct Leading<'a, 'b, O: Send + Sync, P: Send>(&'a Team<'b, O, P>);

impl<O: Send + Sync, P: Send> Drop for Leading<'_, '_, O, P> {
    fn drop(&mut self) {
        self.0.dismiss();
    }
}

fn wait_for<T>(mut ready: impl FnMut() -> Option<T>) -> T {
    let mut spins = 0;
    loop {
        match ready() {
            Some(value) => return value,
            None if spins < SPINS => std::hint::spin_loop(),
            None => std::thread::yield_now(),
        }
        spins += 1;
    }
}

#[cfg(test)]
mod tests {
    use qkernel_runtime::with_threads;

    use super::*;

    fn totals(threads: Threads) -> [usize; 3] {
        let add = |amount: &usize, total: &mut usize| *total += amount;
        Team::run(0, vec![0, 1, 2], &add, threads, |team| {
            let mut totals = [0; 3];
            for amount in 1..=1000 {
                team.order(|orders| *orders = amount);
                team.collect(|index, total| totals[index] = *total);
            }
            totals
        })
    }

    #[test]
    fn every_part_is_worked_on_once_a_round_however_few_threads_are_free() {
        with_threads(f64::INFINITY, |threads| {
            let mut all = threads.map(0..5, |_| totals(threads));
            all.extend([totals(threads), totals(Threads::ONE)]);
            assert_eq!(all, [[500_500, 500_501, 500_502]; 7]);
        });
    }

    #[test]
    #[should_panic(expected = "the leader fails")]
    fn a_panic_does_not_leave_the_helpers_spinning() {
        with_threads(f64::INFINITY, |threads| {
            Team::run((), vec![(); 2], &|(), ()| {}, threads, |_| panic!("the leader fails"));
        });
    }
}
