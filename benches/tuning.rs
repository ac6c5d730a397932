//! Sets the default search beside a full grid, on many tables and five maps.
//!
//! `cargo bench --bench tuning` uses drawn tables and Fashion-MNIST. `-- FOLDER` adds each CSV file
//! there, with its label in the column `y`: `benches/tables.py` writes some.

use std::f64::consts::PI;
use std::time::{Duration, Instant};

use qkernel::learn::{AnyKernel, LearnError, Trial};
use qkernel::ndarray::ArrayView1;
use qkernel::prelude::*;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

const ROWS: usize = 200;

/// The grid leaves out a bandwidth that takes longer than this, and the larger ones after it.
const PATIENCE: Duration = Duration::from_secs(15);

struct Table {
    name: String,
    x: Array2<f64>,
    y: Array1<f64>,
}

impl Table {
    fn has_classes(&self) -> bool {
        Labels::from(&self.y).classes().is_ok_and(|classes| classes.labels.len() <= 10)
    }

    /// The balanced accuracy of a trial, or its R².
    fn score(&self, trial: &Trial) -> f64 {
        if self.has_classes() { trial.score } else { 1.0 - trial.score / self.y.var(0.0) }
    }
}

fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || random.sample(StandardNormal))
}

fn drawn_tables() -> Vec<Table> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut uniform =
        |columns| Array2::from_shape_simple_fn((ROWS, columns), || random.random::<f64>());
    let noise = normal(ROWS, 1, 1).remove_axis(Axis(1));
    let table = |name: &str, x: Array2<f64>, target: fn(ArrayView1<f64>) -> f64, size: f64| Table {
        name: name.into(),
        y: x.map_axis(Axis(1), target) + size * &noise,
        x,
    };
    let embedded = |table: Table, columns| {
        let x = (table.x - 0.5).dot(&normal(2, columns, 2)) + 0.01 * normal(ROWS, columns, 3);
        Table { x, ..table }
    };
    let waves = |z: ArrayView1<f64>| (12.0 * z[0]).sin() * (12.0 * z[1]).sin();
    let friedman = |z: ArrayView1<f64>| {
        10.0 * (PI * z[0] * z[1]).sin() + 20.0 * (z[2] - 0.5).powi(2) + 10.0 * z[3] + 5.0 * z[4]
    };
    vec![
        table("fast sine", uniform(1), |z| (60.0 * z[0]).sin(), 0.1),
        table("trend and ripple", uniform(2), |z| 3.0 * z[1] + (40.0 * z[0]).sin(), 0.1),
        table(
            "chessboard",
            uniform(2),
            |z| ((3.0 * z[0]).floor() + (3.0 * z[1]).floor()) % 2.0,
            0.0,
        ),
        table("shell", normal(ROWS, 5, 4), |x| f64::from(x.dot(&x) > 4.35), 0.0),
        table("angles", uniform(3) * 2.0 * PI, |x| x[0].cos() * x[1].sin() + x[2].cos(), 0.1),
        table("parity", uniform(8).round(), |bits| (bits[0] + bits[1] + bits[2]) % 2.0, 0.0),
        table("Friedman", uniform(10), friedman, 1.0),
        table("smooth and exact", normal(ROWS, 4, 5), |x| x[0] + x[1] * x[2], 0.0),
        table("far from 0", uniform(4) + 1000.0, |x| (5.0 * (x[0] - x[1])).sin(), 0.1),
        table(
            "mixed units",
            uniform(3) * array![1e-3, 1.0, 1e4],
            |x| (5e3 * x[0]).sin() + x[1],
            0.1,
        ),
        table("heavy tails", normal(ROWS, 6, 6).exp(), |x| f64::from(x[0] * x[1] > x[2]), 0.0),
        table("rare class", normal(ROWS, 6, 7), |x| f64::from(x[0] + x[1] * x[1] > 3.0), 0.0),
        table("pure noise", normal(ROWS, 12, 8), |_| 0.0, 1.0),
        table("wide and linear", normal(ROWS, 40, 9), |x| x.slice(s![..10]).sum(), 1.0),
        embedded(table("hidden waves", uniform(2), waves, 0.0), 14),
        embedded(table("wide hidden waves", uniform(2), waves, 0.0), 30),
    ]
}

fn tables() -> qkernel::Result<Vec<Table>> {
    let mut read = Vec::new();
    for features in [6, 22] {
        let Dataset { x, y } = datasets::fashion_mnist(features)?.0;
        read.push(Table { name: "Fashion-MNIST".into(), x, y });
    }
    for folder in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        for file in std::fs::read_dir(folder)? {
            let path = file?.path();
            let table = read_table(&path, "y")?;
            let name = path.file_stem().unwrap_or_default().display().to_string();
            read.push(Table { name, x: table.x.clone(), y: table.y.numbers()? });
        }
    }
    let sampled = read.into_iter().map(|Table { name, x, y }| {
        let mut rows: Vec<usize> = (0..y.len()).collect();
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
        rows.truncate(ROWS);
        Table { name, x: x.select(Axis(0), &rows), y: y.select(Axis(0), &rows) }
    });
    Ok(drawn_tables().into_iter().chain(sampled).collect())
}

fn kernels(features: usize) -> [(&'static str, AnyKernel); 5] {
    let zz = FeatureMap::qiskit_zz(features).entanglement(Entanglement::Linear);
    [
        ("Rx", AnyKernel::Quantum(FeatureMap::rx(features))),
        ("IQP", AnyKernel::Quantum(FeatureMap::iqp(features))),
        ("EVO", AnyKernel::Quantum(FeatureMap::evo(features))),
        ("linear ZZ", AnyKernel::Quantum(zz)),
        ("projected EVO", AnyKernel::Projected(ProjectedKernel::new(FeatureMap::evo(features)))),
    ]
}

/// 1, 2 and 5 times each of these powers of ten.
fn round_numbers(powers: std::ops::Range<i32>) -> Vec<f64> {
    powers.flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power))).collect()
}

/// The best converged score of every penalty at one bandwidth.
fn grid_score(
    table: &Table,
    kernel: &AnyKernel,
    steps: &Preprocessing,
    c: f64,
) -> Result<f64, LearnError> {
    let control = Control::new().time_limit(PATIENCE);
    let scores = if table.has_classes() {
        let tuner = Svm::new().max_steps(100_000).control(&control).tune(kernel);
        let tuner = tuner.preprocessing(steps.clone()).bandwidths(&[c]).cs(&round_numbers(-2..6));
        tuner.fit(&table.x, &table.y)?.table().clone()
    } else {
        let tuner = Ridge::new().control(&control).tune(kernel).preprocessing(steps.clone());
        tuner
            .bandwidths(&[c])
            .ridges(&round_numbers(-11..4))
            .fit(&table.x, &table.y)?
            .table()
            .clone()
    };
    let converged = scores.trials().iter().filter(|trial| trial.converged);
    Ok(converged.map(|trial| table.score(trial)).fold(f64::NEG_INFINITY, f64::max))
}

/// The best score over seven decades of bandwidths and both scalings, and where that is.
fn full_grid(table: &Table, kernel: &AnyKernel) -> (f64, String) {
    let mut best = (f64::NEG_INFINITY, String::new());
    let spread = table.x.var_axis(Axis(0), 0.0).mean().unwrap_or(1.0).sqrt();
    for (steps, scale) in
        [(Preprocessing::new().standardise(), 1.0), (Preprocessing::new(), spread)]
    {
        let shift = scale.log10().round() as i32;
        for c in round_numbers(-4 - shift..3 - shift) {
            match grid_score(table, kernel, &steps, c) {
                Ok(score) if score > best.0 => best = (score, format!("{c:.0e}, {steps}")),
                Ok(_) => {}
                Err(_out_of_reach) => break,
            }
        }
    }
    best
}

fn main() -> qkernel::Result<()> {
    let mut losses = Vec::new();
    println!("| Table | Columns | Map | Seconds | Matrices | Search | Grid | Its best | Loss |");
    for table in tables()? {
        for (map, kernel) in kernels(table.x.ncols()) {
            let start = Instant::now();
            let scores = match table.has_classes() {
                true => Svm::new().tune(&kernel).fit(&table.x, &table.y)?.table().clone(),
                false => Ridge::new().tune(&kernel).fit(&table.x, &table.y)?.table().clone(),
            };
            let (seconds, matrices) = (start.elapsed().as_secs_f64(), scores.by_matrix().len());
            let (found, (best, place)) = (table.score(scores.best()), full_grid(&table, &kernel));
            let case = format!("{} | {} | {map}", table.name, table.x.ncols());
            let loss = best - found;
            println!(
                "| {case} | {seconds:.2} | {matrices} | {found:.3} | {best:.3} | {place} | {loss:.3} |"
            );
            losses.push((loss.max(0.0), case));
        }
    }
    losses.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mean = losses.iter().map(|loss| loss.0).sum::<f64>() / losses.len() as f64;
    let over = losses.iter().filter(|loss| loss.0 > 0.01).count();
    println!("{} searches lose {mean:.4} on average, and {over} lose over 0.01:", losses.len());
    losses[..over].iter().for_each(|(loss, case)| println!("{loss:.3} on {case}"));
    Ok(())
}
