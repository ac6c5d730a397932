//! The course of a search, from the checks to the refitted model.

use ndarray::ArrayRef2;
use qkernel_runtime::Task;

use super::bandwidths::Walk;
use super::sweep::{Candidate, Sweep};
use super::{Columns, Fit, Origin, Problem, Search, Tuned, relevance};
use crate::error::Result;
use crate::kernel::Kernel;
use crate::training::{Training, ensure_room};

/// About how many Gram matrices the default search computes.
const USUAL_MATRICES: usize = 14;

impl Search {
    /// Makes every check that can be made before any work, and starts the clock.
    fn start(&self, problem: &dyn Problem, x: &ArrayRef2<f64>) -> Result<Task> {
        self.validate(problem, x)?;
        let matrices = self.bandwidths.as_ref().map_or(USUAL_MATRICES, Vec::len);
        // The best γ of a bandwidth is held while the next is tried.
        let held = if self.keep_grams { matrices } else { matrices.min(2) }
            + usize::from(self.kernel.gamma().is_some());
        ensure_room(
            &self.kernel,
            x.nrows(),
            held as f64,
            self.objective(problem).working_matrices,
        )?;
        Ok(self.control.task("tuning", matrices as f64))
    }

    /// Searches, and gives the best settings to `refit`.
    pub(super) fn run<M>(
        &self,
        problem: &dyn Problem,
        x: &ArrayRef2<f64>,
        refit: impl FnOnce(Fit) -> Result<M>,
    ) -> Result<Tuned<M>> {
        let task = self.start(problem, x)?;
        let folds = problem.folds(self.folds, self.seed)?;
        let mut columns = Columns::candidates(self, x)?;
        if self.learns_bandwidths {
            let learned = relevance::learn(self, problem, &columns[0].x, task.control())?;
            let weighted = Columns::prepare(columns[0].steps.clone().weigh(&learned.weights), x)?;
            columns.push(Columns {
                is_plain: false,
                learned_bandwidth: learned.bandwidth,
                ..weighted
            });
        }
        let mut sweep = Sweep::new(self, problem, &folds, &task);
        columns.iter().try_for_each(|columns| self.try_bandwidths(&mut sweep, columns))?;
        let (table, predicted, kept) = sweep.finish()?;
        let best = table.best();
        let origin = if best.plain { Origin::Plain } else { Origin::Automatic };
        let (training, control) = (&kept[0].1, task.control());
        let model = refit(Fit { training, penalty: best.penalty, origin, control })?;
        let grams = (kept.into_iter())
            .filter(|(candidate, _)| candidate.columns.steps == best.preprocessing)
            .filter(|_| !self.kernel.is_precomputed())
            .map(|(candidate, Training { gram, .. })| (candidate.bandwidth, gram.into_owned()))
            .collect();
        task.finish();
        Ok(Tuned { model, table, predicted, has_learned: self.learns_bandwidths, grams })
    }

    fn try_bandwidths<'a>(
        &self,
        sweep: &mut Sweep<'_, 'a>,
        columns: &'a Columns<'a>,
    ) -> Result<()> {
        let at = |bandwidth| Candidate::new(columns, bandwidth);
        match (&self.bandwidths, self.kernel.current_bandwidth()) {
            (Some(given), _) => given.iter().try_for_each(|&c| sweep.compute(at(c))),
            (None, Some(own)) => Walk::new(sweep, columns).run(own),
            (None, None) => {
                let computed = sweep.compute(at(1.0));
                sweep.pass_over_failure(at(1.0), computed).map(drop)
            }
        }
    }
}
