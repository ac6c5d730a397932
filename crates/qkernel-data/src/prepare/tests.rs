use std::cell::Cell;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2, Axis, array, s};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::*;
use qkernel_runtime::testing::on_every_machine;

fn uniform(rows: usize, columns: usize) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    Array2::from_shape_simple_fn((rows, columns), || random.random_range(-1.0..1.0))
}

fn message<T: fmt::Debug>(result: Result<T>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn results_agree_with_scikit_learn() {
    let fixture: Value =
        serde_json::from_str(include_str!("../../tests/fixtures/scikit-learn.json")).unwrap();
    let cases = fixture["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 5);
    for case in cases {
        let matrix = |name: &str| {
            let rows = Vec::<Vec<f64>>::deserialize(&case[name]).unwrap();
            Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
        };
        let (train, test, features) =
            (matrix("train"), matrix("test"), matrix("components").nrows());
        let variances = Array1::from(Vec::<f64>::deserialize(&case["variances"]).unwrap());
        let pca = Pca::fit(&train, features).unwrap();
        assert_abs_diff_eq!(pca.components(), matrix("components"), epsilon = 1e-10);
        assert_relative_eq!(pca.variances(), variances, max_relative = 1e-8);
        assert_relative_eq!(
            pca.explained(),
            case["explained"].as_f64().unwrap(),
            max_relative = 1e-12
        );
        assert_relative_eq!(pca.apply(&test).unwrap(), matrix("projected"), max_relative = 1e-7);

        let apply = |recipe: Preprocessing| recipe.fit(&train).unwrap().apply(&test).unwrap();
        let standardise = Preprocessing::new().standardise();
        assert_abs_diff_eq!(apply(standardise.clone()), matrix("standardised"), epsilon = 1e-12);
        let chain = standardise.pca(features).range(-1.0, 2.0);
        assert_abs_diff_eq!(apply(chain), matrix("chained"), epsilon = 1e-10);
    }
}

#[test]
fn gaps_are_filled_with_training_means_before_any_other_step() {
    let train = array![[1.0, 0.1, f64::NAN], [f64::NAN, 0.1, 1e308], [4.0, 0.1, -1e308]];
    let test = array![[f64::NAN, f64::NAN, f64::NAN], [100.0, 7.0, 8.0]];
    let fill = Preprocessing::new().fill_missing();
    let fitted = fill.fit(&train).unwrap();
    assert_eq!(fitted.apply(&test).unwrap(), array![[2.5, 0.1, 0.0], [100.0, 7.0, 8.0]]);

    let late = Preprocessing::new().standardise().fill_missing().fill_missing();
    assert_eq!(late.to_string(), "fill missing, then standardise");
    let scaled = late.fit(&train.slice(s![.., ..2])).unwrap().apply(&test.slice(s![..1, ..2]));
    assert_eq!(scaled.unwrap(), array![[0.0, 0.0]]);

    assert!(message(fill.fit(&array![[1.0, f64::NAN]])).contains("column 1 has no value"));
    let infinite = array![[f64::NAN, f64::INFINITY, 0.0], [1.0, 2.0, 3.0]];
    for refusal in [message(fill.fit(&infinite)), message(fitted.apply(&infinite))] {
        assert!(refusal.contains("row 0, column 1 of the data is inf"), "{refusal}");
    }
}

#[test]
fn a_constant_column_gives_no_nan_and_no_magnified_rounding() {
    let x = array![[0.1, 0.3, 1.0], [0.1, 0.1 + 0.2, 2.0], [0.1, 0.3, 3.0]];
    for recipe in [Preprocessing::new().standardise(), Preprocessing::new().range(0.0, 1.0)] {
        let scaled = recipe.fit(&x).unwrap().apply(&x).unwrap();
        assert_abs_diff_eq!(scaled.slice(s![.., ..2]), Array2::zeros((3, 2)), epsilon = 1e-15);
    }
    let one_row = Preprocessing::new().standardise().pca(1).fit(&array![[0.3, 7.0]]).unwrap();
    assert_eq!(one_row.apply(&array![[1.0, 2.0]]).unwrap(), array![[0.0]]);
}

#[test]
fn components_beyond_the_rank_are_zero() {
    for (rows, columns) in [(50, 6), (6, 50), (300, 90)] {
        let x = uniform(rows, 2).dot(&uniform(2, columns)) + 1000.0;
        let prepared =
            Preprocessing::new().pca(5).standardise().fit(&x).unwrap().apply(&x).unwrap();
        assert_abs_diff_eq!(
            prepared.std_axis(Axis(0), 0.0),
            array![1.0, 1.0, 0.0, 0.0, 0.0],
            epsilon = 1e-12
        );
    }
}

#[test]
fn components_are_orthonormal_eigenvectors_even_where_variances_tie() {
    let tied = ndarray::concatenate![Axis(0), Array2::eye(97), -Array2::eye(97)];
    let clustered = &tied + &(uniform(194, 97) * 1e-13);
    for x in [tied, clustered, Array2::eye(130), uniform(1031, 211), uniform(101, 523)] {
        let pca = Pca::fit(&x, 17).unwrap();
        let (v, centred) = (pca.components(), &x - &x.mean_axis(Axis(0)).unwrap());
        let covariance_times_v = centred.t().dot(&centred.dot(&v.t())) / (x.nrows() - 1) as f64;
        assert_abs_diff_eq!(v.dot(&v.t()), Array2::eye(17), epsilon = 1e-12);
        assert_abs_diff_eq!(covariance_times_v, &v.t() * &pca.variances(), epsilon = 1e-12);
    }
}

#[test]
fn few_components_of_a_large_table_match_the_first_of_many() {
    // Few are found by products with the rows, unless the spectrum is flat; many, by squaring.
    for (rows, columns, fall) in
        [(811, 701, 0.7f64), (701, 811, 0.7), (703, 702, 1.0), (701, 701, 0.0)]
    {
        let x = uniform(rows, columns) * Array1::from_shape_fn(columns, |j| fall.powi(j as i32));
        let (few, many) = (Pca::fit(&x, 3).unwrap(), Pca::fit(&x, 200).unwrap());
        assert_abs_diff_eq!(
            few.components(),
            many.components().slice(s![..3, ..]),
            epsilon = 1e-10
        );
        assert_relative_eq!(few.variances(), many.variances().slice(s![..3]), max_relative = 1e-12);
        let total = x.var_axis(Axis(0), 1.0).sum();
        assert_relative_eq!(few.explained(), few.variances().sum() / total, max_relative = 1e-12);
    }
}

#[test]
fn memory_order_offset_and_magnitude_do_not_matter() {
    let x = uniform(700, 9) * Array1::linspace(1.0, 3.0, 9);
    let components = |x: &ArrayRef2<f64>| Pca::fit(x, 4).unwrap().components().to_owned();
    let by_column = x.t().as_standard_layout().into_owned().reversed_axes();
    for other in [&by_column, &(&x + 1e5), &(&x * 1e150), &(&x * 1e-200)] {
        assert_abs_diff_eq!(components(other), components(&x), epsilon = 1e-9);
    }
    assert_abs_diff_eq!(components(&x.slice(s![..;-1, ..])), components(&x), epsilon = 1e-12);
    let standardised =
        |x: &Array2<f64>| Preprocessing::new().standardise().fit(x).unwrap().apply(x).unwrap();
    for other in [by_column, &x * 1e300, &x * 1e-200] {
        assert_abs_diff_eq!(standardised(&other), standardised(&x), epsilon = 1e-12);
    }
}

#[test]
fn scaling_a_large_table_is_right_on_any_threads_and_instructions() {
    let x = uniform(70_001, 31) * Array1::linspace(1.0, 9.0, 31) + 5.0;
    let standardised = (&x - x.mean_axis(Axis(0)).unwrap()) / x.std_axis(Axis(0), 0.0);
    let least = x.fold_axis(Axis(0), f64::INFINITY, |least, value| least.min(*value));
    let greatest = x.fold_axis(Axis(0), f64::NEG_INFINITY, |greatest, value| greatest.max(*value));
    let ranged = (&x - &least) / (greatest - least);
    let mut flawed = x.clone();
    flawed[[70_000, 30]] = f64::NAN;
    on_every_machine(|| {
        let new = Preprocessing::new;
        for (recipe, expected) in
            [(new().standardise(), &standardised), (new().range(0.0, 1.0), &ranged)]
        {
            let fitted = recipe.fit(&x).unwrap();
            assert!(fitted.apply(&x).unwrap().abs_diff_eq(expected, 1e-12), "{recipe}");
            assert!(message(recipe.fit(&flawed)).contains("row 70000, column 30"));
            assert!(message(fitted.apply(&flawed)).contains("row 70000, column 30"));
        }
    });
}

#[test]
fn every_route_of_pca_is_right_on_any_threads_and_instructions() {
    // A long table, a wide one, one for the iterative search, and one with fewer rows than threads.
    for (rows, columns) in [(70_001, 43), (101, 3001), (603, 601), (5, 400_001)] {
        let x = uniform(rows, columns) * Array1::from_shape_fn(columns, |j| 1.0 / (j + 1) as f64);
        let centred = &x - x.mean_axis(Axis(0)).unwrap();
        let first = Pca::fit(&x, 3).unwrap();
        let (v, scores) = (first.components(), centred.dot(&first.components().t()));
        let covariance_times_v = centred.t().dot(&scores) / (rows - 1) as f64;
        assert_abs_diff_eq!(v.dot(&v.t()), Array2::eye(3), epsilon = 1e-12);
        assert!(covariance_times_v.abs_diff_eq(&(&v.t() * &first.variances()), 1e-12));
        on_every_machine(|| {
            let pca = Pca::fit(&x, 3).unwrap();
            assert_relative_eq!(pca.variances(), first.variances(), max_relative = 1e-12);
            assert!(pca.components().abs_diff_eq(&v, 1e-10), "{rows} × {columns}");
            assert!(pca.apply(&x).unwrap().abs_diff_eq(&scores, 1e-10), "{rows} × {columns}");
        });
    }
}

#[test]
fn bad_input_is_named() {
    let (x, nan) = (uniform(4, 2), array![[0.1, f64::NAN]]);
    let new = Preprocessing::new;
    for recipe in [new(), new().standardise(), new().range(0.0, 1.0), new().pca(1)] {
        assert!(message(recipe.fit(&nan)).contains("row 0, column 1 of the data is NaN"));
        let fitted = recipe.fit(&x).unwrap();
        assert!(message(fitted.apply(&nan)).contains("row 0, column 1 of the data is NaN"));
        assert!(
            message(fitted.apply(&uniform(1, 3)))
                .contains("3 columns, but the preprocessing was fitted to 2")
        );
        assert_eq!(fitted.apply(&uniform(0, 2)).unwrap().dim(), (0, fitted.outputs()));
        let one = array![[1.0]];
        assert!(
            message(recipe.fit(&one.broadcast((1 << 30, 1 << 20)).unwrap())).contains("of memory")
        );
    }
    assert!(message(new().pca(3).fit(&x)).contains("is 3, but must be from 1 to 2"));
    assert!(message(new().range(1.0, f64::NAN).fit(&x)).contains("[1.0, NaN]"));
    assert!(message(new().standardise().fit(&uniform(0, 2))).contains("0 × 2"));
}

#[test]
fn a_saved_preprocessor_is_the_same_and_a_damaged_one_is_refused() {
    let x = uniform(9, 3);
    let fitted = Preprocessing::new().standardise().pca(2).fit(&x).unwrap();
    let saved = serde_json::to_value(&fitted).unwrap();
    assert_eq!(Preprocessor::deserialize(&saved).unwrap(), fitted);
    fitted.validate().unwrap();
    for (pointer, value) in [
        ("/inputs", json!(u64::MAX)),
        ("/steps/0/scale/unit/0", json!(0.0)),
        ("/steps/0/scale/origin", json!([1.0])),
        ("/steps/1/pca/components", json!([1.0])),
        ("/steps/1/pca/mean", json!([])),
        ("/steps/1/pca/variances", json!([])),
    ] {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(pointer).unwrap() = value;
        let damaged = Preprocessor::deserialize(&damaged).unwrap();
        assert!(message(damaged.validate()).contains("damaged"), "{pointer}");
        assert!(damaged.apply(&x).is_err(), "{pointer}");
    }
}

#[test]
fn any_input_gives_finite_values_or_an_error() {
    let config = ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Default::default()
    };
    let value = prop_oneof![8 => -2.0..2.0, 2 => Just(0.0), 1 => prop::num::f64::ANY];
    let steps = prop::collection::vec((0..3, 0..4usize, prop::num::f64::ANY), 0..4);
    let inputs = (prop::collection::vec(value, 30), 0..6usize, 0..6usize, steps);
    // How often a recipe that began with each kind of step was both fitted and applied.
    let successes: [Cell<usize>; 3] = Default::default();
    let outcome = TestRunner::new(config).run(&inputs, |(values, rows, columns, steps)| {
        let all = Array2::from_shape_vec((6, 5), values).unwrap();
        let recipe = steps.iter().fold(Preprocessing::new(), |recipe, &step| match step {
            (0, ..) => recipe.standardise(),
            (1, features, _) => recipe.pca(features),
            (_, _, high) => recipe.range(0.0, high),
        });
        if let Ok(fitted) = recipe.fit(&all.slice(s![..rows, ..columns])) {
            prop_assert!(fitted.validate().is_ok());
            let result = fitted.apply(&all.slice(s![.., ..columns]));
            prop_assert!(result.iter().flatten().all(|value| value.is_finite()));
            if let (Ok(_), Some(&(kind, ..))) = (result, steps.first()) {
                successes[kind as usize].update(|count| count + 1);
            }
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(successes.iter().all(|count| count.get() > 75), "{successes:?}");
}
