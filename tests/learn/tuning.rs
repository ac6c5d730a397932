//! Tables on which a search can draw the wrong conclusion.

use std::collections::HashMap;

use qkernel::data::Split;
use qkernel::learn::*;
use qkernel::prelude::*;
use qkernel::sim::InstructionSet;

use crate::{fixture, normal, uniform};

type Task = Dataset<Array1<f64>>;

fn split(x: Array2<f64>, y: Array1<f64>, training_rows: usize) -> (Task, Task) {
    let all = Dataset { x, y };
    let test = all.select(training_rows..all.y.len()).unwrap();
    (all.select(0..training_rows).unwrap(), test)
}

#[test]
fn features_that_are_angles_stay_as_given() {
    let text = std::fs::read_to_string(fixture("ad_hoc.json")).unwrap();
    let draws: Vec<HashMap<String, Vec<f64>>> = serde_json::from_str(&text).unwrap();
    assert_eq!(draws.len(), 3);
    for draw in draws {
        let x = Array2::from_shape_vec((120, 2), draw["x"].clone()).unwrap();
        let ((train, test), map) =
            (split(x, draw["y"].clone().into(), 80), FeatureMap::qiskit_zz(2));
        let tuner = Svm::new().tune(&map);
        let tuned = tuner.fit(&train.x, &train.y).unwrap();
        assert!(tuned.score(&test.x, &test.y).unwrap() >= 0.975, "{tuned}");
        assert!(tuned.preprocessing().is_empty() && tuned.bandwidth() == 1.0, "{tuned}");
        assert!(tuned.to_string().contains("no preprocessing:"), "{tuned}");
        let comparison = tuner.compare(&train.x, &train.y).unwrap();
        assert!(comparison.quantum_is_better(), "{comparison}");
    }
}

#[test]
fn the_plain_fit_is_one_of_the_trials() {
    for seed in 0..6 {
        let x = uniform(60, 3, seed) * array![1.0, 2.0, 0.5] + seed as f64;
        let y = x.column(0).sin() + x.column(1) + 0.3 * &uniform(60, 1, 99).column(0);
        let classes = Labels::from(&y.mapv(|value| value > y.mean().unwrap() + 0.7));
        let map = FeatureMap::iqp(3).bandwidth(0.37);
        let (svm, ridge) = (Svm::new().c(3.0), Ridge::new().ridge(0.02));
        let rows = |rows: &[usize]| x.select(Axis(0), rows);
        let accuracy = |Split { train, test }: &Split| {
            let model = svm.fit(&map, &rows(train), classes.select(train).unwrap()).unwrap();
            model.score(&rows(test), classes.select(test).unwrap()).unwrap()
        };
        let error = |Split { train, test }: &Split| {
            let model = ridge.fit(&map, &rows(train), &y.select(Axis(0), train)).unwrap();
            let predicted = model.predict(&rows(test)).unwrap();
            metrics::mean_squared_error(&y.select(Axis(0), test), &predicted).unwrap()
        };
        let accuracy =
            Split::stratified_folds(&classes, 5, 0).unwrap().iter().map(accuracy).sum::<f64>()
                / 5.0;
        let error = Split::random_folds(60, 5, 0).unwrap().iter().map(error).sum::<f64>() / 5.0;

        let plain = |table: &ScoreTable| table.trials().iter().find(|t| t.plain).unwrap().score;
        let tuned = svm.tune(&map).fit(&x, &classes).unwrap();
        assert!((plain(tuned.table()) - accuracy).abs() < 1e-12, "{accuracy}\n{tuned}");
        assert!(tuned.table().best().score >= plain(tuned.table()), "{tuned}");
        let tuned = ridge.tune(&map).fit(&x, &y).unwrap();
        assert!((plain(tuned.table()) / error - 1.0).abs() < 1e-8, "{error}\n{tuned}");
        assert!(tuned.table().best().score <= plain(tuned.table()), "{tuned}");
    }
}

/// A fine pattern on a plane among many columns. The first bandwidths learn nothing of it.
fn hidden_pattern(columns: usize) -> (Task, Task) {
    let z = (uniform(600, 2, 1) + 1.0) / 2.0;
    let x = (&z - 0.5).dot(&normal(2, columns, 2)) + 0.01 * normal(600, columns, 3);
    split(x, z.map_axis(Axis(1), |z| (20.0 * z[0]).sin() * (20.0 * z[1]).sin()), 480)
}

#[test]
fn a_score_at_chance_has_not_levelled_off() {
    let (train, test) = hidden_pattern(16);
    let tuned = Ridge::new().tune(&FeatureMap::iqp(16)).fit(&train.x, &train.y).unwrap();
    assert!(tuned.score(&test.x, &test.y).unwrap() > 0.7, "{tuned}");
}

#[test]
fn the_choice_is_the_same_on_any_threads_and_instructions() {
    let (train, test) = hidden_pattern(30);
    let path = |map: FeatureMap, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let tuned = pool.install(|| Ridge::new().tune(&map).fit(&train.x, &train.y)).unwrap();
        assert!(tuned.score(&test.x, &test.y).unwrap() > 0.9, "{tuned}");
        let (table, best) = (tuned.table(), tuned.table().best());
        let tried: Vec<_> = table.by_matrix().iter().map(|trial| trial.bandwidth).collect();
        (tried, table.skips().to_vec(), best.preprocessing.clone(), best.bandwidth, best.penalty)
    };
    let map = FeatureMap::evo(30);
    let expected = path(map.clone(), 2);
    assert_eq!(path(map.clone(), 48), expected);
    assert_eq!(path(map.instruction_set(InstructionSet::Portable), 1), expected);
}

#[test]
fn only_a_costly_kernel_stops_where_its_score_stops_gaining() {
    let x = normal(40, 22, 4);
    let reasons = |map: FeatureMap, y: &Array1<f64>| {
        let tuner = Ridge::new().tune(&map.bandwidth(0.01)).preprocessing(Preprocessing::new());
        tuner.fit(&x, y).unwrap().table().skipped().unwrap().1.to_owned()
    };
    let (easy, noise) = (x.sum_axis(Axis(1)), normal(40, 1, 5).remove_axis(Axis(1)));
    assert!(reasons(FeatureMap::iqp(22), &easy).contains("costly"));
    assert!(reasons(FeatureMap::rx(22), &easy).contains("identity"));
    assert!(reasons(FeatureMap::iqp(22), &noise).contains("identity"));
}

#[test]
fn a_bandwidth_outside_a_formulas_domain_is_passed_over() {
    let mut circuit = Circuit::new(2);
    circuit.ry(0, Angle::feature(0)).ry(1, 2.0 * Angle::feature(1).acos()).cx(0, 1);
    let (map, x) = (FeatureMap::from_circuit(2, circuit), uniform(80, 2, 6) * 3.0);
    let y = x.map_axis(Axis(1), |row| row[0] * row[1] > 0.0);
    let tuned = Svm::new().tune(&map).fit(&x, &y).unwrap();
    assert!(tuned.score(&x, &y).unwrap() > 0.9, "{tuned}");
    let error = Svm::new().fit(&map, &x, &y).unwrap_err().to_string();
    for message in [tuned.table().skipped().unwrap().1, &error] {
        assert!(message.contains("acos of") && message.contains("feature 1 "), "{message}");
    }
}

#[test]
fn the_search_goes_down_if_its_first_bandwidth_is_outside_the_domain() {
    let map = FeatureMap::from_circuit(1, Circuit::new(1).ry(0, Angle::feature(0).acos()).clone());
    let mut x = normal(900, 1, 9);
    x[[1, 0]] = 12.0;
    let y = x.column(0).mapv(|value| value > 0.0);
    let tuned = Svm::new().tune(&map).preprocessing(Preprocessing::new()).fit(&x, &y).unwrap();
    assert!(tuned.table().best().score > 0.95, "{tuned}");
    assert!(tuned.bandwidth() < 0.1 && tuned.table().skipped().is_some(), "{tuned}");
}

#[test]
fn parity_gets_a_model_that_has_converged() {
    let x = uniform(600, 10, 7).mapv(|value| f64::from(value > 0.0));
    let y = x.map_axis(Axis(1), |bits| (bits[0] + bits[1] + bits[2]) % 2.0);
    let (train, test) = split(x, y, 420);
    let tuned = Svm::new().tune(&FeatureMap::rx(10)).fit(&train.x, &train.y).unwrap();
    assert!(tuned.convergence().converged && tuned.convergence().steps < 1_000_000, "{tuned}");
    assert!(tuned.table().trials().iter().all(|trial| trial.converged), "{tuned}");
    assert!(tuned.score(&test.x, &test.y).unwrap() > 0.99, "{tuned}");
}

#[test]
fn a_tie_goes_to_a_fit_that_converged() {
    let x = array![[0.0], [0.1], [0.3], [0.4], [3.0], [3.2], [3.3], [3.7]];
    let tuner = Svm::new().max_steps(2).tune(&Linear).folds(2).preprocessing(Preprocessing::new());
    let tuned = tuner.cs(&[0.1, 100.0]).fit(&x, [0, 0, 0, 0, 1, 1, 1, 1]).unwrap();
    let [first, second] = tuned.table().trials() else { panic!("{tuned}") };
    assert!(first.score == second.score && !first.converged, "{:?}", tuned.table().trials());
    assert!(second.converged && tuned.penalty() == 100.0, "{:?}", tuned.table().trials());
}

#[test]
fn continuous_targets_are_not_taken_for_classes() {
    let x = uniform(40, 2, 8);
    let (distinct, counts) = (x.column(0).to_owned(), Array1::range(0.0, 40.0, 1.0));
    for y in [distinct, counts] {
        let (fit, tuned) = (Svm::new().fit(&Linear, &x, &y), Svm::new().tune(&Linear).fit(&x, &y));
        for message in [fit.unwrap_err().to_string(), tuned.unwrap_err().to_string()] {
            assert!(message.contains("regression") && message.contains("`Ridge`"), "{message}");
        }
    }
    let few = array![0.12, 0.48, 0.93, 1.27];
    assert!(Svm::new().fit(&Linear, &x.slice(s![..4, ..]), &few).is_err());
    let halves = Array1::from_shape_fn(40, |row| (row % 4) as f64 / 2.0);
    assert_eq!(Svm::new().fit(&Linear, &x, &halves).unwrap().classes().len(), 4);
}

#[test]
fn a_search_on_rough_matrices_has_the_scores_and_the_model_of_exact_ones() {
    let (train, test) = datasets::fashion_mnist(26).unwrap();
    let Dataset { x, y } = train.select(0..90).unwrap();
    let tuner =
        Svm::new().tune(&FeatureMap::iqp(26).bandwidth(0.02)).preprocessing(Preprocessing::new());
    // Matrices that are kept must be exact.
    let [rough, exact] =
        [tuner.clone(), tuner.keep_grams()].map(|tuner| tuner.fit(&x, &y).unwrap());
    assert_eq!(rough.table().to_string(), exact.table().to_string());
    assert_eq!(rough.gram(rough.bandwidth()), exact.gram(exact.bandwidth()));
    assert_eq!(rough.decisions(&test.x).unwrap(), exact.decisions(&test.x).unwrap());
}

#[test]
fn a_search_that_fills_gaps_is_the_search_of_the_filled_rows() {
    let mut x = crate::uniform(40, 2, 9) * qkernel::ndarray::array![1.0, 300.0];
    let y = x.column(0).mapv(|value| value > 0.0);
    x.column_mut(1).iter_mut().step_by(7).for_each(|value| *value = f64::NAN);
    let tuner = Svm::new().tune(&FeatureMap::rx(2));
    assert!(tuner.fit(&x, &y).unwrap_err().to_string().contains("row 0, column 1"));

    let filled = Preprocessing::new().fill_missing().fit(&x).unwrap().apply(&x).unwrap();
    let (expected, tuner) = (tuner.fit(&filled, &y).unwrap(), tuner.fill_missing());
    let tuned = tuner.fit(&x, &y).unwrap();
    let scores = |table: &ScoreTable| Vec::from_iter(table.trials().iter().map(|it| it.score));
    assert_eq!(scores(tuned.table()), scores(expected.table()));
    assert_eq!(tuned.decisions(&x).unwrap(), expected.decisions(&filled).unwrap());
    assert!(tuner.compare(&x, &y).unwrap().quantum.score > 0.8);
}
