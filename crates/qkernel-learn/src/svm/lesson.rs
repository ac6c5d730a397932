//! An SVM's settings together with the classes of its rows.

use ndarray::{Array2, ArrayRef2};
use qkernel_data::{Classes, DataError, Labels, Split};
use qkernel_runtime::{Control, Threads, check, with_threads};

use super::machine::{Machine, pairs, solver};
use super::{ClassWeights, Svm, SvmModel};
use crate::dual::Limits;
use crate::error::{LearnError, Result};
use crate::metrics::{self, Metric};
use crate::training::Training;
use crate::tune::{Ladder, Lesson, Origin, Scorer};

/// Each pair of classes has its own machine. More than this are surely regression targets.
const MOST_CLASSES: usize = 1000;

/// Few tasks have more classes than this that are numbers.
const MANY_NUMBERED_CLASSES: usize = 20;

pub(crate) struct Classification<'a> {
    svm: &'a Svm,
    pub(super) classes: Classes,
    /// A weight for each class, or none if they are to be balanced.
    weights: Option<Vec<f64>>,
    /// What tuning measures, if this is for tuning.
    metric: Option<Metric>,
}

impl<'a> Classification<'a> {
    pub(crate) fn new(svm: &'a Svm, y: &Labels, metric: Option<Metric>) -> Result<Self> {
        check::positive("the tolerance", svm.tolerance)?;
        let classes = y.classes()?;
        if are_targets(&classes) {
            return Err(LearnError::Continuous { values: classes.labels.len(), rows: y.len() });
        }
        Self::of_classes(svm, classes, metric)
    }

    fn of_classes(svm: &'a Svm, classes: Classes, metric: Option<Metric>) -> Result<Self> {
        let count = classes.labels.len();
        if let (1, Some(class)) = (count, classes.labels.get(0)) {
            return Err(LearnError::OneClass { class });
        }
        if count > MOST_CLASSES {
            let rule = format!("at most {MOST_CLASSES}; ridge regression takes continuous targets");
            return Err(check::invalid("the number of classes", count, rule).into());
        }
        if metric == Some(Metric::MeanSquaredError) || metric == Some(Metric::Auc) && count != 2 {
            let (name, rule) = ("the metric", format!("one that scores {count} classes"));
            return Err(check::invalid(name, metric.unwrap_or(Metric::Auc), rule).into());
        }
        let weights = match &svm.class_weights {
            Some(ClassWeights::Given(given)) => Some(given_weights(given, &classes.labels)?),
            Some(ClassWeights::Balanced) => None,
            None if metric == Some(Metric::BalancedAccuracy) => None,
            None | Some(ClassWeights::Uniform) => Some(vec![1.0; count]),
        };
        Ok(Self { svm, classes, weights, metric })
    }

    pub(super) fn count(&self) -> usize {
        self.classes.labels.len()
    }

    pub(super) fn limits<'b>(&self, control: &'b Control) -> Limits<'b> {
        Limits { tolerance: self.svm.tolerance, steps: self.svm.max_steps, control }
    }

    /// Each of `rows` with its weight, grouped by class.
    pub(super) fn weighted(&self, rows: &[usize]) -> Vec<Vec<(usize, f64)>> {
        let mut groups = vec![Vec::new(); self.count()];
        rows.iter().for_each(|&row| groups[self.classes.of_row[row]].push((row, 0.0)));
        for (class, group) in groups.iter_mut().enumerate() {
            let balanced = rows.len() as f64 / (self.count() * group.len()) as f64;
            let weight = self.weights.as_ref().map_or(balanced, |weights| weights[class]);
            group.iter_mut().for_each(|row| row.1 = weight);
        }
        groups
    }

    /// Those `threads` that have room for the rows that each gathers, beside tables of `bytes`.
    pub(super) fn fitting(&self, threads: Threads, bytes: f64) -> Result<Threads> {
        let gathered = 8.0 * Self::WORKING_MATRICES * (self.rows() as f64).powi(2);
        Ok(threads.fitting(bytes, gathered, "fitting the SVM")?)
    }
}

/// Whether numbers show two of the three signs of a regression's targets: fractions, many values,
/// and more values than half the rows.
fn are_targets(classes: &Classes) -> bool {
    let Labels::Numbers(values) = &classes.labels else { return false };
    let signs = [
        values.iter().any(|value| value.fract() != 0.0),
        values.len() > MANY_NUMBERED_CLASSES,
        2 * values.len() > classes.of_row.len(),
    ];
    values.len() > 2 && signs.into_iter().filter(|&sign| sign).count() >= 2
}

fn given_weights(given: &[(qkernel_data::Label, f64)], classes: &Labels) -> Result<Vec<f64>> {
    let mut weights = vec![1.0; classes.len()];
    let named: Labels = given.iter().map(|(class, _)| class).collect();
    for ((class, weight), position) in given.iter().zip(named.positions_in(classes)) {
        check::positive("a class weight", *weight)?;
        let unknown =
            || DataError::UnknownClass { class: class.clone(), known: classes.to_string() };
        weights[position.ok_or_else(unknown)?] = *weight;
    }
    Ok(weights)
}

impl Lesson for Classification<'_> {
    type Model = SvmModel;
    const PENALTY: &'static str = "C";
    /// A thread gathers up to half the rows and columns.
    const WORKING_MATRICES: f64 = 0.25;

    fn rows(&self) -> usize {
        self.classes.of_row.len()
    }

    fn metric(&self) -> Metric {
        self.metric.unwrap_or(Metric::BalancedAccuracy)
    }

    fn select(&self, rows: &[usize]) -> Result<Self> {
        let classes: Vec<usize> = rows.iter().map(|&row| self.classes.of_row[row]).collect();
        Self::of_classes(self.svm, self.classes.labels.select(&classes)?.classes()?, self.metric)
    }

    fn plain(&self) -> Result<(Self, f64)> {
        let plain = Self::of_classes(self.svm, self.classes.clone(), None)?;
        Ok((Self { metric: self.metric, ..plain }, self.svm.c))
    }

    fn chance(&self) -> f64 {
        let all: Vec<usize> = (0..self.rows()).collect();
        let largest = self.weighted(&all).iter().map(Vec::len).max().unwrap_or(0);
        match self.metric() {
            Metric::Accuracy => largest as f64 / self.rows() as f64,
            _ => 1.0 / self.count() as f64,
        }
    }

    fn folds(&self, folds: usize, seed: u64) -> Result<Vec<Split>> {
        Ok(Split::stratified_folds(
            &self.classes.labels.select(&self.classes.of_row)?,
            folds,
            seed,
        )?)
    }

    /// +1 in the column of the row's class and −1 in the others; two classes need one column.
    fn targets(&self) -> Array2<f64> {
        let skipped = usize::from(self.count() == 2);
        Array2::from_shape_fn((self.rows(), self.count() - skipped), |(row, column)| {
            if self.classes.of_row[row] == column + skipped { 1.0 } else { -1.0 }
        })
    }

    /// Only the product of C and the kernel's variance matters.
    fn penalties(&self, _: &ArrayRef2<f64>, variance: f64) -> Ladder {
        let [start, end, least, most] = [0.05, 200.0, 1e-4, 1e4].map(|product| product / variance);
        Ladder::new(&[1, 2, 5], start..end, least..most)
    }

    fn scorer<'b>(
        &'b self,
        training: &'b Training,
        folds: &'b [Split],
        control: &'b Control,
    ) -> Result<Scorer<'b>> {
        let (plain, _) = self.plain()?;
        Ok(Box::new(move |cs, origin| {
            let lesson = if origin == Origin::Plain { &plain } else { self };
            super::validation::score(lesson, &training.gram, folds, (cs, origin), control)
        }))
    }

    fn fit(&self, training: &Training, c: f64, control: &Control) -> Result<SvmModel> {
        let groups = self.weighted(&(0..self.rows()).collect::<Vec<_>>());
        let pairs: Vec<_> = pairs(self.count()).collect();
        let task = control.task("SVM", pairs.len() as f64);
        let operations = if pairs.len() > 1 { 10.0 * training.gram.len() as f64 } else { 0.0 };
        let machines = with_threads(operations, |threads| {
            let threads = self.fitting(threads, 24.0 * (self.rows() * self.count()) as f64)?;
            threads.try_map(pairs, |(first, second)| {
                let members = [&groups[first], &groups[second]];
                let mut solver = solver(training.gram.view(), members, &[])?;
                solver.scale_bounds(c);
                let (bias, convergence) = solver.solve(self.limits(task.control()))?;
                task.advance(1.0)?;
                let rows = members.into_iter().flatten().enumerate();
                let weights = rows.map(|(index, &(row, _))| (row, solver.weight(index)));
                let support = weights.filter(|&(_, weight)| weight != 0.0).collect();
                Ok::<_, LearnError>(Machine { support, bias, convergence })
            })
        })?;
        task.finish();
        Ok(SvmModel::new(training, &self.classes, &machines))
    }

    fn test(&self, model: SvmModel, x: &ArrayRef2<f64>, control: &Control) -> Result<f64> {
        let (model, truth) =
            (model.control(control), self.classes.labels.select(&self.classes.of_row)?);
        match self.metric() {
            Metric::Auc => metrics::auc(truth, &model.decisions(x)?.column(0)),
            Metric::Accuracy => metrics::accuracy(truth, model.predict(x)?),
            _ => model.score(x, truth),
        }
    }
}
