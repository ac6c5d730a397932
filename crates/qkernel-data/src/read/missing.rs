//! What becomes of rows with missing values.

use ndarray::Axis;
use qkernel_runtime::ensure_fits;

use super::fault::{Fault, Outcome};
use crate::{Dataset, Labels};

/// What a [`Reader`](super::Reader) does with a missing value: NaN, an empty cell, `NA`, `?` and
/// the like.
///
/// ```
/// use qkernel_data::{Missing, Preprocessing, Reader};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("train.csv");
/// std::fs::write(&path, "a,b,y\n0.3,,p\n0.1,2,q\n0.2,4,q\n")?;
/// let complete = Reader::new().missing(Missing::Drop).read_table(&path, "y")?;
/// assert_eq!((complete.x.nrows(), &complete.dropped_rows[..]), (2, &[0][..]));
///
/// let all = Reader::new().missing(Missing::Keep).read_table(&path, "y")?;
/// assert_eq!(Preprocessing::new().fill_missing().fit(&all.x)?.apply(&all.x)?[[0, 1]], 3.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Missing {
    /// It is an error.
    #[default]
    Refuse,
    /// Its row is left out.
    Drop,
    /// It becomes NaN, for [`Preprocessing::fill_missing`](crate::Preprocessing::fill_missing) to
    /// fill. A row without a label is left out.
    Keep,
}

impl Missing {
    pub(super) const REMEDY: &str = "set `Reader::missing` to `Drop` such rows, \
        or to `Keep` their features for `fill_missing`";

    /// `data` without the rows that go, and their indices. A missing word is empty here.
    pub(super) fn apply(self, data: Dataset) -> Outcome<(Dataset, Vec<usize>)> {
        if self == Self::Refuse {
            return Ok((data, Vec::new()));
        }
        let Dataset { x, y } = &data;
        let lacks_label = |row: usize| match y {
            Labels::Numbers(numbers) => numbers.get(row).is_some_and(|number| number.is_nan()),
            Labels::Words(words) => words[row].is_empty(),
        };
        let lacks_feature = |row| self == Self::Drop && x.row(row).iter().any(|x| x.is_nan());
        let (dropped, kept): (Vec<usize>, _) =
            (0..x.nrows()).partition(|&row| lacks_label(row) || lacks_feature(row));
        if kept.is_empty() {
            let problem = "every row has a missing value; leave the emptiest columns out with \
                `Reader::ignore`";
            return Err(Fault::new(problem));
        } else if dropped.is_empty() {
            return Ok((data, dropped));
        }
        ensure_fits(8.0 * x.len() as f64, "dropping its incomplete rows")?;
        let y = if y.is_empty() { y.clone() } else { y.pick(&kept) };
        Ok((Dataset { x: x.select(Axis(0), &kept), y }, dropped))
    }
}
