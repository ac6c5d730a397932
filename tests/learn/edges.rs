//! Awkward input on the way from rows to a model, and what the errors say about it.

use std::fmt::{Debug, Display};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use qkernel::Control;
use qkernel::data::{Labels, Pca};
use qkernel::learn::*;
use qkernel::ndarray::{Array2, ArrayRef2, array};
use qkernel::sim::FeatureMap;
use qkernel::spectra::Spectrum;
use qkernel::theory::LearningCurve;

use crate::uniform;

/// The message of an error, which `?` in `main` must print too.
fn message<T: Debug, E: Debug + Display>(result: Result<T, E>) -> String {
    let error = result.unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
    error.to_string()
}

/// The RBF kernel, counting the matrices that it computes.
#[derive(Clone, Default)]
struct Counted(Arc<AtomicUsize>);

impl Kernel for Counted {
    fn compute_block(
        &self,
        test: &ArrayRef2<f64>,
        train: &ArrayRef2<f64>,
        control: &Control,
    ) -> Result<Array2<f64>, LearnError> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Rbf::new().compute_block(test, train, control)
    }
}

#[test]
fn a_value_that_is_not_finite_is_named_before_any_work() {
    let (good, counted) = (uniform(12, 2, 1), Counted::default());
    let (y, classes) = (good.column(0), [0, 1].repeat(6));
    for kernel in [AnyKernel::Quantum(FeatureMap::iqp(2)), AnyKernel::Rbf(Rbf::new())] {
        for value in [f64::NAN, f64::INFINITY] {
            let mut x = good.clone();
            x[[7, 1]] = value;
            for message in [
                message(Svm::new().fit(&kernel, &x, &classes)),
                message(Svm::new().fit(&counted, &x, &classes)),
                message(Svm::new().tune(&counted).fit(&x, &classes)),
                message(Svm::new().fit(&kernel, &good, &classes).unwrap().predict(&x)),
                message(Ridge::new().fit(&kernel, &x, &y)),
                message(Ridge::new().tune(&kernel).nested(&x, &y)),
                message(Pca::fit(&x, 1)),
            ] {
                assert!(message.contains("row 7") && message.contains("column 1"), "{message}");
            }
        }
    }
    assert_eq!(counted.0.load(Ordering::Relaxed), 0);
}

#[test]
fn three_classes_cost_one_gram_matrix() {
    for labels in [Labels::from([2, 5, 9].repeat(4)), Labels::from(["c", "a", "b"].repeat(4))] {
        let counted = Counted::default();
        let model = Svm::new().fit(&counted, &uniform(12, 2, 2), &labels).unwrap();
        assert_eq!((model.classes().len(), counted.0.load(Ordering::Relaxed)), (3, 1));
    }
}

#[test]
fn no_rows_and_one_class_are_refused_and_one_row_is_fitted() {
    let (map, none) = (FeatureMap::iqp(1), Array2::zeros((0, 1)));
    assert!(message(Ridge::new().fit(&map, &none, &none)).contains("number of rows is 0"));
    assert!(message(Svm::new().tune(&map).fit(&uniform(9, 1, 3), ["owl"; 9])).contains("owl"));
    let model = Ridge::new().ridge(1.0).fit(&map, &array![[0.3]], &[4.0]).unwrap();
    assert!((model.predict(&array![[0.3]]).unwrap()[0] - 2.0).abs() < 1e-12);
}

#[test]
fn spectra_and_theory_print_their_messages() {
    let indefinite = message(Spectrum::of(&array![[1.0, 0.0], [0.0, -0.4]]));
    assert!(indefinite.contains("smaller tolerance") && indefinite.contains("Repair::denoise"));
    let target = Spectrum::of(&Array2::eye(2)).unwrap().project(&array![1.0, 2.0]).unwrap();
    assert!(message(LearningCurve::new(&target).ridge(-1.0).at(&[1])).contains("at least 0"));
}
