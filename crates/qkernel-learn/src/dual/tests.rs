use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, aview1};
use qkernel_runtime::simd::for_each_set;
use serde::Deserialize;

use super::*;
use crate::kernel::{Kernel, Rbf};
use crate::testing::{clusters, uniform};

fn classifier(rows: impl Iterator<Item = usize>, y: &[usize]) -> Vec<Variable> {
    let variable = |row: usize| {
        let (sign, bound) = [(-1.0, 1.0), (1.0, 2.5)][y[row]];
        Variable { row, sign, linear: -1.0, bound, start: 0.0 }
    };
    rows.map(variable).collect()
}

/// ε-regression on rows with their targets and bounds.
fn regression(rows: impl Iterator<Item = (usize, f64, f64)>, epsilon: f64) -> Vec<Variable> {
    let pair = |(row, target, bound): (usize, f64, f64)| {
        let variable =
            |sign| Variable { row, sign, linear: epsilon - sign * target, bound, start: 0.0 };
        [variable(1.0), variable(-1.0)]
    };
    rows.flat_map(pair).collect()
}

fn one_class(rows: usize, nu: f64) -> Vec<Variable> {
    let start = |row| (nu * rows as f64 - row as f64).clamp(0.0, 1.0);
    (0..rows)
        .map(|row| Variable { row, sign: 1.0, linear: 0.0, bound: 1.0, start: start(row) })
        .collect()
}

/// Solves with the bounds at `scale`, and checks the Karush–Kuhn–Tucker conditions from the weights
/// alone. Returns each row's total weight, and the bias.
fn optimum(
    solver: &mut Solver,
    gram: &Array2<f64>,
    variables: &[Variable],
    scale: f64,
    tolerance: f64,
) -> (Array1<f64>, f64) {
    let limits = Limits { tolerance, steps: u64::MAX, control: &Control::new() };
    let (bias, convergence) = solver.solve(limits).unwrap();
    assert!(convergence.converged && convergence.gap < tolerance, "{convergence}");
    let mut weights = Array1::zeros(gram.nrows());
    variables
        .iter()
        .enumerate()
        .for_each(|(k, variable)| weights[variable.row] += solver.weight(k));
    let sum: f64 = variables.iter().map(|variable| variable.sign * variable.start).sum();
    assert_abs_diff_eq!(weights.sum(), sum, epsilon = 1e-9);
    let outputs = gram.dot(&weights);
    for (k, &Variable { row, sign, linear, bound, .. }) in variables.iter().enumerate() {
        assert_abs_diff_eq!(solver.output(k), outputs[row], epsilon = 1e-8);
        let (alpha, bound) = (sign * solver.weight(k), scale * bound);
        let derivative = sign * (outputs[row] + bias) + linear;
        assert!((0.0..=bound).contains(&alpha), "{alpha} of {bound}");
        assert!(alpha == 0.0 || derivative < 2.0 * tolerance, "{alpha}: {derivative}");
        assert!(alpha == bound || derivative > -2.0 * tolerance, "{alpha}: {derivative}");
    }
    (weights, bias)
}

/// Checks the optimum along a path of bounds that rises and falls, on each instruction set.
fn assert_optimal_on_a_path(gram: &Array2<f64>, variables: &[Variable], scales: &[f64]) {
    for_each_set(|_| {
        let mut solver = Solver::new(gram.view(), variables).unwrap();
        for &scale in scales {
            solver.scale_bounds(scale);
            optimum(&mut solver, gram, variables, scale, 1e-7);
        }
    });
}

/// Sizes, and the step between the runs of rows that take part. They cover rows that are read in
/// place and gathered, with and without padding, and problems that are shrunk.
const CASES: [(usize, usize); 7] = [(2, 1), (7, 1), (64, 1), (61, 1), (61, 3), (701, 1), (1000, 2)];

#[test]
fn a_classifier_reaches_the_optimum() {
    for (rows, step) in CASES {
        let (x, y) = clusters(rows, 2, rows as u64);
        let variables = classifier((0..rows).filter(|row| row / 3 % step == 0), &y);
        let gram = Rbf::new().gamma(2.0).gram(&x).unwrap();
        assert_optimal_on_a_path(&gram, &variables, &[0.01, 1.0, 3.0, 300.0, 0.5]);
    }
}

#[test]
fn a_regression_with_a_bound_for_each_row_reaches_the_optimum() {
    for (rows, step) in CASES {
        let x = uniform(rows, 4, rows as u64);
        // Every fifth row has the bound 0, as one that is held out does.
        let row = |row: usize| (row, (3.0 * x[[row, 0]]).sin(), ((row + 1) % 5) as f64 / 4.0);
        let variables = regression((0..rows).filter(|row| row / 3 % step == 0).map(row), 0.05);
        let gram = Rbf::new().gram(&x).unwrap();
        assert_optimal_on_a_path(&gram, &variables, &[0.01, 1.0, 20.0, 0.5]);
    }
}

#[test]
fn any_number_of_variables_may_share_a_row() {
    let (x, y) = clusters(150, 2, 1);
    let variables = classifier((0..150).flat_map(|row| vec![row; 1 + row % 4]).rev(), &y);
    assert_optimal_on_a_path(&Rbf::new().gram(&x).unwrap(), &variables, &[1.0, 30.0]);
}

#[test]
fn a_one_class_machine_reaches_the_optimum() {
    for (rows, nu) in [(1, 0.5), (7, 1.0), (61, 0.01), (701, 0.1), (701, 0.77)] {
        let gram = Rbf::new().gamma(2.0).gram(&uniform(rows, 3, 2)).unwrap();
        let variables = one_class(rows, nu);
        for_each_set(|_| {
            let mut solver = Solver::new(gram.view(), &variables).unwrap();
            let (_, bias) = optimum(&mut solver, &gram, &variables, 1.0, 1e-7);
            assert!((-(rows as f64)..0.0).contains(&bias), "{bias}");
        });
    }
}

/// What `tests/fixtures/make_dual.py` writes.
#[derive(Deserialize)]
struct Fixture {
    gram: Vec<Vec<f64>>,
    targets: Vec<f64>,
    regressions: Vec<(f64, Vec<f64>, Answer)>,
    one_classes: Vec<(f64, Answer)>,
}

#[derive(Deserialize)]
struct Answer {
    weights: Vec<f64>,
    bias: f64,
}

#[test]
fn regression_and_the_one_class_machine_agree_with_scikit_learn() {
    let text = include_str!("../../tests/fixtures/dual.json");
    let Fixture { gram, targets, regressions, one_classes } = serde_json::from_str(text).unwrap();
    let rows = gram.len();
    let gram = Array2::from_shape_vec((rows, rows), gram.concat()).unwrap();
    let regressions = regressions.into_iter().map(|(epsilon, bounds, answer)| {
        (regression((0..rows).map(|row| (row, targets[row], bounds[row])), epsilon), answer)
    });
    let one_classes = one_classes.into_iter().map(|(nu, answer)| (one_class(rows, nu), answer));
    let cases: Vec<_> = regressions.chain(one_classes).collect();
    assert_eq!(cases.len(), 7);
    for (variables, answer) in cases {
        let mut solver = Solver::new(gram.view(), &variables).unwrap();
        let (weights, bias) = optimum(&mut solver, &gram, &variables, 1.0, 1e-11);
        assert_abs_diff_eq!(weights, aview1(&answer.weights), epsilon = 1e-8);
        assert_abs_diff_eq!(bias, answer.bias, epsilon = 1e-8);
    }
}
