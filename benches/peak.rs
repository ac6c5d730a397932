//! Sets dense Gram matrices beside the processor's measured rate of multiply-adds.

use std::hint::black_box;
use std::time::Instant;

use qkernel::prelude::*;
use qkernel_runtime::pulp::Simd;
use qkernel_runtime::{vectorised, with_threads};

/// The real multiply-adds of the overlaps, for each pair and amplitude.
const OVERLAP_MULTIPLY_ADDS: f64 = 2.75;

/// So many sums, which do not wait for each other, keep any processor's units busy.
const SUMS: usize = 12;
const STEPS: usize = 100_000_000;

/// Does multiply-adds in registers, and returns how many.
#[inline(always)]
fn spin<S: Simd>(simd: S) -> f64 {
    let factor = simd.splat_f64s(black_box(0.5));
    let mut sums = black_box([factor; SUMS]);
    for _ in 0..STEPS {
        for sum in &mut sums {
            *sum = simd.mul_add_e_f64s(*sum, factor, factor);
        }
    }
    black_box(sums);
    (STEPS * SUMS * S::F64_LANES) as f64
}

/// The best of three rates of `work`, which returns how much it did.
fn rate(work: impl Fn() -> qkernel::Result<f64>) -> qkernel::Result<f64> {
    (0..3).try_fold(0.0, |best, _| {
        let start = Instant::now();
        Ok((work()? / start.elapsed().as_secs_f64()).max(best))
    })
}

fn main() -> qkernel::Result<()> {
    println!("| Job | Multiply-adds a second | Peak | Share |");
    for (qubits, rows) in [(13, 4000), (16, 1000), (18, 1000)] {
        let peak = rate(|| {
            Ok(with_threads(f64::INFINITY, |threads| {
                threads.map(0..threads.count(), |_| vectorised!(|simd| spin(simd))).iter().sum()
            }))
        })?;
        let x = Array2::from_shape_fn((rows, qubits), |(i, j)| ((i * (j + 1)) as f64).sin());
        let work = OVERLAP_MULTIPLY_ADDS * ((rows * (rows + 1) / 2) << qubits) as f64;
        let dense = rate(|| Ok(FeatureMap::iqp(qubits).gram(&x).map(|_| work)?))?;
        println!(
            "| {qubits} qubits, {rows} rows | {dense:.2e} | {peak:.2e} | {:.0}% |",
            100.0 * dense / peak
        );
    }
    Ok(())
}
