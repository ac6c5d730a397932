//! The search over bandwidths, with one Gram matrix for each.

use ndarray::{ArrayRef2, CowArray};
use qkernel_data::Preprocessing;
use qkernel_runtime::{Control, Task};

use super::penalties::{self, Penalties, variance};
use super::table::{ScoreTable, Trial, best_of};
use super::{Lesson, Tuned, bandwidths, theory};
use crate::error::{
    LearnError, Result, ensure_at_least, ensure_finite, ensure_labelled, ensure_non_negative,
    ensure_positive,
};
use crate::kernel::AnyKernel;
use crate::metrics::{Metric, finite};
use crate::training::Training;

/// About how many bandwidths the default search tries, for reporting its progress.
const USUAL_BANDWIDTHS: usize = 6;

/// The settings of a search that do not depend on the learner.
#[derive(Clone, Debug)]
pub(super) struct Search {
    pub kernel: AnyKernel,
    /// Both grids are sorted and have no repeats.
    pub bandwidths: Option<Vec<f64>>,
    pub penalties: Option<Vec<f64>>,
    pub preprocessing: Option<Preprocessing>,
    pub folds: usize,
    pub seed: u64,
    pub by_theory: bool,
    pub keep_grams: bool,
    pub control: Control,
}

impl Search {
    pub(super) fn preprocessing(&self) -> Preprocessing {
        let as_given = self.bandwidths.is_some() || self.kernel.is_precomputed();
        let default =
            if as_given { Preprocessing::new() } else { Preprocessing::new().standardise() };
        self.preprocessing.clone().unwrap_or(default)
    }

    pub(super) fn validate<L: Lesson>(&self, lesson: &L, x: &ArrayRef2<f64>) -> Result<()> {
        ensure_labelled(x.nrows(), lesson.rows())?;
        ensure_at_least("the number of columns", x.ncols(), 1)?;
        if let Some(bandwidths) = &self.bandwidths {
            if !self.kernel.has_bandwidth() {
                return Err(LearnError::invalid(
                    "the kernel",
                    &self.kernel,
                    "one with a bandwidth",
                ));
            }
            ensure_at_least("the number of bandwidths", bandwidths.len(), 1)?;
            bandwidths.iter().try_for_each(|&c| ensure_non_negative("a bandwidth", c))?;
        }
        if let Some(penalties) = &self.penalties {
            ensure_at_least("the number of values of C or the ridge", penalties.len(), 1)?;
            penalties.iter().try_for_each(|&penalty| ensure_positive(L::PENALTY, penalty))?;
        }
        if !self.kernel.is_precomputed() {
            qkernel_runtime::ensure_fits(8.0 * x.len() as f64, "a copy of the rows")?;
            return ensure_finite(x);
        }
        match self.preprocessing() {
            steps if steps.is_empty() => Ok(()),
            steps => Err(LearnError::invalid("the preprocessing", steps, "none for a Gram matrix")),
        }
    }

    pub(super) fn run<L: Lesson>(
        &self,
        lesson: &L,
        x: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Tuned<L::Model>> {
        self.validate(lesson, x)?;
        let bandwidths = self.bandwidths.as_ref().map_or(USUAL_BANDWIDTHS, Vec::len);
        let task = control.task("tuning", bandwidths as f64);
        let control = task.control();
        let folds = lesson.folds(self.folds, self.seed)?;
        let steps = Some(self.preprocessing()).filter(|steps| !steps.is_empty());
        let preprocessor = steps.map(|steps| steps.fit(x)).transpose()?;
        let prepared = preprocessor.as_ref().map(|fitted| fitted.apply(x)).transpose()?;
        let x = &prepared.map_or(x.view().into(), CowArray::from);

        let cross_validate = |bandwidth: f64, training: &Training| {
            let penalties = match &self.penalties {
                Some(given) => Penalties::Given(given),
                None => Penalties::Automatic(lesson.penalties(variance(&training.gram))),
            };
            let scorer = lesson.scorer(training, &folds, control)?;
            penalties::search(bandwidth, penalties, lesson.metric(), &scorer)
        };
        let (mut table, mut kept, predicted);
        if self.by_theory {
            let (targets, samples) = (lesson.targets(), folds[0].train.len());
            let predict = |bandwidth: f64, training: &Training| {
                theory::predict(bandwidth, training, &targets, samples, control)
            };
            (table, kept) = self.sweep(x, (Metric::MeanSquaredError, "ridge"), &predict, &task)?;
            predicted = Some(table);
            let (bandwidth, training) = &kept[0];
            let trials = cross_validate(*bandwidth, training)?;
            table =
                ScoreTable { metric: lesson.metric(), penalty: L::PENALTY, trials, skipped: None };
        } else {
            (table, kept) = self.sweep(x, (lesson.metric(), L::PENALTY), &cross_validate, &task)?;
            predicted = None;
        }
        finite("every score", table.best().score)?;
        kept[0].1.preprocessor = preprocessor.as_ref();
        let model = lesson.fit(&kept[0].1, table.best().penalty, control)?;
        kept.retain(|(_, training)| !training.kernel.is_precomputed());
        let grams = kept.into_iter().map(|(c, training)| (c, training.gram.into_owned())).collect();
        task.finish();
        Ok(Tuned { model, table, predicted, grams })
    }

    /// The table of what `score` makes of each bandwidth, and the matrices to keep, the best first.
    fn sweep<'a>(
        &self,
        x: &'a ArrayRef2<f64>,
        (metric, penalty): (Metric, &'static str),
        score: &Score,
        task: &Task,
    ) -> Result<(ScoreTable, Vec<(f64, Training<'a>)>)> {
        let mut table = ScoreTable { metric, penalty, trials: Vec::new(), skipped: None };
        let (mut kept, control) = (Vec::new(), task.control());
        let mut evaluate = |bandwidth: f64| {
            let training = Training::new(self.kernel.at(bandwidth), x, control)?;
            let trials = score(bandwidth, &training)?;
            let best = best_of(&trials, metric).expect("no grid is empty");
            let merit = (metric.merit(best.score), best.standard_error);
            table.trials.extend(trials);
            table.trials.sort_by(|a, b| a.bandwidth.total_cmp(&b.bandwidth));
            let place = if table.best().bandwidth == bandwidth { 0 } else { kept.len() };
            kept.insert(place, (bandwidth, training));
            kept.truncate(if self.keep_grams { usize::MAX } else { 1 });
            task.advance(1.0)?;
            Ok(merit)
        };
        table.skipped = match &self.bandwidths {
            Some(given) => given.iter().try_for_each(|&c| evaluate(c).map(drop)).map(|()| None),
            None if self.kernel.has_bandwidth() => {
                bandwidths::sweep(&self.kernel, x, control, &mut evaluate)
            }
            None => evaluate(1.0).map(|_| None),
        }?;
        Ok((table, kept))
    }
}

/// The trials of one bandwidth, given its Gram matrix.
type Score<'a> = dyn Fn(f64, &Training) -> Result<Vec<Trial>> + 'a;
