use rand::{RngExt, SeedableRng};

use super::*;
use qkernel_runtime::simd::for_each_set;

#[test]
fn overlaps_are_plain_sums_at_awkward_sizes() {
    let random = &mut rand_chacha::ChaCha8Rng::seed_from_u64(0);
    for (rows, columns, len) in [(1, 1, 1), (7, 50, 2), (29, 3, 224), (4, 9, 4128), (349, 331, 608)]
    {
        let values: Vec<f64> = (0..2 * len * (rows + columns))
            .map(|_| random.random_range(-1.0..1.0) / (2.0 * len as f64).sqrt())
            .collect();
        let states: Vec<Planes> = values.chunks(2 * len).map(|s| [&s[..len], &s[len..]]).collect();
        let (left, right) = states.split_at(rows);
        let plain = |x: Planes, y: Planes| -> Complex64 {
            let at = |state: Planes, k: usize| Complex64::new(state[0][k], state[1][k]);
            (0..len).map(|k| at(x, k).conj() * at(y, k)).sum()
        };
        for_each_set(|set| {
            for (precision, spare_adders) in
                [(Precision::Double, true), (Precision::Double, false), (Precision::Single, true)]
            {
                let mut overlaps = Overlaps { spare_adders, ..Overlaps::default() };
                for other in [Some(right), None] {
                    overlaps
                        .compute(left, other, precision, &Cursor::default(), &|_| Ok(()))
                        .unwrap();
                    for i in (0..rows).rev().step_by(5) {
                        let partners = other.unwrap_or(&left[..=i]);
                        let mut row = vec![Complex64::ZERO; partners.len()];
                        overlaps.read_row(i, &mut row);
                        for (j, (&y, found)) in partners.iter().zip(row).enumerate() {
                            let error = (found - plain(left[i], y)).norm();
                            assert!(
                                error < 1e-14 + error_bound(precision) / 2.0,
                                "{set:?} {i} {j}"
                            );
                        }
                    }
                }
            }
        });
    }
}
