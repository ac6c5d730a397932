//! What the tests of several crates share.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::panic::Location;

use crate::simd::for_each_set;

/// The results of `test` in pools of 1, 3 and 8 threads.
pub fn for_each_thread_count<R: Send>(mut test: impl FnMut() -> R + Send) -> [R; 3] {
    [1, 3, 8].map(|threads| {
        println!("{threads} thread(s)");
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.expect("the threads start").install(&mut test)
    })
}

/// Runs `test` on each of those pools, with each instruction set that this processor has.
pub fn on_every_machine(test: impl Fn() + Sync) {
    for_each_thread_count(|| {
        for_each_set(|set| {
            println!("{set:?}");
            test();
        });
    });
}

/// Counts the successes of each line that calls it, so that refusing everything does not pass.
pub struct Successes<E> {
    counts: RefCell<BTreeMap<u32, u32>>,
    forbidden: Option<E>,
}

impl<E: Debug + PartialEq> Successes<E> {
    /// No call may fail with the `forbidden` error, if there is one.
    pub fn new(forbidden: Option<E>) -> Self {
        Self { counts: RefCell::default(), forbidden }
    }

    /// Counts `result` if it is a value, which must hold no NaN.
    #[track_caller]
    pub fn no_nan<T: Debug>(&self, result: Result<T, E>) {
        let line = Location::caller().line();
        *self.counts.borrow_mut().entry(line).or_default() += u32::from(result.is_ok());
        match result {
            Ok(value) => assert!(!format!("{value:?}").contains("NaN"), "{value:?}"),
            Err(error) => assert_ne!(Some(error), self.forbidden),
        }
    }

    /// Requires that so many `lines` have each succeeded at `least` so often.
    pub fn require(self, lines: usize, least: u32) {
        let counts = self.counts.into_inner();
        let enough = counts.values().all(|&count| count >= least);
        assert!(counts.len() == lines && enough, "{counts:?}");
    }
}
