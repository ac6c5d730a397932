use criterion::Criterion;
use qkernel::data::{Pca, Preprocessing, read_matrix, write_matrix};
use qkernel::ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub fn benches(criterion: &mut Criterion) {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let x = Array2::from_shape_simple_fn((4000, 784), || random.random::<f64>());
    let folder = tempfile::tempdir().unwrap();
    let mut group = criterion.benchmark_group("data, 4000 × 784");

    group.bench_function("pca", |bencher| bencher.iter(|| Pca::fit(&x, 22).unwrap()));
    group.bench_function("standardise", |bencher| {
        bencher.iter(|| Preprocessing::new().standardise().fit(&x).unwrap().apply(&x).unwrap());
    });
    for format in ["csv", "npy"] {
        let path = folder.path().join("x").with_extension(format);
        group.bench_function(format!("write {format}"), |bencher| {
            bencher.iter(|| write_matrix(&path, &x).unwrap());
        });
        group.bench_function(format!("read {format}"), |bencher| {
            write_matrix(&path, &x).unwrap();
            bencher.iter(|| read_matrix(&path).unwrap());
        });
    }
}
