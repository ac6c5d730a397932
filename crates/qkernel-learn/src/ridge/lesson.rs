//! Ridge regression's settings together with its targets.

use ndarray::{Array2, ArrayRef2, Axis};
use qkernel_data::{Labels, Split};
use qkernel_runtime::{Control, with_threads};

use super::{RidgeModel, RidgePath, ensure_factors_fit, factorise};
use crate::basis::Basis;
use crate::error::Result;
use crate::linalg::triangle;
use crate::metrics::{Metric, mean_squared_error};
use crate::targets::offsets;
use crate::training::Training;
use crate::tune::{Ladder, Lesson, Scorer};

/// For fewer rows, starting threads and their waiting at every panel cost more than they save.
const SHARED_ROWS: usize = 1000;

pub(crate) struct Regression {
    pub y: Array2<f64>,
    pub centre: bool,
}

impl Lesson for Regression {
    type Model = RidgeModel;
    const PENALTY: &'static str = "ridge";

    fn rows(&self) -> usize {
        self.y.nrows()
    }

    fn metric(&self) -> Metric {
        Metric::MeanSquaredError
    }

    fn select(&self, rows: &[usize]) -> Result<Self> {
        Ok(Self { y: self.y.select(Axis(0), rows), centre: self.centre })
    }

    /// Targets whose every value is in enough rows for each fold are classes, and are stratified.
    fn folds(&self, folds: usize, seed: u64) -> Result<Vec<Split>> {
        let stratified = Split::stratified_folds(&Labels::from(self.y.column(0)), folds, seed);
        Ok(stratified.or_else(|_| Split::random_folds(self.rows(), folds, seed))?)
    }

    fn targets(&self) -> Array2<f64> {
        &self.y - offsets(&self.y, self.centre)
    }

    fn penalties(&self, variance: f64) -> Ladder {
        Ladder::ridges(variance, self.rows())
    }

    fn scorer<'a>(
        &'a self,
        training: &'a Training,
        folds: &'a [Split],
        control: &'a Control,
    ) -> Result<Scorer<'a>> {
        let path = RidgePath::new(&training.gram, training.slack, &self.y, self.centre, control)?;
        Ok(Box::new(move |ridges| path.cross_validate(folds, ridges, control)))
    }

    fn fit(&self, training: &Training, ridge: f64, control: &Control) -> Result<RidgeModel> {
        let (gram, rows) = (&training.gram, self.rows());
        ensure_factors_fit(rows, 1)?;
        control.check()?;
        let work = if rows < SHARED_ROWS { 0.0 } else { f64::INFINITY };
        let solved = with_threads(work, |threads| -> Result<_> {
            let factor =
                |ridge| triangle(gram, threads).map(|copy| factorise(copy, ridge, threads));
            // The path raises a ridge whose half does not outweigh the simulator's error.
            let ample = ridge >= 2.0 * training.slack || factor(ridge / 2.0)?.is_some();
            let factor = if ample { factor(ridge)? } else { None };
            Ok(factor.map(|factor| factor.solve(self.targets())))
        })?;
        control.check()?;
        let (weights, ridge) = match solved {
            Some(weights) => (weights, ridge),
            None => {
                let path = RidgePath::new(gram, training.slack, &self.y, self.centre, control)?;
                (path.weights(ridge), path.raised(ridge))
            }
        };
        control.check()?;
        let basis = Basis::new(training, (0..rows).collect());
        RidgeModel::new(basis, weights, offsets(&self.y, self.centre), ridge)
    }

    fn test(&self, model: RidgeModel, x: &ArrayRef2<f64>, control: &Control) -> Result<f64> {
        mean_squared_error(&self.y, &model.control(control).predict_columns(x)?)
    }
}
