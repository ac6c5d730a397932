//! The closed forms, against each other and against brute force.

use std::f64::consts::PI;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2};
use qkernel_spectra::*;

#[test]
fn eigenfunctions_rebuild_the_kernel() {
    for bandwidth in [0.0, 1e-90, 1e-4, 0.477, 0.478, 1.0, 1.2, 7.3] {
        let qubit = RxQubit::new(bandwidth).unwrap();
        let [a, b] = [-2.9, 1.1].map(|x| qubit.eigenfunctions(x).unwrap());
        let kernel: f64 = (0..3).map(|i| qubit.eigenvalues()[i] * a[i] * b[i]).sum();
        assert_abs_diff_eq!(kernel, (2.0 * bandwidth).cos().powi(2), epsilon = 1e-14);
    }
}

#[test]
fn levels_are_falling_and_hold_every_mode_and_all_the_trace() {
    for bandwidth in [1e-8, 0.1, 1.0, 1.2] {
        let spectrum = RxSpectrum::new(20, bandwidth).unwrap();
        let levels = spectrum.levels().unwrap();
        assert!(levels.is_sorted_by(|a, b| a.ln_eigenvalue() >= b.ln_eigenvalue()));
        assert_eq!(levels.iter().map(Level::multiplicity).sum::<f64>(), 3f64.powi(20));
        assert_relative_eq!(
            levels.iter().map(Level::trace).sum::<f64>(),
            1.0,
            max_relative = 1e-13
        );
        assert!(
            spectrum.purity() <= spectrum.largest() * (1.0 + 1e-14)
                && spectrum.largest() <= spectrum.purity().sqrt()
        );
        assert!(spectrum.smallest_kernel_value() <= spectrum.purity());
    }
    assert_relative_eq!(
        RxSpectrum::new(3, 0.25).unwrap().smallest_kernel_value(),
        0.125,
        max_relative = 1e-14
    );
    assert_eq!(RxSpectrum::new(5, 0.0).unwrap().levels().unwrap(), [Level::new(1.0, 1.0)]);
}

#[test]
fn unit_bandwidth_has_one_level_for_each_number_of_factors() {
    let levels = RxSpectrum::new(3, 1.0).unwrap().levels().unwrap();
    let shown: Vec<_> = levels.iter().map(Level::to_string).collect();
    assert_eq!(shown[..3], ["0.125 × 1", "0.0625 × 6", "0.03125 × 12"]);
    assert_eq!(Level::from_logarithms(-2000.0, 1999.0).to_string(), "2.577e-869 × 1.428e868");
    assert_eq!((levels.len(), levels[3].multiplicity()), (4, 8.0));
    assert_relative_eq!(levels[3].eigenvalue(), 1.0 / 64.0, max_relative = 1e-14);
}

#[test]
fn stages_near_their_poisson_limit() {
    let spectrum = RxSpectrum::new(1000, 1000f64.sqrt().recip()).unwrap();
    for (stage, &trace) in spectrum.stage_traces().unwrap().iter().enumerate().take(8) {
        assert_abs_diff_eq!(trace, spectrum.limiting_stage_trace(stage).unwrap(), epsilon = 1e-3);
    }
}

#[test]
fn merged_stages_have_the_tables_degeneracies() {
    let target = RxSpectrum::new(9, 0.1).unwrap().project(|_, x| 1.0 + x).unwrap();
    let counts = target
        .merged_stages()
        .levels()
        .iter()
        .map(|level| BigUint::from(level.multiplicity() as u64));
    assert_eq!(counts.collect::<Vec<_>>(), DegeneracyTable::new(9, 18).unwrap().degeneracies());
    assert_eq!(target.merged_stages().powers(), target.stage_powers());
}

#[test]
fn binary_inputs_match_the_matrix_of_all_of_them() {
    let x = |row: usize, qubit: usize| PI * (row >> qubit & 1) as f64;
    let factor = |qubit: usize, x: f64| 0.3 + (qubit % 3) as f64 * 0.4 - 0.3 * x;
    let kernel = |(i, j)| (0..5).map(|q| (0.7 * (x(i, q) - x(j, q)) / 2.0).cos().powi(2)).product();
    let y = Array1::from_shape_fn(32, |row| (0..5).map(|q| factor(q, x(row, q))).product());
    let gram = Array2::from_shape_fn((32, 32), kernel);
    let sampled = Spectrum::of(&gram).unwrap().project(&y).unwrap();
    let spectrum = RxSpectrum::on_binary_inputs(5, 0.7).unwrap();
    assert_relative_eq!(spectrum.purity(), gram.mean().unwrap(), max_relative = 1e-13);
    let (exact, mut modes) = (spectrum.project(factor).unwrap(), 0);
    for (level, share) in exact.levels().iter().zip(exact.cumulative_power()) {
        modes += level.multiplicity() as usize;
        assert_abs_diff_eq!(level.eigenvalue(), sampled.eigenvalues()[modes - 1], epsilon = 1e-14);
        assert_abs_diff_eq!(share, sampled.cumulative_power()[modes - 1], epsilon = 1e-12);
    }
    assert_eq!(modes, 32);
}

#[test]
fn unlike_factors_match_the_sum_over_every_mode() {
    for bandwidth in [0.6, 1.0] {
        let factor = |qubit: usize, x: f64| (x / (1 + qubit) as f64 + 0.3).cos();
        let target = RxSpectrum::new(4, bandwidth).unwrap().project(factor).unwrap();
        let (weights, mut expected) = (target.factor_weights(), Array1::zeros(9));
        for mode in 0..81 {
            let kinds = [1, 3, 9, 27].map(|place| mode / place % 3);
            let weight: f64 =
                weights.iter().zip(kinds).map(|(weights, kind)| weights[kind]).product();
            expected[kinds.iter().sum::<usize>()] += weight * weight;
        }
        assert_abs_diff_eq!(target.stage_powers(), &expected, epsilon = 1e-14);
        assert_abs_diff_eq!(target.powers().sum(), expected.sum(), epsilon = 1e-14);
    }
}

#[test]
fn rough_and_fast_factors_are_integrated_well() {
    let project = |bandwidth, factor: fn(f64) -> f64| {
        RxSpectrum::new(1, bandwidth).unwrap().project(|_, x| factor(x)).unwrap()
    };
    assert_abs_diff_eq!(
        project(0.5, |x| f64::from(x > 1.0)).total_power(),
        (PI - 1.0) / (2.0 * PI),
        epsilon = 1e-5
    );
    assert_abs_diff_eq!(
        project(1.0, |x| (200.0 * x).sin()).out_of_rkhs_power(),
        0.5,
        epsilon = 1e-12
    );
    assert_abs_diff_eq!(project(200.0, |x| (200.0 * x).sin()).powers()[1], 0.5, epsilon = 1e-12);
    assert_eq!(project(0.5, |_| 0.0).total_power(), 0.0);
}

#[test]
fn the_extreme_purities_have_the_extreme_bandwidths() {
    assert_eq!(RxSpectrum::bandwidth_for_purity(10, 1.0), Ok(0.0));
    assert_eq!(RxSpectrum::bandwidth_for_purity(10, 1.0 / 1024.0), Ok(1.0));
    let message = RxSpectrum::bandwidth_for_purity(10, 1e-4).unwrap_err().to_string();
    assert_eq!(message, "the purity is 0.0001, but must be between 2^-10 and 1");
}

#[test]
fn the_haar_trace_is_one_even_where_its_parts_are_out_of_range() {
    for qubits in [1, 30, 511, 512, 5000] {
        let trace: f64 = HaarSpectrum::new(qubits).unwrap().levels().iter().map(Level::trace).sum();
        assert_relative_eq!(trace, 1.0, max_relative = 1e-12);
    }
}
