//! What the tests of several modules share.

use qkernel_runtime::simd::for_each_set;

/// Runs `test` on 1, 3 and 8 threads, with each instruction set that this processor has.
pub(crate) fn on_every_machine(test: impl Fn() + Sync) {
    for threads in [1, 3, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            for_each_set(|set| {
                println!("{threads} thread(s), {set:?}");
                test();
            });
        });
    }
}
