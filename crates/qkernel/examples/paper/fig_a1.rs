//! Figure A.1: the best bandwidth for exp(−|x|²/n²) is 2/n.

use qkernel::prelude::*;

use crate::Result;
use crate::protocol::best;
use crate::report::{Report, by_bandwidth};
use crate::toy::{BANDWIDTHS, Toy};

pub fn run(report: &mut Report) -> Result {
    report.text(
        "The curves of Figure 2C at other widths. The table has the error with 1,000 samples \
         (theory / measured), and n times the bandwidth c* at which the theory's error is least, \
         among n·c = 0.5, 0.6, …, 4.",
    );
    let headings = BANDWIDTHS.map(|c| format!("c = {c}"));
    let mut table = TextTable::new([&["n".into()], &headings[..], &["n·c*".into()]].concat());
    let mut panels = Vec::new();
    for qubits in [20, 40, 80, 200] {
        let (toy, mut row) = (Toy::gaussian(qubits), vec![qubits.to_string()]);
        let curves = by_bandwidth(&BANDWIDTHS, |c| {
            let errors = toy.errors(c)?;
            row.push(errors.last());
            Ok(errors.plot())
        })?;
        panels.push(curves.title(format!("{qubits} qubits")));

        let error = |tenths: u32| {
            let product = f64::from(tenths) / 10.0;
            Ok((product, toy.theory(product / qubits as f64)?.point(1000.0)?.test_error))
        };
        let errors = (5..=40).map(error).collect::<Result<Vec<_>>>()?;
        row.push(format!("{:.1}", best(&errors, |(_, error)| -error.ln()).0));
        table = table.row(row);
    }
    report.figure("fig-a1", &Figure::grid(panels, 2))?;
    report.table("fig-a1", &table)
}
