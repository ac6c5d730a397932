use std::path::PathBuf;

use qkernel::data::{Pca, Preprocessing, Reader, read_matrix, read_table, write_matrix};
use qkernel::ndarray::Array2;

use crate::{Exchange, Result};

pub fn run(job: &str, exchange: &Exchange) -> Result {
    let path = || exchange.setting::<PathBuf>("path");
    let x = || -> Result<Array2<f64>> { exchange.input("x") };
    let result = match job {
        "pca" => {
            let (x, features) = (x()?, exchange.setting("features")?);
            exchange.time(|| Pca::fit(&x, features))?.components().to_owned()
        }
        "project" => {
            let (x, rows) = (x()?, exchange.input("rows")?);
            let pca = Pca::fit(&x, exchange.setting("features")?)?;
            exchange.time(|| pca.apply(&rows))?
        }
        "standardise" => {
            let x = x()?;
            exchange.time(|| Preprocessing::new().standardise().fit(&x)?.apply(&x))?
        }
        "table" => {
            let path = path()?;
            exchange.time(|| read_table(&path, "label"))?.data.x
        }
        "one-hot" => {
            let (path, reader) = (path()?, Reader::new().one_hot());
            exchange.time(|| reader.read_table(&path, "label"))?.data.x
        }
        "matrix" => {
            let path = path()?;
            exchange.time(|| read_matrix(&path))?
        }
        "write" => {
            let (x, path) = (x()?, path()?);
            return exchange.time(|| write_matrix(&path, &x));
        }
        _ => return Err(format!("unknown job {job}").into()),
    };
    exchange.output("result", &result)
}
