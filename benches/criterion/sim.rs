use criterion::Criterion;
use qkernel::prelude::*;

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
}
