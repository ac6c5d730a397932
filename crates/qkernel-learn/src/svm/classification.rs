//! An SVM's settings together with the classes of its rows.

use ndarray::{Array2, ArrayRef2};
use qkernel_data::{Classes, DataError, Label, Labels};
use qkernel_runtime::{Control, Threads, check, with_threads};

use super::machine::{Machine, Members, pairs, solver};
use super::{ClassWeights, Svm, SvmModel};
use crate::dual::Limits;
use crate::error::{LearnError, Result};
use crate::metrics::Metric;
use crate::targets::are_targets;
use crate::tune::{Fit, Origin};

/// Each pair of classes has its own machine. More than this are surely regression targets.
const MOST_CLASSES: usize = 1000;

/// A thread gathers up to half the rows and columns, which is this share of the Gram matrix.
pub(super) const WORKING_MATRICES: f64 = 0.25;

#[derive(Clone)]
pub struct Classification {
    pub(super) svm: Svm,
    pub(super) classes: Classes,
    /// The weight of each class, unless they are balanced.
    weights: Vec<f64>,
}

impl Classification {
    pub(super) fn new(svm: &Svm, y: &Labels) -> Result<Self> {
        check::positive("the tolerance", svm.tolerance)?;
        let classes = y.classes()?;
        let count = classes.labels.len();
        if are_targets(&classes) {
            return Err(LearnError::Continuous { values: count, rows: y.len() });
        }
        if let (1, Some(class)) = (count, classes.labels.get(0)) {
            return Err(LearnError::OneClass { class });
        }
        let rule =
            format_args!("at most {MOST_CLASSES}; ridge regression takes continuous targets");
        check::require(count <= MOST_CLASSES, "the number of classes", count, rule)?;
        if svm.metric == Metric::MeanSquaredError || svm.metric == Metric::Auc && count != 2 {
            let rule = format_args!("one that scores {count} classes");
            Err(check::invalid("the metric", svm.metric, rule))?;
        }
        let weights = match &svm.class_weights {
            Some(ClassWeights::Given(given)) => given_weights(given, &classes.labels)?,
            _ => vec![1.0; count],
        };
        Ok(Self { svm: svm.clone(), classes, weights })
    }

    /// The same problem on `rows`, among which every class must occur.
    pub(super) fn subset(&self, rows: &[usize]) -> Self {
        let mut subset = self.clone();
        subset.classes.of_row = rows.iter().map(|&row| self.classes.of_row[row]).collect();
        subset
    }

    pub(super) fn labels(&self) -> Result<Labels> {
        Ok(self.classes.labels.select(&self.classes.of_row)?)
    }

    pub(super) fn rows(&self) -> usize {
        self.classes.of_row.len()
    }

    pub(super) fn count(&self) -> usize {
        self.classes.labels.len()
    }

    pub(super) fn limits<'a>(&self, control: &'a Control) -> Limits<'a> {
        Limits { tolerance: self.svm.tolerance, steps: self.svm.max_steps, control }
    }

    /// The members that each class has among `rows`.
    pub(super) fn members(&self, rows: &[usize], origin: Origin) -> Vec<Members> {
        let is_balanced = match &self.svm.class_weights {
            Some(weights) => *weights == ClassWeights::Balanced,
            None => origin != Origin::Plain && self.svm.metric == Metric::BalancedAccuracy,
        };
        let mut classes = vec![Vec::new(); self.count()];
        rows.iter().for_each(|&row| classes[self.classes.of_row[row]].push((row, 0.0)));
        for (members, &weight) in classes.iter_mut().zip(&self.weights) {
            let balanced = rows.len() as f64 / (self.count() * members.len()) as f64;
            members.iter_mut().for_each(|row| row.1 = if is_balanced { balanced } else { weight });
        }
        classes
    }

    /// Those `threads` that have room for the rows that each gathers, beside tables of `bytes`.
    pub(super) fn fitting(&self, threads: Threads, bytes: f64) -> Result<Threads> {
        let gathered = 8.0 * WORKING_MATRICES * (self.rows() as f64).powi(2);
        Ok(threads.fitting(bytes, gathered, "fitting the SVM")?)
    }

    pub(super) fn fit(&self, Fit { training, penalty, origin, control }: Fit) -> Result<SvmModel> {
        let members = self.members(&Vec::from_iter(0..self.rows()), origin);
        let machines = self.machines(&training.gram, &members, penalty, control)?;
        Ok(SvmModel::new(training, &self.classes, &machines))
    }

    /// The sum of the dual's optima on the `gram` of these `rows`, and its derivative by each entry.
    /// At the optimum that is −½wwᵀ, for the weights w = αy.
    pub(crate) fn dual_objective(
        &self,
        gram: &ArrayRef2<f64>,
        rows: &[usize],
        control: &Control,
    ) -> Result<(f64, Array2<f64>)> {
        let batch = self.subset(rows);
        let members = batch.members(&Vec::from_iter(0..rows.len()), Origin::Plain);
        let members = Vec::from_iter(members.into_iter().filter(|class| !class.is_empty()));
        let (mut value, mut slopes) = (0.0, Array2::zeros(gram.dim()));
        for Machine { support, .. } in
            batch.machines(&gram.as_standard_layout(), &members, self.svm.c, control)?
        {
            for &(i, weight) in &support {
                value += weight.abs();
                support.iter().for_each(|&(j, other)| slopes[[i, j]] -= weight * other / 2.0);
            }
        }
        Ok((value + (gram * &*slopes).sum(), slopes))
    }

    /// A machine for each pair of the classes that have these `members`.
    fn machines(
        &self,
        gram: &ArrayRef2<f64>,
        members: &[Members],
        penalty: f64,
        control: &Control,
    ) -> Result<Vec<Machine>> {
        let pairs: Vec<_> = pairs(members.len()).collect();
        let task = control.task("SVM", pairs.len() as f64);
        let operations = if pairs.len() > 1 { 10.0 * gram.len() as f64 } else { 0.0 };
        let machines = with_threads(operations, |threads| {
            let threads = self.fitting(threads, 24.0 * (self.rows() * self.count()) as f64)?;
            threads.try_map(pairs, |(first, second)| {
                let members = [&members[first], &members[second]];
                let mut solver = solver(gram.view(), members, &[])?;
                solver.scale_bounds(penalty);
                let (bias, convergence) = solver.solve(self.limits(task.control()))?;
                task.advance(1.0)?;
                let rows = members.into_iter().flatten().enumerate();
                let weights = rows.map(|(index, &(row, _))| (row, solver.weight(index)));
                let support = weights.filter(|&(_, weight)| weight != 0.0).collect();
                Ok::<_, LearnError>(Machine { support, bias, convergence })
            })
        })?;
        task.finish();
        Ok(machines)
    }
}

fn given_weights(given: &[(Label, f64)], classes: &Labels) -> Result<Vec<f64>> {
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
