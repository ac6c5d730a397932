use qkernel::learn::{CurveExperiment, Kernel, Precomputed, Rbf, Ridge, Svm};
use qkernel::ndarray::{Array2, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub fn benches(criterion: &mut criterion::Criterion) {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let x = Array2::from_shape_simple_fn((800, 22), || random.random_range(-1.0..1.0));
    let y = x.sum_axis(Axis(1)).mapv(|sum: f64| (0.5 * sum).sin());
    let classes = y.mapv(|value| value > 0.0);
    let many = y.mapv(|value| (10.0 * value).floor());
    let kernel = Rbf::new().gamma(0.05);
    let gram = kernel.gram(&x).unwrap();
    let model = Svm::new().fit(&kernel, &x, &classes).unwrap();

    let mut group = criterion.benchmark_group("learn/800 rows");
    let mut bench = |name: &str, work: &dyn Fn() -> bool| {
        group.bench_function(name, |bencher| bencher.iter(|| assert!(work())));
    };
    bench("RBF matrix", &|| kernel.gram(&x).is_ok());
    bench("the exponentials of an RBF matrix, by the standard library", &|| {
        std::hint::black_box(gram.exp()).is_square()
    });
    bench("SVM fit of 20 classes", &|| Svm::new().fit(&Precomputed, &gram, &many).is_ok());
    bench("SVM fit", &|| Svm::new().c(10.0).fit(&Precomputed, &gram, &classes).is_ok());
    bench("SVM prediction of one row", &|| model.predict(&x.slice(s![..1, ..])).is_ok());
    bench("SVM tuning", &|| Svm::new().tune(&kernel).fit(&x, &classes).is_ok());
    bench("ridge fit", &|| Ridge::new().fit(&Precomputed, &gram, &y).is_ok());
    bench("ridge search", &|| Ridge::new().tune(&Precomputed).fit(&gram, &y).is_ok());
    bench("learning curve", &|| CurveExperiment::new(&gram, &y).at(&[10, 100, 300, 700]).is_ok());
}
