//! How each result shows in a notebook.

use std::fmt::Display;

use ndarray::{Array1, ArrayRef2};
use qkernel_data::{Dataset, Labels, Pca, Preprocessor, Table};
use qkernel_learn::{
    Comparison, History, MeasuredCurve, NestedScores, RidgeModel, ScoreTable, Skip, SvmModel, Tuned,
};
use qkernel_runtime::{Bytes, Short};
use qkernel_sim::{Circuit, FeatureMap, Gradient, Gram, Plan, State};
use qkernel_spectra::{
    Concentration, DegeneracyTable, GeometricDifference, HaarSpectrum, ModelComplexity, Repaired,
    RxSpectrum, RxTarget, Spectrum, Target,
};
use qkernel_theory::{Curve, Prediction, SamplesNeeded, ScalingFit};

use super::{NotebookDisplay, TextTable, escaped};
use crate::{Figure, Plot};

/// A data set is shown as far as this many rows and columns.
const HEAD_ROWS: usize = 5;
const HEAD_COLUMNS: usize = 8;
/// A curve of more points than this is shown without its table.
const MOST_ROWS: usize = 12;

fn paragraph(text: impl Display) -> String {
    format!("<p>{}</p>", escaped(&text.to_string()).replace('\n', "<br>"))
}

fn number(value: f64) -> String {
    Short(value).to_string()
}

impl NotebookDisplay for Figure {
    fn notebook_html(&self) -> String {
        self.to_html().unwrap_or_else(paragraph)
    }
}

impl NotebookDisplay for TextTable {
    fn notebook_html(&self) -> String {
        self.to_html()
    }
}

macro_rules! as_text {
    ($($result:ty),*) => {$(impl NotebookDisplay for $result {})*};
}
as_text!(FeatureMap, Gradient, State, Pca, Preprocessor, Prediction, SamplesNeeded);
as_text!(Concentration, GeometricDifference, ModelComplexity, Repaired);
as_text!(NestedScores, RidgeModel, SvmModel);

macro_rules! as_captioned_figure {
    ($($result:ty),*) => {$(
        impl NotebookDisplay for $result {
            fn notebook_html(&self) -> String {
                self.plot().notebook_html() + &paragraph(self)
            }
        }
    )*};
}
as_captioned_figure!(HaarSpectrum, History, RxSpectrum, RxTarget, Spectrum, Target);

impl NotebookDisplay for Gram {
    fn notebook_html(&self) -> String {
        let text = self.to_string();
        let caption: Vec<_> = text.lines().take_while(|line| !line.starts_with('[')).collect();
        self.plot().notebook_html() + &paragraph(caption.join("\n"))
    }
}

impl NotebookDisplay for Circuit {
    fn notebook_html(&self) -> String {
        self.plot().notebook_html()
    }
}

fn with_table<const N: usize>(
    result: &impl Plot,
    headings: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
) -> String {
    let table = (rows.len() <= MOST_ROWS).then(|| TextTable::new(headings).rows(rows).to_html());
    result.plot().notebook_html() + &table.unwrap_or_default()
}

impl NotebookDisplay for Curve {
    fn notebook_html(&self) -> String {
        let rows = self.points().iter().map(|point| {
            let training = point.training_error.map_or("–".into(), number);
            let [test, kappa, gamma] = [point.test_error, point.kappa, point.gamma].map(number);
            [format!("{:.7}", Short(point.samples)), test, training, kappa, gamma]
        });
        with_table(self, ["samples", "test error", "training error", "κ", "γ"], rows)
    }
}

impl NotebookDisplay for MeasuredCurve {
    fn notebook_html(&self) -> String {
        let rows = self.points().iter().map(|point| {
            let [test, training] = [point.test_error, point.training_error].map(number);
            let error = format!("{:.2}", Short(point.standard_error));
            [point.samples.to_string(), test, error, training]
        });
        with_table(self, ["samples", "test error", "standard error", "training error"], rows)
    }
}

impl NotebookDisplay for ScalingFit {
    fn notebook_html(&self) -> String {
        let rows = (self.decays().iter()).map(|decay| {
            [number(decay.bandwidth), decay.crossing.map_or("left out".into(), number)]
        });
        with_table(self, ["bandwidth", "n*"], rows)
    }
}

fn scores(table: &ScoreTable) -> String {
    let metric = table.metric().to_string();
    let rows = table.by_matrix().into_iter().map(|trial| {
        let [bandwidth, penalty, score] = [trial.bandwidth, trial.penalty, trial.score].map(number);
        let error = format!("{:.2}", Short(trial.standard_error));
        [trial.preprocessing.to_string(), bandwidth, penalty, score, error, table.remarks(trial)]
    });
    let headings = ["columns", "bandwidth", table.penalty_name(), &metric, "standard error", ""];
    let skips = table.skips().iter().map(|Skip { preprocessing, bandwidth, reason, .. }| {
        paragraph(format!("{bandwidth} skipped ({preprocessing}): {reason}"))
    });
    TextTable::new(headings).rows(rows).to_html() + &skips.collect::<String>()
}

impl NotebookDisplay for ScoreTable {
    fn notebook_html(&self) -> String {
        self.plot().notebook_html() + &scores(self)
    }
}

impl<M: Display> NotebookDisplay for Tuned<M> {
    fn notebook_html(&self) -> String {
        self.plot().notebook_html() + &scores(self.table()) + &paragraph(&**self)
    }
}

impl NotebookDisplay for Comparison {
    fn notebook_html(&self) -> String {
        let interval = |value, margin| format!("{:.3} ± {:.2}", Short(value), Short(margin));
        let metric = self.quantum.metric.to_string();
        let rivals = self.rivals.iter().map(|rival| {
            let score = interval(rival.scores.score, rival.scores.margin);
            let advantage = interval(rival.advantage, rival.margin);
            [rival.name.into(), score, advantage, rival.geometry.to_string()]
        });
        let table = TextTable::new(["kernel", &metric, "quantum advantage", "geometry"])
            .row(["quantum", &interval(self.quantum.score, self.quantum.margin), "", ""])
            .rows(rivals);
        let verdict = paragraph(self.to_string().lines().last().unwrap_or_default());
        self.plot().notebook_html() + &table.to_html() + &verdict
    }
}

impl NotebookDisplay for Plan {
    fn notebook_html(&self) -> String {
        let precision = if self.single_precision { "single" } else { "double" };
        let seconds = format!("about {:.2} s", Short(self.seconds));
        let memory = Bytes(self.memory_gib * f64::from(1 << 30));
        let cells: [&dyn Display; 5] =
            [&self.engine, &precision, &seconds, &memory, &self.state_preparations];
        TextTable::new(["engine", "precision", "time", "memory", "states"]).row(cells).to_html()
    }
}

impl NotebookDisplay for DegeneracyTable {
    fn notebook_html(&self) -> String {
        // Its text has the eigenstates, in columns that are two or more spaces apart.
        let text = self.to_string();
        let mut rows = text.lines().map(|line| {
            line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect::<Vec<_>>()
        });
        TextTable::new(rows.next().unwrap_or_default()).rows(rows).to_html()
    }
}

/// The first rows and columns of `x`, with the label of each row.
fn head(
    x: &ArrayRef2<f64>,
    name: impl Fn(usize) -> String,
    label: &str,
    labels: impl Iterator<Item: ToString>,
) -> String {
    let columns = 0..x.ncols().min(HEAD_COLUMNS);
    let more = (x.ncols() > HEAD_COLUMNS).then(|| "…".to_owned());
    let rows = x.rows().into_iter().zip(labels).take(HEAD_ROWS).map(|(row, label)| {
        let cells = columns.clone().map(move |column| number(row[column]));
        cells.chain(more.clone()).chain([label.to_string()])
    });
    let headings = columns.clone().map(name).chain(more.clone()).chain([label.into()]);
    TextTable::new(headings).rows(rows).to_html()
}

impl NotebookDisplay for Table {
    fn notebook_html(&self) -> String {
        let name = |column: usize| self.columns.get(column).cloned().unwrap_or_default();
        head(&self.x, name, &self.label, self.y.iter()) + &paragraph(self.summary())
    }
}

impl NotebookDisplay for Dataset<Labels> {
    fn notebook_html(&self) -> String {
        head(&self.x, |column| format!("x{column}"), "y", self.y.iter()) + &paragraph(self)
    }
}

impl NotebookDisplay for Dataset<Array1<f64>> {
    fn notebook_html(&self) -> String {
        let labels = self.y.iter().copied().map(number);
        head(&self.x, |column| format!("x{column}"), "y", labels) + &paragraph(self)
    }
}
