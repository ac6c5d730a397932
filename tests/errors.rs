//! The one error type says whether work was cancelled or lacked memory, wherever that happened.

use qkernel::Error;
use qkernel::prelude::*;
use qkernel::spectra::Solver;

fn answers<T>(result: Result<T, impl Into<Error>>) -> (bool, bool) {
    let error: Error = result.err().expect("the call fails").into();
    (error.is_cancelled(), error.is_out_of_memory())
}

#[test]
fn a_request_to_stop_is_recognised_from_every_part() {
    let (control, x) = (Control::new(), Array2::from_shape_fn((300, 2), |(i, j)| (i + j) as f64));
    let (map, y) = (FeatureMap::rx(2), x.column(0));
    let gram = map.gram(&x).unwrap();
    let target = Spectrum::of(&gram).unwrap().project(&y).unwrap();
    control.cancel();
    let stopped = [
        answers(map.job(&x).control(&control).run()),
        answers(Solver::new().control(&control).spectrum(&gram)),
        answers(LearningCurve::new(&target).control(&control).at(&[10])),
        answers(Ridge::new().control(&control).fit(&map, &x, &y)),
    ];
    assert_eq!(stopped, [(true, false); 4]);
}

#[test]
fn a_lack_of_memory_is_recognised_from_every_part_and_bad_input_is_neither() {
    let one = Array2::<f64>::ones((1, 1));
    let (huge, wide) = (one.broadcast((1 << 24, 1 << 24)).unwrap(), Array2::zeros((2, 60)));
    let dense = FeatureMap::iqp(60).engine(Engine::Statevector);
    let too_large = [
        answers(dense.gram(&wide)),
        answers(Spectrum::of(&huge)),
        answers(Preprocessing::new().standardise().fit(&huge)),
        answers(Svm::new().fit(&dense, &wide, [0, 1])),
    ];
    assert_eq!(too_large, [(false, true); 4]);
    assert_eq!(answers(dense.gram(&one)), (false, false));
    assert_eq!(answers(read_matrix("no such file.csv")), (false, false));
}
