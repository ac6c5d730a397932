//! Shots and depolarising noise.

use super::*;

fn gram() -> Gram {
    FeatureMap::iqp(3).bandwidth(0.4).gram(&rows(150, 3, 0)).unwrap()
}

#[test]
fn depolarising_is_the_overlap_of_the_mixed_states() {
    let (map, x) = (FeatureMap::iqp(2), rows(2, 2, 1));
    let mixed = |row| {
        let pure = map.state(&x.row(row)).unwrap().reduced(&[0, 1]).unwrap();
        pure * 0.7 + Array2::<Complex64>::eye(4) * (0.3 / 4.0)
    };
    let expected = Array2::from_shape_fn((2, 2), |(i, j)| mixed(i).dot(&mixed(j)).diag().sum().re);
    assert_within(
        &Noise::new().depolarising(0.3).apply(&map.gram(&x).unwrap()).unwrap(),
        &expected,
        0.0,
        "noise",
    );
}

#[test]
fn shots_are_seeded_symmetric_counts_with_the_binomial_variance() {
    let (gram, noise) = (gram(), Noise::new().shots(64));
    let noisy = noise.apply(&gram).unwrap();
    assert_eq!((noisy.t(), noisy.diag().sum()), (noisy.view(), 150.0));
    assert!(noisy.iter().all(|k| (64.0 * k).fract() == 0.0));
    assert_eq!(noisy, noise.apply(&gram).unwrap());
    assert_ne!(noisy, noise.seed(1).apply(&gram).unwrap());
    let ratio = (&noisy - &gram.view()).pow2().sum() / gram.mapv(|k| k * (1.0 - k) / 64.0).sum();
    assert!((ratio - 1.0).abs() < 0.05, "{ratio}");
}

#[test]
fn the_estimated_shots_give_the_ratio_that_was_asked_for() {
    let gram = gram();
    let shots = Noise::new().shots_to_resolve(&gram, 10.0).unwrap();
    let error = Noise::new().shots(shots as u64).apply(&gram).unwrap() - &*gram;
    let apart = s![75.., ..75];
    let ratio = gram.slice(apart).std(0.0) / error.slice(apart).std(0.0);
    assert!((ratio - 10.0).abs() < 0.7, "{ratio}");
    assert!(Noise::new().depolarising(0.5).shots_to_resolve(&gram, 10.0).unwrap() > shots);
    let flat = FeatureMap::rx(1).bandwidth(0.0).gram(&rows(3, 1, 0)).unwrap();
    assert_eq!(Noise::new().shots_to_resolve(&flat, 1.0), Ok(f64::INFINITY));
}

#[test]
fn senseless_noise_is_refused() {
    assert_refused(Noise::new().shots(0).apply(&gram()), &["shots", "0"]);
    assert_refused(Noise::new().depolarising(f64::NAN).apply(&gram()), &["depolarising", "NaN"]);
    let projected = ProjectedKernel::new(FeatureMap::rx(3)).gram(&rows(3, 3, 0)).unwrap();
    assert_refused(Noise::new().shots(9).apply(&projected), &["projected"]);
}
