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
use qkernel::data::{Missing, Preprocessing, Reader, Table};
use qkernel::learn::{Svm, metrics};
use qkernel::sim::FeatureMap;

#[derive(Clone, Copy, ValueEnum)]
enum Map {
    Iqp,
    Evo,
    Rx,
}

/// Tunes the scaling, the bandwidth and C of an SVM on a table, and scores it on a test table.
#[derive(Parser)]
#[command(name = "tune")]
struct Arguments {
    /// The feature map
    #[arg(long)]
    map: Map,
    /// The table to fit to, such as a CSV, TSV, LIBSVM or ARFF file
    #[arg(long, value_name = "FILE")]
    train: PathBuf,
    /// The file to score on, whose columns are matched by name
    #[arg(long, value_name = "FILE")]
    test: PathBuf,
    /// The column that holds the classes; in a LIBSVM file it is `label`
    #[arg(long, value_name = "COLUMN")]
    label: String,
    /// Leaves a column out; it may be given several times
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// Uses a column although it looks like an identifier; it may be given several times
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,
    /// Leaves out the rows that have a missing value, in both files
    #[arg(long)]
    drop_missing: bool,
    /// Fills each missing value with its column's mean over the training rows
    #[arg(long, conflicts_with = "drop_missing")]
    fill_missing: bool,
    /// Turns each column of words into a column of 0 and 1 for each category
    #[arg(long)]
    one_hot: bool,
    /// Whether the files have a line of column names, if that is ambiguous
    #[arg(long, value_name = "BOOL")]
    header: Option<bool>,
    /// Whether one and a half is written 1,5, if that is ambiguous
    #[arg(long, value_name = "BOOL")]
    decimal_comma: Option<bool>,
    /// Takes labels such as Aa and aa for different classes
    #[arg(long)]
    exact_labels: bool,
    /// The array to read from NPZ files that have several
    #[arg(long, value_name = "NAME")]
    array: Option<String>,
    /// Standardises the columns, and reduces them to this many by PCA
    #[arg(long, value_name = "N")]
    features: Option<usize>,
    /// Also tries a learned bandwidth for each column
    #[arg(long)]
    learn_bandwidths: bool,
    /// The number of folds
    #[arg(long, value_name = "K", default_value_t = 5)]
    folds: usize,
    /// Saves the tuned model, with its preprocessing
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

/// The library's messages name its settings, which are flags here.
const FLAGS: [(&str, &str); 9] = [
    ("`Reader::missing` to `Drop`", "`--drop-missing` to drop"),
    ("to `Keep` their features for `fill_missing`", "`--fill-missing` to fill their features"),
    ("Reader::one_hot", "--one-hot"),
    ("Reader::keep", "--keep COLUMN"),
    ("Reader::ignore", "--ignore COLUMN"),
    ("Reader::header", "--header true|false"),
    ("Reader::decimal_comma", "--decimal-comma true|false"),
    ("Reader::exact_labels", "--exact-labels"),
    ("Reader::array", "--array NAME"),
];

fn reader(arguments: &Arguments) -> Reader {
    let mut reader = Reader::new().ignore(&arguments.ignore).keep(&arguments.keep);
    if arguments.drop_missing {
        reader = reader.missing(Missing::Drop);
    }
    if arguments.fill_missing {
        reader = reader.missing(Missing::Keep);
    }
    if arguments.one_hot {
        reader = reader.one_hot();
    }
    if arguments.exact_labels {
        reader = reader.exact_labels();
    }
    if let Some(header) = arguments.header {
        reader = reader.header(header);
    }
    if let Some(decimal_comma) = arguments.decimal_comma {
        reader = reader.decimal_comma(decimal_comma);
    }
    if let Some(array) = &arguments.array {
        reader = reader.array(array);
    }
    reader
}

/// Says what is learned from, before the long search begins.
fn describe(train: &Table, test: &Table) -> std::io::Result<()> {
    let mut out = std::io::stdout().lock();
    writeln!(out, "using {} column(s): {}", train.columns.len(), train.columns.join(", "))?;
    if !train.left_out.is_empty() {
        writeln!(out, "left out: {}", train.left_out.join(", "))?;
    }
    for (name, table) in [("training", train), ("test", test)] {
        if !table.dropped_rows.is_empty() {
            let (dropped, kept) = (table.dropped_rows.len(), table.y.len());
            writeln!(out, "dropped {dropped} of {} {name} rows as incomplete", dropped + kept)?;
        }
    }
    writeln!(out)
}

fn run(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let train = reader(arguments).read_table(&arguments.train, &arguments.label)?;
    let test = train.read_like(&arguments.test)?;
    describe(&train, &test)?;
    let (known, asked) = (train.y.classes()?.labels, test.y.classes()?.labels);
    let unknown: Vec<usize> = (asked.positions_in(&known).iter().enumerate())
        .filter_map(|(class, position)| position.is_none().then_some(class))
        .collect();
    if !unknown.is_empty() {
        let unknown = asked.select(&unknown)?;
        eprintln!("note: no training row has the test classes {unknown}, so they count as errors");
    }

    let features = arguments.features.unwrap_or(train.x.ncols());
    let map = match arguments.map {
        Map::Iqp => FeatureMap::iqp(features),
        Map::Evo => FeatureMap::evo(features),
        Map::Rx => FeatureMap::rx(features),
    };
    let svm = Svm::new().control(&Control::new().progress_bar());
    let mut tuner = svm.tune(&map).folds(arguments.folds);
    if let Some(features) = arguments.features {
        tuner = tuner.preprocessing(Preprocessing::new().standardise().pca(features));
    }
    if arguments.fill_missing {
        tuner = tuner.fill_missing();
    }
    if arguments.learn_bandwidths {
        tuner = tuner.learn_bandwidths();
    }
    let tuned = tuner.fit(&train.x, &train.y)?;
    if let Some(path) = &arguments.save {
        tuned.save(path)?;
    }
    let predicted = tuned.predict(&test.x)?;

    let mut out = std::io::stdout().lock();
    writeln!(out, "cross-validation on {} training rows:\n{tuned}", train.y.len())?;
    if let Some(weights) = tuned.feature_bandwidths() {
        writeln!(out, "\nlearned bandwidths:")?;
        for (index, weight) in weights.iter().enumerate() {
            let component = arguments.features.map(|_| format!("component {}", index + 1));
            let name = component.as_ref().unwrap_or(&train.columns[index]);
            writeln!(out, "{:>10.4}  {name}", tuned.bandwidth() * weight)?;
        }
    }
    writeln!(out, "\non {} test rows:", test.y.len())?;
    writeln!(out, "accuracy {:.3}", metrics::accuracy(&test.y, &predicted)?)?;
    writeln!(out, "balanced accuracy {:.3}", metrics::balanced_accuracy(&test.y, &predicted)?)?;
    Ok(())
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let reword = |text: String, (setting, flag)| text.replace(setting, flag);
            eprintln!("error: {}", FLAGS.into_iter().fold(error.to_string(), reword));
            ExitCode::FAILURE
        }
    }
}
