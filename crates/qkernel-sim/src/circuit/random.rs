//! Seeded circuits for the tests of every engine.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::matrix::{product, side_by_side};
use super::{Action, Circuit, Gate, Kind};

/// `gates` gates of every kind on any qubits, with some special angles and some runs on one pair.
pub(crate) fn circuit(qubits: usize, gates: usize, seed: u64) -> Circuit {
    use Kind::*;
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut circuit = Circuit::new(qubits);
    let mut pair = [0, 1 % qubits];
    for _ in 0..gates {
        let (one, other) = (one_qubit_unitary(random), one_qubit_unitary(random));
        let entangler =
            Gate { kind: Heisenberg, qubits: [0, 1], angle: random.random::<f64>().into() };
        let two = product(&side_by_side(&one, &other), &entangler.action().on_pair().unwrap());
        let kinds = [H, X, Y, Z, S, Sdg, T, Tdg, Sx, Sxdg, Rx, Ry, Rz, P, Unitary1(Box::new(one))]
            .into_iter()
            .chain([Cy, Ch, Crx, Cry, Crz])
            .chain([Cx, Cz, Cp, Swap, Rxx, Ryy, Rzz, Heisenberg, Unitary2(Box::new(two))]);
        let choice = random.random_range(0..if qubits == 1 { 15 } else { 29 });
        if qubits > 1 && random.random_bool(0.6) {
            pair[0] = random.random_range(0..qubits);
            pair[1] = (pair[0] + random.random_range(1..qubits)) % qubits;
        } else {
            pair.reverse();
        }
        let angle = match random.random_range(0..8) {
            0 => 0.0,
            1 => std::f64::consts::PI,
            _ => random.random_range(-4.0..4.0),
        };
        if random.random_range(0..25) == 0 {
            let mut some: Vec<_> = (0..qubits).filter(|_| random.random_bool(0.8)).collect();
            some.shuffle(random);
            let weights: Vec<f64> = some.iter().map(|_| random.random_range(-1.0..1.0)).collect();
            circuit.rzz_all_pairs(&some, weights, angle);
        }
        let kind = kinds.into_iter().nth(choice).unwrap();
        circuit.push(kind, &pair[..if choice < 15 { 1 } else { 2 }], Some(angle.into()));
    }
    circuit
}

fn one_qubit_unitary(random: &mut ChaCha8Rng) -> super::matrix::Square<2> {
    let turns = [Kind::P, Kind::Ry, Kind::Rz].map(|kind| {
        match (Gate { kind, qubits: [0, 0], angle: random.random_range(-4.0..4.0_f64).into() })
            .action()
        {
            Action::One(matrix) => matrix,
            _ => unreachable!(),
        }
    });
    product(&turns[0], &product(&turns[1], &turns[2]))
}
