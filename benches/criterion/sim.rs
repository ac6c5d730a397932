use criterion::Criterion;
use qkernel::prelude::*;
use qkernel::sim::Variables;

pub fn benches(criterion: &mut Criterion) {
    let rows = |features| datasets::fashion_mnist(features).unwrap().0.x;
    for (name, map) in
        [("iqp 22", FeatureMap::iqp(22)), ("evo 22, 10 steps", FeatureMap::evo(22).steps(10))]
    {
        let x = rows(22);
        criterion
            .bench_function(&format!("state/{name}"), |b| b.iter(|| map.state(&x.row(0)).unwrap()));
    }
    let grams = [
        ("rx 100", FeatureMap::rx(100).bandwidth(0.1)),
        ("iqp 8, c = 1", FeatureMap::iqp(8)),
        ("iqp 16, c = 1", FeatureMap::iqp(16)),
        ("iqp 16, c = 1, tolerance 1e-4", FeatureMap::iqp(16).tolerance(1e-4)),
        ("qiskit zz 14", FeatureMap::qiskit_zz(14)),
        ("iqp 22, c = 0.01", FeatureMap::iqp(22).bandwidth(0.01)),
        ("evo 22, c = 1", FeatureMap::evo(22)),
        ("evo 22, 10 steps, c = 0.05", FeatureMap::evo(22).steps(10).bandwidth(0.05)),
    ];
    for (name, map) in grams {
        let x = rows(map.features());
        criterion.bench_function(&format!("gram/{name}"), |b| b.iter(|| map.gram(&x).unwrap()));
    }
    let (kernel, x) = (ProjectedKernel::new(FeatureMap::iqp(16)), rows(16));
    criterion.bench_function("gram/projected iqp 16", |b| b.iter(|| kernel.gram(&x).unwrap()));

    let program = FeatureMap::iqp(60).to_qasm().unwrap();
    criterion
        .bench_function("import/iqp 60", |b| b.iter(|| FeatureMap::from_qasm(&program).unwrap()));
    let gradients = [
        ("hubregtsen 10", FeatureMap::hubregtsen(10, 10, 3).random_parameters(0)),
        ("rx 100", FeatureMap::rx(100)),
        ("evo 100", FeatureMap::evo(100)),
    ];
    for (name, map) in gradients {
        let job = map.clone().bandwidth(0.05).job(&rows(map.features()).slice(s![..200, ..]));
        let gradient = || job.gradient(Variables::All, |gram| (gram.pow2().sum(), 2.0 * gram));
        criterion.bench_function(&format!("gradient/{name}"), |b| b.iter(|| gradient().unwrap()));
    }
}
