use qkernel::ndarray::{Array1, Array2, arr1};
use qkernel::spectra::{
    Concentration, Eigendecomposition, Repair, RxSpectrum, SpectraError, Spectrum, Target,
    centred_alignment, geometric_difference, largest_eigenvalues,
};
use qkernel::theory::{LearningCurve, TheoryError};

use crate::{Exchange, Result};

pub fn run(job: &str, exchange: &Exchange) -> Result {
    let answer = match job {
        "curve" | "rx" => curve(job, exchange)?,
        _ => on_matrix(job, exchange)?,
    };
    exchange.output("answer", &answer)
}

fn on_matrix(job: &str, exchange: &Exchange) -> Result<Array1<f64>> {
    let gram: Array2<f64> = exchange.input("gram")?;
    Ok(match job {
        "weights" => {
            let y: Array1<f64> = exchange.input("y")?;
            let target = exchange.time(|| Spectrum::of(&gram)?.project(&y))?;
            target.eigenvalues().into_iter().chain(target.cumulative_power()).collect()
        }
        "vectors" => exchange.time(|| Eigendecomposition::of(&gram))?.values().clone(),
        "largest" => {
            let count = exchange.setting("count")?;
            exchange.time(|| largest_eigenvalues(&gram, count))?
        }
        "clip" => exchange.time(|| Repair::clip().apply(&gram))?.gram().row(0).to_owned(),
        "concentration" => {
            let entries = exchange.time(|| Concentration::of(&gram))?;
            arr1(&[entries.off_diagonal_mean, entries.off_diagonal_variance])
        }
        "alignment" | "geometric" => {
            let other: Array2<f64> = exchange.input("other")?;
            let measure = || -> std::result::Result<f64, SpectraError> {
                if job == "alignment" {
                    centred_alignment(&gram, &other)
                } else {
                    geometric_difference(&gram, &other, 0.0)
                }
            };
            arr1(&[exchange.time(measure)?])
        }
        _ => return Err(format!("unknown job {job}").into()),
    })
}

fn curve(job: &str, exchange: &Exchange) -> Result<Array1<f64>> {
    let (samples, ridge): (Vec<f64>, f64) =
        (exchange.setting("samples")?, exchange.setting("ridge")?);
    let at =
        |target: &Target| LearningCurve::new(target).ridge(ridge).in_sample().at_real(&samples);
    let curve = if job == "rx" {
        let (qubits, bandwidth) = (exchange.setting("qubits")?, exchange.setting("bandwidth")?);
        let factor = |_, x: f64| (-(x / qubits as f64).powi(2)).exp();
        exchange.time(|| -> std::result::Result<_, TheoryError> {
            let target = RxSpectrum::new(qubits, bandwidth)?.project(factor)?;
            at(&target)
        })?
    } else {
        let (eigenvalues, powers): (Array1<f64>, Array1<f64>) =
            (exchange.input("eigenvalues")?, exchange.input("powers")?);
        exchange.time(|| at(&Target::sampled(&eigenvalues, &powers)?))?
    };
    Ok(curve.test_errors())
}
