//! Worker threads that live no longer than one call.
//!
//! Rayon's global pool is never touched: a notebook would leak its threads in every cell.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use rayon::ThreadPoolBuilder;

use crate::memory::free_address_space;
use crate::{OutOfMemory, ensure_fits, simd};

/// Below this many arithmetic operations, starting threads costs more than they save.
const OPERATIONS_WORTH_THREADS: f64 = 4e6;

/// The same for waking those of a pool.
const OPERATIONS_WORTH_WAKING: f64 = 5e5;

/// The address space that a thread reserves: 2 MiB of stack, and 64 MiB for glibc's malloc arena.
const RESERVED_BYTES_PER_THREAD: f64 = (66 << 20) as f64;

/// The share of the address space left by `ulimit -v` that threads may reserve. With the 60% that
/// a call may allocate, it leaves a margin for small allocations, whose failure would abort.
const THREADS_SHARE_OF_ADDRESS_SPACE: f64 = 0.25;

/// The size of the largest pool so far. Arenas outlive their threads and serve later ones, so a
/// pool of this size reserves nothing new.
static LARGEST_POOL: AtomicUsize = AtomicUsize::new(1);

/// Whether `ulimit -v` is set. Asking in every call would slow the smallest jobs.
static HAS_ADDRESS_LIMIT: LazyLock<bool> = LazyLock::new(|| free_address_space().is_some());

/// Runs `work`, which takes about `operations` arithmetic operations, with the threads it deserves.
///
/// Inside a rayon pool that pool is used. Otherwise a pool is started, of the size that
/// [`Threads::available`] gives, and joined before this returns. Rayon and faer's `Par::rayon`
/// may be used within `work` only if [`Threads::count`] is above 1.
pub fn with_threads<R: Send>(operations: f64, work: impl FnOnce(Threads) -> R + Send) -> R {
    let in_pool = || rayon::current_thread_index().is_some();
    if operations < OPERATIONS_WORTH_WAKING || operations < OPERATIONS_WORTH_THREADS && !in_pool() {
        return work(Threads::ONE);
    }
    let count = Threads::available();
    if count == 1 || in_pool() {
        return work(Threads(count));
    }
    LARGEST_POOL.fetch_max(count, Relaxed);
    std::thread::scope(|scope| {
        let mut started = Vec::new();
        let start = |thread: rayon::ThreadBuilder| {
            started.push(std::thread::Builder::new().spawn_scoped(scope, || thread.run())?);
            Ok(())
        };
        let arch = simd::current();
        let result = match ThreadPoolBuilder::new().num_threads(count).spawn_handler(start).build()
        {
            Ok(pool) => pool.install(|| simd::using(arch, || work(Threads(count)))),
            Err(_no_threads) => work(Threads::ONE),
        };
        // A scope does not wait for its threads to exit. Until they do, they hold their arenas, and
        // the next pool would reserve new ones, which matters only under a limit.
        if *HAS_ADDRESS_LIMIT {
            started.into_iter().for_each(|thread| drop(thread.join()));
        }
        result
    })
}

/// The threads that [`with_threads`] grants to a piece of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threads(usize);

impl Threads {
    /// The calling thread alone.
    pub const ONE: Self = Self(1);

    /// The size of the enclosing rayon pool, else `RAYON_NUM_THREADS`, else the number of cores.
    ///
    /// The last two are cut to the number of threads that `ulimit -v` has room for.
    pub fn available() -> usize {
        static CORES: OnceLock<usize> = OnceLock::new();
        if rayon::current_thread_index().is_some() {
            return rayon::current_num_threads();
        }
        let requested = std::env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse().ok());
        let wanted = requested.filter(|&count| count > 0).unwrap_or_else(|| {
            *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
        });
        let reserved = LARGEST_POOL.load(Relaxed);
        if wanted > reserved
            && *HAS_ADDRESS_LIMIT
            && let Some(free) = free_address_space()
        {
            let room = THREADS_SHARE_OF_ADDRESS_SPACE * free as f64 / RESERVED_BYTES_PER_THREAD;
            return (room as usize).clamp(reserved, wanted);
        }
        wanted
    }

    /// How many threads there are.
    pub fn count(self) -> usize {
        self.0
    }

    /// No more than `most` of these threads, but one at least.
    pub fn at_most(self, most: usize) -> Self {
        Self(self.0.min(most).max(1))
    }

    /// The threads that share so many `jobs`, and those that work within each.
    pub fn split(self, jobs: usize) -> (Self, Self) {
        if jobs > 1 { (self, Self::ONE) } else { (Self::ONE, self) }
    }

    /// As many of these threads as have room for `each` bytes beside `shared` ones. Fails if not
    /// even one has.
    pub fn fitting(self, shared: f64, each: f64, what: &str) -> Result<Self, OutOfMemory> {
        match ensure_fits(shared + self.0 as f64 * each, what) {
            Err(_) if self.0 > 1 => Self(self.0 / 2).fitting(shared, each, what),
            room => room.map(|()| self),
        }
    }

    /// Hands `items` out in order to whichever thread is free, until one fails.
    ///
    /// Each thread that gets an item calls `workspace` once, so at most [`count`](Self::count)
    /// workspaces exist.
    pub fn try_for_each_with<T, W, E: Send>(
        self,
        items: impl IntoIterator<Item = T, IntoIter: Send>,
        workspace: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, T) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let items = items.into_iter();
        let busy = self.0.min(items.size_hint().1.unwrap_or(usize::MAX));
        let queue = Mutex::new(Ok(items));
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let next = || lock().as_mut().ok()?.next();
        let drain = || {
            let mut own = None;
            while let Some(item) = next() {
                if let Err(error) = work(own.get_or_insert_with(&workspace), item) {
                    *lock() = Err(error);
                }
            }
        };
        if busy <= 1 {
            drain();
        } else {
            let arch = simd::current();
            rayon::in_place_scope(|scope| {
                (1..busy).for_each(|_| scope.spawn(|_| simd::using(arch, drain)));
                drain();
            });
        }
        queue.into_inner().unwrap_or_else(PoisonError::into_inner).map(drop)
    }

    /// The results of two jobs, which run side by side if there are threads for that.
    pub fn join<A: Send, B: Send>(
        self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        let arch = simd::current();
        if self.0 == 1 {
            return (first(), second());
        }
        rayon::join(first, || simd::using(arch, second))
    }

    /// Runs `work` on every item.
    pub fn for_each<T>(
        self,
        items: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(T) + Sync,
    ) {
        self.map(items, work);
    }

    /// The result of `work` for every item, in order, or an error that one of them met.
    pub fn try_map<T, R: Send, E: Send>(
        self,
        items: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(T) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        if self.0 == 1 {
            return items.into_iter().map(work).collect();
        }
        let results = Mutex::new(Vec::new());
        self.try_for_each_with(
            items.into_iter().enumerate(),
            || (),
            |(), (index, item)| {
                let result = work(item)?;
                results.lock().unwrap_or_else(PoisonError::into_inner).push((index, result));
                Ok(())
            },
        )?;
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// The result of `work` for every item, in order.
    pub fn map<T, R: Send>(
        self,
        items: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let Ok(results) = self.try_map(items, |item| Ok::<_, Infallible>(work(item)));
        results
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        let squares = with_threads(f64::INFINITY, |threads| threads.map(0..1000, |i| i * i));
        assert!(squares.into_iter().eq((0..1000).map(|i| i * i)));
    }

    #[test]
    fn an_error_ends_an_endless_queue() {
        let result = with_threads(f64::INFINITY, |threads| {
            threads.try_map(0.., |i| if i == 7 { Err(i) } else { Ok(()) })
        });
        assert_eq!(result, Err(7));
    }

    #[test]
    fn the_callers_pool_sets_the_count() {
        let pool = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        assert_eq!(pool.install(|| with_threads(f64::INFINITY, Threads::count)), 3);
    }
}
