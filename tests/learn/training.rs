//! Training a map, learning bandwidths in a search, and the γ of projected kernels.

use std::sync::{Arc, Mutex};

use approx::assert_abs_diff_eq;
use qkernel::learn::*;
use qkernel::ndarray::ArrayRef2;
use qkernel::prelude::*;
use qkernel::sim::{GradientMethod, Variables};
use qkernel::spectra::target_alignment;

use crate::{normal, uniform};

/// Normal columns, of which the first three decide the class, and not linearly.
fn three_of(columns: usize, rows: usize, seed: u64) -> (Array2<f64>, Array1<f64>) {
    let x = normal(rows, columns, seed);
    let y = x.map_axis(Axis(1), |row| ((2.0 * row[0]).sin() + row[1] * row[2]).signum());
    (x, y)
}

fn message<T: std::fmt::Debug>(result: Result<T, LearnError>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn each_objective_is_what_it_says_before_and_after() {
    let (x, y) = three_of(3, 40, 0);
    let map = FeatureMap::hubregtsen(3, 3, 2).random_parameters(1);
    let dual = |gram: &ArrayRef2<f64>| {
        // At the optimum the dual equals the primal, ½‖w‖² + C·Σ hinge, with ‖w‖² = fᵀK⁺f.
        let svm = Svm::new().c(2.0).tolerance(1e-9).fit(&Precomputed, gram, &y).unwrap();
        let decisions = |block: &ArrayRef2<f64>| svm.decisions(block).unwrap().column(0).to_owned();
        let weights = decisions(&Array2::eye(40)) - decisions(&Array2::zeros((1, 40)))[0];
        let hinge = (1.0 - decisions(gram) * &y).mapv(|slack| slack.max(0.0)).sum();
        gram.dot(&weights).dot(&weights) / 2.0 + 2.0 * hinge
    };
    let value = |objective, map: &FeatureMap| match (objective, map.gram(&x).unwrap()) {
        (Objective::CentredAlignment, gram) => target_alignment(&gram, &y).unwrap(),
        (Objective::Alignment, gram) => gram.dot(&y).dot(&y) / (40.0 * gram.pow2().sum().sqrt()),
        (_, gram) => dual(&gram),
    };
    for objective in
        [Objective::CentredAlignment, Objective::Alignment, Objective::SvmDual { c: 2.0 }]
    {
        let (trained, history) = Trainer::new().objective(objective).fit(&map, &x, &y).unwrap();
        assert_abs_diff_eq!(history.values[0], value(objective, &map), epsilon = 1e-5);
        assert_abs_diff_eq!(history.last(), value(objective, &trained), epsilon = 1e-5);
        let sign = if history.higher_is_better { 1.0 } else { -1.0 };
        assert!(history.values.is_sorted_by_key(|value| sign * value), "{history}");
        assert!(sign * (history.last() / history.values[0] - 1.0) > 0.1, "{history}");

        // A wrong derivative of the objective would stop short of an optimum.
        let (mut point, _) =
            Trainer::new().objective(objective).steps(2000).fit(&trained, &x, &y).unwrap();
        let best = sign * value(objective, &point);
        for (index, shift) in
            (0..map.parameter_count()).flat_map(|k| [(k, 0.02), (k, -0.04), (k, 0.02)])
        {
            let mut parameters = point.current_parameters().to_vec();
            parameters[index] += shift;
            point = point.parameters(&parameters);
            assert!(sign * value(objective, &point) < best + 2e-4 * best.abs(), "{objective:?}");
        }
    }
}

#[test]
fn training_ends_where_the_objective_is_level_and_never_leaps_to_the_identity() {
    for seed in 0..6 {
        let (x, test) = (normal(200, 6, seed), normal(400, 6, 99));
        let class = |x: &Array2<f64>| (&x.column(0) * &x.column(1)).signum();
        for objective in [Objective::CentredAlignment, Objective::SvmDual { c: 1.0 }] {
            let trainer = Trainer::new().objective(objective);
            let (map, history) =
                trainer.fit(&FeatureMap::rx(6).bandwidth(0.2), &x, class(&x)).unwrap();
            let again = trainer.fit(&map, &x, class(&x)).unwrap().1;
            assert!((again.last() / history.last() - 1.0).abs() < 0.01, "{history}, then {again}");
            let model = Svm::new().fit(&map, &x, class(&x)).unwrap();
            let score = model.score(&test, class(&test)).unwrap();
            assert!(score > 0.7, "{score} at {:?}", map.current_feature_bandwidths());
        }
    }
}

#[test]
fn bandwidths_that_start_at_the_identity_leave_it() {
    let (x, test) = (normal(200, 6, 16), normal(400, 6, 17));
    let class = |x: &Array2<f64>| x.sum_axis(Axis(1)).signum();
    for c in [1.0, 300.0] {
        let map = FeatureMap::iqp(6).bandwidth(c);
        let [(whole, history), (by_batches, noisy)] = [Trainer::new(), Trainer::new().batch(50)]
            .map(|trainer| trainer.fit(&map, &x, class(&x)).unwrap());
        for trained in [whole, by_batches] {
            let model = Svm::new().fit(&trained, &x, class(&x)).unwrap();
            assert!(model.score(&test, class(&test)).unwrap() > 0.88, "{history}");
        }
        let given = target_alignment(&map.gram(&x).unwrap(), &class(&x)).unwrap();
        assert_abs_diff_eq!(history.values[0], given, epsilon = 1e-9);
        let ending = noisy.values[90..].iter().sum::<f64>() / 10.0;
        assert!(
            noisy.to_string().contains(&format!("about {:.2}", (100.0 * ending).floor() / 100.0)),
            "{noisy}"
        );
    }
}

#[test]
fn classes_of_any_number_and_regression_targets_are_aligned_with() {
    let x = normal(60, 3, 1);
    let (words, targets) = (
        x.column(1).mapv(|v| ["a", "b", "c"][(v + 1.5).clamp(0.0, 2.0) as usize]),
        x.column(1).sin(),
    );
    let dual = Trainer::new().objective(Objective::SvmDual { c: 1.0 });
    for (trainer, y) in [
        (Trainer::new(), Labels::from(&words)),
        (dual, (&words).into()),
        (Trainer::new(), (&targets).into()),
    ] {
        let (map, history) = trainer.fit(&FeatureMap::evo(3).bandwidth(0.2), &x, y).unwrap();
        let factors = map.current_feature_bandwidths();
        assert!(factors[1] > 3.0 * factors[0].max(factors[2]), "{factors:?}: {history}");
        assert_eq!(history.method, GradientMethod::ClosedForm);
    }
}

#[test]
fn batches_follow_their_seed_and_need_no_matrix_of_all_rows() {
    let (x, y) = three_of(6, 100_000, 2);
    let train = |seed| {
        Trainer::new().batch(100).steps(80).seed(seed).fit(&FeatureMap::rx(6), &x, &y).unwrap()
    };
    let ((map, history), again) = (train(0), train(0).1);
    assert_eq!((history.values.len(), &history), (80, &again));
    assert_ne!(history, train(1).1);
    let factors = map.current_feature_bandwidths();
    assert!(
        factors[..3].iter().all(|&used| factors[3..].iter().all(|&idle| used > 2.0 * idle)),
        "{factors:?}"
    );
    assert!(message(Trainer::new().fit(&FeatureMap::rx(6), &x, &y)).contains("mini-batches"));
}

#[test]
fn every_quantum_kernel_trains_and_stays_what_it_was() {
    let (x, y) = three_of(3, 30, 3);
    let (map, trainer) = (
        FeatureMap::yz_cx(3, 3, 2).bandwidth(0.5),
        Trainer::new().variables(Variables::All).steps(15),
    );
    let projected = ProjectedKernel::new(map.clone()).observables(["Z", "X0 X1"]).gamma(0.6);
    fn check<K: Trainable>(
        trainer: &Trainer,
        kernel: K,
        x: &Array2<f64>,
        y: &Array1<f64>,
    ) -> History {
        let (trained, history) = trainer.fit(&kernel, x, y).unwrap();
        assert_abs_diff_eq!(
            target_alignment(&trained.gram(x).unwrap(), y).unwrap(),
            history.last(),
            epsilon = 1e-9
        );
        assert!(history.last() > 1.3 * history.values[0], "{history}");
        let (path, model) =
            (tempfile::NamedTempFile::new().unwrap(), Svm::new().fit(&trained, x, y).unwrap());
        model.save(&path).unwrap();
        assert_eq!(
            SvmModel::load(&path).unwrap().decisions(x).unwrap(),
            model.decisions(x).unwrap()
        );
        history
    }
    check(&trainer, map.clone(), &x, &y);
    check(&trainer, BiasedKernel::new(map, &[0, 1]), &x, &y);
    check(&trainer, OuterKernel::new(projected.clone(), &Matern::new(0.5)), &x, &y);
    let gaussian =
        check(&trainer, OuterKernel::new(projected.clone(), &Rbf::new().gamma(0.3)), &x, &y);
    assert_abs_diff_eq!(
        check(&trainer, projected, &x, &y).values[5],
        gaussian.values[5],
        epsilon = 1e-6
    );
}

#[test]
fn a_training_reports_its_steps_and_can_be_ended() {
    let ((x, y), map) = (three_of(4, 50, 4), FeatureMap::hubregtsen(4, 4, 2));
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&seen);
    let control = Control::new()
        .on_progress(move |it| record.lock().unwrap().push((it.task.clone(), it.fraction)));
    let trainer =
        Trainer::new().objective(Objective::SvmDual { c: 1.0 }).steps(5).control(&control);
    let (_, history) = trainer.fit(&map, &x, &y).unwrap();
    let seen = seen.lock().unwrap().clone();
    assert!(
        seen.iter().all(|it| it.0 == "training")
            && seen.len() >= 5
            && seen[seen.len() - 1].1 == 1.0,
        "{seen:?}"
    );
    assert!(history.plot().to_svg().unwrap().contains("SVM dual objective") && !history.converged);

    for trainer in [Trainer::new(), Trainer::new().batch(20)] {
        let (_, history) = trainer
            .clone()
            .stop_when(|history| history.values.len() == 3)
            .fit(&map, &x, &y)
            .unwrap();
        assert_eq!(history.values.len(), 3);
        let control = Control::new();
        let cancelling = trainer.control(&control).stop_when(move |_| {
            control.cancel();
            false
        });
        assert!(cancelling.fit(&map, &x, &y).unwrap_err().is_cancelled());
    }
}

#[test]
fn a_step_outside_a_formulas_domain_is_taken_back() {
    let (x, y) = (uniform(30, 1, 5), uniform(30, 1, 5).column(0).mapv(|v| (9.0 * v).sin() > 0.0));
    let map = FeatureMap::chebyshev(1, 2, 1).bandwidth(0.9);
    let (trained, history) = Trainer::new().variables(Variables::All).fit(&map, &x, &y).unwrap();
    assert!(trained.gram(&x).is_ok() && history.last() > history.values[0], "{history}");
    assert!(message(Trainer::new().fit(&map.bandwidth(2.0), &x, &y)).contains("acos"));
}

#[test]
fn what_cannot_be_trained_is_named() {
    let ((x, y), map, trainer) = (three_of(3, 10, 6), FeatureMap::rx(3), Trainer::new);
    let cases = [
        (trainer().steps(0), "steps is 0"),
        (trainer().batch(1), "in a batch is 1"),
        (trainer().batch(5).learning_rate(f64::NAN), "learning rate is NaN"),
        (trainer().variables(Variables::Parameters), "parameters to train is 0"),
        (trainer().objective(Objective::SvmDual { c: -1.0 }), "C is -1"),
    ];
    for (trainer, cause) in cases {
        assert!(message(trainer.fit(&map, &x, &y)).contains(cause), "{cause}");
    }
    assert!(message(trainer().fit(&map, &x, [1; 10])).contains("two classes"));
    assert!(message(trainer().fit(&map, &x, [1, 2])).contains("10 rows but 2 labels"));
    assert!(message(trainer().fit(&FeatureMap::rx(2), &x, &y)).contains("3 columns"));
    assert!(message(trainer().fit(&FeatureMap::haar(3), &x, &y)).contains("no gradient"));
    assert!(
        message(trainer().minimise(&map, &x, |gram, _| (f64::NAN, gram.to_owned())))
            .contains("loss is NaN")
    );
    let outer = OuterKernel::new(ProjectedKernel::new(map), &Matern::new(1.0));
    assert!(message(trainer().fit(&outer, &x, &y)).contains("ν is 1.0"));
}

#[test]
fn learned_bandwidths_find_the_columns_that_matter() {
    let ((x, y), (test, truth)) = (three_of(14, 400, 7), three_of(14, 1000, 8));
    let tuner = Svm::new().tune(&FeatureMap::evo(14));
    let [plain, learned] =
        [tuner.clone(), tuner.learn_bandwidths()].map(|it| it.fit(&x, &y).unwrap());
    let [before, after] = [&plain, &learned].map(|tuned| tuned.score(&test, &truth).unwrap());
    assert!(after > 0.94 && after > before + 0.15, "{before} to {after}");
    let weights = learned.feature_bandwidths().unwrap();
    assert!(
        weights[..3].iter().all(|&used| weights[3..].iter().all(|&idle| used > 2.0 * idle)),
        "{weights:?}"
    );
    assert!(learned.to_string().contains("optimistic") && plain.feature_bandwidths().is_none());
}

#[test]
fn nested_scores_of_learned_bandwidths_stay_at_chance_on_noise() {
    let (x, y) = (normal(100, 30, 9), normal(100, 1, 10).column(0).signum());
    let tuner = Svm::new().tune(&FeatureMap::rx(30)).learn_bandwidths();
    let (flattered, honest) =
        (tuner.fit(&x, &y).unwrap().table().best().score, tuner.nested(&x, &y).unwrap());
    assert!(flattered > honest.score + 0.1 && honest.score < 0.6, "{flattered}, {honest}");
}

#[test]
fn rivals_and_kernels_out_of_reach_learn_bandwidths_too() {
    let (x, y) = three_of(5, 150, 11);
    let comparison =
        Svm::new().tune(&FeatureMap::iqp(5)).learn_bandwidths().compare(&x, &y).unwrap();
    for scores in comparison.rivals.iter().map(|rival| &rival.scores).chain([&comparison.quantum]) {
        assert!(scores.preprocessing.iter().any(|steps| steps.weights().is_some()), "{comparison}");
    }
    let x = normal(30, 40, 12);
    let tuner = Ridge::new().tune(&FeatureMap::iqp(40)).bandwidths(&[0.002]).learn_bandwidths();
    let tuned = tuner.fit(&x, &x.column(7)).unwrap();
    assert!(tuned.feature_bandwidths().unwrap()[7] > 5.0);
}

#[test]
fn a_search_finds_the_gamma_of_a_projected_kernel() {
    let (x, test) = (uniform(150, 2, 13), uniform(100, 2, 14));
    let target =
        |x: &Array2<f64>| x.map_axis(Axis(1), |row| (5.0 * row[0]).sin() * (4.0 * row[1]).cos());
    let projected = ProjectedKernel::new(FeatureMap::iqp(2));
    let matern =
        AnyKernel::Outer(OuterKernel::new(projected.clone(), &Matern::new(2.5).gamma(1e-4)));
    for kernel in [AnyKernel::Projected(projected.gamma(1e-4)), matern] {
        let tuner = Ridge::new().tune(&kernel).bandwidths(&[0.1]);
        let [fixed, tuned] =
            [tuner.clone().gammas(&[1e-4]), tuner].map(|it| it.fit(&x, &target(&x)).unwrap());
        let [before, after] =
            [&fixed, &tuned].map(|tuned| tuned.score(&test, &target(&test)).unwrap());
        assert!(
            after > 0.95 && before < 0.9 && tuned.gamma().unwrap() > 1.0,
            "{before} to {after}: {tuned}"
        );
        // The model's kernel is the one that was scored.
        assert_abs_diff_eq!(
            &tuned.kernel().gram(&x).unwrap(),
            tuned.gram(0.1).unwrap(),
            epsilon = 1e-7
        );
        let searched = Ridge::new().tune(&kernel).fit(&x, &target(&x)).unwrap();
        assert!(
            searched.score(&test, &target(&test)).unwrap() > 0.95
                && searched.to_string().contains("γ = ")
        );
    }
    assert!(
        message(Ridge::new().tune(&Rbf::new()).gammas(&[1.0]).fit(&x, &target(&x)))
            .contains("projected")
    );
}

#[test]
fn a_clipped_range_keeps_new_rows_in_the_chebyshev_circuits_domain() {
    let (x, steps) = (normal(40, 2, 15), Preprocessing::new().range_clipped(-1.0, 1.0));
    let map = FeatureMap::chebyshev(2, 2, 1).random_parameters(0);
    let tuned = Ridge::new()
        .tune(&map)
        .preprocessing(steps)
        .bandwidths(&[1.0])
        .fit(&x, &x.column(0))
        .unwrap();
    let far = array![[50.0, 0.0], [x.column(0).fold(0.0, |a, &b| b.max(a)), 0.0]];
    let predicted = tuned.predict(&far).unwrap();
    assert_abs_diff_eq!(predicted[0], predicted[1], epsilon = 1e-5);
    assert!(message(tuned.predict(&array![[f64::NAN, 0.0]])).contains("NaN"));
}
