//! Tables 1 and 3: how many of the Rx kernel's eigenvalues scale as each power of 1/n.

use qkernel::spectra::DegeneracyTable;

use crate::Result;
use crate::report::Report;

pub fn run(report: &mut Report, name: &str, last_stage: usize) -> Result {
    report.text("The number N(n, k) of eigenvalues that scale as n⁻ᵏ when c ∝ 1/√n, at n = 40.");
    report.table(name, &DegeneracyTable::new(40, last_stage)?)
}
