//! Ridge regression's settings together with its targets.

use ndarray::{Array2, ArrayRef2, Axis};
use qkernel_data::{Labels, Split};
use qkernel_linalg::triangle;
use qkernel_runtime::{Control, with_threads};
use qkernel_spectra::Resolution;

use super::factor::factorise;
use super::folds::Folds;
use super::{Ridge, RidgeModel, RidgePath};
use crate::error::Result;
use crate::metrics::{Metric, mean_squared_error};
use crate::model::Basis;
use crate::targets::{offsets, target_variance};
use crate::tune::{Description, Fit, LogGrid, Origin, Problem, Scorer};

/// For fewer rows, starting threads and their waiting at every panel cost more than they save.
const THREADED_FROM_ROWS: usize = 1000;

/// The memory of an eigendecomposition, or of the folds' bands, beside the Gram matrix, in matrices
/// of that size.
const WORKING_MATRICES: f64 = 4.0;

pub struct Regression {
    pub(super) settings: Ridge,
    pub(super) y: Array2<f64>,
}

impl Regression {
    fn subset(&self, rows: &[usize]) -> Self {
        Self { settings: self.settings.clone(), y: self.y.select(Axis(0), rows) }
    }

    pub(super) fn fit(
        &self,
        Fit { training, penalty, origin, control }: Fit,
    ) -> Result<RidgeModel> {
        let (gram, rows, centre) = (&training.gram, self.y.nrows(), self.settings.centres(origin));
        let offsets = offsets(&self.y, centre);
        control.check()?;
        let work = if rows < THREADED_FROM_ROWS { 0.0 } else { f64::INFINITY };
        let solved = with_threads(work, |threads| -> Result<_> {
            let factor = factorise(triangle(gram, threads)?, penalty, threads);
            Ok(factor.map(|factor| factor.solve(&self.y - &offsets)))
        })?;
        control.check()?;
        let (weights, ridge) = match solved {
            Some(weights) => (weights, penalty),
            None => RidgePath::new(gram, &self.y, centre, control)?.solve(penalty),
        };
        control.check()?;
        RidgeModel::new(Basis::new(training, (0..rows).collect()), weights, offsets, penalty, ridge)
    }
}

impl Problem for Regression {
    fn describe(&self) -> Description {
        Description {
            metric: Metric::MeanSquaredError,
            chance: target_variance(&self.y),
            penalty_name: "ridge",
            penalty: self.settings.ridge,
            working_matrices: WORKING_MATRICES,
            // The least ridges resolve all that the matrix holds.
            harmless_error: 0.0,
        }
    }

    /// Targets whose every value is in enough rows for each fold are classes, and are stratified.
    fn folds(&self, folds: usize, seed: u64) -> Result<Vec<Split>> {
        let stratified = Split::stratified_folds(&Labels::from(self.y.column(0)), folds, seed);
        Ok(stratified.or_else(|_| Split::random_folds(self.y.nrows(), folds, seed))?)
    }

    fn select(&self, rows: &[usize]) -> Box<dyn Problem> {
        Box::new(self.subset(rows))
    }

    fn targets(&self) -> Array2<f64> {
        &self.y - offsets(&self.y, self.settings.centres(Origin::Automatic))
    }

    /// All the small ridges are tried, since the error can level off above one and fall again.
    fn penalties(&self, gram: &ArrayRef2<f64>, variance: f64) -> LogGrid {
        // The nearest value of the grid may be half of this, which must still outweigh rounding.
        let least = (1e-10 * variance).max(2.0 * Resolution::floor(gram.diag().sum()));
        let most = (self.y.nrows() as f64 * variance).max(10.0 * least);
        LogGrid::new(&[1, 3], least..0.1 * most, least..1e3 * most)
    }

    fn scorer<'a>(
        &'a self,
        gram: &'a ArrayRef2<f64>,
        folds: &'a [Split],
        control: &'a Control,
    ) -> Result<Scorer<'a>> {
        let suited = Folds::suit(gram, &self.y, folds);
        let mut bands = suited.then(|| Folds::new(gram, &self.y, folds, control)).transpose()?;
        let mut path = None;
        Ok(Box::new(move |ridges, origin| {
            let centre = self.settings.centres(origin);
            // Only the eigenvalues say how far a ridge must be raised, and they need the memory.
            bands.take_if(|bands| !bands.resolve(ridges[0]));
            if let Some(bands) = &bands {
                return bands.cross_validate(ridges, centre);
            }
            let centred = self.settings.centres(Origin::Automatic);
            let found =
                path.take().map_or_else(|| RidgePath::new(gram, &self.y, centred, control), Ok)?;
            path.insert(found).cross_validate(folds, ridges, centre, control)
        }))
    }

    fn test(&self, fit: Fit, fold: &Split, x: &ArrayRef2<f64>) -> Result<f64> {
        let model = self.subset(&fold.train).fit(fit)?.control(fit.control);
        mean_squared_error(&self.subset(&fold.test).y, &model.predict_columns(x)?)
    }
}
