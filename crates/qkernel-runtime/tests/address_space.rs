//! Threads under `ulimit -v`. The limit holds for a whole process, so this file has one test.
#![cfg(target_os = "linux")]

use qkernel_runtime::{Threads, free_memory, with_threads};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

#[test]
fn the_count_is_cut_to_what_has_room_and_stays_there() {
    const LIMIT_BYTES: u64 = 4 << 30;
    // SAFETY: no other test, and so no thread that reads the environment, runs in this process.
    unsafe { std::env::set_var("RAYON_NUM_THREADS", "128") };
    let limit = Rlimit { current: Some(LIMIT_BYTES), ..getrlimit(Resource::As) };
    setrlimit(Resource::As, limit).unwrap();
    assert!(free_memory().0 < LIMIT_BYTES as f64);

    let count = Threads::available();
    assert!((12..=15).contains(&count), "{count}");
    assert_eq!(with_threads(f64::INFINITY, Threads::count), count);
    let _half = std::hint::black_box(vec![0u8; LIMIT_BYTES as usize / 2]);
    assert_eq!(Threads::available(), count);
}
