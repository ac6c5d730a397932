//! Table 2: balanced test accuracies with the bandwidth tuned and at c = 1.

use qkernel::prelude::*;
use serde::Serialize;

use crate::Result;
use crate::protocol::{BANDWIDTHS, FOLDS, best, svm};
use crate::report::Report;
use crate::study::{Map, Set, Study};

/// The paper's tuned and untuned accuracies, for IQP and then EVO, in the order of the sets.
const PAPER: [[(f64, f64); 2]; 3] = [
    [(0.926, 0.542), (0.916, 0.643)],
    [(0.915, 0.629), (0.914, 0.600)],
    [(0.789, 0.500), (0.788, 0.613)],
];

#[derive(Serialize)]
struct Entry {
    dataset: &'static str,
    map: String,
    features: usize,
    bandwidth: f64,
    tuned: f64,
    untuned: f64,
}

impl Entry {
    /// Tunes on the matrices of all rows that `matrix` gives for each bandwidth.
    fn measure(
        set: &Set,
        kernel: &str,
        matrix: impl Fn(f64) -> Result<Array2<f64>>,
    ) -> Result<Self> {
        let trial = |c| {
            let all = matrix(c)?;
            let model = svm(&set.gram(&all), &set.train_y, FOLDS)?;
            Ok((c, model.table().best().score, model.score(&set.block(&all), &set.test_y)?))
        };
        let trials = BANDWIDTHS.into_iter().map(trial).collect::<Result<Vec<_>>>()?;
        let &(bandwidth, _, tuned) = best(&trials, |&(_, validated, _)| validated);
        let &(_, _, untuned) = trials.iter().find(|trial| trial.0 == 1.0).expect("c = 1 is tried");
        let (dataset, map, features) = (set.key, kernel.to_lowercase(), set.x.ncols());
        Ok(Self { dataset, map, features, bandwidth, tuned, untuned })
    }

    fn row(&self, set: &Set, paper: Option<(f64, f64)>) -> [String; 6] {
        let [tuned, untuned] = [self.tuned, self.untuned].map(|score| format!("{score:.3}"));
        let paper =
            paper.map_or("–".into(), |(tuned, untuned)| format!("{tuned:.3} / {untuned:.3}"));
        [
            set.name.into(),
            self.map.to_uppercase(),
            self.bandwidth.to_string(),
            tuned,
            untuned,
            paper,
        ]
    }
}

pub fn run(study: &Study, report: &mut Report) -> Result {
    report.text(
        "Balanced accuracy of a C-SVM on the test rows. The bandwidth (0.01, 0.05, 0.1, 0.5 or 1) and \
         C are chosen by 5-fold cross-validation on the training rows; untuned is c = 1, with C still \
         chosen. The RBF kernel exp(−c²|x − x′|²) is a classical baseline that the paper does not \
         have, tuned in the same way. With 200 test rows, a score's standard error is 0.02 to 0.03.",
    );
    let mut table = TextTable::new([
        "data set",
        "kernel",
        "best c",
        "tuned",
        "untuned",
        "paper: tuned / untuned",
    ]);
    let mut entries = Vec::new();
    for (set, paper) in study.sets.iter().zip(PAPER) {
        for (map, paper) in Map::BOTH.into_iter().zip(paper) {
            let entry =
                Entry::measure(set, map.name(), |c| Ok(study.matrix(set, map, c)?.into_array()))?;
            table = table.row(entry.row(set, Some(paper)));
            entries.push(entry);
        }
        let baseline = Entry::measure(set, "RBF", |c| Ok(Rbf::new().bandwidth(c).gram(&set.x)?))?;
        table = table.row(baseline.row(set, None));
    }
    report.write("table2.json", &(serde_json::to_string_pretty(&entries)? + "\n"))?;
    report.table("table2", &table)
}
