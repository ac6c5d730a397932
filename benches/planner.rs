//! Sets the planner's choice beside each forced engine, over widths, row counts and bandwidths.
//!
//! `cargo bench --bench planner` uses Fashion-MNIST. `-- rows.npy` takes the first rows and columns
//! of another matrix, which needs 400 by 20.

use std::time::{Duration, Instant};

use qkernel::prelude::*;
use qkernel::sim::Job;

/// The best time of a few runs, or infinity if the job fails or passes its time limit.
fn seconds(job: &Job) -> f64 {
    let (began, mut best) = (Instant::now(), f64::INFINITY);
    while began.elapsed() < Duration::from_millis(60) {
        let start = Instant::now();
        if job.run().is_err() {
            break;
        }
        best = best.min(start.elapsed().as_secs_f64());
    }
    best
}

fn main() -> qkernel::Result<()> {
    let data = match std::env::args().skip(1).find(|argument| !argument.starts_with("--")) {
        Some(path) => read_matrix(path)?,
        None => datasets::fashion_mnist(20)?.0.x,
    };
    let (mut choices, mut estimates) = (Vec::new(), Vec::new());
    println!("| Map | Rows | Choice | Seconds | Against the best | Against the estimate |");
    for (n, rows) in [
        (6, 400),
        (10, 5),
        (10, 400),
        (13, 40),
        (13, 400),
        (16, 5),
        (16, 40),
        (16, 400),
        (20, 5),
        (20, 40),
    ] {
        let x = data.slice(s![..rows, ..n]);
        let maps = [FeatureMap::iqp(n), FeatureMap::evo(n), FeatureMap::evo(n).steps(5)];
        for map in
            maps.iter().flat_map(|map| [0.01, 0.05, 0.2, 1.0].map(|c| map.clone().bandwidth(c)))
        {
            let (plan, auto) = (map.job(&x).plan()?, seconds(&map.job(&x)));
            let patience = Control::new().time_limit(Duration::from_secs_f64(1.2 * auto + 1e-3));
            let forced = [Engine::Statevector, Engine::Graded, Engine::Mps]
                .map(|engine| seconds(&map.clone().engine(engine).job(&x).control(&patience)));
            let (choice, estimate) =
                (auto / forced.into_iter().fold(auto, f64::min), auto / plan.seconds);
            println!(
                "| {map} | {rows} | {} | {auto:.2e} | {choice:.2} | {estimate:.2} |",
                plan.engine
            );
            choices.push(choice);
            estimates.push(estimate.max(estimate.recip()));
        }
    }
    for (name, ratios, target) in [
        ("The choice's time over the best", choices, 1.5),
        ("The estimate's factor", estimates, 2.0),
    ] {
        let (worst, over) = (
            ratios.iter().copied().fold(0.0, f64::max),
            ratios.iter().filter(|&&r| r > target).count(),
        );
        println!("{name}: at worst {worst:.2}; above {target} in {over} of {} jobs", ratios.len());
    }
    near_the_edge()
}

/// How long it takes to plan jobs that are barely within reach, or beyond it.
fn near_the_edge() -> qkernel::Result<()> {
    let x = datasets::fashion_mnist(60)?.0.x;
    for c in [0.1, 0.15, 0.2, 0.3] {
        let start = Instant::now();
        let plan = FeatureMap::iqp(60).bandwidth(c).job(&x).plan();
        let answer = plan.map_or_else(|error| error.to_string(), |plan| plan.to_string());
        println!("Planning IQP of 60 features at c = {c} takes {:.1?}: {answer}", start.elapsed());
    }
    Ok(())
}
