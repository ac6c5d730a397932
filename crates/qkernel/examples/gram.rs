//! Writes the Gram matrix of a data file, or its block against another.
//!
//! ```text
//! cargo run --release --example gram -- --map iqp --bandwidth 0.05 --x X.npy --out K.npy
//! ```
//!
//! Built with `--features mpi`, it shares the job among the ranks of `mpirun`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use qkernel::data::{Reader, read_complex_matrix, read_matrix};
use qkernel::prelude::*;
use qkernel::sim::Job;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Clone, Copy, ValueEnum)]
enum Map {
    Rx,
    Iqp,
    Evo,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    Auto,
    Statevector,
    Mps,
    Graded,
}

/// Computes a quantum kernel between the rows of X and the rows of Y, or of X itself.
#[derive(Parser)]
#[command(name = "gram", allow_negative_numbers = true)]
struct Arguments {
    /// The feature map
    #[arg(long, required_unless_present = "qasm", requires = "bandwidth")]
    map: Option<Map>,
    /// An OpenQASM program in place of the map. Its inputs named x are the features
    #[arg(long, value_name = "FILE", conflicts_with = "map")]
    qasm: Option<PathBuf>,
    /// The values of the program's other inputs: a vector, in Qiskit's order
    #[arg(long, value_name = "FILE", conflicts_with = "map")]
    parameters: Option<PathBuf>,
    /// The factor that multiplies the data [default with --qasm: 1]
    #[arg(long, value_name = "C")]
    bandwidth: Option<f64>,
    /// One sample a row, as NPY, CSV or TSV
    #[arg(long, value_name = "FILE")]
    x: PathBuf,
    /// The samples for the columns of the result
    #[arg(long, value_name = "FILE")]
    y: Option<PathBuf>,
    /// Leaves a column of both files out; it may be given several times
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// Uses a column although it looks like an identifier; it may be given several times
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,
    /// EVO's Trotter steps [default: 1]
    #[arg(long, value_name = "T")]
    steps: Option<usize>,
    /// EVO's start state: a complex NPY file with two amplitudes for each qubit [default: seed 0]
    #[arg(long, value_name = "FILE")]
    initial_state: Option<PathBuf>,
    /// Forces an engine
    #[arg(long, default_value = "auto")]
    engine: EngineName,
    /// The largest error allowed in any entry [default: 1e-9]
    #[arg(long, value_name = "E", allow_hyphen_values = true)]
    tolerance: Option<f64>,
    /// The memory budget [default: 60% of what is free]
    #[arg(long, value_name = "G")]
    memory_gib: Option<f64>,
    /// Saves finished work in this folder, and goes on from what is there
    #[arg(long, value_name = "DIR")]
    checkpoint: Option<PathBuf>,
    /// Where the matrix goes, as NPY, CSV or TSV
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Arguments {
    fn job(&self) -> Result<Job> {
        let reader = Reader::new().ignore(&self.ignore).keep(&self.keep);
        let x = reader.read_matrix(&self.x)?;
        let mut map = match self.map {
            Some(Map::Rx) => FeatureMap::rx(x.ncols()),
            Some(Map::Iqp) => FeatureMap::iqp(x.ncols()),
            Some(Map::Evo) => FeatureMap::evo(x.ncols()),
            None => self.imported(self.qasm.as_ref().expect("one of the two is required"))?,
        };
        map = map.bandwidth(self.bandwidth.unwrap_or(1.0)).engine(match self.engine {
            EngineName::Auto => Engine::Auto,
            EngineName::Statevector => Engine::Statevector,
            EngineName::Mps => Engine::Mps,
            EngineName::Graded => Engine::Graded,
        });
        if let Some(steps) = self.steps {
            map = map.steps(steps);
        }
        if let Some(path) = &self.initial_state {
            map = map.initial_state(&read_complex_matrix(path)?);
        }
        if let Some(tolerance) = self.tolerance {
            map = map.tolerance(tolerance);
        }
        if let Some(gib) = self.memory_gib {
            map = map.memory_gib(gib);
        }
        let mut job = map.job(&x);
        if let Some(path) = &self.y {
            job = job.against(&reader.read_matrix(path)?);
        }
        if let Some(folder) = &self.checkpoint {
            job = job.checkpoint(folder);
        }
        Ok(job)
    }

    fn imported(&self, path: &Path) -> Result<FeatureMap> {
        let in_file = |error: &dyn std::fmt::Display| format!("{}: {error}", path.display());
        let program = std::fs::read_to_string(path).map_err(|error| in_file(&error))?;
        let map = FeatureMap::from_qasm(&program).map_err(|error| in_file(&error))?;
        let Some(path) = &self.parameters else { return Ok(map) };
        let values = read_matrix(path)?;
        if values.nrows().min(values.ncols()) > 1 {
            return Err(format!(
                "{} holds a matrix, but the parameters are a vector",
                path.display()
            )
            .into());
        }
        Ok(map.parameters(&Vec::from_iter(values)))
    }

    /// The job of the process that reports and writes. It finds out first whether it can write.
    fn leading_job(&self) -> Result<Job> {
        let refusal =
            |cause: &dyn std::fmt::Display| format!("cannot write {}: {cause}", self.out.display());
        let extension = self.out.extension().unwrap_or_default().to_ascii_lowercase();
        if self.out.is_dir() || !["npy", "csv", "tsv"].iter().any(|known| extension == *known) {
            return Err(refusal(&"it must be a file whose name ends in .npy, .csv or .tsv").into());
        }
        if self.out.metadata().is_ok_and(|file| file.permissions().readonly()) {
            return Err(refusal(&"the file is read-only").into());
        }
        let folder =
            self.out.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        // The checkpoint folder is yet to be made, and may be the one that takes the result.
        if self.checkpoint.as_ref().is_none_or(|made| !made.starts_with(folder)) {
            tempfile::tempfile_in(folder).map_err(|error| refusal(&error.kind()))?;
        }
        Ok(self.job()?.control(&Control::new().progress_bar()))
    }

    fn write(&self, gram: &Gram) -> Result<()> {
        write_matrix(&self.out, gram)?;
        let ((rows, columns), engine, bound) = (gram.dim(), gram.engine(), gram.error_bound());
        println!("wrote {rows}×{columns} entries: {engine} engine, error at most {bound:.1e}");
        Ok(())
    }
}

fn report(outcome: Result<()>) -> ExitCode {
    const FLAGS: [(&str, &str); 3] = [
        ("Reader::ignore", "--ignore"),
        ("Reader::keep", "--keep"),
        ("FeatureMap::parameters", "--parameters"),
    ];
    let with_flags =
        |text: String| FLAGS.iter().fold(text, |text, (setting, flag)| text.replace(setting, flag));
    outcome
        .inspect_err(|error| eprintln!("error: {}", with_flags(error.to_string())))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[cfg(not(feature = "mpi"))]
fn main() -> ExitCode {
    let arguments = Arguments::parse();
    report(arguments.leading_job().and_then(|job| arguments.write(&job.run()?)))
}

#[cfg(feature = "mpi")]
fn main() -> ExitCode {
    use qkernel::sim::mpi::{self, traits::*};

    let arguments = Arguments::parse();
    let Some((universe, _)) = mpi::initialize_with_threading(mpi::Threading::Funneled) else {
        return report(Err("MPI could not be started".into()));
    };
    let world = universe.world();
    let job = if world.rank() == 0 { arguments.leading_job() } else { arguments.job() };
    // A rank that cannot read its input must not leave the others waiting. The first one reports.
    let mut first_failed = 0;
    let own = if job.is_ok() { i32::MAX } else { world.rank() };
    world.all_reduce_into(&own, &mut first_failed, mpi::collective::SystemOperation::min());
    let reports = world.rank() == if first_failed == i32::MAX { 0 } else { first_failed };
    let outcome = job.and_then(|job| {
        if first_failed != i32::MAX {
            return Err("another rank failed".into());
        }
        let gram = job.run_on(&world)?;
        if reports { arguments.write(&gram) } else { Ok(()) }
    });
    if reports { report(outcome) } else { ExitCode::from(u8::from(outcome.is_err())) }
}
