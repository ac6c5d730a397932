//! The usual figure of each result.

use ndarray::{Array1, ArrayRef2};
use qkernel_learn::{Comparison, History, MeasuredCurve, ScoreTable, Tuned};
use qkernel_sim::{Circuit, FeatureMap, Gram};
use qkernel_spectra::{HaarSpectrum, Level, RxSpectrum, Spectrum, Target};
use qkernel_theory::{Curve, ScalingFit};

use crate::draw::Diagram;
use crate::figure::{Content, Figure};

/// A result that has a usual figure.
///
/// ```
/// use qkernel_plot::Plot;
/// use qkernel_sim::FeatureMap;
///
/// let gram = FeatureMap::rx(1).gram(&ndarray::array![[0.0], [1.0], [2.0]])?;
/// assert!(gram.plot().title("Three rows").to_svg()?.contains("Three rows"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Plot {
    /// The figure, with its axes labelled.
    fn plot(&self) -> Figure;
}

/// A [heat map](Figure::heat_map).
impl Plot for ArrayRef2<f64> {
    fn plot(&self) -> Figure {
        Figure::heat_map(self)
    }
}

/// A [heat map](Figure::heat_map).
impl Plot for Gram {
    fn plot(&self) -> Figure {
        Figure::heat_map(self)
    }
}

/// A diagram of the first 32 qubits and 40 columns of gates.
impl Plot for Circuit {
    fn plot(&self) -> Figure {
        Figure::of(Content::Circuit(Diagram::of(self)))
    }
}

/// The [kernel's shape](Figure::kernel_shape) from the origin along (1, …, 1).
impl Plot for FeatureMap {
    fn plot(&self) -> Figure {
        let width = self.features();
        match qkernel_runtime::ensure_fits(4096.0 * width as f64, "the kernel's shape") {
            Ok(()) => Figure::kernel_shape(self, &Array1::zeros(width), &Array1::ones(width))
                .x_label("t")
                .y_label("k(0, (t, …, t))"),
            Err(error) => Figure::invalid(error),
        }
    }
}

fn decay(ranks: Vec<f64>, eigenvalues: Vec<f64>) -> Figure {
    Figure::line(ranks, eigenvalues).x_label("mode k").y_label("eigenvalue η").log_x().log_y()
}

/// The rank of the last mode of each level.
fn last_ranks(levels: &[Level]) -> impl Iterator<Item = f64> {
    levels.iter().scan(0.0, |modes, level| {
        *modes += level.multiplicity();
        Some(*modes)
    })
}

fn staircase(levels: &[Level]) -> Figure {
    let firsts = std::iter::once(0.0).chain(last_ranks(levels)).map(|before| before + 1.0);
    let ranks = firsts.zip(last_ranks(levels)).flat_map(<[f64; 2]>::from);
    decay(ranks.collect(), levels.iter().flat_map(|level| [level.eigenvalue(); 2]).collect())
}

/// The eigenvalues above 0, against their rank.
impl Plot for Spectrum {
    fn plot(&self) -> Figure {
        let positive: Vec<f64> = self.eigenvalues().iter().copied().filter(|&e| e > 0.0).collect();
        decay((1..=positive.len()).map(|rank| rank as f64).collect(), positive)
    }
}

/// The eigenvalues against their rank, with a step for each level.
impl Plot for RxSpectrum {
    fn plot(&self) -> Figure {
        self.levels().map_or_else(Figure::invalid, |levels| staircase(&levels))
    }
}

/// The eigenvalues against their rank, with a step for each level.
impl Plot for HaarSpectrum {
    fn plot(&self) -> Figure {
        staircase(&self.levels())
    }
}

/// The cumulative power at the end of each level, against the number of modes.
impl Plot for Target {
    fn plot(&self) -> Figure {
        Figure::line(last_ranks(self.levels()), self.cumulative_power())
            .x_label("modes k")
            .y_label("cumulative power C(k)")
            .log_x()
            .y_range(0.0, 1.0)
    }
}

fn learning_curve(errors: Figure) -> Figure {
    errors.x_label("training samples P").y_label("test error").log_x().log_y()
}

/// The predicted test error, as a line.
impl Plot for Curve {
    fn plot(&self) -> Figure {
        let mut points = self.points().to_vec();
        points.sort_by(|a, b| a.samples.total_cmp(&b.samples));
        let (sizes, errors) =
            (points.iter().map(|p| p.samples), points.iter().map(|p| p.test_error));
        learning_curve(Figure::line(sizes, errors).label("predicted"))
    }
}

/// The measured test error, as points with their standard errors.
impl Plot for MeasuredCurve {
    fn plot(&self) -> Figure {
        let points = self.points().iter();
        let sizes = points.clone().map(|point| point.samples as f64);
        let errors = Figure::points(sizes, points.clone().map(|point| point.test_error));
        learning_curve(errors.error_bars(points.map(|p| p.standard_error)).label("measured"))
    }
}

/// The best score of each bandwidth, with its standard error.
impl Plot for ScoreTable {
    fn plot(&self) -> Figure {
        let trials = self.by_bandwidth();
        let figure =
            Figure::line(trials.iter().map(|t| t.bandwidth), trials.iter().map(|t| t.score))
                .markers()
                .error_bars(trials.iter().map(|trial| trial.standard_error))
                .x_label("bandwidth c")
                .y_label(self.metric())
                .log_x();
        // Errors span decades, unlike accuracies.
        if self.metric().higher_is_better() { figure } else { figure.log_y() }
    }
}

/// The cross-validated score against the bandwidth. After a search by theory, the predicted errors.
impl<M> Plot for Tuned<M> {
    fn plot(&self) -> Figure {
        match self.predicted() {
            Some(predicted) => predicted.plot().y_label("predicted error"),
            None => self.table().plot(),
        }
    }
}

/// The objective against the step.
impl Plot for History {
    fn plot(&self) -> Figure {
        let steps = (0..self.values.len()).map(|step| step as f64);
        Figure::line(steps, self.values.clone()).x_label("step").y_label(self.objective)
    }
}

/// The nested score of each kernel, with its 95% interval.
impl Plot for Comparison {
    fn plot(&self) -> Figure {
        let rivals = self.rivals.iter().map(|rival| (rival.name, &rival.scores));
        let kernels: Vec<_> = [("quantum", &self.quantum)].into_iter().chain(rivals).collect();
        let places = (0..kernels.len()).map(|place| place as f64);
        let mut figure = Figure::points(places, kernels.iter().map(|(_, scores)| scores.score))
            .error_bars(kernels.iter().map(|(_, scores)| scores.margin))
            .x_label("kernel")
            .y_label(format!("{} (95% interval)", self.quantum.metric));
        figure.x.names = kernels.iter().map(|&(name, _)| name.into()).collect();
        figure
    }
}

/// Each bandwidth against the width n\* at which it reaches the level, and the fitted law.
impl Plot for ScalingFit {
    fn plot(&self) -> Figure {
        let (widths, bandwidths): (Vec<f64>, Vec<f64>) = self
            .decays()
            .iter()
            .filter_map(|decay| Some((decay.crossing?, decay.bandwidth)))
            .unzip();
        let law = Figure::line(widths.clone(), widths.iter().map(|&n| self.bandwidth_for(n)));
        law.overlay(Figure::points(widths, bandwidths))
            .label(format!("α = {:.3}", self.exponent()))
            .x_label("qubits n*")
            .y_label("bandwidth c")
            .log_x()
            .log_y()
    }
}
