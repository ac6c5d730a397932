//! Seeded fuzzing: a damaged program gives a sound circuit or an error, and never a panic.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::circuit::Circuit;

/// Its words are set apart, so that they can be exchanged.
const PROGRAM: &str = "OPENQASM 3.0 ; input float [ 64 ] x0 ; input angle t ; const int n = 2 ; \
    qubit [ n + 1 ] q ; qreg r [ 1 ] ; gate g ( a , b ) c , d { ctrl @ U ( a , - b ** 2 , pi ) c , d ; \
    gphase ( a / 2 ) ; } // note \n h q ; /* more */ inv @ g ( sin ( x0 ) , t * 0.5 ) q [ 0 ] , r ; \
    negctrl ( 2 ) @ pow ( 0.5 ) @ y $0 , q [ 1 ] , r [ 0 ] ; rzz ( x0 ) q [ 0 ] , q [ 1 ] ; \
    rzz ( x0 ) q [ 0 ] , q [ 2 ] ; rzz ( x0 ) q [ 2 ] , q [ 1 ] ; barrier q ;";

#[test]
fn mutated_programs_never_panic() {
    const ROUNDS: usize = 10_000;
    let (words, mut random) = (Vec::from_iter(PROGRAM.split(' ')), ChaCha8Rng::seed_from_u64(0));
    let mut read = 0;
    for _ in 0..ROUNDS {
        let mut mutant = words.clone();
        for _ in 0..random.random_range(1..3) {
            let (at, word) =
                (random.random_range(0..mutant.len()), *words.choose(&mut random).unwrap());
            match random.random_range(0..3) {
                0 => mutant[at] = word,
                1 => mutant.insert(at, word),
                _ => _ = mutant.remove(at),
            }
        }
        let program = mutant.join(" ");
        if let Ok(circuit) = Circuit::from_qasm(&program) {
            let again = circuit.to_qasm().and_then(|written| Circuit::from_qasm(&written));
            assert_eq!(again.map(|again| again.qubits()), Ok(circuit.qubits()), "{program}");
            read += 1;
        }
    }
    assert!(read > ROUNDS / 100, "only {read} were read");
}
