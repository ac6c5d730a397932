//! Figure 1B: at c = 1 the kernel is too narrow to learn f(x) = cos x₅₀.

use std::f64::consts::PI;

use qkernel::prelude::*;

use crate::Result;
use crate::report::{Report, by_bandwidth};
use crate::toy::{Inputs, RIDGE, Toy};

const QUBITS: usize = 50;
const BANDWIDTHS: [f64; 2] = [1.0, 0.25];

pub fn run(report: &mut Report) -> Result {
    report.text(
        "The Rx kernel on 50 qubits, and the target cos x₅₀. The paper's Section 3 draws the inputs \
         from {0, π}ⁿ and its Appendix E from [−π, π]ⁿ, so both are shown: the kernel's shape, a fit \
         to 1,000 samples along the last feature of a new row, and the learning curves (lines from \
         the exact theory, points from ridge regression).",
    );
    let mut panels = Vec::new();
    let mut table = TextTable::new(["inputs", "c", "error at P = 1000: theory / measured"]);
    for (inputs, name, least) in
        [(Inputs::Binary, "{0, π}ⁿ", 0.0), (Inputs::Uniform, "[−π, π]ⁿ", -PI)]
    {
        let toy = Toy::new(QUBITS, inputs, |j, n, x| if j + 1 == n { x.cos() } else { 1.0 });
        let mut rows = Vec::new();
        let curves = by_bandwidth(&BANDWIDTHS, |c| {
            let errors = toy.errors(c)?;
            rows.push([name.into(), c.to_string(), errors.last()]);
            Ok(errors.plot())
        })?;
        table = table.rows(rows);
        let towards = &toy.x.row(1) - &toy.x.row(0);
        let shape = |c| Ok(Figure::kernel_shape(&toy.map(c), &toy.x.row(0), &towards));
        panels.extend([
            by_bandwidth(&BANDWIDTHS, shape)?.title(format!("From one row to another in {name}")),
            fits(&toy, least)?.title(format!("Fit on {name}")),
            curves.title(format!("Learning on {name}")),
        ]);
    }
    report.figure("fig1", &Figure::grid(panels, 3))?;
    report.table("fig1", &table)
}

/// The predictions for a new row, as its last feature goes from `least` to π.
fn fits(toy: &Toy, least: f64) -> Result<Figure> {
    let along = Array1::linspace(least, PI, 61);
    let mut probes = toy.x.select(Axis(0), &vec![1000; along.len()]);
    probes.column_mut(QUBITS - 1).assign(&along);
    let (x, y) = (toy.x.slice(s![..1000, ..]), toy.y.slice(s![..1000]));
    let fits = by_bandwidth(&BANDWIDTHS, |c| {
        let model = Ridge::new().ridge(RIDGE).fit(&toy.map(c), &x, &y)?;
        Ok(Figure::line(along.clone(), model.predict(&probes)?))
    })?;
    let target = Figure::line(along.clone(), along.cos()).dashed().label("target");
    Ok(fits.overlay(target).x_label("last feature").y_label("prediction"))
}
