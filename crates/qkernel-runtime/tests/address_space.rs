//! Threads under `ulimit -v`. The limit holds for a whole process, so this file has one test.
#![cfg(target_os = "linux")]

use qkernel_runtime::{Threads, free_memory, with_threads};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

#[test]
fn the_count_is_cut_to_what_has_room_and_stays_there() {
    const LIMIT_BYTES: u64 = 4 << 30;
    // SAFETY: no other test, and so no thread that reads the environment, runs in this process.
    unsafe { std::env::set_var("RAYON_NUM_THREADS", "128") };
    // glibc allows eight arenas a core, so a large machine has one for every thread.
    // SAFETY: this setting only tunes the allocator.
    #[cfg(target_env = "gnu")]
    assert_eq!(unsafe { libc::mallopt(libc::M_ARENA_MAX, 128) }, 1);
    let limit = Rlimit { current: Some(LIMIT_BYTES), ..getrlimit(Resource::As) };
    setrlimit(Resource::As, limit).unwrap();
    assert!(free_memory().0 < LIMIT_BYTES as f64);

    let count = Threads::available();
    assert!((12..=15).contains(&count), "{count}");
    for _ in 0..500 {
        assert_eq!(with_threads(f64::INFINITY, Threads::count), count);
    }
    assert!(free_memory().0 > 0.7 * LIMIT_BYTES as f64, "each pool reuses the arenas of the last");
    let _half = std::hint::black_box(vec![0u8; LIMIT_BYTES as usize / 2]);
    assert_eq!(Threads::available(), count);
}
