//! Seeded divisions of rows into training and test rows.

use std::fmt;

use qkernel_runtime::{check, ensure_fits};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::Labels;
use crate::error::{DataError, Result};

/// The indices of the training rows and of the test rows, each ascending.
///
/// ```
/// use qkernel_data::{Labels, Split};
///
/// let labels = Labels::from(["a", "a", "a", "a", "b", "b"]);
/// for fold in Split::stratified_folds(&labels, 2, 0)? {
///     assert_eq!(labels.select(&fold.test)?, Labels::from(["a", "a", "b"]));
/// }
/// # Ok::<(), qkernel_data::DataError>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Split {
    /// The rows to fit to.
    pub train: Vec<usize>,
    /// The rows that are held out.
    pub test: Vec<usize>,
}

impl Split {
    /// Holds out `test_share` of the rows, rounded to a whole number, each class in proportion.
    ///
    /// Every class keeps at least one row on each side, so a class of one row is an error.
    pub fn stratified(labels: &Labels, test_share: f64, seed: u64) -> Result<Self> {
        Self::holding_share(&shuffled_classes(labels, 2, seed)?, test_share)
    }

    /// Holds out `test_share` of `rows` rows whatever their labels, as regression needs.
    pub fn random(rows: usize, test_share: f64, seed: u64) -> Result<Self> {
        Self::holding_share(&[shuffled_rows(rows, 2, seed)?], test_share)
    }

    /// `folds` splits that hold out each row once. Their test rows differ in number by at most one,
    /// in all and in each class.
    ///
    /// Fails with fewer than 2 folds, or with a class smaller than `folds`, which the error names.
    pub fn stratified_folds(labels: &Labels, folds: usize, seed: u64) -> Result<Vec<Self>> {
        Ok(deal(&shuffled_classes(labels, folds, seed)?.concat(), folds))
    }

    /// `folds` splits that hold out each of `rows` rows once, whatever their labels.
    pub fn random_folds(rows: usize, folds: usize, seed: u64) -> Result<Vec<Self>> {
        Ok(deal(&shuffled_rows(rows, folds, seed)?, folds))
    }

    /// Holds out the first `share` of each group. Rounding the running total keeps each group
    /// within one row of its share, and the sum within half a row.
    fn holding_share(groups: &[Vec<usize>], share: f64) -> Result<Self> {
        check::require(share > 0.0 && share < 1.0, "the test share", share, "above 0 and below 1")?;
        let due = |rows: usize| (share * rows as f64).round() as usize;
        let (mut test, mut rows) = (Vec::new(), 0);
        for group in groups {
            let count = due(rows + group.len()) - due(rows);
            test.extend(&group[..count.clamp(1, group.len() - 1)]);
            rows += group.len();
        }
        Ok(Self::holding_out(test, rows))
    }

    fn holding_out(mut test: Vec<usize>, rows: usize) -> Self {
        test.sort_unstable();
        let mut held = test.iter().peekable();
        let train = (0..rows).filter(|row| held.next_if_eq(&row).is_none()).collect();
        Self { train, test }
    }
}

impl fmt::Debug for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Split({} training rows, {} test rows)", self.train.len(), self.test.len())
    }
}

fn ensure_divisible(rows: usize, parts: usize) -> Result<()> {
    check::at_least("the number of folds", parts, 2)?;
    let rule = format_args!("at least {parts}, one for each fold or part");
    check::require(rows >= parts, "the number of rows", rows, rule)?;
    let indices = rows as f64 * (parts as f64 + 1.0);
    Ok(ensure_fits(8.0 * indices, format_args!("dividing {rows} rows {parts} ways"))?)
}

fn shuffled_rows(rows: usize, parts: usize, seed: u64) -> Result<Vec<usize>> {
    ensure_divisible(rows, parts)?;
    let mut order: Vec<usize> = (0..rows).collect();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    Ok(order)
}

/// The shuffled rows of each class, of which there must be enough for `parts` parts.
fn shuffled_classes(labels: &Labels, parts: usize, seed: u64) -> Result<Vec<Vec<usize>>> {
    let classes = labels.classes()?;
    let mut members = classes.members();
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    for (class, rows) in classes.labels.iter().zip(&mut members) {
        if rows.len() < parts {
            return Err(DataError::SmallClass { class, rows: rows.len(), parts });
        }
        rows.shuffle(&mut random);
    }
    ensure_divisible(labels.len(), parts)?;
    Ok(members)
}

/// Deals `order` out like cards, so that any run of it is spread evenly over the folds.
fn deal(order: &[usize], folds: usize) -> Vec<Split> {
    let hand = |fold| order.iter().copied().skip(fold).step_by(folds).collect();
    (0..folds).map(|fold| Split::holding_out(hand(fold), order.len())).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn labels_of_sizes(sizes: &[usize]) -> Labels {
        sizes.iter().enumerate().flat_map(|(class, &size)| vec![class; size]).collect()
    }

    fn class_sizes(labels: &Labels, rows: &[usize]) -> Vec<usize> {
        labels.pick(rows).classes().unwrap().members().iter().map(Vec::len).collect()
    }

    fn is_partition(parts: &[Vec<usize>], rows: usize) -> bool {
        let mut all = parts.concat();
        all.sort_unstable();
        all.into_iter().eq(0..rows)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..Default::default() })]

        #[test]
        fn folds_hold_out_each_row_once_and_each_class_evenly(
            sizes in prop::collection::vec(5..40usize, 1..5), count in 2..=5usize, seed: u64,
        ) {
            let labels = labels_of_sizes(&sizes);
            let folds = Split::stratified_folds(&labels, count, seed).unwrap();
            let tests: Vec<_> = folds.iter().map(|fold| fold.test.clone()).collect();
            prop_assert!(is_partition(&tests, labels.len()));
            for Split { train, test } in folds {
                let mut held = class_sizes(&labels, &test).into_iter().zip(&sizes);
                prop_assert!(held.all(|(held, size)| (held * count).abs_diff(*size) < count));
                prop_assert!((test.len() * count).abs_diff(labels.len()) < count);
                prop_assert!(is_partition(&[train, test], labels.len()));
            }
        }

        #[test]
        fn a_split_keeps_each_class_in_proportion_on_both_sides(
            sizes in prop::collection::vec(2..40usize, 1..5), share in 0.01..0.99, seed: u64,
        ) {
            let labels = labels_of_sizes(&sizes);
            let Split { train, test } = Split::stratified(&labels, share, seed).unwrap();
            let (kept, held) = (class_sizes(&labels, &train), class_sizes(&labels, &test));
            prop_assert_eq!((kept.len(), held.len()), (sizes.len(), sizes.len()));
            prop_assert!(held.iter().zip(&sizes).all(|(&held, &size)| (held as f64 - share * size as f64).abs() <= 1.0));
            prop_assert!(is_partition(&[train, test], labels.len()));
        }
    }

    #[test]
    fn the_seed_decides_the_split() {
        let held = |seed| Split::random(10, 0.3, seed).unwrap().test;
        // Pinned, so that an update of `rand` cannot change users' splits unnoticed.
        assert_eq!(held(0), [2, 6, 8]);
        assert_ne!(held(0), held(1));
    }

    #[test]
    fn impossible_requests_are_named() {
        let labels = Labels::from(["a", "a", "a", "rare", "rare"]);
        let message = |result: Result<Vec<Split>>| result.unwrap_err().to_string();
        assert!(message(Split::stratified_folds(&labels, 3, 0)).contains("class rare has 2"));
        assert!(message(Split::stratified_folds(&labels, 0, 0)).contains("folds is 0"));
        assert!(message(Split::stratified_folds(&labels.pick(&[]), 2, 0)).contains("rows is 0"));
        assert!(message(Split::random_folds(usize::MAX, usize::MAX, 0)).contains("of memory"));
        for share in [0.0, 1.0, f64::NAN, f64::INFINITY] {
            assert!(Split::stratified(&labels, share, 0).is_err());
        }
    }
}
