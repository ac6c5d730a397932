use std::sync::{Barrier, Mutex};

use ndarray::Array2;

use super::team::Team;
use crate::{Angle, Circuit, Engine, FeatureMap, Gram, Job, SimError};

const RANKS: usize = 3;

/// Ranks as threads, which exchange what they post on a board.
struct Rank<'a> {
    rank: usize,
    barrier: &'a Barrier,
    board: &'a [Mutex<Vec<u8>>; RANKS],
}

impl Rank<'_> {
    fn exchange(&self, own: &[u8]) -> Vec<Vec<u8>> {
        *self.board[self.rank].lock().unwrap() = own.to_vec();
        self.barrier.wait();
        let all = self.board.iter().map(|post| post.lock().unwrap().clone()).collect();
        self.barrier.wait();
        all
    }
}

impl Team for Rank<'_> {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        RANKS
    }

    fn ranks_on_this_machine(&self) -> usize {
        RANKS
    }

    fn broadcast(&self, root: usize, bytes: &mut [u8]) {
        let all = self.exchange(if root == self.rank { bytes } else { &[] });
        bytes.copy_from_slice(&all[root]);
    }

    fn sum(&self, values: &mut [f64]) {
        let all = self.exchange(bytemuck::cast_slice(values));
        for (index, value) in values.iter_mut().enumerate() {
            *value = all.iter().map(|post| f64::from_ne_bytes(post.as_chunks().0[index])).sum();
        }
    }

    fn interrupted(&self) -> bool {
        false
    }

    fn failed_ranks(&self, failed: bool) -> Vec<usize> {
        let all = self.exchange(&[failed.into()]);
        (0..RANKS).filter(|&rank| all[rank] == [1]).collect()
    }
}

fn on_every_rank(job: &Job) -> [Result<Gram, SimError>; RANKS] {
    let (barrier, board) = (&Barrier::new(RANKS), &Default::default());
    std::thread::scope(|scope| {
        // What fits in a budget depends on the number of threads.
        let pool = || rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let run = move |rank| pool().install(|| job.run_with(&Rank { rank, barrier, board }));
        let start = |rank| scope.spawn(move || run(rank));
        std::array::from_fn(start).map(|thread| thread.join().unwrap())
    })
}

/// Only the first row entangles, and it is the smallest, so the planner does not look at it.
fn deceptive() -> (FeatureMap, Array2<f64>) {
    let mut circuit = Circuit::new(17);
    for layer in 0..30 {
        (0..17).for_each(|q| _ = circuit.ry(q, 0.3 * q as f64 + Angle::feature(0)));
        for q in (layer % 2..16).step_by(2) {
            circuit.rzz(q, q + 1, 1.0 - Angle::feature(1));
        }
    }
    let mut x = Array2::from_shape_fn((48, 2), |(i, j)| if j == 0 { 0.01 * i as f64 } else { 1.0 });
    x[[0, 1]] = 0.0;
    (FeatureMap::from_circuit(2, circuit), x)
}

#[test]
fn an_engine_that_fails_midway_hands_over_to_one_that_can_finish() {
    let (map, x) = deceptive();
    let exact = map.clone().engine(Engine::Statevector).gram(&x).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let saved = map.job(&x).checkpoint(&folder);
    assert_eq!(saved.plan().unwrap().engine, Engine::Mps);
    let idle = crate::Control::new().on_progress(|progress| assert_eq!(progress.fraction, 1.0));
    let alone = map.gram(&x);
    let shared = on_every_rank(&saved);
    let read_back = saved.control(&idle).run();
    for gram in [alone, read_back].into_iter().chain(shared).map(Result::unwrap) {
        assert_eq!(gram.engine(), Engine::Statevector);
        assert!(gram.abs_diff_eq(&exact, 1e-12));
    }

    let block = map.job(&x).prepare().unwrap().block(&x.slice(ndarray::s![..1, ..])).unwrap();
    assert!(block.row(0).abs_diff_eq(&exact.row(0), block.error_bound() + 1e-12));
}

#[test]
fn if_no_engine_can_finish_every_rank_hears_why_the_first_failed() {
    let (map, x) = deceptive();
    for outcome in on_every_rank(&map.memory_gib(0.003).job(&x)) {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains("matrix-product") && message.contains("row 7 of x"), "{message}");
    }
}

#[test]
fn ranks_share_graded_amplitudes_within_the_bound() {
    let value =
        |(i, j): (usize, usize)| ((i * i + 7 * j * i) as f64).sin() * (1.0 + 3.0 / (1 + i) as f64);
    let x = Array2::from_shape_fn((75, 15), value);
    for tolerance in [1e-9, 1e-4] {
        let map = FeatureMap::iqp(15).bandwidth(0.05);
        let exact = map.clone().engine(Engine::Statevector).gram(&x).unwrap();
        let job = map.engine(Engine::Graded).tolerance(tolerance).job(&x);
        for gram in on_every_rank(&job).map(Result::unwrap) {
            assert!(gram.error_bound() <= tolerance);
            assert!(gram.abs_diff_eq(&exact, gram.error_bound()));
        }
    }
}
