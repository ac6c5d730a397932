//! Beyond the paper: measuring at up to 100 qubits what it extrapolates from 22.

use qkernel::prelude::*;
use qkernel::sim::SimError;
use qkernel::spectra::largest_eigenvalues;
use qkernel::theory::ScalingLaw;

use crate::Result;
use crate::protocol::{FOLDS, best, ridge, semidefinite, svm};
use crate::report::{Report, by_bandwidth};
use crate::study::{Map, Study};

const BANDWIDTHS: [f64; 9] = [0.003, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.2, 0.5];
const TOLERANCE: f64 = 3e-3;
/// The largest eigenvalue whose bandwidth is followed as the width grows.
const LEVEL: f64 = 0.8;

struct Trial {
    bandwidth: f64,
    largest: f64,
    accuracy: f64,
    error: f64,
}

/// The trials at one number of features: the bandwidths from the least up, as far as is feasible.
struct Sweep {
    features: usize,
    trials: Vec<Trial>,
}

impl Sweep {
    fn measure(study: &Study, map: Map, features: usize, rows: usize) -> Result<Self> {
        let train = datasets::fashion_mnist(features)?.0.select(0..rows)?;
        let mut trials = Vec::new();
        for bandwidth in BANDWIDTHS {
            let job = study.job("fmnist", &train.x, &map.within(TOLERANCE, features, bandwidth))?;
            // The planner prepares a few states, which can itself take too long.
            match job.clone().control(&Control::new().time_limit(study.budget)).plan() {
                Ok(plan) if plan.seconds <= study.budget.as_secs_f64() => {}
                Ok(_) | Err(SimError::Stopped(_)) => break,
                Err(SimError::Entangled { .. } | SimError::OutOfMemory { .. }) => break,
                Err(error) => return Err(error.into()),
            }
            let gram = semidefinite(&job.run()?)?;
            trials.push(Trial {
                bandwidth,
                largest: largest_eigenvalues(&gram, 1)?[0],
                accuracy: svm(&gram, &train.y, FOLDS)?.table().best().score,
                error: ridge(&gram, &train.y, FOLDS)?.table().best().score,
            });
        }
        Ok(Self { features, trials })
    }

    /// The bandwidth at which the largest eigenvalue η is `LEVEL`, if two trials enclose it.
    /// ln(−ln η) is interpolated in ln c, since −ln η grows about as c².
    fn steady_bandwidth(&self) -> Option<f64> {
        let mut pairs = self.trials.array_windows();
        let [below, above] = pairs.find(|[a, b]| a.largest >= LEVEL && b.largest < LEVEL)?;
        let [from, at, to] = [below.largest, LEVEL, above.largest].map(|eta| (-eta.ln()).ln());
        Some(below.bandwidth * (above.bandwidth / below.bandwidth).powf((at - from) / (to - from)))
    }

    fn plot(&self, value: fn(&Trial) -> f64) -> Figure {
        Figure::line(self.trials.iter().map(|trial| trial.bandwidth), self.trials.iter().map(value))
            .markers()
            .label(format!("n = {}", self.features))
            .x_label("bandwidth c")
            .log_x()
    }

    fn row(&self, map: Map) -> Vec<String> {
        let mut row = vec![map.name().into(), self.features.to_string()];
        let Some(last) = self.trials.last() else { return row };
        let shown = |trial: &Trial| match trial.bandwidth {
            c if c == last.bandwidth => format!("≥ {c}"),
            c => c.to_string(),
        };
        let (by_svm, by_ridge) =
            (best(&self.trials, |t| t.accuracy), best(&self.trials, |t| -t.error));
        row.extend([
            last.bandwidth.to_string(),
            self.steady_bandwidth().map_or("–".into(), |c| format!("{c:.4}")),
            shown(by_svm),
            format!("{:.3}", by_svm.accuracy),
            shown(by_ridge),
        ]);
        row
    }
}

/// α by the paper's procedure, from the bandwidths up to 0.1 that every sweep reached.
fn extrapolated_exponent(sweeps: &[&Sweep]) -> Option<f64> {
    let reached = sweeps.iter().map(|sweep| sweep.trials.len()).min()?;
    let count = reached.min(BANDWIDTHS.partition_point(|&c| c <= 0.1));
    let widths: Vec<_> = sweeps.iter().map(|sweep| sweep.features).collect();
    let largest =
        Array2::from_shape_fn((count, sweeps.len()), |(c, n)| sweeps[n].trials[c].largest);
    // It fails only if too few bandwidths were feasible, and then the table shows a dash.
    Some(ScalingLaw::new().fit(&BANDWIDTHS[..count], &widths, &largest).ok()?.exponent())
}

/// α from the steady bandwidths at the least and the greatest width that have one, and those widths.
fn measured_exponent(sweeps: &[Sweep]) -> Option<String> {
    let mut steady = sweeps.iter().filter_map(|s| Some((s.features as f64, s.steady_bandwidth()?)));
    let ((first_n, first_c), (last_n, last_c)) = (steady.next()?, steady.next_back()?);
    let exponent = (first_c / last_c).ln() / (last_n / first_n).ln();
    Some(format!("{exponent:.3} (n = {first_n} to {last_n})"))
}

pub fn run(study: &Study, report: &mut Report) -> Result {
    let (widths, rows): (&[usize], _) =
        if study.quick { (&[4, 12, 40, 100], 120) } else { (&[4, 10, 22, 40, 70, 100], 400) };
    report.text(&format!(
        "Fashion-MNIST with n principal components and {rows} training rows; EVO has n + 1 qubits. \
         Entries are within {TOLERANCE} of exact, and closer below c = 0.1. At each width the \
         bandwidth rises until the planner expects a matrix to take more than {:?}. Scores are from \
         5-fold cross-validation, and ≥ marks a best bandwidth that is the last one reached. α is \
         given by the paper's procedure, which extrapolates, and as measured: from the bandwidths at \
         which the largest eigenvalue is {LEVEL}.",
        study.budget
    ));
    let mut table = TextTable::new([
        "map",
        "n",
        "reached c",
        "c at η = 0.8",
        "best c, SVM",
        "accuracy",
        "best c, ridge",
    ]);
    let mut exponents = TextTable::new(["map", "α extrapolated", "α measured"]);
    let mut panels = Vec::new();
    for map in Map::BOTH {
        let sweeps = widths.iter().map(|&features| Sweep::measure(study, map, features, rows));
        let sweeps = sweeps.collect::<Result<Vec<_>>>()?;
        table = table.rows(sweeps.iter().map(|sweep| sweep.row(map)));
        let feasible: Vec<_> = sweeps.iter().filter(|sweep| !sweep.trials.is_empty()).collect();
        let extrapolated = extrapolated_exponent(&feasible).map(|alpha| format!("{alpha:.3}"));
        let cells = [Some(map.name().into()), extrapolated, measured_exponent(&sweeps)];
        exponents = exponents.row(cells.map(|cell| cell.unwrap_or("–".into())));

        let against_width = by_bandwidth(&[0.01, 0.03, 0.05, 0.1, 0.2], |c| {
            let point = |sweep: &Sweep| {
                let trial = sweep.trials.iter().find(|trial| trial.bandwidth == c)?;
                Some((sweep.features as f64, trial.largest))
            };
            let (widths, largest): (Vec<_>, Vec<_>) = sweeps.iter().filter_map(point).unzip();
            Ok(Figure::line(widths, largest).markers().x_label("features n"))
        })?;
        let overlay = |value| feasible.iter().map(|sweep| sweep.plot(value)).collect::<Figure>();
        let row = [
            against_width.y_label("largest eigenvalue"),
            overlay(|trial| trial.accuracy).y_label("balanced accuracy of the SVM"),
            overlay(|trial| trial.error).y_label("error of ridge regression"),
        ];
        panels.extend(row.map(|panel| panel.title(map.name())));
    }
    report.figure("wide", &Figure::grid(panels, 3))?;
    report.table("wide", &table)?;
    report.table("wide-exponents", &exponents)
}
