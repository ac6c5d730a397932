//! What a learned bandwidth for each column gains, in test accuracy over five draws.

use std::time::Instant;

use qkernel::ndarray::ArrayView1;
use qkernel::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

const COLUMNS: usize = 14;
const TRAINING_ROWS: usize = 400;
const TEST_ROWS: usize = 1000;
const DRAWS: u64 = 5;

/// The class is the sign of this.
type Rule = fn(ArrayView1<f64>) -> f64;

const TASKS: [(&str, Rule); 4] = [
    ("x₀² + x₁² + x₂² − 2.37", |x| x.slice(s![..3]).pow2().sum() - 2.37),
    ("x₀x₁ + x₂/2", |x| x[0] * x[1] + x[2] / 2.0),
    ("sin 2x₀ + x₁x₂", |x| (2.0 * x[0]).sin() + x[1] * x[2]),
    ("The sum of all", |x| x.sum()),
];

fn main() -> qkernel::Result<()> {
    println!("| The class is the sign of | Map | One bandwidth | Learned | Its time |");
    println!("|---|---|--:|--:|--:|");
    let maps = [
        ("Rx", FeatureMap::rx(COLUMNS)),
        ("EVO", FeatureMap::evo(COLUMNS)),
        ("IQP", FeatureMap::iqp(COLUMNS)),
    ];
    for (task, rule) in TASKS {
        for (name, map) in &maps {
            let mut sums = Array1::zeros(3);
            for seed in 0..DRAWS {
                let mut random = ChaCha8Rng::seed_from_u64(seed);
                let mut draw = |rows| {
                    let x = Array2::from_shape_simple_fn((rows, COLUMNS), || {
                        random.sample(StandardNormal)
                    });
                    (x.map_axis(Axis(1), rule).signum(), x)
                };
                let ((y, x), (truth, test)) = (draw(TRAINING_ROWS), draw(TEST_ROWS));
                let plain = Svm::new().tune(map).fit(&x, &y)?.score(&test, &truth)?;
                let start = Instant::now();
                let learned = Svm::new().tune(map).learn_bandwidths().fit(&x, &y)?;
                let seconds = start.elapsed().as_secs_f64();
                sums += &array![plain, learned.score(&test, &truth)?, seconds];
            }
            let means = sums / DRAWS as f64;
            println!("| {task} | {name} | {:.3} | {:.3} | {:.1} s |", means[0], means[1], means[2]);
        }
    }
    Ok(())
}
