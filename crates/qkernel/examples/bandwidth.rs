//! The paper's argument on Fashion-MNIST: data → Gram matrix → spectrum → learning curve.
//!
//! ```text
//! cargo run --release --example bandwidth -- --features 16
//! ```

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use qkernel::prelude::*;

const BANDWIDTHS: [f64; 7] = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0];
const RIDGE: f64 = 0.1;
const TRAINING_ROWS: usize = 400;
const LEADING_MODES: usize = 20;
const PATIENCE: Duration = Duration::from_secs(150);

/// Shows how the bandwidth of the IQP and EVO kernels decides whether they learn.
#[derive(Parser)]
#[command(name = "bandwidth", allow_negative_numbers = true)]
struct Arguments {
    /// The number of principal components, and of IQP's qubits
    #[arg(long, value_name = "N", default_value_t = 16)]
    features: usize,
}

fn run(features: usize) -> qkernel::Result<()> {
    let (data, _) = datasets::fashion_mnist(features)?;
    let (rows, control, mut out) =
        (data.x.nrows(), Control::new().progress_bar(), std::io::stdout());
    writeln!(
        out,
        "Fashion-MNIST, T-shirts against dresses: {rows} rows, {features} features, labels ±1."
    )?;
    writeln!(
        out,
        "Ridge regression (ridge {RIDGE}) trains on {TRAINING_ROWS} rows and is tested on the rest."
    )?;
    writeln!(out, "Errors are mean squares, so 1 means that nothing was learned.")?;
    writeln!(
        out,
        "The cumulative power is the labels' share in the {LEADING_MODES} leading modes."
    )?;

    for (name, map) in [("IQP", FeatureMap::iqp(features)), ("EVO", FeatureMap::evo(features))] {
        writeln!(out, "\n{name}, {} qubits", map.qubits()?)?;
        writeln!(
            out,
            "bandwidth  largest eigenvalue  cumulative power  predicted error   measured error  engine"
        )?;
        let mut errors = Vec::new();
        for c in BANDWIDTHS {
            let job = map.clone().bandwidth(c).job(&data.x);
            // Larger bandwidths entangle more, so once one is out of reach the rest are too.
            let plan = job.clone().control(&Control::new().time_limit(PATIENCE / 10)).plan();
            if !errors.is_empty() && !plan.is_ok_and(|plan| plan.seconds < PATIENCE.as_secs_f64()) {
                writeln!(
                    out,
                    "{c:9}  and above are left out: each matrix would take minutes or more"
                )?;
                break;
            }
            let gram = job.control(&control).run()?;
            let spectrum = Spectrum::of(&gram)?;
            let target = spectrum.project(&data.y)?;
            let (largest, power) =
                (spectrum.largest(), target.cumulative_power()[LEADING_MODES - 1]);
            let predicted =
                LearningCurve::new(&target).ridge(RIDGE).point(TRAINING_ROWS as f64)?.test_error;
            let measured =
                CurveExperiment::new(&gram, &data.y).ridge(RIDGE).at(&[TRAINING_ROWS])?;
            let (error, spread) =
                (measured.points()[0].test_error, measured.points()[0].standard_error);
            let engine = gram.engine();
            writeln!(
                out,
                "{c:9}  {largest:18.4}  {power:16.3}  {predicted:15.3}  {error:7.3} ± {spread:.3}  {engine}"
            )?;
            errors.push((c, predicted, error));
        }
        let best = |error: fn(&(f64, f64, f64)) -> f64| {
            errors
                .iter()
                .min_by(|a, b| error(a).total_cmp(&error(b)))
                .map_or(f64::NAN, |best| best.0)
        };
        writeln!(
            out,
            "best bandwidth for {name}: {} (the theory predicts {})",
            best(|e| e.2),
            best(|e| e.1)
        )?;
    }
    Ok(())
}

fn main() -> ExitCode {
    if let Err(error) = run(Arguments::parse().features) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
