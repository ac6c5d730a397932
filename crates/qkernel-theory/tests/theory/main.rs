//! The crate from outside, against the defining equations.

mod bad_input;
mod curves;
mod questions;
mod threads;

use qkernel_spectra::{Level, Target};

/// Levels given as (eigenvalue, multiplicity, power).
fn target(levels: &[(f64, f64, f64)], out_of_rkhs_power: f64) -> Target {
    let levels = levels.iter().map(|&(eta, count, power)| (Level::new(eta, count), power));
    Target::new(levels, out_of_rkhs_power).unwrap()
}

fn proptest_config(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
