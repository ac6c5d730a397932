//! Budgets, extension, progress and stopping.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use qkernel::Stopped;
use qkernel::sim::SimError;

use super::*;

#[test]
fn every_budget_gives_the_same_matrix() {
    let (x, y) = (rows(37, 14, 0), rows(5, 14, 1));
    for map in [
        FeatureMap::iqp(14),
        FeatureMap::qiskit_zz(14),
        FeatureMap::evo(14).steps(2),
        FeatureMap::haar(14),
    ] {
        let map = map.engine(Engine::Statevector);
        let (whole, block) = (map.gram(&x).unwrap(), map.block(&x, &y).unwrap());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        for gib in [0.007, 0.012] {
            let map = map.clone().memory_gib(gib);
            pool.install(|| {
                assert!(map.job(&x).plan().unwrap().memory_gib <= gib);
                assert_within(&map.gram(&x).unwrap(), &whole, 0.0, &map);
                assert_within(&map.block(&x, &y).unwrap(), &block, 0.0, &map);
                assert_within(&map.block(&y, &x).unwrap(), &block.t(), 0.0, &map);
            });
        }
    }
}

#[test]
fn a_local_kernel_needs_room_for_only_one_state() {
    let (map, x) = (FeatureMap::iqp(18).engine(Engine::Statevector), rows(20, 18, 0));
    let tight = ProjectedKernel::new(map.clone().memory_gib(0.007)).gram(&x).unwrap();
    assert_within(&tight, &ProjectedKernel::new(map).gram(&x).unwrap(), 0.0, "projected");
}

#[test]
fn the_papers_job_is_planned_within_8_gib() {
    let plan = FeatureMap::iqp(22).memory_gib(8.0).job(&rows(1000, 22, 0)).plan().unwrap();
    assert_eq!((plan.engine, plan.state_preparations), (Engine::Statevector, 1000));
    assert!(plan.memory_gib <= 8.0);
}

#[test]
fn large_tiles_strided_input_and_any_number_of_threads_agree() {
    let spread = rows(24, 1406, 2);
    let x = spread.slice(s![..;2, ..;2]).reversed_axes();
    let map = FeatureMap::iqp(12).bandwidth(0.2).engine(Engine::Statevector);
    let some = x.slice(s![..;50, ..]);
    let expected = plain_block(&map, &some, &some);
    for threads in [1, 3, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_within(
            &pool.install(|| map.gram(&x)).unwrap().slice(s![..;50, ..;50]),
            &expected,
            0.0,
            threads,
        );
    }
}

#[test]
fn a_hundred_rows_take_a_hundred_preparations_and_new_rows_only_new_entries() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&calls);
    let map = FeatureMap::custom(2, move |u| {
        counter.fetch_add(1, Ordering::Relaxed);
        Circuit::new(3).ry(0, u[0]).rxx(0, 2, u[1]).cx(2, 1).clone()
    });
    let x = rows(100, 2, 3);
    map.gram(&x).unwrap();
    assert_eq!(calls.load(Ordering::Relaxed), 100);
    assert_eq!(map.job(&x).plan().unwrap().state_preparations, 100);

    let (map, x) = (FeatureMap::iqp(16), rows(3010, 16, 4));
    let few_more = FeatureMap::rx(16)
        .gram(&x.slice(s![..3000, ..]))
        .unwrap()
        .extension(&x.slice(s![3000.., ..]));
    assert!(
        few_more.plan().unwrap().seconds < FeatureMap::rx(16).job(&x).plan().unwrap().seconds / 5.0
    );
    assert_refused(
        map.block(&x.slice(s![..1, ..]), &x.slice(s![..2, ..])).unwrap().extend(&x),
        &["block"],
    );
}

#[test]
fn an_extended_matrix_is_the_matrix_of_all_rows() {
    let x = rows(45, 13, 5);
    let iqp = FeatureMap::iqp(13).bandwidth(0.05);
    let tight = iqp
        .clone()
        .layers(3)
        .engine(Engine::Statevector)
        .memory_gib(0.002 + 0.0025 * rayon::current_num_threads() as f64);
    for map in [
        FeatureMap::rx(13),
        iqp.clone().engine(Engine::Mps),
        iqp.engine(Engine::Statevector),
        tight,
    ] {
        let first = map.gram(&x.slice(s![..20, ..])).unwrap();
        let all = [20..21, 21..21, 21..45]
            .into_iter()
            .fold(first.clone(), |gram, new| gram.extend(&x.slice(s![new, ..])).unwrap());
        assert_eq!(all.slice(s![..20, ..20]), first.view());
        assert_within(&all, &map.gram(&x).unwrap(), 2.0 * all.error_bound(), map);
    }
}

#[test]
fn progress_rises_to_one_and_cancelling_stops_every_engine() {
    let x = rows(300, 13, 6);
    let iqp = FeatureMap::iqp(13).bandwidth(0.02);
    for map in
        [FeatureMap::rx(13), iqp.clone().engine(Engine::Mps), iqp.engine(Engine::Statevector)]
    {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let record = Arc::clone(&seen);
        let control = Control::new()
            .on_progress(move |progress| record.lock().unwrap().push(progress.fraction));
        map.job(&x).control(&control).run().unwrap();
        let seen = seen.lock().unwrap();
        assert!(
            seen.len() > 10 && seen.is_sorted() && seen[seen.len() - 2] > 0.9,
            "{map}: {seen:?}"
        );
        assert_eq!(seen.last(), Some(&1.0));

        let button = Control::new();
        let control = button.clone().on_progress(move |progress| {
            assert!(progress.fraction < 0.9, "it went on");
            button.cancel();
        });
        assert_eq!(
            map.job(&x).control(&control).run().unwrap_err(),
            SimError::Stopped(Stopped::Cancelled)
        );
    }
}

#[test]
fn a_time_limit_ends_jobs_that_would_take_hours() {
    let limit = Duration::from_millis(50);
    for map in
        [FeatureMap::evo(21).steps(500).engine(Engine::Statevector), FeatureMap::evo(40).steps(500)]
    {
        let job =
            map.job(&rows(3000, map.features(), 7)).control(&Control::new().time_limit(limit));
        assert_eq!(job.run().unwrap_err(), SimError::Stopped(Stopped::TimeLimit(limit)));
    }
}
