//! Ridge regression's settings together with its targets.

use ndarray::{Array2, ArrayRef2, Axis};
use qkernel_data::{Labels, Split};
use qkernel_linalg::triangle;
use qkernel_runtime::{Control, with_threads};
use qkernel_spectra::Resolution;

use super::factor::factorise;
use super::{Ridge, RidgeModel, RidgePath};
use crate::basis::Basis;
use crate::error::Result;
use crate::metrics::{Metric, mean_squared_error};
use crate::targets::{offsets, target_variance};
use crate::training::Training;
use crate::tune::{Ladder, Lesson, Origin, Scorer};

/// For fewer rows, starting threads and their waiting at every panel cost more than they save.
const SHARED_ROWS: usize = 1000;

pub(crate) struct Regression<'a> {
    settings: &'a Ridge,
    y: Array2<f64>,
    centre: bool,
}

impl<'a> Regression<'a> {
    pub(crate) fn plain(settings: &'a Ridge, y: Array2<f64>) -> Self {
        Self { settings, y, centre: settings.centres(false) }
    }

    pub(crate) fn tuned(settings: &'a Ridge, y: Array2<f64>) -> Self {
        Self { settings, y, centre: settings.centres(true) }
    }
}

impl Lesson for Regression<'_> {
    type Model = RidgeModel;
    const PENALTY: &'static str = "ridge";
    /// Those of the eigendecomposition.
    const WORKING_MATRICES: f64 = 4.0;

    fn rows(&self) -> usize {
        self.y.nrows()
    }

    fn metric(&self) -> Metric {
        Metric::MeanSquaredError
    }

    fn select(&self, rows: &[usize]) -> Result<Self> {
        Ok(Self { y: self.y.select(Axis(0), rows), ..*self })
    }

    fn plain(&self) -> Result<(Self, f64)> {
        Ok((Self::plain(self.settings, self.y.clone()), self.settings.ridge))
    }

    fn chance(&self) -> f64 {
        target_variance(&self.y)
    }

    /// Targets whose every value is in enough rows for each fold are classes, and are stratified.
    fn folds(&self, folds: usize, seed: u64) -> Result<Vec<Split>> {
        let stratified = Split::stratified_folds(&Labels::from(self.y.column(0)), folds, seed);
        Ok(stratified.or_else(|_| Split::random_folds(self.rows(), folds, seed))?)
    }

    fn targets(&self) -> Array2<f64> {
        &self.y - offsets(&self.y, self.centre)
    }

    /// All the small ridges are tried, since the error can level off above one and fall again.
    fn penalties(&self, gram: &ArrayRef2<f64>, variance: f64) -> Ladder {
        // The nearest rung may be half of this, which must still outweigh rounding.
        let least = (1e-10 * variance).max(2.0 * Resolution::floor(gram.diag().sum()));
        let most = (self.rows() as f64 * variance).max(10.0 * least);
        Ladder::new(&[1, 3], least..0.1 * most, least..1e3 * most)
    }

    fn scorer<'a>(
        &'a self,
        training: &'a Training,
        folds: &'a [Split],
        control: &'a Control,
    ) -> Result<Scorer<'a>> {
        let path = RidgePath::new(&training.gram, &self.y, self.centre, control)?;
        Ok(Box::new(move |ridges, origin| {
            let centre = self.settings.centres(origin != Origin::Plain);
            path.cross_validate(folds, ridges, centre, control)
        }))
    }

    fn fit(&self, training: &Training, asked: f64, control: &Control) -> Result<RidgeModel> {
        let (gram, rows) = (&training.gram, self.rows());
        control.check()?;
        let work = if rows < SHARED_ROWS { 0.0 } else { f64::INFINITY };
        let solved = with_threads(work, |threads| -> Result<_> {
            let factor = factorise(triangle(gram, threads)?, asked, threads);
            Ok(factor.map(|factor| factor.solve(self.targets())))
        })?;
        control.check()?;
        let (weights, ridge) = match solved {
            Some(weights) => (weights, asked),
            None => {
                let path = RidgePath::new(gram, &self.y, self.centre, control)?;
                (path.weights(asked), path.raised(asked))
            }
        };
        control.check()?;
        let basis = Basis::new(training, (0..rows).collect());
        RidgeModel::new(basis, weights, offsets(&self.y, self.centre), asked, ridge)
    }

    fn test(&self, model: RidgeModel, x: &ArrayRef2<f64>, control: &Control) -> Result<f64> {
        mean_squared_error(&self.y, &model.control(control).predict_columns(x)?)
    }
}
