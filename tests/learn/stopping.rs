//! Cancelling and time limits.

use std::time::{Duration, Instant};

use qkernel::learn::*;
use qkernel::ndarray::Array2;
use qkernel::{Control, Stopped};

use crate::uniform;

const LIMIT: Duration = Duration::from_millis(100);

/// Runs `endless` under a time limit, and again with a cancel request from another thread.
fn assert_stops<T: std::fmt::Debug>(endless: impl Fn(&Control) -> Result<T, LearnError>) {
    let assert_stopped = |control: &Control, expected: Stopped| {
        let start = Instant::now();
        let result = endless(control);
        assert!(matches!(result, Err(LearnError::Stopped(why)) if why == expected), "{result:?}");
        assert!(result.is_err_and(|error| error.is_cancelled() && !error.is_out_of_memory()));
        assert!(start.elapsed() < LIMIT + Duration::from_secs(1), "{:?}", start.elapsed());
    };
    assert_stopped(&Control::new().time_limit(LIMIT), Stopped::TimeLimit(LIMIT));
    let control = Control::new();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(LIMIT);
            control.cancel();
        });
        assert_stopped(&control, Stopped::Cancelled);
    });
}

/// Labels that no line separates, so that at a huge C the weights grow for billions of steps.
fn inseparable() -> (Svm, Array2<f64>, Vec<usize>) {
    (
        Svm::new().c(1e12).max_steps(u64::MAX),
        uniform(300, 3, 1),
        (0..300).map(|row| row % 2).collect(),
    )
}

#[test]
fn an_svm_fit_stops() {
    let (svm, x, y) = inseparable();
    assert_stops(|control| svm.clone().control(control).fit(&Linear, &x, &y));
}

#[test]
fn tuning_stops() {
    let (svm, x, y) = inseparable();
    let tuner = |control: &Control| svm.tune(&Linear).cs(&[1.0, 1e12]).control(control);
    assert_stops(|control| tuner(control).fit(&x, &y));
    assert_stops(|control| tuner(control).nested(&x, &y));
    assert_stops(|control| tuner(control).compare(&x, &y));
}

#[test]
fn a_time_limit_covers_all_bandwidths_together() {
    let (x, bandwidths) = (uniform(100, 2, 2), (1..100_000).map(f64::from).collect::<Vec<_>>());
    let tuner = Ridge::new().tune(&Rbf::new()).bandwidths(&bandwidths);
    assert_stops(|control| tuner.clone().control(control).fit(&x, &x.column(0)));
}

#[test]
fn an_eigendecomposition_stops() {
    let x = uniform(4000, 2, 5);
    let gram = Rbf::new().gram(&x).unwrap();
    assert_stops(|control| Ridge::new().control(control).path(&gram, &x));
}

#[test]
fn a_slow_kernel_and_a_learning_curve_stop() {
    let slow = CustomKernel::new(|a, b| {
        std::thread::sleep(Duration::from_micros(100));
        a.dot(b)
    });
    let x = uniform(400, 2, 3);
    assert_stops(|control| Ridge::new().control(control).fit(&slow, &x, &x.column(0)));
    let (gram, y) = (Rbf::new().gram(&x).unwrap(), x.column(0));
    assert_stops(|control| {
        CurveExperiment::new(&gram, &y).repeats(100_000).control(control).at(&[300])
    });
}

#[test]
fn a_quantum_gram_matrix_stops_with_the_same_error() {
    let (x, map) = (uniform(3000, 18, 4), qkernel::sim::FeatureMap::iqp(18));
    assert_stops(|control| Ridge::new().control(control).fit(&map, &x, &x.column(0)));
}
