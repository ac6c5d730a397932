//! Training rows whose states are kept.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

#[test]
fn prepared_rows_give_the_plain_block_on_every_engine() {
    let (iqp, evo) = (FeatureMap::iqp(12).bandwidth(0.05), FeatureMap::evo(11).steps(2));
    let forced = [iqp, evo.bandwidth(0.3), random_map(4, 7, 40, 0)].into_iter().flat_map(|map| {
        [Engine::Mps, Engine::Statevector].map(|engine| map.clone().engine(engine))
    });
    for map in forced.chain([FeatureMap::rx(9), FeatureMap::qiskit_zz(5)]) {
        let train = rows(21, map.features(), 0);
        let prepared = map.job(&train).prepare().unwrap();
        assert!(prepared.memory_gib() > 0.0, "{map}");
        for count in [0, 1, 3, 21] {
            let test = rows(count, map.features(), 1);
            let block = prepared.block(&test).unwrap();
            assert!(block.error_bound() <= 1e-9);
            assert_within(&block, &plain_block(&map, &test, &train), block.error_bound(), &map);
        }
    }
}

#[test]
fn local_kernels_can_be_prepared() {
    let (map, train, test) = (FeatureMap::iqp(6).bandwidth(0.4), rows(19, 6, 2), rows(2, 6, 3));
    let (projected, biased) = (ProjectedKernel::new(map.clone()), BiasedKernel::new(map, &[4, 1]));
    for (kept, afresh) in [
        (projected.job(&train), projected.block(&test, &train)),
        (biased.job(&train), biased.block(&test, &train)),
    ] {
        let block = kept.prepare().unwrap().block(&test).unwrap();
        assert_within(&block, &afresh.unwrap(), 2e-9, format_args!("{kept:?}"));
    }
}

#[test]
fn a_new_row_costs_one_circuit_whose_width_is_checked() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&calls);
    let map = FeatureMap::custom(2, move |u| {
        counter.fetch_add(1, Ordering::Relaxed);
        Circuit::new(if u[0] > 2.0 { 4 } else { 3 }).ry(0, u[0]).rxx(0, 2, u[1]).clone()
    });
    let prepared = map.job(&rows(50, 2, 4)).prepare().unwrap();
    calls.store(0, Ordering::Relaxed);
    prepared.block(&array![[0.3, 0.1]]).unwrap();
    assert_eq!(calls.load(Ordering::Relaxed), 1);
    assert_refused(prepared.block(&array![[0.0, 0.0], [2.1, 0.0]]), &["row 1 of x", "width"]);
    assert_refused(prepared.block(&array![[f64::NAN, 0.0]]), &["row 0, column 0"]);
    assert_refused(prepared.block(&array![[0.0]]), &["2 features"]);
}

#[test]
fn what_cannot_be_kept_is_computed_afresh() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let map = FeatureMap::iqp(14).engine(Engine::Statevector).memory_gib(0.012);
    let (few, many) = (rows(3, 14, 5), rows(60, 14, 6));
    for (train, test, kept) in [(&many, &few, false), (&few, &many, true)] {
        let prepared = pool.install(|| map.job(train).prepare()).unwrap();
        assert_eq!(prepared.memory_gib() > 0.0, kept);
        let block = pool.install(|| prepared.block(test)).unwrap();
        assert_within(&block, &plain_block(&map, test, train), 0.0, kept);
    }
    assert_refused(map.job(&few).against(&many).prepare(), &["not a block"]);
    assert_eq!(map.job(&rows(0, 14, 0)).prepare().unwrap().block(&few).unwrap().dim(), (3, 0));
}

#[test]
fn an_outlier_gets_an_engine_of_its_own() {
    let (map, train) = (FeatureMap::iqp(16).bandwidth(0.01), rows(40, 16, 7));
    let prepared = map.job(&train).prepare().unwrap();
    let (usual, outlier) = (rows(1, 16, 8), 100.0 * rows(1, 16, 8));
    assert_eq!(prepared.block(&usual).unwrap().engine(), Engine::Mps);
    assert_eq!(prepared.block(&outlier).unwrap().engine(), Engine::Statevector);
}
