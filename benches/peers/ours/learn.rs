use qkernel::data::Split;
use qkernel::learn::{ClassWeights, Kernel, Precomputed, Rbf, Ridge, ScoreTable, Svm};
use qkernel::ndarray::{Array1, Array2, array};
use qkernel::sim::FeatureMap;

use crate::{Exchange, Result};

pub fn run(job: &str, exchange: &Exchange) -> Result {
    let matrix = |name| -> Result<Array2<f64>> { exchange.input(name) };
    let labels = || -> Result<Array1<f64>> { exchange.input("y") };
    let rbf = || -> Result<Rbf> { Ok(Rbf::new().gamma(exchange.setting("gamma")?)) };
    let svm = || -> Result<Svm> { Ok(Svm::new().c(exchange.setting("c")?)) };
    let penalties = || exchange.setting::<Vec<f64>>("penalties");
    match job {
        "svm-search" => {
            let (gram, y) = (matrix("gram")?, labels()?);
            let svm = Svm::new().class_weights(ClassWeights::Uniform);
            let tuner = svm.tune(&Precomputed).cs(&penalties()?);
            let tuned = exchange.time(|| tuner.fit(&gram, &y))?;
            output_search(exchange, tuned.table(), &Split::stratified_folds(&y.into(), 5, 0)?)
        }
        "ridge-search" => {
            let (gram, y) = (matrix("gram")?, labels()?);
            let tuner = Ridge::new().centre_targets(false).tune(&Precomputed).ridges(&penalties()?);
            let tuned = exchange.time(|| tuner.fit(&gram, &y))?;
            output_search(exchange, tuned.table(), &Split::random_folds(y.len(), 5, 0)?)
        }
        "svm-tune" | "ridge-tune" => {
            let (x, y) = (matrix("x")?, labels()?);
            let map = FeatureMap::iqp(x.ncols());
            let table = exchange.time(|| match job {
                "svm-tune" => Svm::new().tune(&map).fit(&x, &y).map(|tuned| tuned.table().clone()),
                _ => Ridge::new().tune(&map).fit(&x, &y).map(|tuned| tuned.table().clone()),
            })?;
            exchange.output("best", &array![table.best().bandwidth, table.best().score])
        }
        "svm-fit" => {
            let (svm, gram, y) = (svm()?, matrix("gram")?, labels()?);
            let model = exchange.time(|| svm.fit(&Precomputed, &gram, &y))?;
            exchange.output("decisions", &model.decisions(&gram)?)
        }
        "svm-rbf-fit" => {
            let (svm, rbf, x, y) = (svm()?, rbf()?, matrix("x")?, labels()?);
            exchange.output("decisions", &exchange.time(|| svm.fit(&rbf, &x, &y))?.decisions(&x)?)
        }
        "svm-rbf-decide" => {
            let (model, test) = (svm()?.fit(&rbf()?, &matrix("x")?, labels()?)?, matrix("test")?);
            exchange.output("decisions", &exchange.time(|| model.decisions(&test))?)
        }
        "ridge-fit" => {
            let (gram, y) = (matrix("gram")?, labels()?);
            let ridge = Ridge::new().ridge(exchange.setting("ridge")?);
            exchange
                .output("weights", exchange.time(|| ridge.fit(&Precomputed, &gram, &y))?.weights())
        }
        "rbf-gram" => {
            let (rbf, x) = (rbf()?, matrix("x")?);
            exchange.output("gram", &exchange.time(|| rbf.gram(&x))?)
        }
        _ => Err(format!("unknown job {job}").into()),
    }
}

/// Hands over the scores, and each row's fold, so that the peer can use the same folds.
fn output_search(exchange: &Exchange, table: &ScoreTable, folds: &[Split]) -> Result {
    let mut fold_of_row = Array1::<i64>::zeros(folds[0].train.len() + folds[0].test.len());
    for (fold, split) in (0..).zip(folds) {
        split.test.iter().for_each(|&row| fold_of_row[row] = fold);
    }
    exchange.output("folds", &fold_of_row)?;
    exchange
        .output("scores", &table.trials().iter().map(|trial| trial.score).collect::<Array1<_>>())
}
