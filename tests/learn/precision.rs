//! Inputs at which rounding could change a conclusion.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use qkernel::prelude::*;

use crate::{normal, uniform};

#[test]
fn the_rbf_kernel_stays_right_beside_distant_rows() {
    let gram = Rbf::new().gram(&array![[0.0], [1.0], [2.0], [3.0], [999_999_999.0]]).unwrap();
    let expected = array![0f64, -1.0, -4.0, -9.0, f64::NEG_INFINITY].exp();
    assert_abs_diff_eq!(gram.row(0), expected, epsilon = 1e-14);

    // One distant row, two distant clusters, and norms that overflow; on both routes of a Gram matrix.
    for (columns, step, far) in [(3, 50, 1e9), (3, 2, 1e7), (100, 3, 1e4), (3, 4, 1e200)] {
        let mut x = uniform(50, columns, 1);
        x.slice_mut(s![..;step, ..]).mapv_inplace(|value| value + far);
        let kernel = Rbf::new().gamma(1.0 / columns as f64);
        let plain = Array2::from_shape_fn((50, 50), |(i, j)| {
            (-(&x.row(i) - &x.row(j)).pow2().sum() / columns as f64).exp()
        });
        assert_abs_diff_eq!(kernel.gram(&x).unwrap(), plain, epsilon = 1e-12);
        let block = kernel.block(&x.slice(s![..9, ..]), &x).unwrap();
        assert_abs_diff_eq!(block, plain.slice(s![..9, ..]), epsilon = 1e-12);
    }
}

#[test]
fn every_route_to_a_tiny_ridge_gives_the_same_error() {
    let (train, test) = (normal(4000, 6, 2), normal(2000, 6, 3));
    let target = |x: &Array2<f64>| x.map_axis(Axis(1), |x| x[0] + x[1] * x[2]);
    let (map, y, ridge) = (FeatureMap::rx(6).bandwidth(5e-4), target(&train), 1e-11);
    let (gram, block) = (map.gram(&train).unwrap(), map.block(&test, &train).unwrap());
    let error = |model: RidgeModel| {
        metrics::mean_squared_error(&target(&test), &model.predict(&block).unwrap()).unwrap()
    };
    let fitted = |ridge| Ridge::new().ridge(ridge).fit(&Precomputed, &gram, &y).unwrap();
    let expected = error(fitted(ridge));
    let path = Ridge::new().path(&gram, &y).unwrap();
    let tuner = Ridge::new().centre_targets(false).tune(&Precomputed).ridges(&[ridge]).folds(40);
    let curve = LearningCurve::new(&Spectrum::of(&gram).unwrap().project(&y).unwrap());
    let errors = [
        error(path.model(ridge).unwrap()),
        path.leave_one_out_errors(&[ridge]).unwrap()[0],
        tuner.fit(&gram, &y).unwrap().table().best().score,
        curve.clone().ridge(ridge).point(3999.0).unwrap().test_error,
        curve.clone().ridge(ridge).replica().point(3999.0).unwrap().test_error,
    ];
    println!("{expected} {errors:?}");
    assert!(expected < 0.03, "{expected}");
    errors.iter().for_each(|&error| assert_relative_eq!(error, expected, max_relative = 0.2));

    // A ridge that is lost in rounding becomes the same one everywhere.
    let (raised, predicted) =
        (path.raised(1e-14), curve.ridge(1e-14).replica().point(1.0).unwrap());
    assert!(raised > 1e-12 && path.model(1e-14).unwrap().raised_from() == Some(1e-14));
    assert_relative_eq!(predicted.ridge, raised, max_relative = 1e-9);
}

#[test]
fn no_ridge_is_the_same_one_everywhere_if_the_rank_is_unclear() {
    let x = uniform(300, 6, 6);
    let (gram, y) = (Rbf::new().gamma(1e-4).gram(&x).unwrap(), x.column(0).sin());
    let path = Ridge::new().path(&gram, &y).unwrap();
    let model = Ridge::new().ridge(0.0).fit(&Precomputed, &gram, &y).unwrap();
    let target = Spectrum::of(&gram).unwrap().project(&y).unwrap();
    let predicted = LearningCurve::new(&target).point(299.0).unwrap();
    assert_eq!((model.raised_from(), model.ridge()), (Some(0.0), path.raised(0.0)));
    assert_relative_eq!(predicted.ridge, model.ridge(), max_relative = 1e-9);
    let left_out = path.leave_one_out_errors(&[0.0]).unwrap()[0];
    assert_relative_eq!(predicted.test_error, left_out, max_relative = 0.2);
}

#[test]
fn a_column_of_rounding_noise_is_constant() {
    for rows in [6, 500] {
        let x = uniform(rows, 1, 4).signum() * 1e-14 + 1.0;
        let scaled = Preprocessing::new().standardise().fit(&x).unwrap().apply(&x).unwrap();
        assert!(scaled.iter().all(|value| value.abs() < 1e-13), "{scaled}");
    }
    // scikit-learn's bound grows with the rows. Beyond it a column has unit variance.
    for (size, variance) in [(5e-14, 0.0), (1e-11, 1.0)] {
        let x = normal(1000, 1, 5) * size + 1.0;
        let scaled = Preprocessing::new().standardise().fit(&x).unwrap().apply(&x).unwrap();
        assert_abs_diff_eq!(scaled.var(0.0), variance, epsilon = 1e-6);
    }
}
