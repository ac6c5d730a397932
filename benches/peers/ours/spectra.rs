use qkernel::ndarray::{Array1, Array2, Zip, arr1};
use qkernel::num_complex::Complex64;
use qkernel::spectra::{
    Concentration, Eigendecomposition, Repair, RxSpectrum, Spectrum, Target, centred_alignment,
    check_gram, covariance_spectrum, effective_rank, geometric_difference, largest_eigenvalues,
    model_complexity, normalise, target_alignment,
};
use qkernel::theory::{LearningCurve, TheoryError};

use crate::{Exchange, Result};

pub fn run(job: &str, exchange: &Exchange) -> Result {
    let answer = match job {
        "curve" | "rx" => curve(job, exchange)?,
        "samples-for" | "best-ridge" => arr1(&[question(job, exchange)?]),
        "covariance" => {
            let (re, im): (Array2<f64>, Array2<f64>) =
                (exchange.input("real")?, exchange.input("imaginary")?);
            let states = Zip::from(&re).and(&im).map_collect(|&re, &im| Complex64::new(re, im));
            exchange.time(|| covariance_spectrum(&states))?
        }
        "rank" => {
            let values: Array1<f64> = exchange.input("values")?;
            arr1(&[exchange.time(|| effective_rank(&values))?])
        }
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
        "vectors" => exchange.time(|| Eigendecomposition::of(&gram))?.eigenvalues().clone(),
        "largest" => {
            let count = exchange.setting("count")?;
            exchange.time(|| largest_eigenvalues(&gram, count))?
        }
        "clip" => exchange.time(|| Repair::clip().apply(&gram))?.gram().row(0).to_owned(),
        "shift" => exchange.time(|| Repair::shift().apply(&gram))?.gram().row(0).to_owned(),
        "normalise" => exchange.time(|| normalise(&gram))?.row(0).to_owned(),
        "check" => exchange.time(|| check_gram(&gram).map(|()| arr1(&[1.0])))?,
        "concentration" => {
            let entries = exchange.time(|| Concentration::of(&gram))?;
            arr1(&[entries.off_diagonal_mean, entries.off_diagonal_variance])
        }
        _ => arr1(&[measure(job, &gram, exchange)?]),
    })
}

/// A number from `gram` and either another matrix or labels.
fn measure(job: &str, gram: &Array2<f64>, exchange: &Exchange) -> Result<f64> {
    if let "alignment" | "geometric" = job {
        let other: Array2<f64> = exchange.input("other")?;
        return match exchange.setting("ridge")? {
            Some(ridge) => exchange.time(|| geometric_difference(gram, &other, ridge)),
            None => exchange.time(|| centred_alignment(gram, &other)),
        };
    }
    let y: Array1<f64> = exchange.input("y")?;
    match job {
        "target-alignment" => exchange.time(|| target_alignment(gram, &y)),
        "complexity" => exchange.time(|| model_complexity(gram, &y, 0.0)),
        _ => Err(format!("unknown job {job}").into()),
    }
}

fn question(job: &str, exchange: &Exchange) -> Result<f64> {
    let (eigenvalues, powers): (Array1<f64>, Array1<f64>) =
        (exchange.input("eigenvalues")?, exchange.input("powers")?);
    let curve = LearningCurve::new(&Target::sampled(&eigenvalues, &powers)?).in_sample();
    if job == "best-ridge" {
        let samples = exchange.setting("samples")?;
        return Ok(exchange.time(|| curve.best_ridge(samples))?.test_error);
    }
    let (curve, error) = (curve.ridge(exchange.setting("ridge")?), exchange.setting("error")?);
    Ok(exchange.time(|| curve.samples_for(error))?.samples().ok_or("the error is not reached")?)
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
