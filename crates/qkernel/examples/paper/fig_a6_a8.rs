//! Figures A.6 to A.8: the exponent α in c ∝ n^−α that holds the largest eigenvalue steady.

use qkernel::prelude::*;
use qkernel::spectra::largest_eigenvalues;
use qkernel::theory::{ScalingFit, ScalingLaw};

use crate::Result;
use crate::protocol::MORE_BANDWIDTHS;
use crate::report::Report;
use crate::study::{Map, Study};

/// α depends on the bandwidths that are fitted, so it is given for those up to each of these.
const CUTS: [f64; 3] = [0.01, 0.1, 1.0];
/// Above this the largest eigenvalue soon nears its floor of 1/M, and no longer falls.
const USUAL_CUT: f64 = 0.1;
const LEVELS: [f64; 5] = [0.5, 0.6, 0.7, 0.8, 0.9];

/// The largest eigenvalue on Fashion-MNIST, with a row for each bandwidth and a column for each width.
struct Largest {
    widths: Vec<usize>,
    values: Array2<f64>,
}

impl Largest {
    fn measure(study: &Study, map: Map) -> Result<Self> {
        let set = &study.sets[0];
        let widths: Vec<_> =
            (4..=study.features).step_by(if study.quick { 2 } else { 3 }).collect();
        let mut values = Array2::zeros((MORE_BANDWIDTHS.len(), widths.len()));
        for ((row, column), value) in values.indexed_iter_mut() {
            let all = study.narrowed(set, map, MORE_BANDWIDTHS[row], widths[column])?;
            *value = largest_eigenvalues(&set.gram(&all), 1)?[0];
        }
        Ok(Self { widths, values })
    }

    fn fit(&self, level: f64, cut: f64) -> Result<ScalingFit> {
        let count = MORE_BANDWIDTHS.partition_point(|&c| c <= cut);
        let values = self.values.slice(s![..count, ..]);
        Ok(ScalingLaw::new().threshold(level).fit(
            &MORE_BANDWIDTHS[..count],
            &self.widths,
            &values,
        )?)
    }

    fn exponents(&self, levels: &[f64]) -> Result<TextTable> {
        let headings = CUTS.map(|cut| format!("α from c ≤ {cut}"));
        let mut table =
            TextTable::new([&["η₀".into()], &headings[..], &["n* at c = 0.01".into()]].concat());
        for &level in levels {
            let mut row = vec![level.to_string()];
            for cut in CUTS {
                row.push(format!("{:.3}", self.fit(level, cut)?.exponent()));
            }
            let crossing = self.fit(level, 0.01)?.decays().last().and_then(|decay| decay.crossing);
            row.push(crossing.map_or("–".into(), |n| format!("{n:.0}")));
            table = table.row(row);
        }
        Ok(table)
    }
}

pub fn procedure(study: &Study, report: &mut Report) -> Result {
    report.text(
        "IQP on Fashion-MNIST. The largest eigenvalue, over that at 4 qubits, is fitted by an \
         exponential in n and extrapolated to the width n* at which it is η₀ = 0.8. The law is fitted \
         to the bandwidths up to 0.1, and in the table to other ranges too. The paper has α = 0.506.",
    );
    let largest = Largest::measure(study, Map::Iqp)?;
    let widths = || largest.widths.iter().map(|&n| n as f64);
    let far = Array1::logspace(10.0, 4_f64.log10(), 6.0, 200);
    let (mut measured, mut extrapolated) = (Figure::new(), Figure::new());
    for decay in largest.fit(0.8, 1.0)?.decays() {
        let fitted = |n: f64| (decay.intercept + decay.slope * n).exp();
        let label = format!("c = {}", decay.bandwidth);
        let points = Figure::points(widths(), decay.ratios.clone());
        measured = measured
            .overlay(Figure::line(widths(), widths().map(fitted)).overlay(points).label(&label));
        extrapolated =
            extrapolated.overlay(Figure::line(far.clone(), far.mapv(fitted)).label(label));
    }
    let level = Figure::line([4.0, 1e6], [0.8, 0.8]).label("η₀");
    let labelled =
        |panel: Figure| panel.x_label("qubits n").y_label("largest eigenvalue, relative");
    let panels = [
        labelled(measured).title("Measured and fitted"),
        labelled(extrapolated.overlay(level)).log_x().title("Extrapolated"),
        largest.fit(0.8, USUAL_CUT)?.plot().title("The law"),
    ];
    report.figure("fig-a6", &Figure::grid(panels, 3))?;
    report.table("fig-a6", &largest.exponents(&[0.8])?)
}

pub fn levels(study: &Study, report: &mut Report, name: &str, map: Map) -> Result {
    report.text(&format!(
        "The procedure of Figure A.6 at each level η₀, for {} on Fashion-MNIST.",
        map.name()
    ));
    let largest = Largest::measure(study, map)?;
    let law = |&level: &f64| {
        let fit = largest.fit(level, USUAL_CUT)?;
        Ok(fit.plot().label(format!("η₀ = {level}, α = {:.3}", fit.exponent())))
    };
    let laws: Figure = LEVELS.iter().map(law).collect::<Result<_>>()?;
    report.figure(name, &laws.title(map.name()))?;
    report.table(name, &largest.exponents(&LEVELS)?)
}
