//! The search over bandwidths, with one Gram matrix for each.

use ndarray::ArrayRef2;
use qkernel_data::{Preprocessing, Split};
use qkernel_runtime::{Control, check};

use super::columns::Columns;
use super::penalties::{self, Penalties, variance};
use super::sweep::{Candidate, Goal, Sweep};
use super::table::{ScoreTable, Trial};
use super::{Lesson, Origin, Tuned, theory};
use crate::error::{Result, finite};
use crate::kernel::{AnyKernel, Kernel};
use crate::metrics::Metric;
use crate::targets::{ensure_labelled, target_variance};
use crate::training::{Training, ensure_room};

/// About how many Gram matrices the default search computes.
const USUAL_MATRICES: usize = 14;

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
    /// The one preprocessing to try, unless the search is to choose.
    pub(super) fn fixed_preprocessing(&self) -> Option<Preprocessing> {
        let as_given = self.bandwidths.is_some() || self.kernel.is_precomputed();
        self.preprocessing.clone().or(as_given.then(Preprocessing::new))
    }

    pub(super) fn validate<L: Lesson>(&self, lesson: &L, x: &ArrayRef2<f64>) -> Result<()> {
        ensure_labelled(x.nrows(), lesson.rows())?;
        check::at_least("the number of columns", x.ncols(), 1)?;
        if let Some(bandwidths) = &self.bandwidths {
            if self.kernel.current_bandwidth().is_none() {
                return Err(
                    check::invalid("the kernel", &self.kernel, "one with a bandwidth").into()
                );
            }
            check::at_least("the number of bandwidths", bandwidths.len(), 1)?;
            bandwidths.iter().try_for_each(|&c| check::non_negative("a bandwidth", c))?;
        }
        if let Some(penalties) = &self.penalties {
            check::at_least("the number of values of C or the ridge", penalties.len(), 1)?;
            penalties.iter().try_for_each(|&penalty| check::positive(L::PENALTY, penalty))?;
        }
        if !self.kernel.is_precomputed() {
            qkernel_runtime::ensure_fits(8.0 * x.len() as f64, "a copy of the rows")?;
            return Ok(check::finite("the data", x)?);
        }
        match self.fixed_preprocessing().unwrap_or_default() {
            steps if steps.is_empty() => Ok(()),
            steps => {
                Err(check::invalid("the preprocessing", steps, "none for a Gram matrix").into())
            }
        }
    }

    pub(super) fn run<L: Lesson>(
        &self,
        lesson: &L,
        x: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Tuned<L::Model>> {
        self.validate(lesson, x)?;
        let matrices = self.bandwidths.as_ref().map_or(USUAL_MATRICES, Vec::len);
        let held = if self.keep_grams { matrices } else { matrices.min(2) };
        let working = if self.by_theory { theory::WORKING_MATRICES } else { L::WORKING_MATRICES };
        ensure_room(&self.kernel, x.nrows(), held as f64, working)?;
        let task = control.task("tuning", matrices as f64);
        let control = task.control();
        let folds = lesson.folds(self.folds, self.seed)?;
        let columns = Columns::candidates(self.fixed_preprocessing(), x)?;

        let cross_validate = |candidate: Candidate, training: &Training| {
            self.cross_validate(lesson, &folds, candidate, training, control)
        };
        let targets = lesson.targets();
        let predict = |Candidate { columns, bandwidth }: Candidate, training: &Training| {
            let scores = theory::predict(training, &targets, folds[0].train.len(), control)?;
            Ok(vec![Trial::new(&columns.steps, bandwidth, scores)])
        };
        let mut table = ScoreTable::new(lesson.metric(), L::PENALTY);
        let goal = if self.by_theory {
            let table = ScoreTable::new(Metric::MeanSquaredError, "ridge");
            Goal { table, chance: target_variance(&targets), score: &predict }
        } else {
            Goal { table: table.clone(), chance: lesson.chance(), score: &cross_validate }
        };
        let (swept, mut kept) = Sweep::new(self, goal, &task).run(&columns)?;
        let (chosen, training) = &kept[0];
        let predicted = if self.by_theory {
            table.add(cross_validate(*chosen, training)?);
            Some(swept)
        } else {
            table = swept;
            None
        };

        let best = table.best();
        finite("every score", best.score)?;
        let model = match best.plain {
            true => lesson.plain()?.0.fit(training, best.penalty, control),
            false => lesson.fit(training, best.penalty, control),
        }?;
        kept.retain(|(candidate, training)| {
            candidate.columns.steps == best.preprocessing && !training.kernel.is_precomputed()
        });
        let grams = (kept.into_iter())
            .map(|(candidate, training)| (candidate.bandwidth, training.gram.into_owned()))
            .collect();
        task.finish();
        Ok(Tuned { model, table, predicted, grams })
    }

    /// The trials of every penalty on one Gram matrix, and of the plain fit if that is its matrix.
    fn cross_validate<L: Lesson>(
        &self,
        lesson: &L,
        folds: &[Split],
        candidate: Candidate,
        training: &Training,
        control: &Control,
    ) -> Result<Vec<Trial>> {
        let trial = |scores| Trial::new(&candidate.columns.steps, candidate.bandwidth, scores);
        let penalties = match &self.penalties {
            Some(given) => Penalties::Given(given),
            None => {
                Penalties::Automatic(lesson.penalties(&training.gram, variance(&training.gram)))
            }
        };
        let scorer = lesson.scorer(training, folds, control)?;
        let mut trials = penalties::search(penalties, lesson.metric(), &scorer, &trial)?;
        let is_own = candidate.columns.is_plain
            && self.kernel.current_bandwidth().is_none_or(|own| own == candidate.bandwidth);
        if is_own && self.penalties.is_none() && self.bandwidths.is_none() {
            let (_, penalty) = lesson.plain()?;
            if check::positive(L::PENALTY, penalty).is_ok() {
                let scores = scorer(&[penalty], Origin::Plain)?;
                trials.extend(
                    scores.into_iter().map(|scores| Trial { plain: true, ..trial(scores) }),
                );
            }
        }
        Ok(trials)
    }
}
