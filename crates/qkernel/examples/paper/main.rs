//! Reproduces "Bandwidth Enables Generalization in Quantum Kernel Models" (Canatar et al., 2023).
//!
//! ```text
//! cargo run --release --example paper -- --quick
//! cargo run --release --example paper -- table2 fig3 --data DIR --out DIR
//! ```

mod fig1;
mod fig2;
mod fig3;
mod fig_a1;
mod fig_a2_a3;
mod fig_a4_a5;
mod fig_a6_a8;
mod protocol;
mod report;
mod study;
mod table1_3;
mod table2;
mod toy;
mod wide;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Parser, ValueEnum};

use report::Report;
use study::{Map, Study};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The cheap parts come first.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Figure 1B: a narrow kernel cannot learn
    Fig1,
    /// Figure 2: spectra and learning curves of the Rx kernel
    Fig2,
    /// Figure A.1: the same curves at 20 to 200 qubits
    FigA1,
    /// Table 1: degeneracies of the Rx kernel
    Table1,
    /// Table 3: the same, one stage further
    Table3,
    /// Table 2: test accuracies, tuned and untuned, beside an RBF kernel
    Table2,
    /// Figure 3: shape, spectrum and alignment of the IQP kernel
    Fig3,
    /// Figure A.2: ridge regression against the bandwidth
    FigA2,
    /// Figure A.3: the SVM against the bandwidth
    FigA3,
    /// Figure A.4: eigenvalues on each data set
    FigA4,
    /// Figure A.5: cumulative power on each data set
    FigA5,
    /// Figure A.6: the exponent α
    FigA6,
    /// Figure A.7: α at other levels, for IQP
    FigA7,
    /// Figure A.8: α at other levels, for EVO
    FigA8,
    /// Beyond the paper: IQP and EVO at up to 100 qubits
    Wide,
}

impl Part {
    fn run(self, study: &Study, report: &mut Report) -> Result {
        match self {
            Self::Fig1 => fig1::run(report),
            Self::Fig2 => fig2::run(report),
            Self::FigA1 => fig_a1::run(report),
            Self::Table1 => table1_3::run(report, "table1", 3),
            Self::Table3 => table1_3::run(report, "table3", 4),
            Self::Table2 => table2::run(study, report),
            Self::Fig3 => fig3::run(study, report),
            Self::FigA2 => fig_a2_a3::regression(study, report),
            Self::FigA3 => fig_a2_a3::classification(study, report),
            Self::FigA4 => fig_a4_a5::eigenvalues(study, report),
            Self::FigA5 => fig_a4_a5::powers(study, report),
            Self::FigA6 => fig_a6_a8::procedure(study, report),
            Self::FigA7 => fig_a6_a8::levels(study, report, "fig-a7", Map::Iqp),
            Self::FigA8 => fig_a6_a8::levels(study, report, "fig-a8", Map::Evo),
            Self::Wide => wide::run(study, report),
        }
    }
}

/// Reproduces the paper: writes its figures, their numbers and report.html.
#[derive(Parser)]
#[command(name = "paper")]
struct Arguments {
    /// What to run [default: everything]
    #[arg(value_name = "PART")]
    parts: Vec<Part>,
    /// A folder with the files of Kuzushiji-MNIST and PLAsTiCC, which are left out without it
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Where the results go. Gram matrices are kept there, so a stopped run goes on
    #[arg(long, value_name = "DIR", default_value = "paper-output")]
    out: PathBuf,
    /// Uses 12 features and 400 training rows, in place of 22 and 800
    #[arg(long)]
    quick: bool,
    /// The planned time up to which `wide` computes a matrix [default: 15, or 1 with --quick]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    budget: Option<u32>,
}

fn run(arguments: &Arguments) -> Result {
    let Arguments { parts, data, out, quick, budget } = arguments;
    let budget = Duration::from_secs(budget.unwrap_or(if *quick { 1 } else { 15 }).into());
    let study = Study::new(data.as_deref(), out.join("grams"), *quick, budget)?;
    let mut report = Report::new(out, &study.description())?;
    for part in Part::value_variants().iter().filter(|p| parts.is_empty() || parts.contains(p)) {
        let value = part.to_possible_value().expect("no part is hidden");
        report.heading(value.get_help().expect("each part has a description"))?;
        let start = Instant::now();
        part.run(&study, &mut report)?;
        report.save()?;
        report::say(format!("({} took {:.1?})", value.get_name(), start.elapsed()))?;
    }
    report::say(format!("\nThe report is {}", report.page().display()))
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
