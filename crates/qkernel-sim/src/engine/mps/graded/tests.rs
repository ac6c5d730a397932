use std::collections::BTreeSet;

use num_complex::Complex64;
use pulp::{Scalar, Simd};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::basis::Axis;
use super::order::{MOST_RUN_LEN, Order, PATCH_HEADS, PATCH_LEN, PATCH_STEMS, SECTOR_STEMS};
use super::short;
use crate::circuit::matrix::identity;
use crate::simd::LANES;

fn any_order(qubits: usize, random: &mut ChaCha8Rng) -> Order {
    let axis = |_| Axis { rotation: identity(), odds: 10_f64.powf(random.random_range(-4.0..0.0)) };
    Order::new((0..qubits).map(axis).collect())
}

#[test]
fn bands_and_their_sectors_have_every_amplitude_once() {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    for qubits in [1, 2, 3, 7, 12, 19] {
        let (order, mut seen) = (any_order(qubits, random), BTreeSet::new());
        for band in [1e-5..f64::INFINITY, 1e-9..1e-5, 0.0..1e-9] {
            for stems in order.stems(band).unwrap().chunks(SECTOR_STEMS) {
                let sector = order.sector(stems);
                let values = sector.tree.iter().fold(vec![0], |later: Vec<usize>, branches| {
                    branches.iter().map(|branch| 2 * later[branch.rest] + branch.value).collect()
                });
                assert!(
                    sector.runs.iter().all(|run| PATCH_LEN * run.patches.len() <= MOST_RUN_LEN)
                );
                for patch in sector.runs.iter().flat_map(|run| &run.patches) {
                    let first = usize::from(patch.stem) - LANES * order.head_strips();
                    for head in order.heads.iter().skip(patch.head.into()).take(PATCH_HEADS) {
                        let mut stems = values.iter().skip(first).take(PATCH_STEMS);
                        assert!(stems.all(|stem| seen.insert((*head, *stem))));
                    }
                }
            }
        }
        assert_eq!(seen.len(), 1 << qubits);
    }
}

#[test]
fn shorts_hold_a_whole_run_in_one_amplitude() {
    let simd = Scalar::new();
    for turn in 0..720 {
        let amplitude = Complex64::cis(f64::from(turn).to_radians() / 2.0);
        let pair = [amplitude, -amplitude].map(|z| [z.re as f32, z.im as f32]);
        let lanes = short::rounded(simd, simd.splat_f32s(short::NORM as f32), pair);
        let [re, im, mixed] = lanes.map(|lane| [lane as i16, (lane >> 16) as i16].map(f64::from));
        for (half, sign) in [1.0, -1.0].into_iter().enumerate() {
            let error = Complex64::new(re[half], im[half]) - sign * short::NORM * amplitude;
            assert!(error.re.abs().max(error.im.abs()) <= 0.502);
            assert_eq!(mixed[half], re[half] + im[half]);
        }
    }
}
