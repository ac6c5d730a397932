//! Tunes a quantum-kernel SVM on one table and tests it on another.
//!
//! ```text
//! cargo run --release --example tune -- --map iqp --train A.csv --test B.csv --label species
//! ```

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use qkernel::Control;
use qkernel::data::{Preprocessing, read_table};
use qkernel::learn::{Svm, metrics};
use qkernel::sim::FeatureMap;

#[derive(Clone, Copy, ValueEnum)]
enum Map {
    Iqp,
    Evo,
    Rx,
}

/// Standardises a table, tunes the bandwidth and C of an SVM on it, and scores it on a test table.
#[derive(Parser)]
#[command(name = "tune")]
struct Arguments {
    /// The feature map
    #[arg(long)]
    map: Map,
    /// The CSV or TSV file to fit to
    #[arg(long, value_name = "FILE")]
    train: PathBuf,
    /// The file to score on, whose columns are matched by name
    #[arg(long, value_name = "FILE")]
    test: PathBuf,
    /// The column that holds the classes
    #[arg(long, value_name = "COLUMN")]
    label: String,
    /// Reduces the columns to this many by PCA
    #[arg(long, value_name = "N")]
    features: Option<usize>,
    /// The number of folds
    #[arg(long, value_name = "K", default_value_t = 5)]
    folds: usize,
    /// Saves the tuned model, with its preprocessing
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

fn run(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let train = read_table(&arguments.train, &arguments.label)?;
    let test = train.read_like(&arguments.test)?;
    let (known, asked) = (train.y.classes()?.labels, test.y.classes()?.labels);
    let unknown: Vec<usize> = (asked.positions_in(&known).iter().enumerate())
        .filter_map(|(class, position)| position.is_none().then_some(class))
        .collect();
    if !unknown.is_empty() {
        let unknown = asked.select(&unknown);
        eprintln!("note: no training row has the test classes {unknown}, so they count as errors");
    }

    let mut preprocessing = Preprocessing::new().standardise();
    if let Some(features) = arguments.features {
        preprocessing = preprocessing.pca(features);
    }
    let features = arguments.features.unwrap_or(train.x.ncols());
    let map = match arguments.map {
        Map::Iqp => FeatureMap::iqp(features),
        Map::Evo => FeatureMap::evo(features),
        Map::Rx => FeatureMap::rx(features),
    };
    let svm = Svm::new().control(&Control::new().progress_bar());
    let tuner = svm.tune(&map).preprocess(preprocessing).folds(arguments.folds);
    let tuned = tuner.fit(&train.x, &train.y)?;
    if let Some(path) = &arguments.save {
        tuned.save(path)?;
    }
    let predicted = tuned.predict(&test.x)?;

    let mut out = std::io::stdout().lock();
    writeln!(out, "cross-validation on {} training rows:\n{tuned}", train.y.len())?;
    writeln!(out, "\non {} test rows:", test.y.len())?;
    writeln!(out, "accuracy {:.3}", metrics::accuracy(&test.y, &predicted)?)?;
    writeln!(out, "balanced accuracy {:.3}", metrics::balanced_accuracy(&test.y, &predicted)?)?;
    Ok(())
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
