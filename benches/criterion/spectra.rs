use criterion::Criterion;
use qkernel::ndarray::{Array1, Array2};
use qkernel::spectra::{
    Eigendecomposition, GeometricDifference, RxSpectrum, Spectrum, geometric_difference,
    largest_eigenvalues,
};
use qkernel::theory::LearningCurve;

const ROWS: usize = 1000;

/// The exponential kernel on evenly spaced points.
fn gram(length: f64) -> Array2<f64> {
    Array2::from_shape_fn((ROWS, ROWS), |(i, j)| (-(i.abs_diff(j) as f64) / length).exp())
}

pub fn benches(criterion: &mut Criterion) {
    let (wide, narrow) = (gram(300.0), gram(3.0));
    let y = Array1::from_shape_fn(ROWS, |i| (i as f64 / 50.0).sin());
    let target = || Spectrum::of(&wide).unwrap().project(&y).unwrap();
    let samples: Vec<usize> = (1..ROWS).step_by(10).collect();

    criterion.bench_function("spectrum/weights", |bencher| bencher.iter(target));
    criterion.bench_function("spectrum/eigenvectors", |bencher| {
        bencher.iter(|| Eigendecomposition::of(&wide).unwrap());
    });
    criterion.bench_function("spectrum/largest", |bencher| {
        bencher.iter(|| largest_eigenvalues(&wide, 1).unwrap());
    });
    criterion.bench_function("spectrum/geometric difference", |bencher| {
        bencher.iter(|| geometric_difference(&narrow, &wide, 1e-3).unwrap());
    });
    criterion.bench_function("spectrum/geometric difference, choosing the ridge", |bencher| {
        bencher.iter(|| GeometricDifference::of(&narrow, &wide).unwrap());
    });
    let row_wise = LearningCurve::new(&target()).ridge(1e-3);
    for (name, curve) in [("row-wise", row_wise.clone()), ("replica", row_wise.replica())] {
        criterion.bench_function(&format!("curve/{name}"), |bencher| {
            bencher.iter(|| curve.at(&samples).unwrap());
        });
    }
    criterion.bench_function("curve/exact Rx, 200 qubits", |bencher| {
        bencher.iter(|| {
            let spectrum = RxSpectrum::new(200, 0.05).unwrap();
            let target = spectrum.project(|_, x| (-(x / 200.0).powi(2)).exp()).unwrap();
            LearningCurve::new(&target).ridge(1e-10).at(&samples).unwrap()
        });
    });
}
