//! Seeded divisions of rows into training and test rows.

use std::fmt;

use qkernel_runtime::ensure_fits;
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
///     assert_eq!(labels.select(&fold.test), Labels::from(["a", "a", "b"]));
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
        let mut members = shuffled_classes(labels, 2, seed)?;
        let counts = apportion(&members, test_share)?;
        members.iter_mut().zip(counts).for_each(|(rows, count)| rows.truncate(count));
        Ok(Self::holding_out(members.concat(), labels.len()))
    }

    /// Holds out `test_share` of `rows` rows whatever their labels, as regression needs.
    pub fn random(rows: usize, test_share: f64, seed: u64) -> Result<Self> {
        let mut order = shuffled_rows(rows, 2, seed)?;
        order.truncate(apportion(std::slice::from_ref(&order), test_share)?[0]);
        Ok(Self::holding_out(order, rows))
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
    if parts < 2 {
        return Err(DataError::invalid("the number of folds", parts, "at least 2"));
    }
    if rows < parts {
        let rule = format!("at least {parts}, one for each fold or part");
        return Err(DataError::invalid("the number of rows", rows, rule));
    }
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

/// How many rows of each group to hold out. Rounding the running total keeps each group within one
/// row of its share, and the sum within half a row.
fn apportion(groups: &[Vec<usize>], share: f64) -> Result<Vec<usize>> {
    if !(share > 0.0 && share < 1.0) {
        return Err(DataError::invalid("the test share", share, "above 0 and below 1"));
    }
    let mut seen = 0;
    let due = |rows: usize| (share * rows as f64).round() as usize;
    let counts = groups.iter().map(|group| {
        seen += group.len();
        (due(seen) - due(seen - group.len())).clamp(1, group.len() - 1)
    });
    Ok(counts.collect())
}
