//! Figures A.2 and A.3: cross-validation finds the bandwidth that does best on the test rows.

use qkernel::ndarray::ArrayRef2;
use qkernel::prelude::*;

use crate::Result;
use crate::protocol::{FOLDS, MORE_BANDWIDTHS, ridge, semidefinite, svm};
use crate::report::Report;
use crate::study::{Map, Set, Study};

const FOLD_COUNTS: [usize; 3] = [2, FOLDS, 10];

/// The cross-validated score and the test score, from a matrix of all rows and a number of folds.
type Scores = fn(&Set, &ArrayRef2<f64>, usize) -> Result<(f64, f64)>;

fn panel(set: &Set, matrices: &[Array2<f64>], scores: Scores) -> Result<Figure> {
    let (mut figure, mut tested) = (Figure::new(), Vec::new());
    for folds in FOLD_COUNTS {
        let pairs = matrices.iter().map(|all| scores(set, all, folds));
        let (validated, test): (Vec<_>, Vec<_>) = pairs.collect::<Result<_>>()?;
        figure = figure
            .overlay(Figure::line(MORE_BANDWIDTHS, validated).label(format!("{folds} folds")));
        if folds == FOLDS {
            tested = test;
        }
    }
    let tested = Figure::line(MORE_BANDWIDTHS, tested).dashed().label("test rows");
    Ok(figure.overlay(tested).markers().log_x().x_label("bandwidth c"))
}

fn matrices(study: &Study, set: &Set, map: Map) -> Result<Vec<Array2<f64>>> {
    MORE_BANDWIDTHS.iter().map(|&c| Ok(study.matrix(set, map, c)?.into_array())).collect()
}

pub fn regression(study: &Study, report: &mut Report) -> Result {
    report
        .text("Ridge regression on labels of ±1 at λ = 0.1, cross-validated and on the test rows.");
    let scores: Scores = |set, all, folds| {
        let model = ridge(&set.gram(all), &set.train_y, folds)?;
        let test = metrics::mean_squared_error(&set.test_y, &model.predict(&set.block(all))?)?;
        Ok((model.table().best().score, test))
    };
    let figure = study.panels(|set, map| {
        let matrices = matrices(study, set, map)?;
        let matrices = matrices.iter().map(|all| semidefinite(all)).collect::<Result<Vec<_>>>()?;
        Ok(panel(set, &matrices, scores)?.y_label("mean squared error"))
    })?;
    report.figure("fig-a2", &figure)
}

pub fn classification(study: &Study, report: &mut Report) -> Result {
    report.text(
        "The SVM at its best C, cross-validated, and on the test rows with the C of 5 folds.",
    );
    let scores: Scores = |set, all, folds| {
        let model = svm(&set.gram(all), &set.train_y, folds)?;
        Ok((model.table().best().score, model.score(&set.block(all), &set.test_y)?))
    };
    let figure = study.panels(|set, map| {
        Ok(panel(set, &matrices(study, set, map)?, scores)?.y_label("balanced accuracy"))
    })?;
    report.figure("fig-a3", &figure)
}
